import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { describeMessage } from '../../core/models/transcript.js';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { ACP_AGENT, outsideAgent } from '../support/outside.js';
import { PROJECT } from '../support/repo.js';
import {
  bash,
  call,
  change,
  completed,
  fail,
  gate,
  inTurn,
  long,
  pass,
  read,
  refuse,
  submit,
  task,
  understood,
  write,
} from '../support/script.js';
import { forget, host, serveGit } from '../support/team.js';
import { outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, historiesOf, states, test, until, verdicts } from '../support/world.js';

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });
const KEY = 'sk-a-key-that-only-the-meter-holds';

/** The first implementer's transcript, as `log` shows it, without the brief. */
async function linesOf({ yard, id }) {
  const { transcripts } = await yard.log(id);
  const { messages = [] } = transcripts.find(({ role }) => role === 'implementer') ?? {};
  return messages.slice(2).map((message) => describeMessage(message));
}

const countIn = (text, part) => text.split(part).length - 1;

describe.concurrent('an outside agent', () => {
  test('works in the sandbox without a key, and gets a review as the next prompt of its session', async ({ world }) => {
    writeFileSync(world.path('notes.md'), 'Orders close at noon.\n');
    const held = gate();
    const implementer = inTurn(
      {
        text: 'I will look around.',
        calls: [bash('env; cat /proc/*/environ'), read('nightyard:context/notes.md'), read('README.md')],
      },
      held.after([write('src/A.txt', long('first')), submit({ status: 'completed', summary: 'No files are named.' })]),
      completed(['src/A.txt']),
      [write('src/A.txt', long('second')), bash('echo "$SHOP_TOKEN"')],
      { text: 'The lines are right now.' },
    );
    const build = await world.start({
      ...outsideAgent(),
      ...{ tasks, files: { ...PROJECT, 'AGENTS.md': 'Keep lines short.\n' }, context: [world.path('notes.md')] },
      ...{ env: { OPENAI_API_KEY: KEY, SHOP_TOKEN: 'tok_4eC39HqLyjW' }, allow: ['SHOP_TOKEN'] },
      script: { implementer, reviewer: inTurn(fail('The lines are wrong.'), pass()) },
    });
    await until(async () => (await linesOf(build)).includes('[result] Orders close at noon.'), 250);
    held.open();

    const end = await build.wait();
    expect(end).toMatchObject({ state: 'done', verified: true, budget: { unconfirmedUsd: 0 } });
    expect(verdicts(end.tasks[0])).toEqual(['fast fail', 'fast pass']);
    expect(build.repo.show(end, 'src/A.txt')).toContain('second 0');
    expect(end.budget.spentUsd).toBeCloseTo(build.model.tally(1, 2), 9);

    const [first, second, third, fourth, ...rest] = build.model.of('implementer');
    expect(rest).toHaveLength(1);
    expect(first.headers.authorization).toBe(`Bearer ${KEY}`);
    expect(first.text).toMatch(/Keep lines short.*Brief of A/s);
    expect(first.text).not.toContain('One reply can hold several calls');
    expect(second.results[0]).toContain('OPENAI_BASE_URL=http://127.0.0.1:');
    expect(second.results[0]).not.toContain(KEY);
    expect(second.results[2]).toContain('Use your own tools');
    expect(third.results[1]).toMatch(/not accepted.*commitSubject/s);
    expect(fourth.news).toContain('The lines are wrong.');
    expect([countIn(fourth.text, 'Brief of A'), countIn(fourth.text, 'I will look around.')]).toEqual([1, 1]);
    expect(build.model.of('reviewer')[1].news).toContain('The lines are right now.');

    const lines = await linesOf(build);
    expect(lines.slice(0, 2)).toEqual([
      '[assistant] I will look around.',
      '[call] bash {"command":"env; cat /proc/*/environ"}',
    ]);
    expect(lines.filter((line) => line.startsWith('[call]'))).toHaveLength(8);
    expect(lines.at(-1)).toBe('[assistant] The lines are right now.');
    expect(lines.join()).not.toContain('tok_4eC39HqLyjW');
  });

  test('that cannot load a session or use HTTP is told what has been done after a crash, and keeps its session through a gate', async ({
    world,
  }) => {
    const implementer = inTurn(
      write('src/A.txt', 'early work'),
      call('crash', {}),
      completed(['src/other.txt']),
      completed(['src/A.txt']),
    );
    const build = await world.run({ ...outsideAgent('no-load', 'no-http'), tasks, script: { implementer } });

    expect(build.end).toMatchObject({ state: 'done', tasks: [{ attempts: 2 }] });
    const [, , afterCrash, afterGate] = build.model.of('implementer');
    expect(afterCrash.messages).toHaveLength(1);
    expect(afterCrash.text).toMatch(/Brief of A.*<log>.*early work.*<\/log>/s);
    expect(afterGate.messages[0]).toEqual(afterCrash.messages[0]);
    expect(afterGate.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
    expect(afterGate.news).toContain('src/other.txt');
    expect(await build.events('warning')).toContain(
      'The agent "scripted" stopped (exit code 3), and is started again.',
    );
  });

  test('that cannot load a session is suspended during its review, with its commands ended and its port closed', async ({
    world,
  }) => {
    const [first, second] = [gate(), gate()];
    const start = `sleep 600 > /dev/null 2>&1 & echo $! $PPID $ANTHROPIC_BASE_URL $OPENAI_API_KEY`;
    const implementer = inTurn(
      [bash(start), write('src/A.txt', long('first'))],
      { text: 'It is written.' },
      [bash('echo $PPID'), ...change({ 'src/A.txt': long('second') })],
      change({ 'src/A.txt': long('third') }),
    );
    const reviewer = inTurn(first.after(fail('The lines are wrong.')), second.after(fail('Still wrong.')), pass());
    const script = { implementer, reviewer, panelist: pass() };
    const build = await world.start({ ...outsideAgent('no-load'), tasks, sandbox: 'none', script });
    const { model } = build;
    const stateOf = (pid) => execFileSync('ps', ['-o', 'state=', '-p', pid], { encoding: 'utf8' })[0];

    await until(() => model.of('reviewer').length === 1);
    const [command, agent, url, token] = model.of('implementer')[1].results[0].trim().split(' ');
    expect([stateOf(agent), isAlive(identifyProcess(Number(command)))]).toEqual(['T', false]);
    const headers = { authorization: `Bearer ${token}` };
    await expect(fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body: '{}' })).rejects.toThrow();
    first.open();

    await until(() => model.of('reviewer').length === 2);
    const afterReview = model.of('implementer')[2];
    expect(afterReview.news).toContain('The lines are wrong.');
    expect([countIn(afterReview.text, 'Brief of A'), countIn(afterReview.text, '<log>')]).toEqual([1, 0]);
    expect(await linesOf(build)).toContain(`[result] ${agent}\n`);

    // An agent that dies while it is suspended goes on in a new session.
    process.kill(Number(agent), 'SIGKILL');
    second.open();
    const end = await build.wait();
    expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 3 }], budget: { unconfirmedUsd: 0 } });
    expect(model.of('implementer')[3].text).toMatch(/<log>.*It is written.*<\/log>.*Still wrong/s);
    expect(end.budget.spentUsd).toBeCloseTo(model.tally(1, 2), 9);
  });

  test('that cannot load a session keeps it through a pause, and is ended with its build', EXTRA, async ({ world }) => {
    const implementer = ({ n }) => bash(`sleep 0.2; echo $PPID round ${n}`);
    const build = await world.start({ ...outsideAgent('no-load'), tasks, sandbox: 'none', script: { implementer } });
    const { yard, id, model } = build;
    const pause = () => yard.pause(id).then(() => build.until((status) => states(status).A === 'pending'));
    await until(() => model.requests.length >= 2);
    const agent = identifyProcess(Number.parseInt(model.requests[1].results[0], 10));

    await pause();
    const before = model.requests.length;
    await yard.resume(id);
    await until(() => model.requests.length >= before + 2);
    expect(model.requests.at(-1).results[0]).toContain(`${agent.pid} round`);

    await pause();
    expect(isAlive(agent)).toBe(true);
    await yard.cancel(id);
    await until(() => !isAlive(agent));
  });

  test('is steered, paused and cancelled while it works', async ({ world }) => {
    const implementer = ({ n }) =>
      bash(`sleep 0.2; echo $PPID > ${world.path('pid')}; echo round ${n}; echo $ANTHROPIC_BASE_URL`);
    const build = await world.start({ ...outsideAgent(), tasks, sandbox: 'none', script: { implementer } });
    const { yard, id, model } = build;
    const running = () => identifyProcess(Number(readFileSync(world.path('pid'), 'utf8')));
    await until(() => model.requests.length >= 2);
    const first = await until(running);

    const gateway = model.requests[1].results[0].split('\n')[1];
    expect((await fetch(`${gateway}/mcp`, { method: 'POST', body: '{}' })).status).toBe(401);

    await yard.steer(id, 'Use tabs.');
    await until(() => model.requests.at(-1).text.includes('Use tabs.'));
    expect(isAlive(first)).toBe(true);

    await yard.pause(id);
    await build.until((status) => states(status).A === 'pending');
    expect(isAlive(first)).toBe(false);
    const before = model.requests.length;
    await yard.resume(id);
    await until(() => model.requests.length >= before + 2);
    const { text } = model.requests[before];
    expect([countIn(text, 'Brief of A'), countIn(text, 'Use tabs.'), countIn(text, 'round 1\n')]).toEqual([1, 1, 1]);
    expect((await build.status()).budget.unconfirmedUsd).toBe(0);

    const second = await until(running);
    await yard.cancel(id);
    expect((await build.wait()).state).toBe('cancelled');
    expect(isAlive(second)).toBe(false);
  });

  test('sets off the alerts while it works, stops at its share and at the cap, and goes on after a raise', async ({
    world,
  }) => {
    // Each call costs ten cents, and B cannot begin before A has stopped.
    const costly = (calls) => ({ calls, usage: { input: 1, output: 1000 } });
    const alerted = gate();
    const script = {
      'implementer A': (request) => {
        const reply = costly(request.n > 9 ? done : [write('src/A.txt', `${request.n}`)]);
        return request.n === 8 ? alerted.after(reply)(request) : reply;
      },
      'implementer B': costly(change({ 'src/B.txt': 'b' })),
    };
    const options = { profile: 'autonomous', budget: 1, price: '0,100', outputLimit: 999, parallel: 1 };
    const build = await world.start({ ...outsideAgent(), ...options, tasks: [task('A'), task('B')], script });
    await build.until(({ budget }) => budget.alerts.includes(80));
    alerted.open();

    const halted = await build.until(({ budget }) => budget.alerts.includes(100));
    expect(build.model.requests.map((request) => request.task).join('')).toBe('AAAAABAAAA');
    expect(halted.budget.spentUsd).toBe(1);
    expect(await build.answer('budget', 'raise', { budget: 5 })).toMatchObject({
      state: 'done',
      tasks: [{ attempts: 1 }, {}],
    });
    expect(countIn(build.model.of('implementer', 'A').at(-1).text, 'Brief of A')).toBe(1);
  });

  test('is stopped if it is silent, goes in circles, stays invalid or uses all its turns', async ({ world }) => {
    const replies = [
      // A tool that takes longer than the limit is no silence.
      ({ messages }) => (messages.length === 1 ? bash('sleep 4; echo slept') : { text: 'Hang.' }),
      () => bash('sleep 0.1; echo same'),
      () => submit({ status: 'done' }),
      ({ n }) => bash(`echo ${n}`),
      () => done,
    ];
    let run = -1;
    const implementer = (request) => {
      if (request.messages.length === 1) run++;
      return replies[run](request);
    };
    const options = { idleTimeout: '3s', implementerTurns: 15 };
    const build = await world.run({ ...outsideAgent(), ...options, tasks, script: { implementer } });

    expect(build.model.of('coordinator').map(({ text }) => /was stopped: [\w ]+/.exec(text)?.[0])).toEqual([
      'was stopped: it was silent for 3 seconds',
      'was stopped: it was going in circles',
      'was stopped: its result stayed invalid',
    ]);
    expect(build.end.cards).toMatchObject([
      { kind: 'stuck', question: expect.stringContaining('all 15 of its turns') },
    ]);
    const callsOf = (brief) => build.model.requests.filter(({ call }) => call.includes(`implementer-${brief}/`));
    expect([1, 3, 4].map((brief) => callsOf(brief).length)).toEqual([2, 4, 15]);
    // An agent's next call can overtake its report of the last one, so the number of calls in a circle varies.
    expect(countIn(callsOf(2).at(-1).text, 'You are going in circles')).toBe(1);
  });

  test('is paused although it never finishes a request', async ({ world }) => {
    const implementer = inTurn({ text: 'Send half a request.' }, done);
    const build = await world.start({ ...outsideAgent(), tasks, script: { implementer } });
    await until(async () => (await linesOf(build)).includes('[assistant] Half is sent.'), 250);

    await build.yard.pause(build.id);
    await build.until((status) => states(status).A === 'pending');
    await build.yard.resume(build.id);
    const end = await build.until(({ state }) => state === 'done');
    expect(end).toMatchObject({ tasks: [{ attempts: 1 }], budget: { unconfirmedUsd: 0 } });
  });

  test('is stopped if it only sends updates, or never finishes a request', EXTRA, async ({ world }) => {
    const implementer = inTurn({ text: 'Chatter.' }, { text: 'Send half a request.' }, done);
    const build = await world.run({ ...outsideAgent(), idleTimeout: '3s', tasks, script: { implementer } });

    expect(build.model.of('coordinator').map(({ text }) => /was stopped: [\w ]+/.exec(text)?.[0])).toEqual([
      'was stopped: it did not call its model for 6 seconds',
      'was stopped: it was silent for 3 seconds',
    ]);
    expect(build.end.state).toBe('done');
  });

  test('that is missing, breaks at its start or keeps crashing opens a card that says why', async ({ world }) => {
    const program = world.path('agent');
    const install = (script) => writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const works = `exec ${process.execPath} ${ACP_AGENT}`;
    install(works);
    const removed = gate();
    const build = await world.start({
      ...outsideAgent(),
      agents: { scripted: { command: [program], readable: [process.execPath, ACP_AGENT] } },
      script: { intake: removed.after(understood()), implementer: ({ n }) => (n <= 4 ? call('crash', {}) : done) },
    });
    rmSync(program);
    removed.open();
    const questionOf = async (status) => (await status).cards[0]?.question;

    expect(await questionOf(build.wait())).toMatch(/missing or not executable. Install it/);
    install('echo "Cannot find its licence." >&2; exit 1');
    expect(await questionOf(build.answer('blocked', 'retry'))).toMatch(
      /did not start: exit code 1\nCannot find its licence/,
    );
    expect(build.model.of('implementer')).toEqual([]);
    install(works);
    expect(await questionOf(build.answer('blocked', 'retry'))).toMatch(
      /keeps stopping.*exit code 3\nThe scripted agent broke/,
    );
    expect(build.model.of('implementer')).toHaveLength(4);
    expect(await build.answer('blocked', 'retry')).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
  });

  test('uses no attempt on a banner, one failed start, a bad answer, or a call that failed', async ({ world }) => {
    const { agents, ...options } = outsideAgent('no-errors', 'no-manners');
    const failsOnce = '[ ! -e src ] || [ -e ~/started ] || { : > ~/started; exit 1; }; exec "$@"';
    const build = await world.run({
      ...options,
      agents: { scripted: { command: ['sh', '-c', failsOnce, 'sh', ...agents.scripted.command] } },
      tasks,
      script: { implementer: inTurn(refuse(400, { message: 'That is malformed.' }), { text: 'Answer null.' }, done) },
    });

    expect(build.end).toMatchObject({ state: 'done', agent: 'scripted', tasks: [{ attempts: 1 }] });
    expect(await build.events('warning')).toEqual([
      expect.stringContaining('stopped (exit code 1)'),
      expect.stringMatching(/its model call failed.*That is malformed/),
      expect.stringContaining('without a stopReason'),
    ]);
  });

  test('uses no turn and opens no card when an outage outlasts its own timeout', EXTRA, async ({ world }) => {
    const seen = new Set();
    const busy = (ms) => refuse(503, { message: 'Busy' }, { 'retry-after-ms': `${ms}` });
    const implementer = ({ n, call: id }) => {
      if (n === 1) return bash(`echo $PPID > ${world.path('pid')}`);
      // A second try shows that the meter has held the call.
      if (!seen.has(id)) return seen.add(id).size > 5 ? done : busy(1);
      process.kill(Number(readFileSync(world.path('pid'), 'utf8')), 'SIGUSR2');
      return busy(3_600_000);
    };
    const options = { tasks, sandbox: 'none', implementerTurns: 5, script: { implementer } };
    const build = await world.run({ ...outsideAgent('no-load'), ...options });

    expect(build.end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }], budget: { unconfirmedUsd: 0 } });
    expect([seen.size, build.model.of('coordinator'), await build.events('warning')]).toEqual([6, [], []]);
  });

  test('goes on in the same session when its worker is killed, and is not asked again for a stored submission', async ({
    world,
  }) => {
    await outsideStack(world);
    world.env.NIGHTYARD_HEARTBEAT_TIMEOUT = '6s';
    let worker = await workerProcess(world);
    const hang = (name) => bash(`echo $$ > ${world.path(name)}; exec sleep 600`);
    const implementer = inTurn({ text: 'I begin.', calls: [write('src/A.txt', 'a')] }, hang('first'), [
      completed(['src/A.txt']),
      hang('second'),
    ]);
    const build = await world.start({ ...outsideAgent(), tasks, sandbox: 'none', script: { implementer } });

    for (const name of ['first', 'second']) {
      const pid = await until(() => existsSync(world.path(name)) && Number(readFileSync(world.path(name), 'utf8')));
      const command = identifyProcess(pid);
      await worker.stop('SIGKILL');
      await until(() => !isAlive(command));
      worker = await workerProcess(world);
    }

    expect(await build.wait()).toMatchObject({ state: 'done', verified: true, tasks: [{ attempts: 1 }] });
    const [, , resumed, ...rest] = build.model.of('implementer');
    expect(rest).toEqual([]);
    expect(resumed.news).toMatch(/^You were interrupted/);
    expect([countIn(resumed.text, 'Brief of A'), countIn(resumed.text, 'I begin.')]).toEqual([1, 1]);
    expect(countIn((await linesOf(build)).join(), 'I begin.')).toBe(1);
  });

  test('moves to another host with its files and a new session when its worker drains', EXTRA, async ({ world }) => {
    await outsideStack(world);
    const implementer = ({ n, text }) => {
      if (text.includes('<log>')) return completed(['src/A.txt']);
      return n === 1 ? write('src/A.txt', 'from the first host') : bash(`sleep 0.2; echo ${n}`);
    };
    world.env.NIGHTYARD_HEARTBEAT_TIMEOUT = '6s';
    const model = await world.model({ implementer });
    const first = await host(world, 'first');
    const repo = world.repo();
    const yard = world.yard();
    const options = { goal: 'Add a file', plan: { tasks }, profile: 'bounded', deliver: 'branch' };
    const { id } = await yard.start({ ...outsideAgent(), ...options, repo: await serveGit(world, repo) });
    const build = world.attach({ id, yard });
    await until(() => model.requests.length >= 2);

    first.child.kill('SIGTERM');
    await first.exited;
    await host(world, 'second');
    await forget(world, first);

    const end = await build.wait();
    expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }], budget: { unconfirmedUsd: 0 } });
    expect(repo.show(end, 'src/A.txt')).toBe('from the first host');
    expect(model.of('implementer').at(-1).text).not.toContain('was lost');
  });

  test(
    'that never calls submit is credited with only its own files after a failed landing',
    EXTRA,
    async ({ world }) => {
      const landed = gate();
      const script = {
        'implementer A': done,
        'implementer B': inTurn(landed.after(write('src/B.txt', 'clash')), { text: 'Done.' }, write('src/B.txt', 'b'), {
          text: 'Mended.',
        }),
      };
      const checks = ['[ ! -f src/A.txt ] || ! grep -qs clash src/B.txt'];
      const build = await world.start({ ...outsideAgent(), tasks: [task('A'), task('B')], checks, script });
      await build.until((status) => states(status).A === 'landed');
      landed.open();

      expect(await build.wait()).toMatchObject({
        state: 'done',
        tasks: [{ attempts: 1 }, { attempts: 2 }],
      });
    },
  );

  test('halts so that its build can continue as new', EXTRA, async ({ world }) => {
    const others = ['B', 'C', 'D'].map((id) => task(id));
    const script = {
      'implementer A': ({ n, text }) => (text.includes('You were interrupted') ? done : bash(`sleep 0.3; echo ${n}`)),
    };
    const build = await world.run({
      ...outsideAgent(),
      tasks: [...tasks, ...others],
      historyEvents: 100,
      parallel: 2,
      script,
    });

    expect(build.end).toMatchObject({ state: 'done', budget: { unconfirmedUsd: 0 } });
    expect(JSON.stringify(await historiesOf(await world.temporal(), build.id))).toContain('recallAgent');
  });
});
