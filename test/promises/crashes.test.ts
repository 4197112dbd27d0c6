import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { capHolds } from '../support/cap.js';
import { chaos } from '../support/chaos.js';
import { bash, change, gate, inTurn, task } from '../support/script.js';
import { bundleWith, outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, test, until } from '../support/world.js';

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });

/** A worker that the test can kill and replace. A dead one is noticed sooner than by default, to keep the tests short. */
async function ownWorker(world) {
  await outsideStack(world);
  world.env.NIGHTYARD_HEARTBEAT_TIMEOUT = '6s';
  const worker = { current: await workerProcess(world) };
  worker.replace = async (signal) => {
    await worker.current.stop(signal);
    worker.current = await workerProcess(world);
  };
  return worker;
}

describe.concurrent('crashes', () => {
  test('a build survives its processes being killed at random', async ({ world }) => {
    const { kills } = await chaos(world, { seed: 1, kills: 7 });

    expect(Object.keys(kills).length).toBeGreaterThan(2);
  }, 600_000);

  test('`run` and `status` go on when Postgres dies in the middle of their queries', EXTRA, async ({ world }) => {
    world.ownHome();
    const { id, yard, repo } = await world.run({ tasks });
    const { pids } = await yard.up();
    const waiting = (event, query) =>
      until(async () => {
        const sql = 'select from pg_stat_activity where wait_event = $1 and query ~ $2';
        return (await world.sql(sql, [event, query], yard)).length > 0;
      });
    const lock = world.sql('lock table builds; select pg_sleep(600)', undefined, yard).catch(() => {});
    await waiting('PgSleep', 'lock table');
    const held = Promise.all([
      world.cli(['run', 'Add another file', '--repo', repo.path, '--detach', '--json']),
      world.cli(['status', id, '--json']),
    ]);
    await waiting('relation', 'insert into builds');
    await waiting('relation', 'from builds where id');

    process.kill(pids.postgres, 'SIGKILL');

    const [[run, status]] = await Promise.all([held, lock]);
    expect([run.code, status.code], run.stderr + status.stderr).toEqual([0, 0]);
    expect(status.json.state).toBe('done');
    expect((await yard.list()).map((build) => build.id)).toEqual([run.json.id, id]);
  });

  test('a command and a check die with their worker; the command is not run again, and the model is told', async ({
    world,
  }) => {
    const worker = await ownWorker(world);
    const hang = (name) =>
      `echo $$ >> ${world.path(name)}; [ "$(wc -l < ${world.path(name)})" -gt 1 ] || exec sleep 600`;
    const script = { implementer: inTurn(bash(hang('command')), done) };
    const build = await world.start({
      tasks,
      script,
      sandbox: 'none',
      checks: [`[ ! -f src/A.txt ] || { ${hang('check')}; }`],
    });

    for (const name of ['command', 'check']) {
      const mark = identifyProcess(
        Number(await until(() => existsSync(world.path(name)) && readFileSync(world.path(name), 'utf8'))),
      );
      await worker.replace('SIGKILL');
      await until(() => !isAlive(mark));
    }

    expect(await build.wait()).toMatchObject({ state: 'done', verified: true, budget: { unconfirmedUsd: 0 } });
    expect(readFileSync(world.path('command'), 'utf8').trim().split('\n')).toHaveLength(1);
    expect(build.model.of('implementer').map(({ news }) => news)[1]).toContain('it was not run again');
  });

  test("a command dies with the worker's launcher, and the worker starts another", EXTRA, async ({ world }) => {
    await ownWorker(world);
    const ids = world.path('ids');
    const script = { implementer: inTurn(bash(`echo $$ $PPID > ${ids}; exec sleep 600`), done) };
    const build = await world.start({ tasks, script, sandbox: 'none' });
    const [command, launcher] = (await until(() => existsSync(ids) && readFileSync(ids, 'utf8')))
      .split(' ')
      .map(Number);
    const mark = identifyProcess(command);
    process.kill(launcher, 'SIGKILL');

    await until(() => !isAlive(mark));
    expect(await build.wait()).toMatchObject({ state: 'done', verified: true });
    expect(build.model.of('implementer')[1].news).toContain('it was not run again');
  });

  test(
    'a worker that is told to stop mid-call hands the call on, and is not taken for a cancel',
    EXTRA,
    async ({ world }) => {
      const worker = await ownWorker(world);
      const build = await world.start({ tasks, script: { implementer: inTurn(gate().after([]), done) } });
      await until(() => build.model.requests.length === 1);
      await worker.replace('SIGTERM');

      const end = await build.wait();
      expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
      expect(end.budget.unconfirmedUsd).toBeGreaterThan(0);
      expect(new Set(build.model.of('implementer').map(({ call }) => call)).size).toBe(1);
    },
  );

  test('a worker that wakes from sleep to find its call taken over stores nothing of it', async ({ world }) => {
    const worker = await ownWorker(world);
    const stale = gate();
    const awake = gate();
    const script = {
      implementer: inTurn(
        stale.after(change({ 'src/A.txt': 'stale' })),
        bash('true'),
        awake.after(change({ 'src/A.txt': 'fresh' })),
      ),
    };
    const build = await world.start({ tasks, script });
    await until(() => build.model.requests.length === 1);
    process.kill(worker.current.pid, 'SIGSTOP');
    stale.open();
    await workerProcess(world);
    await until(() => build.model.requests.length >= 3);
    process.kill(worker.current.pid, 'SIGCONT');
    await worker.current.stop('SIGTERM');
    awake.open();

    const end = await build.wait();
    expect(build.repo.show(end, 'src/A.txt')).toBe('fresh');
    expect(JSON.stringify((await build.yard.log(build.id)).transcripts)).not.toContain('stale');
    expect(end.budget.spentUsd).toBeGreaterThanOrEqual(build.model.tally(0.1, 0.5));
  });

  test('a worker that is frozen in the middle of workflow code goes on when it wakes', EXTRA, async ({ world }) => {
    await outsideStack(world);
    world.env.NIGHTYARD_HEARTBEAT_TIMEOUT = '60s';
    const worker = identifyProcess(
      (await workerProcess(world, { bundle: await bundleWith(world, 'frozen-once.js') })).pid,
    );
    const build = await world.start({ tasks, script: { implementer: done } });

    await until(() => build.model.requests.length > 0 || !isAlive(worker));
    expect(isAlive(worker)).toBe(true);
    expect((await build.wait()).state).toBe('done');
  });

  test('a model that is silent for longer than the heartbeat timeout is called once', async ({ world }) => {
    const implementer = () => new Promise((resolve) => setTimeout(resolve, 8000, done));
    const { end, model } = await world.run({
      tasks,
      script: { implementer },
      env: { NIGHTYARD_HEARTBEAT_TIMEOUT: '6s' },
    });

    expect([end.state, end.budget.unconfirmedUsd, model.of('implementer').length]).toEqual(['done', 0, 1]);
  });

  test('idle sleep is held off while a build runs, and not while it waits for a person', EXTRA, async ({ world }) => {
    mkdirSync(world.path('bin'));
    writeFileSync(world.path('bin/caffeinate'), `#!/bin/sh\necho $$ > ${world.path('held')}; shift; exec "$@"\n`, {
      mode: 0o755,
    });
    world.env.PATH = `${world.path('bin')}:${world.env.PATH}`;
    await ownWorker(world);
    const held = gate();
    const build = await world.start({ tasks, profile: 'supervised', script: { implementer: held.after(done) } });

    const mark = identifyProcess(
      Number(await until(() => existsSync(world.path('held')) && readFileSync(world.path('held'), 'utf8'))),
    );
    expect(isAlive(mark)).toBe(true);
    held.open();
    expect((await build.wait()).state).toBe('waiting');
    await until(() => !isAlive(mark));
  });

  test.runIf(process.platform === 'linux')(
    'a full disk is a blocked card, and costs no attempt',
    EXTRA,
    async ({ world }) => {
      await outsideStack(world);
      const scratch = world.path('home/builds/full/scratch');
      const held = gate();
      const build = await world.start({ id: 'full', tasks, script: { implementer: held.after(done) } });
      mkdirSync(scratch, { recursive: true });
      const bwrap = (await build.yard.doctor()).find(({ name }) => name === 'bwrap').detail;
      const worker = await workerProcess(world, {}, [
        bwrap,
        '--dev-bind',
        '/',
        '/',
        '--size',
        `${120 * 2 ** 20}`,
        '--tmpfs',
        scratch,
        '--die-with-parent',
      ]);
      await until(() => build.model.requests.length === 1);

      const filler = `/proc/${worker.pid}/root${scratch}/filler`;
      expect(() => writeFileSync(filler, Buffer.alloc(121 * 2 ** 20))).toThrow('ENOSPC');
      held.open();
      expect((await build.wait()).cards).toMatchObject([
        { kind: 'blocked', question: expect.stringContaining('The disk is full') },
      ]);

      writeFileSync(filler, '');
      expect(await build.answer('blocked', 'retry')).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
      expect(build.model.of('implementer')).toHaveLength(1);
    },
  );
});

describe.concurrent("the endpoint's tally never passes the cap", () => {
  test.for([1, 2])('with random prices, parallelism and failures (seed %i)', async (seed, { world }) => {
    await capHolds(world, seed);
  });

  test('and with a worker killed among them', async ({ world }) => {
    const worker = await ownWorker(world);
    await capHolds(world, 5, () => worker.replace('SIGKILL'));
  });
});
