import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { forgetSecrets } from '../core/config/secrets.js';
import { readState } from '../core/reports/tracker-state.js';
import { removeTree } from '../core/system/files.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import type { Session } from './session.js';
import { reconcile } from './status.js';

const DRAFT_LIFE_MS = 24 * 3600_000;

/** Removes the workspaces, caches and keys of ended builds. Their clones stay, for `diff` and `--from`. Returns their ids. */
export async function collectGarbage(session: Session): Promise<string[]> {
  const { home } = session.installation;
  for (const record of await session.ledger.builds.list()) await reconcile(session, record);
  const cleared: string[] = [];
  for (const { id, headline, input } of await session.ledger.builds.list()) {
    if (!hasEnded(headline.state)) continue;
    if (existsSync(home.build(id).scratch)) cleared.push(id);
    await removeTree(home.build(id).scratch);
    // The token is still needed while a tracker is behind, or while a pull request waits to be merged.
    if (!input.policy.tracked || (await readState(session.ledger, id)).finished) forgetSecrets(home, id);
  }
  // A client that was killed while it cloned leaves its draft clone behind.
  for (const name of readdirSync(home.folder('builds')).filter((each) => each.startsWith('.draft-'))) {
    const draft = join(home.folder('builds'), name);
    if (Date.now() - statSync(draft).mtimeMs > DRAFT_LIFE_MS) await removeTree(draft);
  }
  return cleared;
}
