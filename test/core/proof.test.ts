import { describe, expect, test } from 'vitest';
import { isSource } from '../../core/ecosystems/paths.js';
import { goTest } from '../../core/ecosystems/results/go.js';
import { readTestResults } from '../../core/ecosystems/results/read.js';
import { countCases, ENDED_EARLY } from '../../core/ecosystems/results/runner.js';
import { reconcile } from '../../core/proof/against-base.js';
import { breakSource, languageOf, splitTests, undoSource } from '../../core/proof/changed-files.js';
import { findNewFailures, namedTestsOf, nameOf, notices } from '../../core/proof/compare.js';
import { mayReadChange } from '../../core/proof/experiments.js';
import { parseHunks } from '../../core/proof/hunks.js';
import { skipExpectedFailures } from '../../core/proof/lost-tests.js';
import { findCodeIn, pairTests } from '../../core/proof/pair-tests.js';
import { reasonForLoss } from '../../core/proof/retire.js';
import { findNearestTests } from '../../core/proof/search.js';
import { findFailingWithout } from '../../core/proof/without-change.js';
import { proofAsMarkdown } from '../../core/reports/proof.js';
import { levelOf } from '../../workflows/rules/proof.js';

const OUTCOMES = { '!': 'failed', '~': 'skipped' };

/** Each test is written `suite|name`, with `!` before it if it fails, and `~` if it is skipped. */
const cases = (...tests) =>
  tests.map((text) => {
    const [name, suite = ''] = text.replace(/^[!~]/, '').split('|').reverse();
    return { suite, name, outcome: OUTCOMES[text[0]] ?? 'passed' };
  });

function run(...tests) {
  const testCases = cases(...tests);
  const counts = countCases(testCases);
  return { command: 'check', outcome: counts.failed ? 'failed' : 'passed', failures: [], tests: counts, testCases };
}
const silent = (outcome) => ({ command: 'check', outcome, failures: [], tests: null });

test('the level is the first that applies', () => {
  const found = {
    newFailures: ['a'],
    lost: [{ test: 'b', reason: null }],
    silence: 'no-tests',
    failWithoutChange: ['c'],
  };
  const mends = [
    {},
    { newFailures: [] },
    { lost: [{ test: 'b', reason: 'gone' }] },
    { silence: null },
    { failWithoutChange: [] },
  ];
  expect(mends.map((mend) => levelOf(Object.assign(found, mend)))).toEqual([
    'broken',
    'weakened',
    'unproven',
    'proven',
    'passing',
  ]);
});

test('a pattern retires the tests whose names contain it', () => {
  const retires = (pattern) => reasonForLoss('a.js > parses (old) dates', [{ pattern, reason: 'why' }]);
  expect(['(old)', 'a.js*dates', 'dates*a.js', 'p.rses'].map(retires)).toEqual(['why', 'why', null, null]);
});

describe('new failures', () => {
  test.for([
    ['an old failure', run('!a', 'b'), run('!a', 'b'), []],
    ['one beside an old failure', run('!a', 'b'), run('!a', '!b'), ['b']],
    ['one in place of an old failure', run('!a', 'b'), run('a', '!b'), ['b']],
    ['a second of the same name', run('!a', 'a'), run('!a', '!a'), ['a']],
    ['one that the exit code hides', run('a'), { ...run('!a'), outcome: 'passed' }, ['a']],
    ['a check that fails although its tests pass', run('a'), { ...run('a'), outcome: 'failed' }, ['`check`']],
    ['a suite that no longer gets to its old failure', run('!a'), silent('failed'), ['`check`']],
    [
      'more failures in a summary',
      { ...run('!a', 'b'), testCases: [] },
      { ...run('!a', '!b'), testCases: [] },
      ['`check`'],
    ],
    ['a check that cannot run on either side', silent('could-not-run'), silent('could-not-run'), []],
    ['a check that the base lacks', undefined, run('!a'), ['a']],
  ])('%s', ([, before, after, expected]) => expect(findNewFailures(before, after)).toEqual(expected));

  test('an old failure stays old under a new name', () => {
    expect(findNewFailures(run('!a'), run('!b'), new Map([['b', 'a']]))).toEqual([]);
  });

  test('a flaky test does not show that damage was noticed', () => {
    const damaged = [run('!a', 'b'), run('a', '!b'), run('a')];
    expect(damaged.map((each) => notices(run('a', 'b'), each, ['a']))).toEqual([false, true, true]);
  });
});

