import type { Lease } from '../ledger/hosts.js';
import type { LedgerStore } from '../ledger/store.js';
import { BuildMovedError } from '../system/errors.js';

/** A build that cannot move has no lease, and needs none. */
export async function assertHeld(ledger: LedgerStore, lease: Lease | undefined): Promise<void> {
  if (lease && !(await ledger.hosts.holds(lease))) throw new BuildMovedError();
}
