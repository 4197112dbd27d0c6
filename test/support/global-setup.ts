import { existsSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Nightyard } from 'nightyard';
import { freeBytes } from '../../core/system/disk.js';
import { removeTree } from '../../core/system/files.js';
import { cleanEnvironment, scratchRoot } from './environment.js';

/** Spares the shared Temporal its writes to disk, where there is room. The stacks that tests kill keep theirs on disk. */
function keepTemporalInMemory(home) {
  if (!existsSync('/dev/shm') || freeBytes('/dev/shm') < 2 * 2 ** 30) return undefined;
  const folder = mkdtempSync('/dev/shm/nightyard-test-');
  symlinkSync(folder, join(home.stack, 'temporal'));
  return folder;
}

/** Starts one stack for all tests, with the code that starts a user's. */
export default async function setup({ provide }) {
  const root = scratchRoot();
  const env = cleanEnvironment(root);
  const yard = new Nightyard({ env, onProgress: console.error });
  const inMemory = keepTemporalInMemory(yard.installation.home);
  provide('shared', { root, env, stack: await yard.up() });
  return async () => {
    await yard.down();
    await removeTree(root);
    if (inMemory) await removeTree(inMemory);
  };
}
