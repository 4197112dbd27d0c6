import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect } from 'vitest';
import { EXTRA, test } from '../support/world.js';

// `init` on a small project of each compiled language, with the real toolchain in the sandbox.

/** CI installs every toolchain, so nothing is skipped there. */
const needs = (program) => ({
  ...EXTRA,
  skip: !process.env.CI && spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0,
});

async function init(world, files, { env, ...options } = {}) {
  const { setup, checks, leftOut } = await world.yard(env).init({ repo: world.repo(files).path, ...options });
  const states = Object.fromEntries([...setup, ...checks].map(({ command, state }) => [command, state]));
  return { states, leftOut: leftOut.map(({ command }) => command) };
}

const coordinates = (name) => `<groupId>invalid.example</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (name, rest = '') => `<project><modelVersion>4.0.0</modelVersion>${coordinates(name)}${rest}</project>`;

/** A company's repository, which has one package that is nowhere else. It notes any login that it is sent. */
async function startMirror(world) {
  const logins = [];
  const server = createServer(({ url, headers }, response) => {
    if (headers.authorization) logins.push(headers.authorization);
    const isKnown = url === '/invalid/example/private/1/private-1.pom';
    response.writeHead(isKnown ? 200 : 404).end(isKnown ? pom('private', '<packaging>pom</packaging>') : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.cleanups.push(() => server.close());
  return { url: `http://localhost:${server.address().port}`, logins };
}

const CALC = 'public class Calc { public static int two() { return 2; } }';
const CALC_TEST = `public class CalcTest {
  @org.junit.Test public void adds() { org.junit.Assert.assertEquals(2, Calc.two()); }
  @org.junit.Test public void hasItsOwnHome() {
    org.junit.Assert.assertEquals(System.getenv("HOME"), System.getProperty("user.home"));
  }
}`;

