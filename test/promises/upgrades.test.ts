import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { describe, expect } from 'vitest';
import { Home } from '../../core/config/home.js';
import { ObjectStore } from '../../core/git/object-store.js';
import { openLedger } from '../../core/ledger/postgres/index.js';
import { readIfPresent } from '../../core/system/files.js';
import { fixturePath, RELEASES, readFixture, releasesWith } from '../support/fixtures.js';
import { Repo } from '../support/repo.js';
import { completed, understood } from '../support/script.js';
import { teamSql } from '../support/team.js';
import { bundleWith, outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, test } from '../support/world.js';

const UNFINISHED = ['running', 'waiting', 'stale'];

/** A repository's shared folder is named after its path, which differs from the one in the recording. */
function renameSharedFolders(home, folder) {
  for (const id of UNFINISHED) {
    const { clone } = home.build(id);
    const borrowed = readIfPresent(join(clone, 'objects/info/alternates'));
    if (borrowed === null) continue;
    const { root, objects } = home.shared(join(folder, 'repos', id));
    renameSync(join(clone, 'objects', borrowed.trim(), '../..'), root);
    new ObjectStore(objects).lendTo(clone);
  }
}

describe.concurrent.for(RELEASES)('what release %s left behind', (release) => {
  test('is migrated and finished, by a command that restarts the old worker', async ({ world }) => {
    const home = world.ownHome();
    execFileSync('tar', ['-xzf', fixturePath(release, 'files.tar.gz'), '--no-same-owner'], { cwd: world.folder });
    renameSharedFolders(new Home(home), world.folder);
    const model = await world.model({ 'implementer B': completed(['src/B.txt']) });
    const before = (await world.yard().up()).pids;
    const dump = readFixture(release, 'ledger.sql')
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

    const ends = await Promise.all(UNFINISHED.map((id) => yard.wait(id)));
    expect(ends.map(({ state, verified }) => [state, verified])).toEqual(Array(3).fill(['done', true]));
    expect(ends.map((end) => new Repo(end.repo, world.env).landed(end))).toEqual([['A', 'B'], ['A', 'B'], ['T1']]);
    expect(new Repo(ends[0].repo, world.env).show(ends[0], 'src/B.txt')).toBe('begun before the upgrade');
    expect(model.of('implementer', 'B').map(({ call }) => call)).toEqual(['running/B/implementer-1/2']);
  });
});

describe.concurrent.for(releasesWith('ledgers'))('the finished builds of release %s', (release) => {
  test.for(['local', 'team'])('read from the %s ledger as they did in that release', async (name, { world }) => {
    const load = (file) => readFixture(release, `ledgers/${file}`).replaceAll('@FOLDER@', world.folder);
    await outsideStack(world);
    await teamSql(world, load(`${name}.sql.br`));
    const builds = JSON.parse(load(`${name}.json.br`));
    // Statistics are asked for by repository, so each that is not a URL must be there.
    for (const path of new Set(builds.map(({ status }) => status.repo).filter(isAbsolute)))
      Repo.create(path, world.env);
    const yard = world.yard();

    expect((await yard.list()).map(({ id }) => id)).toEqual(builds.map(({ status }) => status.id));
    for (const { status, events, stats } of builds) {
      const { id, repo, tasks } = status;
      expect(await yard.status(id)).toMatchObject(status);
      const log = await yard.log(id);
      expect(log.events).toMatchObject(events.map((event) => ({ ...event, at: new Date(event.at) })));
      expect(log.transcripts).not.toEqual([]);
      const report = await yard.report(id);
      for (const text of [id, ...tasks.map(({ title }) => title)]) expect(report).toContain(text);
      // The wording of a suggestion may change, but not which figures get one.
      const suggestions = stats.suggestions.map(({ figure }) => ({ figure }));
      expect(await yard.stats(repo)).toMatchObject({ ...stats, suggestions });
    }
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
  'workflow code that keeps failing shows in the status, and the build goes on once the worker is fixed',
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
