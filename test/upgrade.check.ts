import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject } from 'vitest';
import { designDraft } from '../core/design/drafts.js';
import { readRecords } from '../core/design/records.js';
import { DesignStore, isMedia } from '../core/design/store.js';
import { identifyProcess, isAlive } from '../core/system/processes.js';
import { routesAt } from './support/design.js';
import { readFixture } from './support/fixtures.js';
import { formatsOf } from './support/names.js';
import { playScenarios } from './support/recorder/play.js';
import { buildRelease, RELEASE } from './support/release.js';
import { bash, completed, gate, inTurn, refuse, submit, task, understood, write } from './support/script.js';
import { test, until } from './support/world.js';

// `npm run test:upgrade` runs these tests. They take too long for `npm test`.

test('builds that the released code left in mid-task, on a card and stale are finished by the current code', async ({
  world,
}) => {
  const { folder, program } = await buildRelease(world);
  const home = world.ownHome();
  const command =
    (options) =>
    async (...args) => {
      const { json, stderr } = await world.cli([...args, '--json'], options);
      expect(json?.id, stderr).toBeDefined();
      return json;
    };
  const [released, current] = [command({ program }), command({})];
  const workerVersion = () => JSON.parse(readFileSync(join(home, 'stack/stack.json'), 'utf8')).versions.worker;
  const versionIn = (root) => readFileSync(join(root, 'dist/version'), 'utf8');

  const HELD = 'running/B/implementer-1/2';
  const requestsFor = (id) => model.requests.filter(({ call }) => call === id).length;
  const model = await world.model({
    intake: ({ call }) => understood(call.startsWith('stale/intake-1') ? { criteria: [] } : { size: 'medium' }),
    planner: submit({ tasks: [task('A'), task('B', { dependsOn: ['A'] })] }),
    'implementer B': (request) => {
      // This command appends, so the file would show it if it ran twice.
      if (request.turn === 1) return bash('echo begun >> src/B.txt');
      // The released worker never gets its answer to this call, and so the upgrade finds it in mid-task.
      if (request.call === HELD && requestsFor(HELD) === 1) return gate().after([])(request);
      return completed(['src/B.txt']);
    },
  });

  const flags = {
    running: ['--profile', 'bounded'],
    waiting: ['--profile', 'supervised'],
    stale: ['--profile', 'bounded', '--timeout', '0'],
  };
  const ids = Object.keys(flags);
  const repos = Object.fromEntries(ids.map((id) => [id, world.repo()]));
  for (const id of ids)
    await released('run', `The ${id} build`, '--id', id, '--repo', repos[id].path, '--detach', ...flags[id]);
  await until(() => requestsFor(HELD) === 1);
  for (const id of ids) await until(async () => (await released('status', id)).state === id, 500);
  expect(workerVersion()).toBe(versionIn(folder));

  // The first command of the current code replaces the worker.
  await current('answer', 'waiting', 'c1', 'approve');
  expect(workerVersion()).toBe(versionIn('.'));
  await current('answer', 'stale', 'c1', 'answer', '--note', 'It must print hello.');

  for (const id of ids) {
    const end = await current('watch', id);
    expect(end).toMatchObject({ id, state: 'done', verified: true });
    expect(repos[id].landed(end)).toEqual(['A', 'B']);
    expect(repos[id].show(end, 'src/B.txt')).toBe('begun');
  }
  // Only the call that got no reply was made again, and the ledger has paid for each reply once.
  const calls = model.requests.map(({ call }) => call);
  expect(calls.filter((call, index) => calls.indexOf(call) !== index)).toEqual([HELD]);
  expect(await world.sql(`select step from calls where state = 'settled'`)).toHaveLength(calls.length - 1);
});

test('a design batch that the released code left in flight proposes its diff with the current code', async ({
  world,
}) => {
  const { program } = await buildRelease(world);
  world.ownHome();
  const repo = world.repo();
  const open = async (options) =>
    routesAt((await world.cli(['design', '--repo', repo.path, '--json'], options)).json.url);
  const textOf = () => readFileSync(join(repo.path, 'DESIGN.md'), 'utf8');
  const redrafted = () => designDraft(readRecords(store), store.paths().filter(isMedia));
  const store = new DesignStore(repo.path);
  const model = await world.model({
    reconciler: inTurn(
      gate().after([]),
      () => [write('DESIGN.md', redrafted()), submit({})],
      refuse(401, { message: 'The check refused a good document.' }),
    ),
  });

  // The second direction changes the fonts, which the release records in a form of its own.
  const released = await open({ program });
  await released.ask('/draft', { answers: { purpose: 'Lend tools' } });
  for (const { name } of (await released.ask('/directions')).slice(0, 2))
    await released.ask('/submit', { direction: name });
  await until(() => model.requests.length === 1);
  const before = textOf();

  const { ask, ended } = await open({});
  const { batch } = await ended();
  expect([batch.state, textOf()], model.requests.at(-1).news).toEqual(['done', before]);
  expect(await ask('/accept', { batch: batch.id })).toMatchObject({ owed: [], disagreements: {} });
  expect(textOf()).toBe(redrafted());
  await ask('/undo', { batch: batch.id });
  expect(textOf()).toBe(before);
});

// A replay runs no activity, so it cannot see the step ids that activities make for model calls and tool calls.
test("the recorder's scenarios still run, and give steps, workspaces and agents the released names", async ({
  world,
}) => {
  const current = formatsOf(await playScenarios(world, inject('shared')));
  const released = readFixture(RELEASE.fixture, 'names.txt').trim().split('\n');
  expect(released.filter((format) => !current.includes(format))).toEqual([]);
});

test('the current stack survives the commands of the release, even while it restarts a service', async ({ world }) => {
  const { program } = await buildRelease(world);
  const released = (...args) => world.cli(args, { program });
  const home = world.ownHome();
  const build = await world.run({ tasks: [task('A')], profile: 'supervised' });
  const { pids } = await build.yard.up();

  const commands = [
    ['status'],
    ['up'],
    ['gc'],
    ['cancel', build.id],
    ['run', 'Add a file', '--repo', build.repo.path, '--detach'],
    ['worker'],
  ];
  for (const args of commands)
    expect([args, (await released(...args)).stderr]).toEqual([args, expect.stringContaining('Upgrade Nightyard')]);
  expect((await released('up', '--foreground')).stderr).toContain('running already');
  await released('doctor');
  expect((await build.yard.up()).pids).toEqual(pids);

  // The next worker cannot become ready while Postgres is stopped, so the stack stays in mid-restart.
  const supervisor = identifyProcess(pids.supervisor);
  process.kill(pids.postgres, 'SIGSTOP');
  try {
    process.kill(pids.worker, 'SIGKILL');
    await until(() => !JSON.parse(readFileSync(join(home, 'stack/stack.json'), 'utf8')).ready);
    expect((await released('status')).code).not.toBe(0);
  } finally {
    process.kill(pids.postgres, 'SIGCONT');
  }
  expect(isAlive(supervisor)).toBe(true);
  expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done', verified: true });

  expect((await released('down')).code).toBe(0);
  expect(isAlive(supervisor)).toBe(false);
});
