import { existsSync } from 'node:fs';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { Home } from '../config/home.js';
import type { LedgerStore } from '../ledger/store.js';
import { namesIn } from '../system/files.js';

/** Removes the workspaces and caches that ended builds still have in this home. Returns those builds' ids. */
export async function clearEndedBuilds(home: Home, ledger: LedgerStore): Promise<string[]> {
  const cleared: string[] = [];
  for (const id of namesIn(home.folder('builds'))) {
    const { scratch } = home.build(id);
    const record = existsSync(scratch) && (await ledger.builds.find(id));
    if (!record || !hasEnded(record.headline.state)) continue;
    await home.discard(scratch);
    cleared.push(id);
  }
  await home.emptyTrash();
  return cleared;
}
