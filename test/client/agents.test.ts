import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../client/doctor.js';
import { resolveAgent } from '../../client/settings/agents.js';
import { homeLayer, repositoryLayer } from '../../client/settings/layers.js';
import { resolveModels } from '../../client/settings/models.js';
import { checkEndpoints } from '../../client/start/agent.js';
import { agentLaunch } from '../../core/agents/index.js';
import { personalFiles } from '../../core/agents/personal.js';
import { removeTree } from '../../core/system/files.js';
import { Installation } from '../../worker/installation.js';
import { ensureAgent, findAgent } from '../../worker/stack/agents.js';
import { cleanEnvironment, scratchRoot } from '../support/environment.js';
import { ScriptedModel } from '../support/model.js';

/** A new folder with these files. Those that begin with `#!` are programs. */
function folderWith(files = {}) {
  const root = scratchRoot();
  onTestFinished(() => removeTree(root));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
    if (text.startsWith('#!')) chmodSync(join(root, path), 0o755);
  }
  return root;
}

describe('the settings', () => {
  const read = (agents) => homeLayer(join(folderWith({ 'config.json': JSON.stringify({ agents }) }), 'config.json'));

  test.for([
    [{ mine: {} }, /agents\.mine.*needs a "command"/],
    [{ mine: { command: 'mine --acp' } }, /agents\.mine\.command.*must be a list/],
    [{ mine: { command: [] } }, /agents\.mine\.command.*must name a program/],
    [{ mine: { command: ['~/bin/mine'] } }, /must begin with an absolute path/],
    [{ mine: { command: ['mine'], personal: true } }, /personal.*only for the built-in agents/],
    [{ claude: { env: { ANTHROPIC_BASE_URL: 'x' } } }, /ANTHROPIC_BASE_URL.*leads to its meter/],
    [{ claude: { env: { CLAUDE_CODE_OAUTH_TOKEN: 'made-up-0123456789' } } }, /^(?!.*0123).*an agent never holds one/s],
  ])('refuse %j', async ([agents, message]) => {
    await expect(read(agents)).rejects.toThrow(message);
  });

  test.for([
    'mine|--api-key|made-up-0123456789',
    'mine|--token=made-up-0123456789',
    'mine|https://me:made-up-0123456789@example.com',
    'sh|-c|MY_KEY="made-up-0123456789" exec mine',
  ])('refuse the secret in the command %s, and do not repeat it', async (line) => {
    await expect(read({ mine: { command: line.split('|') } })).rejects.toThrow(
      /^(?!.*0123).*agents\.mine\.command.*an agent never holds one/s,
    );
  });

  test.for([
    'sh|-c|MY_KEY="$OPENAI_API_KEY" exec mine',
    'mine|--api-key-env|OPENAI_API_KEY|--auth-method|openai-api-key|--key-file=/etc/keys1.json',
    'mine|--max-tokens|100000000|--no-auth|--model=model-4.1|--max-tokens=9|agent-v2.mjs',
  ])('take the command %s, which holds no secret', async (line) => {
    const command = line.split('|');
    expect((await read({ mine: { command } })).agents.mine.command).toEqual(command);
  });

  test('give a built-in agent personal files only if the user allows it', async () => {
    const { agents } = await read({ codex: { personal: true, env: { MAX_TOKENS: 100_000_000 } } });

    expect(resolveAgent('claude', agents).personal).toEqual([]);
    expect(resolveAgent('codex', agents)).toMatchObject({
      personal: expect.arrayContaining(['.codex/AGENTS.md']),
      env: { MAX_TOKENS: '100000000' },
    });
    expect(repositoryLayer('{"agents": {"claude": {"personal": true}}}', 'nightyard.json', () => {})).toEqual({});
  });

  test('name the agents that there are', () => {
    expect(resolveAgent('nightyard')).toBeUndefined();
    expect(() => resolveAgent('constructor', { mine: { command: ['mine'] } })).toThrow(
      'there is no agent "constructor". Choose claude, codex, mine or nightyard',
    );
  });
});

