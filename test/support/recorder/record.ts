import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { brotliCompressSync } from 'node:zlib';
import { expect, inject } from 'vitest';
import { formatsOf } from '../names.js';
import { test, World } from '../world.js';
import { fetchHistories, playScenarios } from './play.js';
import { expectPortable, portable, portableHistory } from './portable.js';
import { leaveUnfinishedBuilds, packFiles } from './unfinished.js';

// `npm run record-release` runs this file. It records what this version leaves behind, so that every later version
// can be tested against it. test/fixtures/README.md describes the files.

async function dumpLedger(world, pgDump) {
  const { databaseUrl } = await world.yard().up();
  const options = ['--schema=nightyard', '--inserts', '--no-owner', '--no-privileges'];
  return execFileSync(pgDump, [...options, databaseUrl], { encoding: 'utf8', maxBuffer: 1e9 })
    .replace(/^(\\|--|SET ).*\n/gm, '')
    .replace(/\n{3,}/g, '\n\n');
}

/** What this version reads from a ledger. A later version must read the same facts from the dump. */
async function readLedger(world) {
  const yard = world.yard();
  const builds = [];
  for (const { ui, budget, ...rest } of await yard.list()) {
    // The link and the rate of spending depend on where and when they are read.
    const status = { ...rest, budget: { ...budget, burnUsdPerMinute: undefined } };
    builds.push({ status, events: (await yard.log(status.id)).events, stats: await yard.stats(status.repo) });
  }
  return builds;
}

/** Copies the library's declarations, with every file of ours that they import. */
function copyDeclarations(target) {
  const listing = ['--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', 'dist/client/index.d.ts'];
  for (const file of execFileSync('node_modules/.bin/tsc', listing, { encoding: 'utf8' }).trim().split('\n')) {
    const path = relative('dist', file);
    if (!path.startsWith('..')) cpSync(file, join(target, path));
  }
}

test('records this release', { timeout: 900_000 }, async ({ world }) => {
  const fixture = resolve('test/fixtures', process.env.RELEASE);
  expect(existsSync(fixture), 'A recorded release is never recorded again. Raise the version first.').toBe(false);
  const shared = inject('shared');
  const postgres = (await world.yard().doctor()).find(({ name }) => name === 'postgres').detail;
  const pgDump = join(dirname(postgres), 'pg_dump');
  const places = ({ folder }) => ({ folder, root: shared.root });
  // The files go to a draft first, so that a recording that fails leaves no fixture behind.
  const draft = (name) => world.path('fixture', name);
  mkdirSync(draft('ledgers'), { recursive: true });
  const save = (name, text) => writeFileSync(draft(name), name.endsWith('.br') ? brotliCompressSync(text) : text);

  const played = await playScenarios(world, shared);
  const histories = played.flatMap((each) => each.histories).map((history) => portableHistory(history, places(world)));
  for (const { name, world: connected } of played) {
    save(`ledgers/${name}.sql.br`, portable(await dumpLedger(connected, pgDump), places(world)));
    save(`ledgers/${name}.json.br`, portable(JSON.stringify(await readLedger(connected)), places(world)));
  }
  save('names.txt', `${formatsOf(played).join('\n')}\n`);

  const left = new World(shared);
  world.cleanups.push(() => left.close());
  const ids = await leaveUnfinishedBuilds(left);
  histories.push(...(await fetchHistories(left, ids)).map((history) => portableHistory(history, places(left))));
  save('ledger.sql', portable(await dumpLedger(left, pgDump), places(left)));
  await packFiles(left, draft('files.tar.gz'), shared.root);
  expectPortable(execFileSync('tar', ['-xzOf', draft('files.tar.gz')], { encoding: 'latin1', maxBuffer: 1e9 }));

  save('histories.json.br', JSON.stringify(histories));
  copyDeclarations(draft('declarations'));
  cpSync(draft(''), fixture, { recursive: true });
});
