import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { expect } from 'vitest';
import { bash, change, fail, gate, inTurn, pass, submit, task, understood, write } from './script.js';
import { bundleWith, outsideStack, workerProcess } from './workers.js';
import { historiesOf, test, until } from './world.js';

// Records what this version leaves behind, for test/promises/upgrades.test.ts to open with every later one.

test('records a running, a waiting and a stale build', async ({ world }) => {
  const folder = resolve('test/fixtures', process.env.RELEASE);
  expect(existsSync(folder), 'A recorded release is never recorded again.').toBe(false);
  const servers = world.ownHome('servers');
  const postgres = (await world.yard().doctor()).find(({ name }) => name === 'postgres').detail;
  const stack = world.yard();
  await outsideStack(world);
  const worker = await workerProcess(world, { bundle: await bundleWith(world, 'timers-endless.js') });
  // Builds record the shell that starts them, so this one holds nothing of the real one's.
  const env = {
    ...Object.fromEntries(
      Object.keys(world.env)
        .filter((name) => !/^(NIGHTYARD|TEMPORAL)_/.test(name))
        .map((name) => [name, undefined]),
    ),
    HOME: world.folder,
    PATH: '/usr/bin:/bin',
  };
  const start = async (id, options) => {
    const repo = world.repo(undefined, `repos/${id}`);
    const model = await world.model(options.script);
    const bare = Object.fromEntries(
      Object.entries({ ...world.env, ...env, OPENAI_BASE_URL: model.url }).filter(([, value]) => value),
    );
    const yard = world.yard({}, bare);
    const { script: _, ...rest } = options;
    await yard.start({ id, goal: `The ${id} build`, repo: repo.path, profile: 'bounded', ...rest });
    return { yard, model, id };
  };

  const planned = {
    intake: understood({ size: 'medium' }),
    planner: submit({ tasks: [task('A'), task('B', { dependsOn: ['A'], risk: ['data'] })] }),
  };
  const waiting = await start('waiting', {
    profile: 'supervised',
    script: { ...planned, 'reviewer A': inTurn(fail(), pass()) },
  });
  const stale = await start('stale', { timeout: 0, script: { intake: understood({ criteria: [] }) } });
  const midway = inTurn([write('src/B.txt', 'begun before the upgrade\n'), bash('true')], gate().after([]));
  const running = await start('running', {
    script: { ...planned, 'implementer A': change({ 'src/A.txt': 'a' }), 'implementer B': midway },
  });
  expect([(await waiting.yard.wait('waiting')).state, (await stale.yard.wait('stale')).state]).toEqual([
    'waiting',
    'stale',
  ]);
  await until(() => running.model.of('implementer', 'B').length === 2);
  await worker.stop();

  mkdirSync(join(folder, 'histories'), { recursive: true });
  for (const id of ['running', 'waiting', 'stale']) {
    for (const { workflowId, history } of await historiesOf(await world.temporal(), id)) {
      writeFileSync(
        join(folder, 'histories', `${workflowId.replace(/\W+/g, '-')}.json`),
        JSON.stringify(JSON.parse(historyToJSON(history))),
      );
    }
  }
  const dumping = [
    '--schema=nightyard',
    '--inserts',
    '--no-owner',
    '--no-privileges',
    world.env.NIGHTYARD_DATABASE_URL,
  ];
  const dump = execFileSync(join(dirname(postgres), 'pg_dump'), dumping, { encoding: 'utf8' });
  const portable = dump
    .replace(/^(\\|--|SET ).*\n/gm, '')
    .replaceAll(world.folder, '@FOLDER@')
    .replace(/http:\/\/127\.0\.0\.1:\d+\/v1/g, '@ENDPOINT@');
  writeFileSync(join(folder, 'ledger.sql'), portable.replace(/\n{3,}/g, '\n\n'));

  await stack.down();
  cpSync(join(servers, 'stack/temporal'), world.path('home/stack/temporal'), { recursive: true });
  const kept = ['repos', 'home/builds', 'home/stack/host-id', 'home/stack/temporal'];
  execFileSync(
    'tar',
    ['-czf', join(folder, 'files.tar.gz'), '--exclude=*.sample', '--exclude=.cargo', '--exclude=writer.json', ...kept],
    { cwd: world.folder },
  );
});
