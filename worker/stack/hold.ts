import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent, writeAtomically } from '../../core/system/files.js';
import type { Installation } from '../installation.js';

// The file `changes-itself` has two uses. When it is empty, it holds upgrades back until the running builds end. With
// any content, it makes release 0.1.0, which only asks whether it exists, leave a later stack alone.

const holdMark = (installation: Installation) => join(installation.stackFolder, 'changes-itself');

/** Records that Nightyard has set out to change itself here. From then on, new code waits for the running builds. */
export const holdUpgrades = (installation: Installation): void => writeFileSync(holdMark(installation), '');

export const areUpgradesHeld = (installation: Installation): boolean => readIfPresent(holdMark(installation)) === '';

/**
 * A command of release 0.1.0 replaces a stack of any other version, even a later one. If this file exists, that command
 * first opens the ledger to look for running builds, finds a later format, and stops with "Upgrade Nightyard".
 */
export function keepOutFirstRelease(installation: Installation): void {
  if (existsSync(holdMark(installation))) return;
  writeAtomically(holdMark(installation), 'This file keeps Nightyard 0.1.0 from replacing a later stack.\n');
}
