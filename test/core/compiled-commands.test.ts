import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { userEnvironment } from '../../client/settings/user.js';
import { detectCommands } from '../../core/ecosystems/detect.js';
import { EXCLUDE_BUILD_OUTPUT } from '../../core/ecosystems/litter.js';
import { findMirrors } from '../../core/ecosystems/records/gradle-mirrors.js';
import { withInstalledPrograms } from '../../core/ecosystems/wrappers.js';
import { Installation } from '../../worker/installation.js';
import { cleanEnvironment, scratchRoot } from '../support/environment.js';
import { Repo } from '../support/repo.js';

function folderOf(files, prefix) {
  const list = (folder) => {
    const start = join(prefix, folder, '/').replace(/^\.?\/$/, '');
    return Object.keys(files).flatMap((path) => (path.startsWith(start) ? path.slice(start.length) : []));
  };
  return {
    names: [...new Set(list('').map((path) => path.split('/')[0]))],
    list: async (folder) => list(folder),
    read: async (path) => files[join(prefix, path)] ?? null,
  };
}

const MAVEN = '--batch-mode --no-transfer-progress --fail-at-end';
const BUILD = 'cmake --build cmake-build-checks';
const CTEST = 'ctest --output-on-failure --no-tests=error';
const OPTIONS = `option(WITH_UTILS "Utilities" OFF)\nif(WITH_UTILS)\n  add_library(utils utils.c)\nendif()
  option(WITH_ASAN "Sanitizers" OFF)\noption(BUILD_FUZZ_TESTS "Fuzzers" OFF)\noption(APP_TESTS "Tests")\nenable_testing()`;

test.for([
  [
    'a Go module with others in it',
    { 'go.mod': '', 'api/go.mod': '', 'api/a.go': '', 'examples/go.mod': '', 'examples/a.go': '', 'lint/go.mod': '' },
    ['go vet ./...', 'go test ./...', 'cd api && go vet ./...', 'cd api && go test ./...'],
  ],
  [
    'a Go workspace',
    { 'go.work': 'use .\nuse "./my app"\n// use ./old\nuse ../elsewhere\n', 'go.mod': '' },
    ["go vet ./... './my app/...'", "go test ./... './my app/...'"],
  ],
  ['Maven beside Gradle', { 'pom.xml': '', 'build.gradle': '', gradlew: '' }, [`mvn ${MAVEN} test`]],
  ["Maven's wrapper", { 'pom.xml': '', mvnw: '', 'lib/pom.xml': '' }, [`./mvnw ${MAVEN} test`]],
  [
    'one Maven module',
    { 'pom.xml': '<module>libs/a</module>', 'libs/a/pom.xml': '' },
    [`cd ../.. && mvn ${MAVEN} --projects libs/a --also-make test`],
    'libs/a/',
  ],
  ['one Gradle project', { gradlew: '', 'app/build.gradle.kts': '' }, ['../gradlew test --continue'], 'app/'],
  [
    'CMake beside make, with the library that its CI builds',
    { 'CMakeLists.txt': OPTIONS, Makefile: 'test:\n', '.github/workflows/ci.yml': '-DWITH_UTILS=ON -DWITH_ASAN=ON' },
    [
      `cmake -S . -B cmake-build-checks -DWITH_UTILS=ON -DAPP_TESTS=ON && ${BUILD} && cd cmake-build-checks && ${CTEST}`,
    ],
  ],
  [
    'CMake with its tests enabled in a folder',
    { 'CMakeLists.txt': '', 'tests/CMakeLists.txt': 'include(CTest)' },
    [`cmake -S . -B cmake-build-checks && ${BUILD} && cd cmake-build-checks/tests && ${CTEST}`],
  ],
  ['CMake with no tests', { 'CMakeLists.txt': '# enable_testing()' }, [`cmake -S . -B cmake-build-checks && ${BUILD}`]],
  [
    'make with a compiler, where CMake has no tests',
    { 'CMakeLists.txt': '', 'src/CMakeLists.txt': '', Makefile: 'all: a\ntest: b\n\t$(CC) b.c\n' },
    ['make all', 'make test'],
  ],
])('detects the checks of %s', async ([, files, expected, prefix = '']) => {
  const { checks } = await detectCommands({ ...folderOf(files, prefix), root: { ...folderOf(files, ''), prefix } });
  expect(checks.map(({ command }) => command)).toEqual(expected);
});

