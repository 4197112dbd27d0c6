import { describe, expect } from 'vitest';
import { size } from '../../client/input/values.js';
import { repositoryLayer } from '../../client/settings/layers.js';
import { GB, withDefaults } from '../../core/system/limits.js';
import { listFromPs, listProcesses, treeOf } from '../../core/system/process-tree.js';
import { bash, change, inTurn, task } from '../support/script.js';
import { EXTRA, test } from '../support/world.js';

const LIMITS = { NIGHTYARD_MEMORY_LIMIT: '60 MB', NIGHTYARD_PROCESS_LIMIT: '30', NIGHTYARD_DISK_LIMIT: '10 MB' };

// Each load is small, and then waits to be stopped. If it is not, it passes, and so fails its test.
const WAIT = 'sleep 40';
const hold = (megabytes) => `perl -e '$x = "x"; $x x= ${megabytes} * 2 ** 20; sleep 40'`;
const fill = (path, megabytes) => `head -c ${megabytes * 2 ** 20} /dev/urandom > ${path}`;
const SLEEPERS = `for i in $(seq 40); do (sleep 40 &); done; ${WAIT}`;

const init = (world, options, env = LIMITS) => world.yard(env).init({ repo: world.repo().path, ...options });

describe.concurrent('a check', () => {
  test.for([
    ['memory, in several processes', `for i in 1 2 3 4; do ${hold(25)} & done; wait`, /60 MB of memory.*memoryLimit/],
    ['processes that have left their parent', SLEEPERS, /30 processes.*NIGHTYARD_PROCESS_LIMIT/],
    ['disk, in its workspace and its home', `${fill('a', 7)}; ${fill('~/b', 7)}; ${WAIT}`, /10 MB of files.*diskLimit/],
    ['disk, in the temp folder', `${fill('$TMPDIR/a', 20)}; ${WAIT}`, /10 MB of files/],
  ])('is stopped at the limit on %s', async ([label, check, advice], { world }) => {
    expect(await init(world, { checks: [check] })).toMatchObject({
      checks: [{ state: 'cannot-run', stoppedBy: label.split(/\W/)[0] }],
      usable: false,
      advice: [expect.stringMatching(advice)],
    });
  });

  test.runIf(process.platform === 'linux')('is stopped for files that are kept in memory', EXTRA, async ({ world }) => {
    const checks = [`${fill('/dev/shm/a', 30)}; ${WAIT}`];
    const { advice } = await init(world, { checks }, { NIGHTYARD_MEMORY_LIMIT: '20 MB' });
    expect(advice).toEqual([expect.stringContaining('20 MB of memory')]);
  });

  test('is stopped without a sandbox too', EXTRA, async ({ world }) => {
    const { advice } = await init(world, { checks: [SLEEPERS], sandbox: 'none' });
    expect(advice).toEqual([expect.stringContaining('30 processes')]);
  });

  test.runIf(process.platform === 'linux')(
    'is not charged for shared memory or others’ files',
    EXTRA,
    async ({ world }) => {
      // The disk then loses more free space than the limit, which makes the watchdog look at the files.
      const outside = fill(world.path('elsewhere'), 12);
      const forks = `perl -e '$x = "x"; $x x= 20 * 2 ** 20; fork; fork; fork; sleep 2'`;
      const { checks } = await init(world, {
        setup: fill('a', 8),
        checks: [`${fill('b', 6)}; ${outside}; ${forks}`],
        sandbox: 'none',
      });
      expect(checks).toMatchObject([{ state: 'passed' }]);
    },
  );

  test("that is stopped on the base opens a card, and an agent's command is told", async ({ world }) => {
    const check = `echo "not ok 1 - first"; ${SLEEPERS}`;
    const implementer = inTurn(bash(hold(100)), change({ 'src/A.txt': 'a' }));
    const build = await world.run({ tasks: [task('A')], checks: [check], env: LIMITS, script: { implementer } });
    expect(build.end.cards[0].question).toMatch(
      /cannot run on the base.*\nnot ok 1 - first\n+[^\n]*30 processes[^\n]*retry\.$/,
    );
    expect(await build.events('old-failure')).toEqual([]);
    expect(build.model.requests).toEqual([]);

    expect(await build.answer('blocked', 'retry', { checks: ['true'] })).toMatchObject({ state: 'done' });
    expect(build.model.of('implementer')[1].results[0]).toMatch(/60 MB of memory.*NIGHTYARD_MEMORY_LIMIT/);
  });
});

test(
  'a check or a hook that a change drives past a limit is stopped, and the implementer is told',
  EXTRA,
  async ({ world }) => {
    const repo = world.repo();
    const greedyIf = (word) => `if grep -rq ${word} src; then ${SLEEPERS}; fi`;
    repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${greedyIf('HOOK')}\n` });
    const implementer = inTurn(...['HOOK', 'CHECK', 'fine'].map((text) => change({ 'src/A.txt': text })));
    const build = await world.run({
      repo,
      tasks: [task('A')],
      checks: [greedyIf('CHECK')],
      env: LIMITS,
      script: { implementer },
    });

    expect(build.end).toMatchObject({ state: 'done', verified: true });
    const [, afterHook, afterCheck] = build.model.of('implementer').map(({ news }) => news);
    expect(afterHook).toMatch(/stopped at its limit on processes.*30 processes/s);
    expect(afterCheck).toMatch(/was stopped before it could pass or fail.*30 processes/s);
  },
);

test('the default limit on disk leaves a tenth of the room, within bounds', () => {
  const limits = [1000, 10, 0.1].map((room) => withDefaults({}, room * GB).disk / GB);
  expect(limits).toEqual([50, 9, 0.25]);
});

test("a command's processes are its group, those it was known to have, and their descendants", () => {
  const row = (pid, parent, group, started = 'then') => ({ pid, parent, group, identity: `${pid} ${started}` });
  const all = [row(9, 3, 9), row(2, 1, 2), row(3, 2, 3), row(4, 1, 2), row(5, 1, 5), row(6, 1, 6, 'now'), row(7, 1, 7)];
  const tree = treeOf(all, 2, [row(5, 2, 2), row(6, 2, 2)]);
  expect(tree.map(({ pid }) => pid).sort()).toEqual([2, 3, 4, 5, 9]);
});

test.for([listProcesses, listFromPs])('each way of listing processes finds this one', (list) => {
  const found = list().find(({ pid }) => pid === process.pid);
  expect(found.parent).toBe(process.ppid);
  expect(Math.log2(found.bytes / process.memoryUsage.rss())).toBeCloseTo(0, 0);
});

test("sizes need a unit, and a repository's file sets no limit", () => {
  const read = ['500 MB', '1.5gb', '2GiB', '8G', '8', '0 MB', 'lots'].map(
    (text) => size.safeParse(text).data / 2 ** 20,
  );
  expect(read).toEqual([500, 1536, 2048, 8192, Number.NaN, Number.NaN, Number.NaN]);
  const file = JSON.stringify({ memoryLimit: '1 TB', processLimit: 9999, diskLimit: '1 TB', parallel: 2 });
  expect(repositoryLayer(file, 'nightyard.json', () => {})).toEqual({ parallel: 2 });
});
