import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { byPs } from '../../core/system/processes.js';
import { isSameMoment } from '../../core/system/ps.js';

test('a process that is known by ps stays alive through a change of time zone, also in the record of release 0.1.0', async () => {
  const child = spawn('sleep', ['600']);
  onTestFinished(() => void child.kill());
  onTestFinished(() => void vi.unstubAllEnvs());
  const inZone = (zone) => {
    vi.stubEnv('TZ', zone);
    return byPs.identify(child.pid);
  };
  const [before, after] = [inZone('NPT-5:45'), inZone('PST8')];
  const released = { pid: before.pid, started: before.started };

  expect(after.started).not.toBe(before.started);
  expect([before, released].map(byPs.isAlive)).toEqual([true, true]);
  const earlier = 'Mon Jan 1 00:00:00 2001';
  const others = [
    { ...before, startedUtc: earlier },
    { ...released, started: earlier },
  ];
  expect(others.map(byPs.isAlive)).toEqual([false, false]);

  child.kill();
  await once(child, 'exit');
  expect([before, released].map(byPs.isAlive)).toEqual([false, false]);
});

test.for([
  ['Thu Dec 31 23:40:07 2026', true],
  ['Fri Jan 1 13:40:07 2027', true],
  ['Fri Jan 1 05:25:07 2027', true],
  ['Thu Dec 31 11:40:07 2026', true],
  ['Fr 1 Jan 00:40:07 2027', true],
  ['金 1/ 1 08:40:07 2027', true],
  ['Thu 31 Dec 2026 03:40:07 PM PST', true],
  ['Thu Dec 31 23:40:08 2026', false],
  ['Thu Dec 31 23:41:07 2026', false],
  ['Tue Dec 29 23:40:07 2026', false],
  ['gone', false],
])('the local time %s can be 23:40:07 UTC on the last day of 2026: %s', ([local, expected]) => {
  expect(isSameMoment(local, 'Thu Dec 31 23:40:07 2026')).toBe(expected);
});
