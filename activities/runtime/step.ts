import { setTimeout as sleep } from 'node:timers/promises';
import type { BuildContext } from '../../core/context/build-context.js';
import type { LedgerStore } from '../../core/ledger/store.js';
import { BlockedError } from '../../core/system/errors.js';
import { inTurn } from '../../core/system/in-turn.js';

export interface Step {
  id: string;
  /** The build, with a signal that also fires when a later attempt takes the step over. */
  build: BuildContext;
  /** An earlier attempt ended with neither a stored result nor a card, as in a crash. It may have done part of the work. */
  interrupted: boolean;
  /** For each card that an earlier attempt ended in, the `cause` of its `BlockedError`, or 'other' if that had none. */
  blockedBy: string[];
  /** Adds a write that is stored with the result, or not at all. */
  onStore(write: (ledger: LedgerStore) => Promise<unknown>): void;
  /** Adds something to do instead, should the result not be stored, as when a later attempt has taken the step over. */
  onVoid(action: () => Promise<unknown>): void;
}

/** A later attempt has claimed the step, so this one's result is void. */
export class SupersededError extends Error {
  override readonly name = 'Superseded';
}

type Work<T> = (step: Step) => Promise<T>;

/** For each step that is running in this process, the controller that stops its latest attempt. */
const holders = new Map<string, AbortController>();

/**
 * Makes an effect happen once. Temporal may start a retry while an earlier attempt still lives, so a step returns its
 * stored result if it has one; else it is claimed, and only the latest claim may store. A result that `isFinal`
 * rejects is returned but not stored.
 */
export async function once<T>(build: BuildContext, id: string, work: Work<T>, isFinal = (_: T) => true): Promise<T> {
  const key = `step ${build.id} ${id}`;
  holders.get(key)?.abort(new SupersededError(id));
  const stop = new AbortController();
  holders.set(key, stop);
  try {
    const signal = AbortSignal.any([build.signal, stop.signal]);
    return await inTurn(key, () => claimAndRun(build.withSignal(signal), id, work, isFinal));
  } finally {
    if (holders.get(key) === stop) holders.delete(key);
  }
}

async function claimAndRun<T>(build: BuildContext, id: string, work: Work<T>, isFinal: (result: T) => boolean) {
  const { ledger } = build;
  build.signal.throwIfAborted();
  const claimed = await ledger.steps.claim(build.id, id);
  if ('result' in claimed) return claimed.result as T;

  const cardsKey = `${id}/blocked-by`;
  const blockedBy = (claimed.claim > 1 && (await ledger.content.get(build.id, 'blocked-by', cardsKey))) || [];
  const writes: ((ledger: LedgerStore) => Promise<unknown>)[] = [];
  const ifVoid: (() => Promise<unknown>)[] = [];
  const result = await work({
    id,
    build,
    interrupted: claimed.claim - 1 > blockedBy.length,
    blockedBy,
    onStore: (write) => writes.push(write),
    onVoid: (action) => ifVoid.push(action),
  }).catch(async (error: unknown) => {
    // Nobody gets a card for an attempt that was cancelled or taken over. If the write fails, as it may on a full disk,
    // the card must still open; the next attempt then takes this one for a crash, which is the safe mistake.
    if (error instanceof BlockedError && !build.signal.aborted)
      await build.write('blocked-by', cardsKey, [...blockedBy, `${error.cause ?? 'other'}`]).catch(() => {});
    throw error;
  });
  if (!isFinal(result)) return result;

  const store = async (within: LedgerStore) => {
    if (!(await within.steps.store(build.id, id, claimed.claim, result))) throw new SupersededError(id);
    for (const write of writes) await write(within);
  };
  try {
    await retryThroughOutages(ledger, () => ledger.transaction((within) => build.placement.fenced(within, store)));
    return result;
  } catch (error) {
    for (const action of ifVoid) await action();
    throw error;
  }
}

/** Repeats a write until the ledger takes it. What has been paid for must not be dropped in an outage. */
export async function retryThroughOutages<T>(ledger: LedgerStore, write: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!ledger.isOutage(error)) throw error;
      await sleep(200);
    }
  }
}
