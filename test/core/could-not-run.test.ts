import { expect, test } from 'vitest';
import { commandBlocked } from '../../activities/checks/blocked.js';
import { calledScripts } from '../../activities/checks/proposal.js';
import { findObstacleLine } from '../../core/ecosystems/could-not-run.js';
import { outcomeOf } from '../../core/ecosystems/outcome.js';
import { servicesFor } from '../../core/workspace/advice.js';

const outcome = (output) => outcomeOf({ exitCode: 1, timedOut: false, output });

test.for([
  '[ERROR] Could not create local repository at /home/me/.m2/repository -> [Help 1]',
  '[ERROR] Plugin a:b:1 or one of its dependencies could not be resolved: Unknown host repo.example -> [Help 1]',
  '[ERROR] Failed to execute goal on project a: Could not resolve dependencies for project a:b:jar:1',
  '[ERROR] COMPILATION ERROR :\n[ERROR] Source option 5 is no longer supported. Use 7 or later.',
  "* What went wrong:\nExecution failed for task ':compileJava'.\n> Could not resolve all files for configuration ':a'.",
  "* What went wrong:\nPlugin [id: 'a', version: '1'] was not found in any of the following sources:",
  'Exception in thread "main" java.io.IOException: Refused\n\tat org.gradle.wrapper.Install.forceFetch(SourceFile:2)',
  'a.go:3:8: no required module provides package a.example/b; to add it:\nFAIL\ta [setup failed]\nFAIL',
  'go: go.mod requires go >= 1.99 (running go 1.21.0; GOTOOLCHAIN=local)',
  'go: download go1.99 for linux/amd64: toolchain not available',
  'error: no matching package named `absent` found',
  'error: no such command: `nextest`',
  "error: 'cargo-clippy' is not installed for the toolchain 'stable'.",
  'make: lint: No such file or directory\nmake: *** [Makefile:2: lint] Error 127',
  '/usr/bin/ld: cannot find -lssl: No such file or directory\ncollect2: error: ld returned 1 exit status',
  'E   ModuleNotFoundError: No module named "a"\nERROR tests/test_a.py\n!!! Interrupted: 1 error during collection !!!',
  "fatal: bad revision 'origin/main'",
  "fatal: ambiguous argument 'origin/main': unknown revision or path not in the working tree.",
  "fatal: unable to access 'https://a.example/': CONNECT tunnel failed, response 403",
  "mkdir: cannot create directory '/home/me/.cache': Read-only file system",
  "Error: Cannot find module 'left-pad'\nRequire stack:",
  "# Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@a/b' imported from /a.js\nnot ok 1 - /a/test/a.test.js\n# fail 1",
  '<ref *1> Error: spawnSync absent ENOENT',
  "ERROR: a (unittest.loader._FailedTest.a)\nModuleNotFoundError: No module named 'yaml'\nFAILED (errors=1)",
  "E   ImportError: cannot import name 'a' from 'b' (/v/site-packages/b.py)\n!! Interrupted: 1 error during collection !!",
  "Can't locate A/B.pm in @INC (you may need to install the A::B module)",
  "make: *** No rule to make target 'test'.  Stop.",
  'bash: line 1: cd: absent: No such file or directory',
  'bash: -c: line 2: syntax error: unexpected end of file',
  'fatal: Could not read from remote repository.',
  './check.sh: line 3: shellcheck: command not found',
  'sandbox-exec: sandbox_apply: Operation not permitted',
  'mkdir: /Library/Caches/a: Operation not permitted',
  "Error: EPERM: operation not permitted, mkdir '/usr/local/a'",
  'urllib.error.URLError: <urlopen error [Errno 8] nodename nor servname provided, or not known>',
  'xcrun: error: invalid active developer path (/Library/Developer/CommandLineTools)',
  'dyld[412]: Library not loaded: /opt/homebrew/opt/icu4c/lib/libicuuc.74.dylib',
])('a check could not run if it printed %j', (output) => {
  expect(outcome(output)).toBe('could-not-run');
});

