import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, inTurn, submit } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const SEEN = '"$XDG_CACHE_HOME/seen"';

/** Each run of its check adds the first line of the app to a file in the cache. */
const NOTING = { ...PROJECT, 'check.sh': `head -1 src/app.txt >> ${SEEN}\n${PROJECT['check.sh']}` };

/** Runs a build whose implementer reads that file and then adds to it. Returns the lines that it read. */
async function look(world, word, { script, ...options }) {
  const implementer = inTurn(
    [bash(`cat ${SEEN}; echo model >> ${SEEN}`), ...change({ 'src/app.txt': `${word}\n` }).slice(0, -1)],
    change({ 'src/app.txt': `${word}\n` }),
  );
  const build = await world.run({ script: { implementer, ...script }, ...options });
  expect(build.end).toMatchObject({ state: 'done', verified: true });
  return { ...build, seen: build.model.of('implementer')[1].results[0].split('\n') };
}

describe.concurrent('builds of one repository', () => {
  test("start from what init left, and get nothing from a model's commands or commits", async ({ world }) => {
    const repo = world.repo(NOTING);
    await world.yard().init({ repo: repo.path });
    const first = await look(world, 'first', { repo });
    const follower = await look(world, 'second', { repo, from: first.id });
    const later = await look(world, 'third', { repo });

    expect([first.seen, follower.seen, later.seen]).toEqual([['one'], ['one', 'first'], ['one']]);
    expect(await later.events('checks')).toEqual([expect.stringContaining('were not run again')]);
    await until(() => !existsSync(join(world.env.NIGHTYARD_HOME, 'builds', later.id, 'scratch')));
    expect(`${await later.yard.diff(later.id)}`).toContain('+third');
  });

  test("get nothing that an agent's proposed commands wrote", EXTRA, async ({ world }) => {
    const repo = world.repo({ 'src/app.txt': 'one\n', 'src/main.c': 'fine\n' });
    const checks = [`echo proposed >> ${SEEN}; grep -q fine src/*.c`];
    const setup = submit({ setup: [], checks, sources: [], summary: 'I found one.' });
    const first = await look(world, 'first', { repo, script: { setup } });
    const [second, third] = [await look(world, 'second', { repo }), await look(world, 'third', { repo })];

    expect(first.seen).toContain('proposed');
    expect([second.seen, third.seen]).toEqual([['proposed'], ['proposed']]);
  });

  test('run the checks on the base again after a change to a tool, and after a failure', EXTRA, async ({ world }) => {
    const tools = world.repo({ 'bin/probe': '#!/bin/sh\nexit 0\n' });
    const repo = world.repo(NOTING);
    const env = { PATH: `${tools.path}/bin:${world.env.PATH}` };
    const isRemembered = async () => {
      const build = await world.start({ repo, env, checks: ['probe'] });
      const text = await until(async () => (await build.events('checks'))[0]);
      await build.yard.cancel(build.id).catch(() => {});
      return text.includes('not run again');
    };
    const before = [await isRemembered(), await isRemembered()];
    tools.write({ 'bin/probe': '#!/bin/sh\nexit 1 # Another version.\n' });

    expect([...before, await isRemembered(), await isRemembered()]).toEqual([false, true, false, false]);
  });

  test('do not blame a change for a failure that the remembered base has too by now', EXTRA, async ({ world }) => {
    const tools = world.repo({ 'bin/today': 'fine\n' });
    const options = { repo: world.repo(), checks: [`grep fine ${tools.path}/bin/today`] };
    world.env.PATH += `:${tools.path}/bin`;
    await world.yard().init({ ...options, repo: options.repo.path });
    // The check does not run this file, so its change goes unnoticed until the check fails.
    tools.write({ 'bin/today': 'wrong\n' });
    const build = await world.run(options);

    expect(await build.events('checks')).toEqual([expect.stringContaining('were not run again')]);
    expect([(await build.events('old-failure')).length, build.end.tasks[0].attempts]).toEqual([1, 1]);
  });

  test.runIf(process.platform === 'linux')(
    'unpack what setup wrote, until a file that it read changes',
    EXTRA,
    async ({ world }) => {
      const prepare =
        'mkdir -p out; cp src/read.txt out; echo "$PWD" > out/place; ln -s "$PWD/src" out/link; echo setup >> $XDG_CACHE_HOME/seen';
      const repo = world.repo({
        'package.json': JSON.stringify({ scripts: { make: prepare } }),
        '.gitignore': 'out\n',
        'src/read.txt': 'one\n',
        'src/app.txt': 'one\n',
      });
      const checks = [
        `[ "$(cat out/place)" = "$PWD" ] && [ -f out/link/app.txt ] && echo "$(cat out/read.txt), $(wc -l < ${SEEN}) setups"`,
      ];
      const onTip = async (file) => {
        const script = { implementer: change({ [file]: 'two\n' }) };
        const { id, end } = await world.run({ repo, setup: 'npm run make', checks, script });
        expect(end.verified).toBe(true);
        const runs = await world.sql('select output from check_runs where build = $1 order by serial desc', [id]);
        return runs[0].output.trim();
      };

      expect([await onTip('src/app.txt'), await onTip('src/read.txt')]).toEqual(['one, 1 setups', 'two, 2 setups']);
    },
  );

  const hasCargo = spawnSync('cargo', ['--version'], { env: inject('shared').env }).status === 0;

  test.runIf(hasCargo)('compile a dependency once, and their own crate every time', EXTRA, async ({ world }) => {
    const lib = (sum) => `#[test]\nfn adds() { assert_eq!(itoa::Buffer::new().format(${sum}), "3"); }\n`;
    const repo = world.repo({
      'Cargo.toml':
        '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\nitoa = "=1.0.11"\n',
      'src/lib.rs': lib('1 + 2'),
    });
    // Cargo would take a source file this old for one that it has compiled.
    const checks = ['touch -t 200001010000 src/lib.rs && cargo test'];
    const init = async () => {
      world.said.length = 0;
      const { state } = (await world.yard().init({ repo: repo.path, checks })).checks[0];
      return [state, ...world.said.flatMap((line) => /Compiling (\w+)/.exec(line)?.[1] ?? [])];
    };
    const first = await init();
    repo.commit({ 'src/lib.rs': lib('1 + 1') });

    expect([first, await init()]).toEqual([
      ['passed', 'itoa', 'calc'],
      ['failed', 'calc'],
    ]);
  });
});
