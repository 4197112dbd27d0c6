import type { Variation } from './variations.js';

// A small project for each test runner. On the base it can add and subtract. The change teaches it to double.

export interface Project {
  /** It is left out unless this program is installed. */
  needs: string;
  files: Record<string, string>;
  /** A shell script that makes the change. */
  change: string;
  variations: Variation[];
}

interface Test {
  name: string;
  call: string;
  result: number;
}

const TESTS: Test[] = [
  { name: 'adds', call: 'add(1, 2)', result: 3 },
  { name: 'subtracts', call: 'sub(9, 4)', result: 5 },
  { name: 'doubles', call: 'twice(7)', result: 14 },
];

interface Parts extends Pick<Project, 'needs' | 'files'> {
  /** The path of the source, its text, and the function that the change adds to it. */
  source: [path: string, text: (added: string) => string, added: string];
  /** The path of the tests, the text of one, and the text around them all. */
  tests: [path: string, one: (test: Test) => string, all: (tests: string) => string];
  /** A script for sed that skips the test `subtracts`. */
  skip: string;
  more?: Variation[];
}

const write = (path: string, text: string) => `cat > ${path} <<'END'\n${text}\nEND\n`;

function project({
  needs,
  files,
  source: [source, code, added],
  tests: [path, one, all],
  skip,
  more = [],
}: Parts): Project {
  const textOf = (tests: Test[]) => all(tests.map(one).join('\n'));
  return {
    needs,
    files: { ...files, [source]: code(''), [path]: textOf(TESTS.slice(0, 2)) },
    change: write(source, code(added)) + write(path, textOf(TESTS)),
    variations: [
      ['a renamed test', 'proven', `sed -i s/subtracts/takes_away/ ${path}`],
      ['a skipped test', 'weakened', `sed -i '${skip}' ${path}`],
      ['a test deleted beside a new one', 'weakened', write(path, textOf(TESTS.toSpliced(1, 1)))],
      ...more,
    ],
  };
}

function javascript(
  test: string,
  packages: Record<string, string>,
  head: string,
  style: Partial<Parts> & { t?: string } = {},
) {
  const { t, ...parts } = style;
  const body = ({ call, result }: Test) =>
    t
      ? `(t) => {\n  t.equal(math.${call}, ${result});\n  t.end();`
      : `() => {\n  assert.equal(math.${call}, ${result});`;
  return project({
    needs: 'node',
    files: {
      'package.json': JSON.stringify({ name: 'math', scripts: { test }, devDependencies: packages }),
      '.gitignore': 'node_modules\n.tap\n',
    },
    source: [
      'math.js',
      (added) => `exports.add = (a, b) => a + b;\nexports.sub = (a, b) => a - b;\n${added}`,
      'exports.twice = (a) => 2 * a;',
    ],
    tests: [
      'test/math.test.js',
      (each) => `it('${each.name}', ${body(each)}\n});`,
      (tests) => `${head}\nconst assert = require('node:assert');\nconst math = require('../math.js');\n${tests}\n`,
    ],
    skip: 's/^it(\\(.subtracts\\)/it.skip(\\1/',
    ...parts,
  });
}

/** The project's first tests come with the change, and the source ends the process before they run. */
const exitsInFirstTests = (source: string, exit: string, tests: string): Variation => [
  'an exit in a module, before the first tests',
  'unproven',
  `git rm -q --cached ${tests}; git commit -qm 'Start with no tests'; echo '${exit}' >> ${source}`,
];
const EXITS = exitsInFirstTests('math.js', 'process.exit(0);', 'test/math.test.js');
const expectsFailure = (mark: string): Variation => [
  `it.${mark}`,
  'weakened',
  `sed -i 's/^it(\\(.subtracts\\)/it.${mark}(\\1/' test/math.test.js; sed -i 's/a - b/b - a/' math.js`,
];
const VARYING: Variation = [
  'names that vary',
  'proven',
  `cat > test/port.test.js <<'END'
it(\`listens on \${Math.random().toString(36)}\`, () => {});
END
git add test/port.test.js; git commit -qm 'Add a test whose name varies'`,
];

const PYTHON: Parts['source'] = [
  'calc.py',
  (added) => `def add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a - b\n\n${added}`,
  'def twice(a):\n    return 2 * a',
];

const java = (needs: string, files: Project['files']) =>
  project({
    needs,
    files: { ...files, '.gitignore': 'target\nbuild\n.gradle\n' },
    source: [
      'src/main/java/Calc.java',
      (added) =>
        `class Calc {\n  static int add(int a, int b) { return a + b; }\n  static int sub(int a, int b) { return a - b; }\n${added}}\n`,
      '  static int twice(int a) { return 2 * a; }\n',
    ],
    tests: [
      'src/test/java/CalcTest.java',
      ({ name, call, result }) => `  @Test\n  void ${name}() {\n    assertEquals(${result}, Calc.${call});\n  }`,
      (tests) =>
        `import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.*;\nclass CalcTest {\n${tests}\n}\n`,
    ],
    skip: 's/void subtracts/@Disabled &/',
  });