test.for([
  '[ERROR] ATest.gets -- Time elapsed: 0.1 s <<< ERROR!\njava.net.UnknownHostException: a: Name or service not known',
  '[ERROR] COMPILATION ERROR :\n[ERROR] /a/A.java:[3,8] package absent does not exist',
  'ATest > gets() FAILED\n    > Could not resolve all files for configuration',
  'A.java:3: error: \';\' expected\n    fail("Network is unreachable")\n1 error',
  '--- FAIL: TestGet (0.00s)\n    a_test.go:9: Get "https://a.example": dial tcp: lookup a.example: no such host\nFAIL\ta',
  './a.go:3:1: syntax error: non-declaration statement outside function body\nFAIL\ta [build failed]',
  'error: expected `;`\n --> src/a.rs:2:5\n2 |     panic!("Read-only file system")\nerror: could not compile `a`',
  'test builds ... FAILED\nerror: no matching package named `absent` found',
  'test src/a.rs - get (line 3) ... FAILED\nCould not resolve host: a.example',
  '1/1 Test #1: get ..........***Failed    0.00 sec\nsh: 1: absent: not found',
  'make: *** No rule to make target `a.c`.  Stop.',
  'FAILED tests/test_a.py::test_get - OSError: Read-only file system',
  "not ok 1 - saves\nError: EPERM: operation not permitted, open '/a'",
  "# Error: Cannot find module '../src/slug.js'\nnot ok 1 - /a/test/slug.test.js",
  "Error: Cannot find module 'left-pad'\nnot ok 1 - loads a plugin",
  "ERROR: a (unittest.loader._FailedTest.a)\nModuleNotFoundError: No module named 'app.slug'",
  "E   ImportError: cannot import name 'slug' from 'app' (/a/app.py)\n!! Interrupted: 1 error during collection !!",
  'E   SyntaxError: invalid syntax\nERROR tests/test_a.py\n!! Interrupted: 1 error during collection !!',
  '  1 failing\n  Error: getaddrinfo ENOTFOUND a.example',
  `warning: Could not resolve host: updates.example\n${'a.txt is not sorted\n'.repeat(100)}`,
])('a check ran and failed if it printed %j', (output) => {
  expect(outcome(output)).toBe('failed');
});

test('a test file that lacks a package is one failure, if other tests ran', () => {
  const output = "# Error: Cannot find module 'left-pad'\nnot ok 1 - /a/test/a.test.js\nok 2 - adds";

  expect(outcomeOf({ exitCode: 1, output }, { passed: 1, failed: 1, skipped: 0 })).toBe('failed');
});

test.for([
  ['CI=1 ./tools/verify.sh --all src/a.c', ['tools/verify.sh']],
  ['cc -o run src/a.c test/a.c && /usr/bin/perl -Ilib "run.pl"', ['cc', 'run.pl']],
])("when an agent's check %j is tried on broken source, only %j is spared", ([command, spared]) => {
  expect(calledScripts(command)).toEqual(spared);
});

test.for([
  [{ command: './ci/run.sh', source: 'ci.yml' }, '', true],
  [{ command: 'npm test', source: 'settings' }, '', true],
  [{ command: 'npm run lint', source: 'ci.yml', optional: true }, '', false],
  [{ command: 'npm run lint', source: 'settings' }, '', false],
  [{ command: 'npm run lint', source: 'settings' }, 'connect ECONNREFUSED', true],
])("if %j fails with %j, CI's service is named: %s", ([check, output, isNamed]) => {
  const trial = { setup: [], commands: { checks: [check], services: [{ name: 'postgres', port: 5432 }] } };

  expect(servicesFor(trial, { command: check.command, output, tests: null }).length > 0).toBe(isNamed);
});

test('a card names the cause, even if many lines follow it', () => {
  const cause = '[ERROR] Could not create local repository at /home/me/.m2/repository';
  const output = `[INFO] Scanning\n\n${cause}\n${'[ERROR] Re-run Maven with -X.\n'.repeat(20)}`;

  expect(findObstacleLine(output)).toBe(cause);
  expect(commandBlocked('It cannot run', { exitCode: 1, output, refusedHosts: [] }, []).message).toContain(cause);
});