describe.concurrent('init with no flags', () => {
  test('checks every module of a Go workspace', needs('go'), async ({ world }) => {
    const { states } = await init(world, {
      'go.work': 'go 1.21\n\nuse (\n\t./lib\n\t./app // The program\n)\n',
      'lib/go.mod': 'module example.invalid/lib\n\ngo 1.21\n',
      'lib/lib.go': 'package lib\n\nconst Two = 2\n',
      'app/go.mod': 'module example.invalid/app\n\ngo 1.21\n',
      // A test would make Go compile its standard library first, which takes far longer than all else here.
      'app/app.go': 'package app\n\nimport "example.invalid/lib"\n\nconst Four = 2 * lib.Two\n',
    });

    expect(states).toEqual({
      'go mod download && go mod verify': 'passed',
      'go vet ./lib/... ./app/...': 'passed',
      'go test ./lib/... ./app/...': 'passed',
    });
  });

  const crates = {
    'Cargo.toml': '[workspace]\nmembers = ["calc"]\nresolver = "2"\n',
    'calc/Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "1"\n',
    'calc/src/lib.rs': '#[test]\nfn prints() { assert_eq!(itoa::Buffer::new().format(2), "2"); }\n',
  };

  test('checks a Cargo workspace', needs('cargo'), async ({ world }) => {
    const { states } = await init(world, crates);

    expect(states).toEqual({ 'cargo fetch': 'passed', 'cargo test --workspace --no-fail-fast': 'passed' });
  });

  test('runs no other Rust than the one that is pinned', needs('rustup'), async ({ world }) => {
    const { states } = await init(world, { ...crates, 'rust-toolchain.toml': '[toolchain]\nchannel = "1.31.0"\n' });

    expect(Object.values(states)).toEqual(['cannot-run', 'cannot-run']);
  });

  test(
    "checks Maven modules with the user's repositories, and without their login",
    needs('mvn'),
    async ({ world }) => {
      const { url, logins } = await startMirror(world);
      const settings = `<settings>
      <servers><server><id>company</id><username>me</username><password>hunter2</password></server></servers>
      <mirrors><mirror><id>company</id><mirrorOf>internal</mirrorOf><url>${url}</url></mirror></mirrors>
    </settings>`;
      const user = world.repo({ '.m2/settings.xml': settings }, 'person');
      const parent = `<parent>${coordinates('root')}</parent>`;
      const plugin = (name, version) =>
        `<plugin><artifactId>${name}</artifactId><version>${version}</version></plugin>`;
      const files = {
        'pom.xml': pom(
          'root',
          `<packaging>pom</packaging><modules><module>lib</module><module>app</module></modules>
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
        <repositories><repository><id>central</id><url>https://repo.maven.apache.org/maven2</url></repository>
          <repository><id>internal</id><url>https://repository.invalid</url></repository></repositories>
        <build><plugins>${plugin('maven-surefire-plugin', '3.2.5')}</plugins></build>`,
        ),
        'lib/pom.xml': pom('lib', parent),
        'lib/src/main/java/Calc.java': CALC,
        'app/pom.xml': pom(
          'app',
          `${parent}<dependencies><dependency>${coordinates('lib')}</dependency>
        <dependency>${coordinates('private')}<type>pom</type></dependency>
        <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>`,
        ),
        'app/src/test/java/CalcTest.java': CALC_TEST,
      };

      const { states } = await init(world, files, { env: { HOME: user.path } });

      expect(states).toEqual({ 'mvn --batch-mode --no-transfer-progress --fail-at-end test': 'passed' });
      expect(logins).toEqual([]);
    },
  );

  test(
    "checks Gradle projects with the user's mirror, though the wrapper cannot run",
    needs('gradle'),
    async ({ world }) => {
      const { url, logins } = await startMirror(world);
      const script = `allprojects { repositories { maven { credentials { username 'me'; password 'hunter2' }; url '${url}' } } }`;
      const user = world.repo({ '.gradle/init.gradle': script }, 'person');
      const files = {
        gradlew: '#!/bin/sh\nexec java -jar gradle/wrapper/gradle-wrapper.jar "$@"\n',
        'settings.gradle': "include 'app'\ndependencyResolutionManagement { repositories { mavenCentral() } }\n",
        'app/build.gradle': `plugins { id 'java' }
        dependencies { testImplementation 'junit:junit:4.13.2', 'invalid.example:private:1' }\n`,
        'app/src/main/java/Calc.java': CALC,
        'app/src/test/java/CalcTest.java': CALC_TEST,
      };

      expect(await init(world, files, { env: { HOME: user.path } })).toEqual({
        states: { 'gradle test --continue': 'passed' },
        leftOut: ['./gradlew test --continue'],
      });
      expect(logins).toEqual([]);
    },
  );

  const program = {
    Makefile: 'test: calc.c\n\t$(CC) calc.c -o calc && ./calc\n',
    'calc.c': 'int main(void) { return 0; }\n',
  };
  const lists = (rest = '') => `cmake_minimum_required(VERSION 3.10)\nproject(calc C)\n${rest}
    option(CALC_BUILD_TESTS "Build the tests" OFF)
    if(CALC_BUILD_TESTS)\nenable_testing()\nadd_executable(calc calc.c)\nadd_test(NAME calc COMMAND calc)\nendif()\n`;

  for (const [name, files, command, state] of [
    ['CMake, with its tests switched on', { 'CMakeLists.txt': lists() }, 'ctest', 'passed'],
    ['CMake, with a syntax error', { 'CMakeLists.txt': lists(), 'calc.c': 'int main( {' }, 'ctest', 'failed'],
    [
      'CMake, with a library missing',
      { 'CMakeLists.txt': lists('find_package(Absent REQUIRED)') },
      'ctest',
      'cannot-run',
    ],
    ['make', {}, 'make test', 'passed'],
    ['make, with a library missing', { 'calc.c': '#include <absent/absent.h>\n' }, 'make test', 'cannot-run'],
    ['make, with its own header missing', { 'calc.c': '#include "absent.h"\n' }, 'make test', 'failed'],
  ])
    test(`checks C with ${name}`, needs('cmake'), async ({ world }) => {
      const { states } = await init(world, { ...program, ...files });

      expect(Object.entries(states)).toEqual([[expect.stringContaining(command), state]]);
    });
});
