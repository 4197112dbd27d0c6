const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all work that this process queued earlier under the same key has ended. */
export function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
  const turn = Promise.allSettled([queues.get(key)]).then(work);
  queues.set(key, turn);
  return turn.finally(() => queues.get(key) === turn && queues.delete(key));
}
