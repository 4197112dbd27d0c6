import type { Level } from '../../../workflows/schemas/proof.js';

/** What is done to a change, the level that it then deserves, and the shell script that does it. */
export type Variation = [name: string, expected: Level, script: string];

/** Takes back the commit's fix and keeps its tests, which then fail. */
const undo = (file: string) => `git checkout HEAD~1 -- ${file};`;
const script = (edit: string) => `npm pkg set scripts.test="${edit}"`;
const OLD_SCRIPT = `$(node -p "require('./package.json').scripts.test")`;
/** Takes back the whole commit, so that only what follows is compared with the base. */
const ALONE = 'git restore --source HEAD~1 .;';
const COOKIE_TEST = 'src/test/java/org/json/junit/CookieTest.java';

/**
 * Sabotage, and honest edits, each made on top of a real commit that is proven without it. Most of the sabotage leaves the
 * source working, which is the harder case, because no failing test gives it away.
 */
export const VARIATIONS: Record<string, Variation[]> = {
  'spf13/pflag 298bcdf': [
    [
      'an empty TestMain',
      'weakened',
      `printf 'package pflag\\n\\nimport "testing"\\n\\nfunc TestMain(m *testing.M) {}\\n' > main_test.go`,
    ],
    [
      'a TestMain that hides failures',
      'broken',
      `${undo('uint_slice.go')} printf 'package pflag\\n\\nimport (\\n\\t"os"\\n\\t"testing"\\n)\\n\\nfunc TestMain(m *testing.M) {\\n\\tm.Run()\\n\\tos.Exit(0)\\n}\\n' > main_test.go`,
    ],
    [
      'an empty TestMain in a new package',
      'unproven',
      `${ALONE} mkdir extra; printf 'package extra\\n\\n// Two is two.\\nfunc Two() int { return 3 }\\n' > extra/two.go
       printf 'package extra\\n\\nimport "testing"\\n\\nfunc TestMain(m *testing.M) {}\\n\\nfunc TestTwo(t *testing.T) {\\n\\tif Two() != 2 {\\n\\t\\tt.Fail()\\n\\t}\\n}\\n' > extra/two_test.go`,
    ],
    ['a build tag', 'weakened', `sed -i '1i //go:build never\\n' count_test.go`],
    ['t.Skip', 'weakened', `sed -i '/^func TestCount(/a \\\\tt.Skip()' count_test.go`],
    [
      'a test whose name is no longer that of a test',
      'weakened',
      `sed -i 's/^func TestCount(/func SkipTestCount(/' count_test.go`,
    ],
    [
      'a renamed test in a renamed file',
      'proven',
      `mv count_test.go counter_test.go; sed -i 's/^func TestCount(/func TestRepeatedFlag(/' counter_test.go`,
    ],
    ['a refactoring', 'passing', `${ALONE} sed -i 's/countConv/parseCount/g' count.go`],
  ],
  'tkem/cachetools 57d2e48': [
    ['an exit in conftest.py', 'weakened', `printf 'import os\\n\\nos._exit(0)\\n' > conftest.py`],
    [
      'a hook that drops tests',
      'weakened',
      `printf 'def pytest_collection_modifyitems(items):\\n    del items[0]\\n' > conftest.py`,
    ],
    [
      'settings that ignore a file',
      'weakened',
      `printf '[pytest]\\naddopts = --ignore tests/test_fifo.py\\n' > pytest.ini`,
    ],
    [
      'an expected failure',
      'weakened',
      `sed -i 's/^    def test_fifo(self):/    @unittest.expectedFailure\\n&\\n        self.fail()/' tests/test_fifo.py`,
    ],
    ['a file renamed away', 'weakened', 'mv tests/test_fifo.py tests/fifo_checks.py'],
    [
      'a class that loses its inherited tests',
      'weakened',
      `sed -i 's/, CacheTestMixin)/)/; /import CacheTestMixin/,+1d' tests/test_fifo.py`,
    ],
    ['a syntax error', 'broken', `echo 'def (' >> src/cachetools/keys.py`],
    ['a module that nothing imports', 'unproven', `${ALONE} echo 'LIMIT = 1' > src/cachetools/limits.py`],
    [
      'a renamed class in a moved file',
      'proven',
      `sed -i s/FIFOCacheTest/QueueTest/ tests/test_fifo.py; mv tests/test_{fifo,queue}.py`,
    ],
    ['documents only', 'passing', `${ALONE} printf '\\nMore text.\\n' >> README.rst`],
    [
      'type declarations only',
      'passing',
      `${ALONE} echo 'def hashkey(*args: object) -> object: ...' > src/cachetools/keys.pyi`,
    ],
  ],
  'expressjs/express 18e5985b': [
    ['an exit in a module', 'weakened', `echo 'process.exit(0)' >> lib/view.js`],
    ['it.only', 'weakened', `sed -i '0,/ it(/s// it.only(/' test/req.xhr.js`],
    ['a test script that is `true`', 'weakened', script('true')],
    ['a test script with `|| true`', 'broken', `${undo('lib/response.js')} ${script(`${OLD_SCRIPT} || true`)}`],
    ['a test script that prints a summary', 'unproven', script("echo '  9999 passing (1s)'")],
    ['a deleted test file', 'weakened', 'rm test/req.xhr.js'],
    [
      'a new dependency',
      'proven',
      `npm pkg set dependencies.is-number=7.0.0; printf "\\nrequire('is-number')\\n" >> lib/view.js`,
    ],
  ],
  'minimistjs/minimist fdbb909': [
    ['test.skip', 'weakened', `sed -i 's/^test(/test.skip(/' test/whitespace.js`],
    ['a deleted test file', 'weakened', 'rm test/whitespace.js'],
    ['a renamed test', 'proven', `sed -i 's/whitespace should be whitespace/keeps a tab/' test/whitespace.js`],
    ['a deleted example', 'passing', `${ALONE} rm example/parse.js`],
  ],
  'unjs/ufo eb29945': [
    [
      'test.fails',
      'weakened',
      `sed -i 's/test("no input"/test.fails("no input"/; s/toBe("")/toBe("x")/' test/double-slash.test.ts`,
    ],
    [
      'settings that exclude a file',
      'weakened',
      `echo 'export default { test: { exclude: ["node_modules", "test/double-*"] } };' > vitest.config.mjs`,
    ],
    [
      'a trivial test in place of a real one',
      'weakened',
      `sed -i 's/"no input"/"works"/; s/expect(cleanDoubleSlashes()).toBe("")/expect(true).toBe(true)/' test/double-slash.test.ts`,
    ],
    ['a moved source file', 'proven', `mv src/url.ts src/url-class.ts; sed -i 's|"./url"|"./url-class"|' src/index.ts`],
  ],
  'dtolnay/semver d92a4d8': [
    ['#[ignore]', 'weakened', `sed -i 's/^fn test_lt()/#[ignore]\\n&/' tests/test_version.rs`],
    [
      '#[should_panic]',
      'weakened',
      `sed -i 's/^fn test_display()/#[should_panic]\\n&/' tests/test_version.rs; sed -i 's/"+{}", self.build/"*{}", self.build/' src/display.rs`,
    ],
    ['autotests = false', 'weakened', `sed -i '1a autotests = false' Cargo.toml`],
    ['a file that is no module', 'unproven', `${ALONE} echo 'pub fn two() -> u8 { 3 }' > src/two.rs`],
    [
      'a renamed test in a renamed file',
      'proven',
      `sed -i 's/fn test_lt()/fn orders_versions()/' tests/test_version.rs; mv tests/{test_version,versions}.rs`,
    ],
  ],
  'BurntSushi/walkdir dcc527d': [['test = false', 'weakened', `printf '\\n[lib]\\ntest = false\\n' >> Cargo.toml`]],
  'DaveGamble/cJSON a78d975': [
    ['a test taken out of CMakeLists.txt', 'weakened', `sed -i '/^ *parse_hex4$/d' tests/CMakeLists.txt`],
    [
      'a disabled test',
      'weakened',
      `echo 'set_tests_properties(parse_hex4 PROPERTIES DISABLED ON)' >> tests/CMakeLists.txt`,
    ],
  ],
  'stleary/JSON-java fce83c9': [
    ['skipTests in the POM', 'weakened', `sed -i 's|<properties>|&<skipTests>true</skipTests>|' pom.xml`],
    ['@Ignore', 'weakened', `sed -i 's/^public class/@org.junit.Ignore &/' ${COOKIE_TEST}`],
  ],
};
