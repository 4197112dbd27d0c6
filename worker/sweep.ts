import { setTimeout as sleep } from 'node:timers/promises';
import { clearEndedBuilds } from '../core/builds/clear.js';
import type { Home } from '../core/config/home.js';
import type { LedgerStore } from '../core/ledger/store.js';

const PAUSE_MS = 5 * 60_000;

/**
 * A build's workspaces go when its end is recorded, but only in the home of the worker that records it. This removes the
 * rest: those of a build that another host recorded, or that was terminated in Temporal.
 */
export async function keepSweeping(home: Home, ledger: LedgerStore, stop: AbortSignal): Promise<void> {
  while (await sleep(PAUSE_MS, true, { signal: stop }).catch(() => false))
    await clearEndedBuilds(home, ledger).catch(() => {});
}
