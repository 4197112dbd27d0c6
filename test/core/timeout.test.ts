import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { withTimeout } from '../../core/system/timeout.js';

setFlagsFromString('--expose-gc');

/** A weak reference keeps its target until the current turn of the event loop ends. */
async function collectGarbage() {
  await nextTurn();
  runInNewContext('gc')();
}

test('a timeout fires even after a garbage collection', async () => {
  const reason = await withTimeout(200, new AbortController().signal, async (signal) => {
    await Promise.all([once(signal, 'abort'), collectGarbage()]);
    return signal.reason;
  });

  expect(reason.message).toBe('no answer in 0.2 s');
});

test("the work stops with its parent's reason", async () => {
  const parent = new AbortController();
  const work = withTimeout(60_000, parent.signal, (signal) => once(signal, 'abort').then(() => signal.reason));

  parent.abort('cancelled');

  expect(await work).toBe('cancelled');
});

test('a listener that the work leaves behind does not keep its signal in memory', async () => {
  const parent = new AbortController();
  const used = await withTimeout(60_000, parent.signal, async (signal) => {
    signal.addEventListener('abort', () => {}, { once: true });
    return new WeakRef(signal);
  });

  await collectGarbage();

  expect([used.deref(), parent.signal.aborted]).toEqual([undefined, false]);
});
