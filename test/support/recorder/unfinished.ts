import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { bash, change, fail, gate, inTurn, pass, submit, task, understood, write } from '../script.js';
import { bundleWith } from '../workers.js';
import { until } from '../world.js';
import { bareEnvironment } from './play.js';
import { maskInPlace } from './portable.js';

/** Starts a stack from a copy of the built package in which long timers never fire, so that no recorded card expires. */
async function startTimelessStack(world) {
  const copy = (path) => world.path('package', path);
  for (const path of ['dist', 'package.json']) cpSync(path, copy(path), { recursive: true });
  symlinkSync(resolve('node_modules'), copy('node_modules'));
  cpSync(await bundleWith(world, 'timers-endless.js'), copy('dist/workflow-bundle.js'));
  const { Nightyard } = await import(pathToFileURL(copy('dist/client/index.js')).href);
  const yard = new Nightyard({ env: world.env });
  await yard.up();
  await yard.close();
}

/** Leaves a running, a waiting and a stale build on a local stack of the world's own. Returns their ids. */
export async function leaveUnfinishedBuilds(world) {
  world.ownHome();
  await startTimelessStack(world);
  const start = async (id, { script, ...options }) => {
    const repo = world.repo(undefined, `repos/${id}`);
    const model = await world.model(script);
    const yard = world.yard({ OPENAI_BASE_URL: model.url }, bareEnvironment(world));
    await yard.start({ id, goal: `The ${id} build`, repo: repo.path, profile: 'bounded', ...options });
    return { yard, model };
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
  expect((await waiting.yard.wait('waiting')).state).toBe('waiting');
  expect((await stale.yard.wait('stale')).state).toBe('stale');
  await until(() => running.model.of('implementer', 'B').length === 2);
  return ['running', 'waiting', 'stale'];
}

/** Stops the world's stack, and packs what those builds need besides the ledger: their files and Temporal's database. */
export async function packFiles(world, archive, root) {
  await world.yard().down();
  const database = 'home/stack/temporal/temporal.db';
  // This makes one file of the database, with pages so large that no text in it is split between two of them.
  execFileSync('sqlite3', [world.path(database), 'pragma journal_mode = delete; pragma page_size = 65536; vacuum']);
  // A build's clone borrows objects from the store in `home/repositories`.
  const kept = ['repos', 'home/builds', 'home/repositories', 'home/stack/host-id', database];
  const files = execFileSync('find', [...kept, '-type', 'f'], { cwd: world.folder, encoding: 'utf8' });
  for (const file of files.trim().split('\n')) {
    const bytes = readFileSync(world.path(file));
    const masked = maskInPlace(bytes, root);
    if (!masked.equals(bytes)) writeFileSync(world.path(file), masked);
  }
  const leftOut = ['*.sample', '.cargo', 'writer.json'].map((name) => `--exclude=${name}`);
  execFileSync('tar', ['-czf', archive, '--numeric-owner', ...leftOut, ...kept], { cwd: world.folder });
}
