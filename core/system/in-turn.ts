/** For each key, what settles once all work that was queued under it has ended. */
const queues = new Map<string, Promise<unknown>>();

/**
 * Runs `work` once all work that this process queued earlier under the same key has ended. If `signal` fires during the
 * wait, the call rejects at once and `work` never runs.
 */
export function inTurn<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const earlier = queues.get(key) ?? Promise.resolve();
  const turn = (signal ? unlessAborted(earlier, signal) : earlier).then(work);
  // Later work waits for the earlier work too, since this turn may be given up before that has ended.
  const ended: Promise<unknown> = Promise.allSettled([earlier, turn]).then(
    () => queues.get(key) === ended && queues.delete(key),
  );
  queues.set(key, ended);
  return turn;
}

/** Runs `work` in its turn for each key. Keys are always taken in the same order, so no two callers wait for each other. */
export function inTurns<T>(keys: string[], signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const [first, ...rest] = [...new Set(keys)].sort();
  return first === undefined ? work() : inTurn(first, () => inTurns(rest, signal, work), signal);
}

function unlessAborted(wait: Promise<unknown>, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const giveUp = () => reject(signal.reason);
    signal.addEventListener('abort', giveUp, { once: true });
    void wait.then(resolve).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
