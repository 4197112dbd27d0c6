import { availableParallelism, loadavg } from 'node:os';
import { expect } from 'vitest';
import { processes } from '../support/cpu-times.js';
import { fillLedger } from '../support/full-ledger.js';
import { task } from '../support/script.js';
import { test } from '../support/world.js';

const SIZE = 1000;
const RUNS = 5;

test(`lists answer within a second with ${SIZE} queued and ${SIZE} ended builds`, async ({ world }) => {
  world.ownHome();
  const { id, yard } = await world.run({ tasks: [task('A')] });
  await yard.queue().pause();
  await fillLedger(world, id, { ended: SIZE, queued: SIZE });
  expect((await yard.morning()).totals).toMatchObject({ ready: 0.9 * SIZE + 1, failed: 0.1 * SIZE, queued: SIZE });

  const { dashboard, pids } = await yard.up();
  /** The CPU-seconds so far of the commands and the whole stack. A busy machine changes these less than it does the times. */
  const cpu = () =>
    processes().reduce((sum, { pid, parent, own, reaped }) => {
      if (pid === process.pid) return sum + reaped;
      return Object.values(pids).includes(pid) || parent === pids.postgres ? sum + own + reaped : sum;
    }, 0);
  const cli = async (...args) => {
    const { code, stdout, stderr } = await world.cli(args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const route = async (path) => {
    const response = await fetch(dashboard.replace('/?', `/api/${path}?`));
    expect(response.status).toBe(200);
    return response.text();
  };
  const lists = {
    '--version, for comparison': () => cli('--version'),
    'queue list': () => cli('queue', 'list'),
    status: () => cli('status'),
    morning: () => cli('morning'),
    'morning --json': () => cli('morning', '--json'),
    'the board': () => route('board'),
  };
  const rows = [];
  for (const [name, read] of Object.entries(lists)) {
    const { length } = await read();
    const [times, before] = [[], cpu()];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      await read();
      times.push(Math.round(performance.now() - start));
    }
    const cpuMs = Math.round((1000 * (cpu() - before)) / RUNS);
    times.sort((a, b) => a - b);
    rows.push({ name, medianMs: times[(RUNS - 1) / 2], slowestMs: times.at(-1), cpuMs, kB: Math.round(length / 1000) });
  }
  console.table(rows);
  console.log(`${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`);
  expect(rows.filter(({ medianMs }) => medianMs >= 1000)).toEqual([]);
});
