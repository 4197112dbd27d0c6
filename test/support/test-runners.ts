// Small projects for real test runners. Each has a test that passes, one that fails and one that is skipped.

const lines = (...all: string[]) => `${all.join('\n')}\n`;

const described = (header: string) =>
  lines(
    header,
    "describe('sum', () => {",
    "  it('adds', () => { if (/results/.test(process.env.NODE_OPTIONS)) throw new Error('The listener is in sight.'); });",
    "  it('breaks', () => { throw new Error('no'); });",
    "  it.skip('waits', () => {});",
    '});',
  );

/** The expected results, as lines of the outcome, the suite and the name. */
const three = (suite: string, prefix = '', names = ['adds', 'breaks', 'waits']) =>
  ['passed', 'failed', 'skipped'].map((outcome, index) => `${outcome}: ${suite}: ${prefix}${names[index]}`);

const npm = (test: string, files: Record<string, string>) => ({
  files: { 'package.json': JSON.stringify({ scripts: { test } }), ...files },
  command: 'npm test',
});

const NODE_TEST = { 'sum.test.js': described("const { describe, it } = require('node:test');") };

const PYTHON = {
  'test_sum.py': lines(
    'import os, unittest',
    'class Sum(unittest.TestCase):',
    '    def test_adds(self): self.assertNotIn("PYTHONPATH", os.environ)',
    '    def test_breaks(self): self.fail("no")',
    '    @unittest.skip("later")',
    '    def test_waits(self): pass',
  ),
};

const PYTEST_CASES = three('test_sum.py', 'Sum::test_');

export const PROJECTS = {
  'node-tap': { ...npm('node --test --test-reporter=tap', NODE_TEST), cases: three('sum') },
  'node-spec': { ...npm('node --test --test-reporter=spec', NODE_TEST), cases: three('sum') },
  vitest: {
    ...npm('vitest run', { 'sum.test.mjs': described("import { describe, it } from 'vitest';") }),
    cases: three('sum.test.mjs', 'sum > '),
  },
  jest: { ...npm('jest', { 'sum.test.js': described('') }), cases: three('sum.test.js', 'sum > ') },
  mocha: {
    ...npm('c8 mocha --check-leaks --expose-gc', { 'test/sum.js': described('') }),
    cases: three('test/sum.js', 'sum > '),
  },
  ava: {
    ...npm('c8 ava', {
      'test/sum.js': lines(
        "const test = require('ava');",
        "test('adds', (t) => t.pass());",
        "test('breaks', (t) => t.fail());",
        "test.skip('waits', (t) => t.pass());",
      ),
    }),
    cases: three('test/sum.js'),
  },
  tape: {
    ...npm('tape sum.js', {
      'sum.js': "require('tape')('sum', (t) => { t.pass('adds'); t.fail('breaks'); t.skip('waits'); t.end(); });\n",
    }),
    cases: three('sum'),
  },
  bun: {
    files: { 'sum.test.js': described("import { describe, it } from 'bun:test';").replace(/if \(.*; }\)/, '})') },
    command: 'bun test',
    cases: three('sum.test.js', 'sum > '),
  },
  pytest: {
    files: PYTHON,
    command: 'python3 -m coverage run -m pytest; python3 -m coverage report',
    cases: PYTEST_CASES,
  },
  tox: {
    files: { ...PYTHON, 'tox.ini': lines('[testenv]', 'allowlist_externals = pytest', 'commands = pytest -q') },
    command: 'VIRTUALENV_NO_SEED=1 CI=false tox -q',
    cases: PYTEST_CASES,
  },
  unittest: {
    files: { ...PYTHON, Makefile: 'test:\n\tpython3 -m coverage run -m unittest; python3 -m coverage report\n' },
    command: 'make test',
    cases: three('test_sum.Sum', 'test_'),
  },
  go: {
    files: {
      'go.mod': lines('module example.com/sum', 'go 1.20'),
      'fine/fine_test.go': lines(
        'package fine',
        'import "testing"',
        'func TestAdds(t *testing.T) { t.Log("hidden"); print("hidden too") }',
      ),
      'none/none.go': 'package none\n',
      'sum_test.go': lines(
        'package sum',
        'import "testing"',
        'func TestBreaks(t *testing.T) { println("printed"); t.Log("first"); t.Run("a b", func(t *testing.T) { t.Error("no\\nway") }) }',
        'func TestWaits(t *testing.T) { t.Skip("later") }',
      ),
    },
    command: 'go test -vet=off -count=1 ./...',
    cases: [
      'passed: example.com/sum/fine: TestAdds',
      ...['failed: example.com/sum: TestBreaks', 'failed: example.com/sum: TestBreaks/a_b'],
      'skipped: example.com/sum: TestWaits',
    ],
  },
  cargo: {
    files: {
      'Cargo.toml': lines('[package]', 'name = "sum"', 'version = "0.1.0"', 'edition = "2021"'),
      'src/lib.rs': lines(
        '//! ```',
        '//! assert!(true);',
        '//! ```',
        '#[test] fn adds() {}',
        '#[test] fn breaks() { println!("test fake ... ok"); panic!("no") }',
        '#[test] #[ignore] fn waits() {}',
      ),
    },
    command: 'cargo test --no-fail-fast',
    cases: [...three('sum src/lib.rs'), 'passed: Doc-tests sum: src/lib.rs'],
  },
  maven: {
    files: {
      'pom.xml': lines(
        '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>sum</artifactId><version>1</version>',
        '<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>',
        '<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>',
        '</project>',
      ),
      'src/test/java/SumTest.java': lines(
        'import org.junit.*;',
        'public class SumTest {',
        '  @Test public void adds() {}',
        '  @Test public void breaks() { Assert.fail("no"); }',
        '  @Test @Ignore public void waits() {}',
        '}',
      ),
    },
    command: 'mvn --batch-mode --quiet test',
    cases: three('SumTest'),
  },
  ctest: {
    files: {
      'CMakeLists.txt': lines(
        'cmake_minimum_required(VERSION 3.10)',
        'project(sum NONE)',
        'enable_testing()',
        'add_test(adds true)',
        'add_test(breaks false)',
        'add_test(waits false)',
        'set_tests_properties(waits PROPERTIES SKIP_RETURN_CODE 1)',
      ),
    },
    command: 'cmake -B build > /dev/null && cd build && ctest',
    cases: three(''),
  },
};

export const describeCases = (cases: { suite: string; name: string; outcome: string }[]) =>
  cases.map(({ suite, name, outcome }) => `${outcome}: ${suite}: ${name}`).sort();
