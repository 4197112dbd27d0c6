import { statfsSync } from 'node:fs';
import { BlockedError } from './errors.js';

/** Work stops this far short of a full disk, so that the ledger, which may share it, can still record the card. */
const RESERVE_BYTES = 100 * 2 ** 20;

export const DISK_FULL = 'The disk is full, or nearly. Free some space (`nightyard gc` may help), then retry.';

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export function assertRoom(folder: string): void {
  if (freeBytes(folder) < RESERVE_BYTES) throw new BlockedError(DISK_FULL);
}
