import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, vi } from 'vitest';
import { Background } from '../../activities/tools/background.js';
import { runTool, TOOLS } from '../../activities/tools/index.js';
import { masker } from '../../core/config/secrets.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { commandsWith, FETCH, SERVE } from '../support/background.js';
import { test } from '../support/workspace.js';

const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

/** Gives an agent the real tools in a real workspace, with no stack. */
async function agentOn(machine, flags = {}, { secret = '', limits = {} } = {}) {
  const { workspace: plain, base } = await machine.open(machine.repo({ 'a.txt': 'a' }), flags);
  const { build } = plain;
  const headline = { state: 'running' };
  Object.assign(build, {
    ledger: { evidence: { longestCheck: async () => 0 }, builds: { find: async () => ({ headline }) } },
    excerpt: async (text) => text,
    mask: masker({ ...build.secrets, masked: [secret].filter(Boolean) }),
    settings: { ...build.settings, limits },
  });
  build.services.draining = new AbortController().signal;
  const as = (id, name = plain.name, readOnly = false) => {
    const workspace = new Workspace(build, name).forAgent(id, readOnly);
    const background = new Background(build, { id, workspace: name });
    const call = async (tool, input) => {
      const step = { id: randomBytes(4).toString('hex'), build };
      const context = { workspace, step, readOnly, background, limit: 50_000 };
      const { result, notices } = await background.during(() => runTool(TOOLS[tool], input, context));
      return [result.text, ...notices].join('\n');
    };
    const bash = (command, more = {}) => call('bash', { command, ...more });
    const start = async (command) => {
      const text = await bash(command, { background: true });
      return { text, log: /\$SCRATCH\/\w+\.log/.exec(text)?.[0], stop: /kill -- -\d+/.exec(text)?.[0] };
    };
    return { background, call, bash, start };
  };
  return { ...as('one'), as, plain, base, build, headline, word: `word${randomBytes(6).toString('hex')}` };
}

describe.concurrent.for(['auto', 'none'])('with --sandbox %s', (sandbox) => {
  test('a background server answers later commands, and can be read and stopped', async ({ machine }) => {
    const { bash, call, start, background, word } = await agentOn(machine, { sandbox }, { secret: 'hunter2hunter2' });
    const { log, stop } = await start(`echo hunter2hunter2; ${SERVE} ${word}`);

    expect(await bash(FETCH)).toBe('hello');
    await eventually(async () => expect(await call('read', { path: log })).toBe('[masked]\nlistening\nasked'));
    expect(await bash(stop)).toBe('(no output)');
    await eventually(async () => expect(await bash(`tail -n 1 ${log}`)).toBe('[exit code 143]'));
    expect(await bash(FETCH)).toBe('ECONNREFUSED');
    const mistyped = await start('echo "open');
    await eventually(async () => expect(await bash(`cat ${mistyped.log}`)).toMatch(/unexpected[\s\S]*code 2]$/));
    await background.stop('submitted');
  });

  test('ordinary commands behave as usual beside it, and all ends at submit', async ({ machine }) => {
    const { bash, start, background, word } = await agentOn(machine, { sandbox });
    await start(`trap '' TERM; (${SERVE} ${word}-server &); set -m; bash -c 'sleep 600; :' ${word}-apart & wait`);
    await bash(FETCH);

    expect(await bash("cd /; export X=1; printf 'it'\\''s'; echo ' é' >&2; cat; exit 3")).toBe("it's é\n[exit code 3]");
    expect(await bash('echo "x=$X"; ls')).toBe('x=\na.txt');
    expect(await bash(`echo partial; bash -c 'sleep 600; :' ${word}-slow`, { timeout: 1 })).toMatch(/stopped after/);
    expect(await bash(`bash -c 'sleep 600; :' ${word}-left & echo left`)).toBe('left');
    expect(await bash("trap 'kill 0' EXIT; echo tidy")).toMatch(/^tidy/);
    expect(await bash("bash -c 'kill -INT $$; echo survived'; :")).not.toContain('survived');
    const flood = await bash('echo first; yes | head -c 20000000; echo last');
    expect([flood.slice(0, 5), flood.slice(-4), flood.length < 3_000_000]).toEqual(['first', 'last', true]);
    expect(await bash(FETCH)).toBe('hello');
    await eventually(() => expect([...commandsWith(`${word}-slow`), ...commandsWith(`${word}-left`)]).toEqual([]));
    expect(commandsWith(word)).not.toEqual([]);

    await background.stop('submitted');
    await eventually(() => expect(commandsWith(word)).toEqual([]));
    expect([await bash('echo on'), await bash('echo on')]).toEqual([
      'on\n[Your background commands are no longer running. They end when you submit.]',
      'on',
    ]);
  });

  test('the scratch folder is shared by commands and file tools, and by nobody else', async ({ machine }) => {
    const { bash, call, as, plain, base, build } = await agentOn(machine, { sandbox });
    await call('write', { path: '$SCRATCH/notes/a.txt', content: 'one' });
    const seen = await bash(`echo " two" >> $SCRATCH/notes/a.txt; ln -s ${machine.root} $SCRATCH/out; echo $SCRATCH`);

    expect(await call('read', { path: `${seen}/notes/a.txt` })).toBe('one two');
    for (const path of ['$SCRATCH/out/x', '$SCRATCH/../x', '/tmp/../x'])
      expect(await call('write', { path, content: 'x' })).toContain('is outside the workspace');
    expect(await as('two').bash('ls $SCRATCH')).toBe('(no output)');
    expect(await plain.git.snapshot(base)).toBe(await build.clone.readTreeId(base));
  });
});