describe('two runs on the tip', () => {
  const compared = (each, lost = []) => ({ run: each, lost, added: [], newFailures: findNewFailures(undefined, each) });
  test.for([
    ['agree on a failure', compared(run('!a', '!b')), compared(run('!a', 'b')), { newFailures: ['a'], flaky: ['b'] }],
    ['fail by turns', compared(run('!a', 'b')), compared(run('a', '!b')), { newFailures: [], flaky: ['a', 'b'] }],
    ['fail under a name that varies', compared(run('!at 1')), compared(run('!at 2')), { newFailures: ['at 2'] }],
    ['stop early once', compared(run('!a'), ['b']), compared(run('a', 'b')), { lost: [], flaky: ['a'] }],
    ['skip a test once', compared(run('~a'), ['a']), compared(run('a')), { lost: [], flaky: ['a'] }],
    ['agree on a loss', compared(run('a'), ['b']), compared(run('!a'), ['b']), { lost: ['b'], newFailures: [] }],
  ])('%s', ([, one, other, expected]) => expect(reconcile(one, other)).toMatchObject(expected));
});

describe('lost tests', () => {
  const js = (name, call) => `test('${name}', () => {\n  assert.equal(${call});\n});\n`;
  const SUBTRACTS = js('subtracts', 'math.sub(3, 1), 2');
  const TABLE = "test.each([[3, 1, 2]])('%i - %i', (a, b, c) => assert.equal(math.sub(a, b), c));";
  const gtest = (name, call) => `TEST(Calc, ${name}) {\n  EXPECT_EQ(${call});\n}\n`;
  const py = (name) => `def ${name}(value):\n    assert parse(value).is_valid\n`;
  test.for([
    ['deleted', ['a', 'b'], ['a'], '', '', ['b']],
    ['one of two with the same name', ['a', 'a'], ['a'], '', '', ['a']],
    ['skipped, beside a new one', ['a'], ['~a', 'b'], '', '', ['a']],
    ['deleted while it failed', ['!a'], [], '', '', ['a']],
    ['skipped already', ['~a'], [], '', '', []],
    ['in a file that now passes as a whole', ['a'], ['test/a.js'], '', '', ['a']],
    ['a file that can now be loaded', ['!f|(the file as a whole)'], ['f|a'], '', '', []],
    ['moved', ['one|a'], ['two|a'], js('a', '1'), js('a', '1'), []],
    ['in a renamed group', ['f|old > a'], ['f|new > a'], js('a', '1'), js('a', '1'), []],
    ['renamed', ['subtracts'], ['minus'], SUBTRACTS, js('minus', 'math.sub(3, 1), 2'), []],
    [
      'renamed, with a namesake',
      ['x > a', 'y > a'],
      ['x > a', 'y > b'],
      js('a', 'f(1), 2') + js('a', 'g(3), 4'),
      js('a', 'f(1), 2') + js('b', 'g(3), 4'),
      [],
    ],
    [
      'swapped for another',
      ['subtracts'],
      ['multiplies'],
      SUBTRACTS,
      js('multiplies', 'math.mul(2, 3), 6'),
      ['subtracts'],
    ],
    [
      'left out, beside a copy',
      ['subtracts'],
      ['minus'],
      SUBTRACTS,
      SUBTRACTS + js('minus', 'math.sub(3, 1), 2'),
      ['subtracts'],
    ],
    ['with other parameters', ['f|test_a[1]'], ['f|test_a[x]'], py('test_a'), py('test_a'), []],
    [
      'renamed, with parameters',
      ['f|test_a[1]', 'f|test_a[2]'],
      ['f|test_b[1]', 'f|test_b[2]'],
      py('test_a'),
      py('test_b'),
      [],
    ],
    ['with names that vary', ['f|port red', 'f|port blue'], ['f|port green', 'f|port pink'], '', '', []],
    ['fewer with names that vary', ['f|id x', 'f|id y', 'g|a'], ['f|id z', 'g|a', 'g|b'], '', '', ['f > id y']],
    ['a file of those, deleted beside a new file', ['f|id x'], ['g|a'], '', js('a', '1'), ['f > id x']],
    ['a file of those, renamed', ['f|id x'], ['g|id y'], '', '', []],
    ['a fixture that no longer fails', ['!C|setUpClass'], ['C|test_a'], py('setUpClass'), py('setUpClass'), []],
    [
      'a hook that no longer fails',
      ['!f|g > "before all" hook for "a"', '!f|h > (the group as a whole)'],
      [],
      '',
      '',
      [],
    ],
    ['turned into a case of a table', ['f|subtracts'], ['f|3 - 1'], SUBTRACTS, TABLE, []],
    [
      'deleted beside a new table',
      ['f|subtracts'],
      ['f|3 * 2'],
      SUBTRACTS,
      TABLE.replace('sub', 'mul').replace('1, 2', '2, 6'),
      ['f > subtracts'],
    ],
    ['renamed and edited', ['f|subtracts', 'g|a'], ['f|minus', 'g|a'], SUBTRACTS, js('minus', 'math.sub(3, 2), 1'), []],
    [
      'deleted beside a similar one in another file',
      ['f|subtracts', 'g|a'],
      ['g|minus', 'g|a'],
      SUBTRACTS,
      js('minus', 'math.sub(3, 2), 1'),
      ['f > subtracts'],
    ],
    [
      'of GoogleTest, renamed',
      ['Calc.Sub'],
      ['Calc.Minus'],
      gtest('Sub', 'sub(3, 1), 2'),
      gtest('Minus', 'sub(3, 1), 2'),
      [],
    ],
    [
      'of GoogleTest, swapped',
      ['Calc.Sub'],
      ['Calc.Mul'],
      gtest('Sub', 'sub(3, 1), 2'),
      gtest('Mul', 'mul(4, 5), 20'),
      ['Calc.Sub'],
    ],
  ])('%s', ([, base, tip, before, after, expected]) => {
    const code = { base: (name) => findCodeIn([before], name), tip: (name) => findCodeIn([after], name), added: after };
    expect(pairTests(cases(...base), cases(...tip), code).lost.map(nameOf)).toEqual(expected);
  });
});

