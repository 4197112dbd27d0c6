import { setImmediate as settle } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inTurns } from '../../core/system/in-turn.js';

/** Queues work that holds its keys until the test ends it. */
function hold(keys) {
  const stop = new AbortController();
  const work = { started: false, end: () => {}, cancel: () => stop.abort(new Error('cancelled')), done: undefined };
  work.done = inTurns(keys, stop.signal, () => {
    work.started = true;
    return new Promise<void>((resolve) => {
      work.end = resolve;
    });
  });
  return work;
}

const startedOf = (...works) => settle().then(() => works.map(({ started }) => started));

test('work waits only for work that shares a key, whatever the order of the keys', async () => {
  const works = [hold(['a', 'b']), hold(['b', 'a']), hold(['c']), hold([])];
  expect(await startedOf(...works)).toEqual([true, false, true, true]);
  works[0].end();
  expect(await startedOf(...works)).toEqual([true, true, true, true]);
  for (const { end } of works) end();
});

test('work that is cancelled stops waiting, frees the keys that it took, and lets nobody jump the queue', async () => {
  const holder = hold(['y']);
  const waiter = hold(['x', 'y']);
  await settle();
  const [needsX, needsY] = [hold(['x']), hold(['y'])];
  expect(await startedOf(needsX, needsY)).toEqual([false, false]);

  waiter.cancel();
  await expect(waiter.done).rejects.toThrow('cancelled');
  expect(await startedOf(needsX, needsY)).toEqual([true, false]);
  holder.end();
  expect(await startedOf(waiter, needsY)).toEqual([false, true]);
  for (const { end } of [needsX, needsY]) end();
});
