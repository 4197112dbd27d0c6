import { execFileSync } from 'node:child_process';
import { Console } from 'node:console';
import { basename, resolve } from 'node:path';
import { expect } from 'vitest';
import { isSource } from '../../core/ecosystems/paths.js';
import { Repo } from '../support/repo.js';
import { bash, completed, understood } from '../support/script.js';
import { test } from '../support/world.js';
import { PROJECTS } from './warm-projects.js';

// How much of a first build's work later builds are spared. docs/measurements.md describes the settings and the columns.

const named = (process.env.REPOS ?? Object.keys(PROJECTS).join()).split(',');
const BUILDS = Math.max(2, Number(process.env.BUILDS ?? 10));
const SPARE_SECONDS = 10;
const MOST_GROWTH = 1.2;

const round = (value, digits = 1) => Number(value.toFixed(digits));
const megabytes = (folder) => Number.parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' }), 10) / 1024;

async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** A repository of the user's is cloned, so that it gets no branches. */
function open(world, name, folder) {
  if (PROJECTS[name]) return world.repo(PROJECTS[name], folder);
  execFileSync('git', ['clone', '--quiet', resolve(name), world.path(folder)], { env: world.env });
  return new Repo(world.path(folder), world.env);
}

/** The shortest path among the source files, which is seldom that of a script or an example. */
function sourceOf(repo) {
  const files = repo.git('ls-files', '-z').split('\0');
  const sources = files.filter((path) => isSource(path) && /\.([cm]?[jt]s|py|go|rs)$/.test(path));
  const main = sources.filter((path) => /^(src|lib)\/|__init__|^index\./.test(path));
  return (main.length > 0 ? main : sources).sort((a, b) => a.length - b.length)[0];
}

/** The time of the checks in a plain clone, after a first run has warmed it. */
async function timeByHand(world, name, { setup, checks }) {
  const { path } = open(world, name, 'by-hand');
  const env = { ...world.env, PATH: `${path}/.venv/bin:${world.env.PATH}:${path}/node_modules/.bin` };
  const run = (commands) => {
    for (const { command } of commands)
      execFileSync('bash', ['-c', command], { cwd: path, env, stdio: 'pipe', maxBuffer: 1e9 });
  };
  run([...setup, ...checks]);
  return seconds(() => run(checks));
}

async function measure(world, name) {
  const home = world.ownHome(`home-${basename(name)}`);
  const repo = open(world, name, 'repo');
  const file = sourceOf(repo);
  const comment = `${file.endsWith('.py') ? '#' : '//'} A comment.`;
  const script = {
    intake: understood({ scope: [file] }),
    implementer: [bash(`sed -i.old '1i\\\n${comment}\n' '${file}' && rm '${file}.old'`), completed([file])],
  };
  const yard = world.yard();
  await yard.up();
  const build = () =>
    seconds(async () => {
      const { end } = await world.run({ repo, script });
      expect(end).toMatchObject({ state: 'done', verified: true });
    });

  const first = await build();
  await yard.gc();
  const afterOne = megabytes(home);
  const second = await build();
  const [{ setups }] = await world.sql(
    `select count(*)::int as setups from commands
     where kind = 'setup' and build = (select id from builds order by created_at desc limit 1)`,
  );
  for (let count = 2; count < BUILDS; count++) await build();
  await yard.gc();
  const afterAll = megabytes(home);
  const byHand = await timeByHand(world, name, await yard.init({ repo: repo.path }));
  const allowed = 3 * byHand + SPARE_SECONDS;
  return {
    'by hand, s': round(byHand),
    'first, s': round(first),
    'second, s': round(second),
    'its setups': setups,
    'target, s': round(allowed),
    'after 1, MB': round(afterOne, 0),
    [`after ${BUILDS}, MB`]: round(afterAll, 0),
    growth: round(afterAll / afterOne, 2),
    met: second <= allowed && afterAll <= MOST_GROWTH * afterOne,
  };
}

const rows = {};

test.for(named)('%s', async (name, { world }) => {
  rows[basename(name)] = await measure(world, name);
  // Each project takes minutes, so the table is printed as it grows.
  new Console(process.stdout).table(rows);
});