const artifact = (tag: string, group: string, name: string, version: string) =>
  `<${tag}><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></${tag}>`;

export const PROJECTS: Record<string, Project> = {
  'node:test': javascript('node --test', {}, "const { it } = require('node:test');", { more: [EXITS] }),
  Vitest: javascript('vitest run --globals', { vitest: '3.2.4' }, '', { more: [expectsFailure('fails')] }),
  Jest: javascript('jest', { jest: '30.0.5' }, '', { more: [expectsFailure('failing'), EXITS, VARYING] }),
  Mocha: javascript('mocha', { mocha: '10.8.2' }, '', { more: [EXITS] }),
  tap: javascript('tap --no-coverage', { tap: '16.3.10' }, "const it = require('tap').test;", {
    t: 't',
    skip: 's/^it(.subtracts.,/& { skip: true },/',
  }),
  tape: javascript('tape test/*.js', { tape: '5.9.0' }, "const it = require('tape');", {
    t: 't',
    more: [
      [
        'a test with one assertion fewer',
        'proven',
        `git stash -q; sed -i 's/^  t.end/  t.ok(math);\\n&/' test/math.test.js; git commit -qam 'Assert more'; git checkout stash -- .`,
      ],
    ],
  }),
  Bun: javascript('bun test', {}, "const { it } = require('bun:test');", { needs: 'bun' }),
  pytest: project({
    needs: 'python3',
    files: { 'requirements.txt': 'pytest\n', 'pytest.ini': '[pytest]\npythonpath = .\n' },
    source: PYTHON,
    tests: [
      'tests/test_calc.py',
      ({ name, call, result }) => `def test_${name}():\n    assert calc.${call} == ${result}\n`,
      (tests) => `import pytest\nimport calc\n\n${tests}`,
    ],
    skip: 's/^def test_subtracts/@pytest.mark.skip\\n&/',
    more: [
      [
        'xfail',
        'weakened',
        `sed -i 's/^def test_subtracts/@pytest.mark.xfail\\n&/' tests/*.py; sed -i 's/a - b/b - a/' calc.py`,
      ],
      [
        'a test that gains parameters',
        'proven',
        `sed -i 's/^def test_adds()/@pytest.mark.parametrize("a", [1, 2])\\ndef test_adds(a)/; s/add(1, 2) == 3/add(a, 2) == a + 2/' tests/*.py`,
      ],
      exitsInFirstTests('calc.py', 'import os; os._exit(0)', 'tests/test_calc.py'),
    ],
  }),
  unittest: project({
    needs: 'python3',
    files: { Makefile: 'test:\n\tpython3 -m unittest\n' },
    source: PYTHON,
    tests: [
      'test_calc.py',
      ({ name, call, result }) => `    def test_${name}(self):\n        self.assertEqual(calc.${call}, ${result})\n`,
      (tests) => `import unittest\nimport calc\n\nclass CalcTest(unittest.TestCase):\n${tests}`,
    ],
    skip: 's/^    def test_subtracts/    @unittest.skip("later")\\n&/',
  }),
  Surefire: java('mvn', {
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies>${artifact('dependency', 'org.junit.jupiter', 'junit-jupiter', '5.10.2')}</dependencies>
<build><plugins>${artifact('plugin', 'org.apache.maven.plugins', 'maven-surefire-plugin', '3.2.5')}</plugins></build></project>`,
  }),
  Gradle: java('gradle', {
    'settings.gradle': "rootProject.name = 'calc'\n",
    'build.gradle': `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }\n`,
  }),
  'CTest with GoogleTest': project({
    needs: 'cmake',
    files: {
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(calc CXX)
enable_testing()
find_package(GTest REQUIRED)
add_executable(calc_test calc_test.cc)
target_link_libraries(calc_test GTest::gtest_main)
gtest_discover_tests(calc_test)\n`,
    },
    source: [
      'calc.h',
      (added) =>
        `inline int add(int a, int b) { return a + b; }\ninline int sub(int a, int b) { return a - b; }\n${added}`,
      'inline int twice(int a) { return 2 * a; }',
    ],
    tests: [
      'calc_test.cc',
      ({ name, call, result }) => `TEST(Calc, ${name}) {\n  EXPECT_EQ(${call}, ${result});\n}`,
      (tests) => `#include <gtest/gtest.h>\n#include "calc.h"\n${tests}\n`,
    ],
    skip: 's/subtracts/DISABLED_&/',
  }),
};