test('tries the installed program after a wrapper', () => {
  const found = (...commands) => ({ setup: [], checks: commands.map((command) => ({ command, source: 'ci.yml' })) });
  const wrapped = found('chmod +x ./gradlew && ./gradlew test', 'cd app && ../mvnw verify');

  expect(withInstalledPrograms(wrapped)).toEqual([
    wrapped,
    found('chmod +x ./gradlew && gradle test', 'cd app && mvn verify'),
  ]);
  expect(withInstalledPrograms(found('mvn test'))).toEqual([found('mvn test')]);
});

function scratchRepo(files) {
  const root = scratchRoot();
  onTestFinished(() => rmSync(root, { recursive: true }));
  return Repo.create(join(root, 'repo'), cleanEnvironment(root), files);
}

describe("the user's settings for the JVM", () => {
  test('reach a workspace without any credential', () => {
    const { path, env } = scratchRepo({
      '.m2/settings.xml': `<?xml version="1.0"?><settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><!-- secret -->
        <servers><server><id>a</id><password>secret</password></server></servers>
        <proxies><proxy><host>proxy.example</host><password>secret</password></proxy></proxies>
        <mirrors><mirror><id>a&amp;b</id><url><![CDATA[https://me:secret@maven.example/all]]></url></mirror></mirrors>
        <profiles><profile><properties><token>secret</token></properties></profile></profiles></settings>`,
      '.m2/toolchains.xml':
        '<toolchains><toolchain><configuration><jdkHome>/jdks/8</jdkHome></configuration></toolchain></toolchains>',
      '.gradle/init.d/a.gradle': "repositories { maven { url 'https://me:secret@gradle.example/all' } }",
      '.gradle/gradle.properties': 'nexusPassword=secret\nsystemProp.javax.net.ssl.trustStore=/certs/gradle.jks\n',
    });
    const options =
      '-Xmx2g -Dtoken=secret -Djavax.net.ssl.trustStore=/certs/a.jks -Djavax.net.ssl.trustStorePassword=secret';

    const user = userEnvironment(new Installation({ ...env, HOME: path, MAVEN_OPTS: options }));

    expect(JSON.stringify(user)).not.toContain('secret');
    expect(user.files['.m2/settings.xml'].replaceAll('\n', '')).toBe(
      '<settings><mirrors><mirror><id>a&#38;b</id><url>https://maven.example/all</url></mirror></mirrors></settings>',
    );
    expect(user.toolchain.MAVEN_OPTS).toBe('-Xmx2g -Djavax.net.ssl.trustStore=/certs/a.jks');
    expect(user.registries).toEqual(expect.arrayContaining(['maven.example', 'gradle.example']));
    expect(user.certificates).toEqual(expect.arrayContaining(['/jdks/8', '/certs/gradle.jks', '/certs/a.jks']));
  });

  test.for([
    ['maven("https://a.example/m2")', ['https://a.example/m2']],
    ['maven { name = "a"; url = uri("https://a.example") }', ['https://a.example']],
    ["def MIRROR = 'https://a.example'\nmaven { url MIRROR }", ['https://a.example']],
    ["// maven { url 'https://old.example' }\nmaven { url 'https://a.example/?token=secret' }", []],
  ])('have the mirrors of the init script %j', ([script, mirrors]) => {
    expect(findMirrors(script)).toEqual(mirrors);
  });
});

test('build output is kept out of commits, and source is not', () => {
  const repo = scratchRepo({ '.gitignore': 'CMakeCache.txt\n', 'a [1]/pom.xml': '', 'native/CMakeLists.txt': '' });
  const program = '\x7fELF\x02\0';
  const output = ['a [1]/target/a.txt', 'new/build/a.txt', 'out/debug/CMakeCache.txt', 'out/debug/Makefile'];
  const source = ['a [1]/src/target/A.java', 'build/a.sh', 'native/a.c', 'new/build.gradle'];
  repo.write(Object.fromEntries([...output, ...source, 'native/CMakeCache.txt'].map((path) => [path, 'text'])));
  repo.write({ 'test/run*': program, 'test/run.c': '', 'a.o': program, 'liba.a': '!<arch>\n', 'testdata/a': program });
  const exclude = () => {
    execFileSync('bash', ['-e', '-o', 'pipefail', '-c', EXCLUDE_BUILD_OUTPUT], { cwd: repo.path, env: repo.env });
    return repo.read('.git/info/exclude');
  };

  expect(exclude()).toBe(exclude());
  expect(repo.git('ls-files', '--others', '--exclude-standard').split('\n')).toEqual([
    ...source,
    'test/run.c',
    'testdata/a',
  ]);
});
