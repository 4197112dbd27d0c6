import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Worker } from '@temporalio/worker';
import { describe, expect } from 'vitest';
import { openLedger } from '../../core/ledger/postgres/index.js';
import { Repo } from '../support/repo.js';
import { completed, understood } from '../support/script.js';
import { bundleWith, outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, test } from '../support/world.js';

describe.concurrent.for(readdirSync('test/fixtures'))('what release %s left behind', (release) => {
  const fixture = (name) => resolve('test/fixtures', release, name);

  test('replays', async () => {
    const names = readdirSync(fixture('histories'));
    const histories = names.map((name) => {
      const history = JSON.parse(readFileSync(fixture(`histories/${name}`), 'utf8'));
      return { history, workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId };
    });
    const errors = [];
    for await (const { error } of Worker.runReplayHistories(
      { workflowBundle: { codePath: 'dist/workflow-bundle.js' } },
      histories,
    ))
      errors.push(error);

    expect(names).toEqual(expect.arrayContaining(['running.json', 'waiting.json', 'stale.json']));
    expect(errors).toEqual(names.map(() => undefined));
  });

  test('is migrated and finished, by a command that restarts the old worker', async ({ world }) => {
    const home = world.ownHome();
    execFileSync('tar', ['-xzf', fixture('files.tar.gz'), '--no-same-owner'], { cwd: world.folder });
    const model = await world.model({ 'implementer B': completed(['src/B.txt']) });
    const before = (await world.yard().up()).pids;
    const dump = readFileSync(fixture('ledger.sql'), 'utf8')
      .replaceAll('@FOLDER@', world.folder)
      .replaceAll('@ENDPOINT@', model.url);
    await world.sql(`drop schema nightyard cascade; ${dump}`);
    const record = join(home, 'stack/stack.json');
    writeFileSync(
      record,
      JSON.stringify({
        ...JSON.parse(readFileSync(record, 'utf8')),
        versions: { supervisor: release, worker: release },
      }),
    );

    // Where Nightyard changes itself, its new code waits for the builds that are running.
    const mark = join(home, 'stack/changes-itself');
    writeFileSync(mark, '');
    expect((await world.yard().up()).pids.worker).toBe(before.worker);
    rmSync(mark);

    const yard = world.yard();
    const after = (await yard.up()).pids;
    expect(after).toMatchObject({ postgres: before.postgres, temporal: before.temporal });
    expect(after.worker).not.toBe(before.worker);
    expect([(await yard.status('waiting')).state, (await yard.status('stale')).state]).toEqual(['waiting', 'stale']);
    await yard.answer('waiting', 'c1', 'approve');
    await yard.answer('stale', 'c1', 'answer', { note: 'It must print hello.' });

    const ends = await Promise.all(['running', 'waiting', 'stale'].map((id) => yard.wait(id)));
    expect(ends.map(({ state, verified }) => [state, verified])).toEqual(Array(3).fill(['done', true]));
    expect(ends.map((end) => new Repo(end.repo, world.env).landed(end))).toEqual([['A', 'B'], ['A', 'B'], ['T1']]);
    expect(new Repo(ends[0].repo, world.env).show(ends[0], 'src/B.txt')).toBe('begun before the upgrade');
    expect(model.of('implementer', 'B').map(({ call }) => call)).toEqual(['running/B/implementer-1/2']);
  });
});

test('processes that open a new ledger together migrate it once, and old code refuses a newer one', async ({
  world,
}) => {
  const url = await world.database();
  const ledgers = await Promise.all([openLedger(url), openLedger(url), openLedger(url)]);
  expect(new Set(await Promise.all(ledgers.map((ledger) => ledger.id()))).size).toBe(1);
  await Promise.all(ledgers.map((ledger) => ledger.close()));

  await world.sql('insert into migrations select max(number) + 1 from migrations', [], {
    up: async () => ({ databaseUrl: url }),
  });
  await expect(openLedger(url)).rejects.toThrow('Upgrade Nightyard');
});

test(
  'workflow code that keeps failing shows in the status, and the build goes on once the worker is mended',
  EXTRA,
  async ({ world }) => {
    await outsideStack(world);
    const faulty = await workerProcess(world, { bundle: await bundleWith(world, 'timers-broken.js') });
    const build = await world.start({ script: { intake: understood({ criteria: [] }) } });
    await build.until(({ waitingFor }) => waitingFor?.includes('a worker that can run its workflow'));

    await faulty.stop('SIGTERM');
    await workerProcess(world);
    expect((await build.wait()).cards).toMatchObject([{ kind: 'clarification' }]);
  },
);