test('an agent starts with the meter in place of a key, and with the model of its tier', () => {
  const model = { model: 'm', contextWindow: 100_000 };
  const connection = { origin: 'http://127.0.0.1:0', token: 't', model };
  const launch = (name) =>
    agentLaunch(resolveAgent(name, { mine: { command: ['mine'], env: { A: 'b' } } }), connection);

  expect(launch('mine')).toEqual({
    files: {},
    env: {
      A: 'b',
      OPENAI_BASE_URL: 'http://127.0.0.1:0/v1',
      OPENAI_API_KEY: 't',
      ANTHROPIC_BASE_URL: 'http://127.0.0.1:0',
      ANTHROPIC_API_KEY: 't',
    },
  });
  expect(launch('claude').env).toMatchObject({ ANTHROPIC_MODEL: 'm', ANTHROPIC_DEFAULT_HAIKU_MODEL: 'm' });
  expect(launch('codex').files['.codex/config.toml']).toMatch(/^model = "m".*base_url = "http:\/\/127.0.0.1:0\/v1"/s);
});

test('personal files are instructions and skills, and never settings or logins', () => {
  const kept = ['.claude/CLAUDE.md', '.claude/skills/a/SKILL.md', '.claude/skills/a/secrets.md'];
  const home = folderWith({
    ...Object.fromEntries(kept.map((path) => [path, 'author: Some-Person1'])),
    'dotfiles/b/run.sh': '#!/bin/sh',
    '.claude/.credentials.json': '{}',
    '.claude/settings.json': '{}',
    '.claude/skills/a/.env': 'A=b',
    '.claude/skills/a/token.json': '{}',
    '.claude/skills/a/config.yaml': 'api_key: made-up-0123456789',
    '.claude/skills/a/notes.md': 'The key is known-key-123.',
  });
  symlinkSync(join(home, 'dotfiles/b'), join(home, '.claude/skills/b'));
  symlinkSync(join(home, '.claude/.credentials.json'), join(home, '.claude/skills/a/linked.md'));
  const { personal } = resolveAgent('claude', { claude: { personal: true } });
  const files = [...personalFiles(home, personal, ['known-key-123'])];

  expect(files.map(({ path }) => path)).toEqual([...kept, '.claude/skills/b/run.sh']);
  expect(files.at(-1).mode).toBe(0o755);
});

describe('the models of a built-in agent', () => {
  const keys = { OPENAI_API_KEY: 'one', ANTHROPIC_API_KEY: 'two' };

  test("are its maker's, unless the user names an endpoint", async () => {
    const endpointOf = async (agent) => (await resolveModels([{ agent }], keys, {})).tiers.standard.endpoint;

    expect(await endpointOf('claude')).toBe('https://api.anthropic.com');
    expect(await endpointOf('codex')).toBe('https://api.openai.com/v1');
  });

  test('need a key, and a subscription will not do', async () => {
    await expect(resolveModels([{ agent: 'claude' }], { OPENAI_API_KEY: 'one' }, {})).rejects.toThrow(
      'Set ANTHROPIC_API_KEY. Claude Code cannot use a Claude subscription here',
    );
  });

  test('must be at an endpoint that speaks its API', async () => {
    const server = await ScriptedModel.start();
    onTestFinished(() => server.close());
    server.answer = async ({ url }, response) => response.writeHead(url === '/v1/responses' ? 400 : 404).end();
    const models = await resolveModels([{ endpoint: server.url }], {}, {});

    await checkEndpoints(resolveAgent('codex'), models);
    await expect(checkEndpoints(resolveAgent('claude'), models)).rejects.toThrow(
      `Claude Code needs Anthropic's Messages API, which ${server.url} does not speak.`,
    );
  });
});

