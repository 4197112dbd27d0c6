import { describe, expect } from 'vitest';
import { userEnvironment } from '../../client/settings/user.js';
import { outcomeOf } from '../../core/ecosystems/outcome.js';
import { mirrorFiles } from '../../core/ecosystems/provided.js';
import { pinnedNode } from '../../core/ecosystems/records/node-versions.js';
import { Installation } from '../../worker/installation.js';
import { bash, change, inTurn, task } from '../support/script.js';
import { test } from '../support/world.js';

/** Runs each script as a check, and returns those that did not pass. */
async function failing(world, checks, { files, env } = {}) {
  const result = await world.yard(env).init({ repo: world.repo(files).path, checks, setup: '' });
  expect(result.checks).toHaveLength(checks.length);
  return result.checks.filter(({ state }) => state !== 'passed').map(({ command }) => command);
}

/** A stand-in for npm, which installs a package as programs that print its name. */
const NPM = `#!/bin/bash
package=\${!#}
[[ $package != *@0.0.0 ]] || exit 1
echo "$package" >> ~/installs
mkdir -p node_modules/.bin
for name in pnpm yarn bun; do printf '#!/bin/sh\\necho %s "$@"\\n' "$package" > node_modules/.bin/$name; done
chmod +x node_modules/.bin/*
`;

describe.concurrent('a check in the sandbox', () => {
  test.for(['.hidden/home', 'plain'])('runs below no hidden folder if the home is %s', async (home, { world }) => {
    const env = { NIGHTYARD_HOME: world.path(home) };
    expect(await failing(world, ['[[ $(pwd -P) != */.* ]] && touch made'], { env })).toEqual([]);
  });

  test("an agent's tools accept the paths that its commands print", async ({ world }) => {
    const inWorkspace = ({ results }) => `${results[0].match(/^\/\S+/m)[0]}/src/T1.txt`;
    const implementer = inTurn(bash('pwd'), (request) => change({ [inWorkspace(request)]: 'text\n' }));
    const { end, repo } = await world.run({ script: { implementer }, tasks: [task('T1')] });
    expect([end.verified, repo.changed(end)]).toEqual([true, ['src/T1.txt']]);
  });

  test('has what an ordinary shell offers', async ({ world }) => {
    const user = world.repo({ '.gitconfig': '[init]\n\tdefaultBranch = trunk\n', 'wheels/a.whl': '' }, 'person');
    const env = { HOME: user.path, PIP_FIND_LINKS: `/nowhere file://${user.path}/wheels`, COREPACK_INTEGRITY_KEYS: '' };
    const checks = [
      '! printenv NO_COLOR && [[ $TERM != dumb && $CI == true ]] && printenv USER LOGNAME SHELL COREPACK_INTEGRITY_KEYS',
      'echo out > /dev/stdout && echo error > /dev/stderr && cat /dev/stdin <(echo) && echo x > /dev/shm/x',
      'cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m x && git rev-parse --verify trunk',
      `ls ${user.path}/wheels/a.whl && ! ls ${user.path}/.gitconfig`,
      'echo kept > /tmp/note; sleep 600 &',
      'grep kept /tmp/note',
      'exit 3',
    ];

    expect(await failing(world, checks, { env })).toEqual(['exit 3']);
  });

  test('finds the package manager that the project asks for, whatever the user has', async ({ world }) => {
    const tools = world.repo({ npm: NPM, pnpm: '#!/bin/sh\necho 9.1.0\n' }, 'tools');
    const pinned = (version) => JSON.stringify({ packageManager: version });
    const files = {
      'same/package.json': pinned('pnpm@9.1.0'),
      'other/package.json': pinned('pnpm@10.2.0+sha512.abc'),
      'other/member/package.json': '{}',
      'berry/package.json': pinned('yarn@4.5.0'),
      'absent/package.json': pinned('pnpm@0.0.0'),
    };
    const checks = [
      '[ "$(pnpm x)" = 9.1.0 ] && cd same && [ "$(pnpm x)" = 9.1.0 ] && [ ! -e ~/installs ]',
      'cd other/member && pnpm && [ "$(pnpm a b)" = "pnpm@10.2.0 a b" ] && [ "$(cat ~/installs)" = pnpm@10.2.0 ]',
      'cd berry && [ "$(yarn)" = @yarnpkg/cli-dist@4.5.0 ]',
      'cd absent && [ "$(pnpm)" = 9.1.0 ]',
      'command -v uv poetry hatch tox && ! touch "$(command -v pnpm)"',
    ];

    expect(await failing(world, checks, { files, env: { PATH: `${tools.path}:/usr/bin:/bin` } })).toEqual([]);
  });

  test('runs the Node that the project pins, if nvm has it', async ({ world }) => {
    const versions = ['v18.9.0', 'v18.20.1', 'v180.0.0'];
    const programs = versions.map((name) => [`versions/node/${name}/bin/node`, `#!/bin/sh\necho ${name}\n`]);
    const aliases = { 'alias/lts/*': 'lts/hydrogen\n', 'alias/lts/hydrogen': 'v18.9.0\n' };
    const env = { NVM_DIR: world.repo({ ...Object.fromEntries(programs), ...aliases }, 'nvm').path };
    const choose = async (text) => (await pinnedNode(env, async () => text))?.split('/').at(-2);
    const chosen = await Promise.all(['v18.9', '# Ours\r\nlts/*\r\n', '18.2', 'lts/../..', ''].map(choose));

    expect(chosen).toEqual(['v18.9.0', 'v18.9.0', undefined, undefined, undefined]);
    expect(await failing(world, ['[ "$(node)" = v18.20.1 ]'], { files: { '.nvmrc': '18\n' }, env })).toEqual([]);
  });
});