test.for([
  ["-it('a', () => {\n+it.failing('a', () => {", ['a']],
  ["-test('a', () => {\n+test.concurrent.fails(\n+  'a', () => {", ['a']],
  [' #[test]\n+#[should_panic(expected = "no")]\n fn b() {', ['tests::b']],
  [' #[should_panic]\n fn b() {\n+    more();', []],
  ["+it.fails('new', () => {", []],
])('a test that is newly expected to fail counts as skipped: %j', ([diff, expected]) => {
  const after = skipExpectedFailures(cases('a', 'tests::b'), cases('a', 'tests::b', 'new'), diff);
  expect(after.filter(({ outcome }) => outcome === 'skipped').map(nameOf)).toEqual(expected);
});

test.for([
  ['tape', '# a\nok 1 is equal\nnot ok 2 is equal\n# b\nok 3 is equal\n\n1..3\n# tests 3\n# pass  2', ['!a', 'b']],
  [
    'tap',
    '# Subtest: t.js\n    # Subtest: a\n        ok 1 - x\n        ok 2 - y\n        1..2\n    ok 1 - a\n    ok 2 - b # SKIP\n    1..2\nok 1 - t.js\n1..1',
    ['t.js|a', '~t.js|b'],
  ],
  ['a runner that prints comments', '1..2\n# starting\nok 1 a\nok 2 b', ['starting|a', 'starting|b']],
])('the tests of %s are compared, and not their assertions', async ([, output, expected]) => {
  const results = await readTestResults({ output: `TAP version 13\n${output}\n` });
  expect(namedTestsOf({ testCases: results.cases })).toEqual(cases(...expected));
});

test('a Go package that passes without starting its tests is told from one that has none', () => {
  const report = 'ok  \tm/early\t0.002s\nPASS\nok  \tm/none\t0.002s [no tests to run]\n';
  expect(goTest.reports.parse(report)).toEqual(cases(`~m/early|${ENDED_EARLY}`));
});

describe('tests that fail without the change', () => {
  const isNew = ({ name }) => name.startsWith('new');
  const origins = { isNew, isTouched: (each) => isNew(each) || each.suite === 'edited', isInNewSource: () => false };
  test.for([
    ['one fails', run('a', 'new'), run('a', '!new'), ['new']],
    ['it fails with the change too', run('a', '!new'), run('a', '!new'), []],
    ['nothing compiles', run('a', 'new'), silent('failed'), ['new']],
    ['nothing compiles, and no test is new', run('a', 'edited|b'), silent('failed'), ['edited > b']],
    ['nothing compiles, and no test has changed', run('a'), silent('failed'), []],
    ['a file stops the run', run('f|new', 'g|new too'), run('!f|(the file as a whole)'), ['f > new']],
    [
      'a hook fails, and its tests are skipped',
      run('f|new'),
      run('~f|new', '!f|g > (the group as a whole)'),
      ['f > new'],
    ],
    ['a test is missing, and nothing fails', run('a', 'new'), run('a'), []],
    ['there are only exit codes', silent('passed'), silent('failed'), []],
  ])('%s', ([, onTip, without, expected]) => {
    expect(findFailingWithout(onTip, without, origins).map(nameOf)).toEqual(expected);
  });
});