describe('installing a built-in agent', () => {
  const ADAPTER = 'node_modules/@agentclientprotocol/codex-acp';
  const NPM = `#!/bin/sh
echo "$@" >> "$HOME/runs"; mkdir -p ${ADAPTER}/dist; : > ${ADAPTER}/dist/index.js
echo '{"version": "2.14.1"}' > ${ADAPTER}/package.json
[ ! -e "$HOME/offline" ] || { echo no network; exit 1; }`;

  function machine(files = {}) {
    const root = folderWith({ 'bin/npm': NPM, 'bin/node': '#!/bin/sh\necho "24.1.0 $0"', ...files });
    const path = `${root}/bin:/usr/bin:/bin`;
    const installation = new Installation({ HOME: root, PATH: path, NIGHTYARD_CACHE: join(root, 'cache') });
    const [codex, said] = [resolveAgent('codex'), []];
    const ensure = () => ensureAgent(installation, codex, path, (line) => said.push(line));
    return { root, said, ensure, find: () => findAgent(installation, codex, path) };
  }

  test('happens once however many ask, runs no scripts, says so, and clears what a killed install left', async () => {
    const { root, said, ensure } = machine({ 'cache/agents/codex-acp-2.14.1.draft-killed/package.json': '{' });
    const folder = join(root, 'cache/agents/codex-acp-2.14.1');
    const [first, second] = await Promise.all([ensure(), ensure()]);

    expect(first.command).toEqual([join(root, 'bin/node'), join(folder, ADAPTER, 'dist/index.js')]);
    expect(second).toEqual(first);
    expect(said).toEqual([`Installing Codex (@agentclientprotocol/codex-acp@2.14.1) with npm, in ${folder} …`]);
    expect(readFileSync(join(root, 'runs'), 'utf8')).toMatch(/^install .*--ignore-scripts.*\n$/);
    expect(readdirSync(dirname(folder))).toEqual(['codex-acp-2.14.1']);
  });

  test('leaves nothing that would be used if it fails, and names the fix', async () => {
    const { ensure, find } = machine({ offline: '' });

    await expect(ensure()).rejects.toThrow(/could not be installed: no network\n.*npm install --global/);
    expect(find()).toBeUndefined();
  });

  test.for([
    ['2.14.1', false],
    ['2.0.0', true],
  ])("with the user's own %s on the PATH: %s", async ([version, installs]) => {
    const { root, ensure } = machine({
      [`lib/${ADAPTER}/package.json`]: JSON.stringify({ version }),
      [`lib/${ADAPTER}/dist/index.js`]: '#!/usr/bin/env node',
    });
    symlinkSync(join(root, 'lib', ADAPTER, 'dist/index.js'), join(root, 'bin/codex-acp'));

    expect((await ensure()).readable.includes(join(root, 'lib/node_modules'))).toBe(!installs);
    expect(existsSync(join(root, 'runs'))).toBe(installs);
  });
});

describe('doctor starts the agent in the sandbox', () => {
  const answering = (result) => ['sh', '-c', `read -r _; echo '${JSON.stringify({ id: 0, result })}'; read -r _`];

  test.for([
    [answering({ protocolVersion: 1, agentCapabilities: { loadSession: true } }), true, /^mine started and answered/],
    [answering({ protocolVersion: 1 }), true, /cannot load a session again/],
    [answering({ protocolVersion: 2 }), false, /answered with version 2.*must speak version 1/s],
    [['sh', '-c', 'echo no module >&2; exit 3'], false, /did not answer \(exit code 3\)\. It printed:\nno module/],
    [['no-such-agent'], false, /not on the PATH\. Install it, or correct agents\.mine\.command/],
  ])('%j', async ([command, ok, detail]) => {
    const root = folderWith({ '.nightyard/config.json': JSON.stringify({ agents: { mine: { command } } }) });
    const installation = new Installation({ ...cleanEnvironment(root), OPENAI_BASE_URL: 'http://127.0.0.1:0/v1' });

    expect(await diagnose(installation, { agent: 'mine' })).toContainEqual(
      expect.objectContaining({ name: 'agent', ok, detail: expect.stringMatching(detail) }),
    );
  });
});