test("Yarn and uv get npm's and pip's mirrors, unless the user has those programs", ({ world }) => {
  const files = {
    '.npmrc': 'registry=http://npm.invalid/\n',
    '.config/pip/pip.conf': '[global]\nindex-url=https://pip.invalid\n',
  };
  const filesFor = (path) =>
    mirrorFiles({ home: '', toolchain: {}, files, path, certificates: [], registries: [], git: {}, variableNames: [] });

  expect(filesFor('')).toEqual({
    '.yarnrc.yml': '{"npmRegistryServer":"http://npm.invalid/","unsafeHttpWhitelist":["npm.invalid"]}',
    '.config/uv/uv.toml': 'index-url = "https://pip.invalid"\n',
  });
  expect(filesFor(world.repo({ yarn: '#!/bin/sh\n', uv: '#!/bin/sh\n' }).path)).toEqual({});
});

test("the user's mirrors and certificates are kept, and their credentials are not", ({ world }) => {
  const files = {
    '.npmrc': 'nodedir=/node\n//npm.invalid/:_authToken=SECRET\n',
    '.yarnrc': 'registry "https://me:SECRET@yarn.invalid"\n_authToken SECRET\ncafile "/yarn.pem"\n',
    '.yarnrc.yml':
      'httpsCaFilePath: /berry.pem\nnpmScopes:\n  a:\n    npmRegistryServer: https://berry.invalid\n    npmAuthToken: SECRET\n',
    '.bunfig.toml': '[install]\nregistry = { url = "https://bun.invalid", token = "SECRET" }\n',
    '.config/uv/uv.toml': '[[index]]\nurl = "https://me:SEC@RET@uv.invalid"\npassword = "SECRET"\n',
    '.config/pip/pip.conf': '[global]\nextra-index-url =\n  https://one.invalid\n  https://two.invalid\n',
    '.config/pypoetry/auth.toml': '[http-basic.a]\npassword = "SECRET"\n[certificates.a]\ncert = "/poetry.pem"\n',
  };
  const secret = ['COREPACK_NPM_TOKEN', 'UV_INDEX_A_PASSWORD', 'PIP_CLIENT_CERT', 'POETRY_CERTIFICATES_A_CLIENT_CERT'];
  const env = {
    ...world.env,
    ...Object.fromEntries(secret.map((name) => [name, 'SECRET'])),
    HOME: world.repo(files, 'person').path,
    PIP_CONFIG_FILE: '',
    UV_INDEX: 'a=https://me:SECRET@variable.invalid',
  };
  const user = userEnvironment(new Installation(env));

  expect(JSON.stringify([user.files, user.toolchain])).not.toMatch(/SECRET|RET@/);
  expect(user.registries.sort()).toEqual(
    ['berry', 'bun', 'one', 'two', 'uv', 'variable', 'yarn'].map((name) => `${name}.invalid`),
  );
  expect(user.certificates.sort()).toEqual(['/berry.pem', '/node', '/poetry.pem', '/yarn.pem']);
});

test.for([
  ['npm error Missing script: "test"', 'could-not-run'],
  ['sh: 1: vitest: not found\n ELIFECYCLE  Test failed.', 'could-not-run'],
  ['error: Failed to spawn: `pytest`', 'could-not-run'],
  ['!!!!!! Interrupted: 2 errors during collection !!!!!!', 'could-not-run'],
  ['sh: 1: x: not found\nnot ok 1 - runs x\n ELIFECYCLE  Test failed.', 'failed'],
  ["E   assert 'Command not found: x' == ''", 'failed'],
])('the output %j means %s', ([output, outcome]) => {
  expect(outcomeOf({ exitCode: 1, timedOut: false, output })).toBe(outcome);
});