describe('source files', () => {
  const file = (path, before, after) => ({ path, mode: '100644', before, after });

  test("Rust's tests are found whatever brackets their strings hold, and stay when the source is undone", () => {
    const tests = (body) => `#[allow(unused)]\n#[cfg(test)]\nmod tests {\n    fn a<'a>() { ${body} }\n}`;
    const tricky = tests(`f('}', "\\"}", r#"\n}\n"#); // }\n`);
    const after = `#[cfg(test)]\nuse a::{b, c};\nfn now() {}\n${tricky}\nfn last() {}\n`;
    const kept = `#[cfg(test)]\nuse a::{b, c};\n${tricky}\n`;
    expect(splitTests('lib.rs', after)).toEqual({ source: '\nfn now() {}\n\nfn last() {}\n', tests: kept });
    expect(undoSource(file('lib.rs', `fn old() {}\n${tests('')}`, after)).text).toBe(`fn old() {}\n\n${kept}`);
  });

  test('a file can be source although its path has the word spec or doc', () => {
    const source = ['spec.go', 'api/spec/load.py', 'src/spec.rs', 'doc/man.go', 'src/doc/print.js'];
    const others = ['a.spec.ts', 'spec/a.rb', 'spec/a_test.go', 'docs/conf.py', 'doc/build.js', 'pkg/docs/main.go'];
    expect([...source, ...others].filter(isSource)).toEqual(source);
  });

  test('setup runs again only if it may read a file that has changed', () => {
    const paths = ['pkg/__init__.py', 'pkg/a.py', 'README.md', 'setup.py'];
    const changes = [['pkg/a.py', 'README.md', 'tests/test_new.py'], ['pkg/__init__.py'], ['pkg/new.py'], ['setup.py']];
    expect(changes.map((each) => mayReadChange(paths, new Set(['pkg/a.py']), each))).toEqual([false, true, true, true]);
    expect(mayReadChange(paths, new Set(['pkg/__init__.py', 'pkg/a.py']), ['pkg/new.py'])).toBe(false);
  });

  test('a broken script keeps its first line', () => {
    expect(breakSource(file('cli.js', null, '#!/usr/bin/env node\nmain();\n')).text).toMatch(/^#!.*\n.*throw.*\nmain/);
  });

  test('a TypeScript file with nothing but types is known as such', () => {
    const types = "import type { A } from './a.js';\n\nexport interface B {\n  a: A;\n}\n";
    const texts = [types, `${types}export const b = 1;\n`, `import './start.js';\n${types}`];
    expect(texts.map(languageOf('b.ts').isOnlyTypes)).toEqual([true, false, false]);
  });

  test('each hunk is undone alone, and one of comments is left out', () => {
    const changed = file('a.js', 'a\nb\nc\nd\ne\n', 'a\nB\nB\nc\n// note\nd\n');
    const hunks = parseHunks(changed, '@@ -2 +2,2 @@\n@@ -3,0 +5 @@\n@@ -5 +6,0 @@\n');
    expect(hunks.map(({ lines, undone }) => [lines, undone.text])).toEqual([
      [[2, 3], 'a\nb\nc\n// note\nd\n'],
      [[6, 6], 'a\nB\nB\nc\n// note\nd\ne\n'],
    ]);
  });

  test('the nearest tests are named after the file, or changed with it', () => {
    const paths = ['src/slug.py', 'tests/test_other.py', 'tests/test_far.py', 'tests/test_slug.py', 'tests/slug.json'];
    expect(findNearestTests('src/slug.py', paths, ['tests/test_other.py'])).toEqual([
      'tests/test_slug.py',
      'tests/test_other.py',
    ]);
  });
});

test("a test's name cannot add Markdown to a pull request", () => {
  const lists = { lost: [], unexercised: [], unguarded: [], newFailures: [], oldFailures: [], flaky: [] };
  const proof = {
    ...lists,
    criteria: [],
    untestable: [],
    level: 'proven',
    tests: { base: 1, tip: 2 },
    complete: true,
    failWithoutChange: ['`a`\n# @b'],
  };
  expect(proofAsMarkdown(proof)).toContain('\n- `a # @b`\n');
});
