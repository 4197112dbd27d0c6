import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freeBytes } from '../../core/system/disk.js';

// This is room for two of Postgres's log segments, and as much again for Temporal.
const RESERVE_BYTES = 64 * 2 ** 20;

/** Keeps a file that is deleted when the disk fills, so that the servers have room to record the `blocked` card. */
export function maintainDiskReserve(folder: string): void {
  const file = join(folder, 'ballast');
  try {
    const free = freeBytes(folder);
    if (free < RESERVE_BYTES / 4) rmSync(file, { force: true });
    // The bytes are random, since a file system that compresses would store zeros in no room at all.
    else if (free > 8 * RESERVE_BYTES && !existsSync(file)) writeFileSync(file, randomBytes(RESERVE_BYTES));
  } catch {
    // The home may have just been deleted, which ends the supervisor anyway.
  }
}