describe.concurrent('background commands', () => {
  test.runIf(process.platform === 'linux')('are out of reach of other tasks', async ({ machine }) => {
    const { bash, start, background, as, build, base } = await agentOn(machine);
    await new Workspace(build, 'other').create(base);
    await start(SERVE);
    expect(await bash(FETCH)).toBe('hello');
    const other = as('two', 'other');
    await other.call('write', { path: '/tmp/port', content: await bash('cat $SCRATCH/port') });

    expect(await other.bash(`cp /tmp/port $SCRATCH; ${FETCH}`)).toBe('ECONNREFUSED');
    await background.stop('submitted');
  });

  test('keep to the allow-list and to a read-only workspace', async ({ machine }) => {
    const { bash, start, background } = (await agentOn(machine)).as('reader', 'test', true);
    const viaProxy = `const { hostname, port } = new URL(process.env.http_proxy);
      require('http').get({ hostname, port, path: 'http://refused.example.invalid/' }, (r) => process.exit(r.statusCode - 400))`;
    const { log } = await start(`touch new; node -e "${viaProxy}"`);

    await eventually(async () => expect(await bash(`cat ${log}`)).toMatch(/^touch: .*\n\[exit code 3\]$/));
    expect(await bash(`node -e "${viaProxy}"`)).toContain('[the sandbox does not allow refused.example.invalid]');
    await background.stop('submitted');
  });

  test('end at a limit, and the agent is told which', async ({ machine }) => {
    const { bash, start, background, word } = await agentOn(machine, {}, { limits: { processes: 30 } });
    await start(`until [ -e go ]; do sleep 0.1; done; for i in $(seq 20); do bash -c 'sleep 600; :' ${word} & done`);
    const texts = [await bash('touch go')];
    await eventually(() => expect(background.isRunning).toBe(false));

    expect([...texts, await bash('true')].join()).toMatch(/no longer running.*more than 30 processes/);
    await eventually(() => expect(commandsWith(word)).toEqual([]));
  });

  test('end when the build does, or when anything else writes in the workspace', async ({ machine }) => {
    const { start, background, plain, base, headline, word } = await agentOn(machine);
    for (const end of [() => plain.git.snapshot(base), () => Object.assign(headline, { state: 'cancelled' })]) {
      await start(`${SERVE} ${word}`);
      expect(commandsWith(word)).not.toEqual([]);
      await end();
      await eventually(() => expect([background.isRunning, commandsWith(word)]).toEqual([false, []]));
    }
  });

  test.runIf(process.platform === 'linux')('cannot lead a file tool outside with a late link', async ({ machine }) => {
    const { plain, build } = await agentOn(machine);
    const workspace = plain.forAgent('one', false);
    const [inside, outside] = [join(plain.root, 'in'), join(plain.root, '..', 'outside')];
    mkdirSync(outside);
    writeFileSync(join(outside, 'key'), 'private');
    const resolve = workspace.resolve.bind(workspace);
    const call = (tool, input, [link, target] = [inside, outside]) => {
      // The link appears just after the path has been checked.
      workspace.resolve = (path) => {
        rmSync(inside, { recursive: true, force: true });
        const file = resolve(path);
        if (link !== inside) mkdirSync(inside);
        symlinkSync(target, link);
        return file;
      };
      return runTool(TOOLS[tool], input, { workspace, step: { id: 'step', build }, limit: 1000 });
    };

    const results = [
      await call('read', { path: 'in/key' }),
      await call('read', { path: 'in/key' }, [join(inside, 'key'), join(outside, 'key')]),
      await call('read', { path: 'in' }),
      await call('edit', { path: 'in/key', old: 'private', new: 'changed' }),
      await call('write', { path: 'in/new', content: 'x' }),
      await call('write', { path: 'in/deep/new', content: 'x' }),
    ];
    expect(results.filter(({ failed }) => !failed)).toEqual([]);
    expect(readdirSync(outside)).toEqual(['key']);
  });

  test('stand still while a file tool runs', async ({ machine }) => {
    const { start, background, plain } = await agentOn(machine);
    await start('while :; do echo >> ticks; sleep 0.01; done');
    const ticks = () => readFileSync(join(plain.root, 'ticks')).length;
    await eventually(() => expect(existsSync(join(plain.root, 'ticks'))).toBe(true));

    const [before, after] = await background.whileSuspended(async () => {
      const first = ticks();
      await new Promise((resolve) => setTimeout(resolve, 200));
      return [first, ticks()];
    });
    expect(after).toBe(before);
    await eventually(() => expect(ticks()).toBeGreaterThan(after));
    await background.stop('submitted');
    expect(readdirSync(plain.root).sort()).toEqual(['.git', 'a.txt', 'ticks']);
  });
});
