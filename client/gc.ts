import { join } from 'node:path';
import { clearEndedBuilds } from '../core/builds/clear.js';
import { collectSharedFiles } from '../core/builds/shared-files.js';
import { forgetSecrets, hasSecrets } from '../core/config/secrets.js';
import { readState } from '../core/reports/tracker-state.js';
import { ageOf, namesIn } from '../core/system/files.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import type { Session } from './session.js';
import { gitEnvironment } from './settings/user.js';
import { reconcile } from './status.js';

export interface GcOptions {
  /** Also removes the caches that a repository's next build would start from. */
  all?: boolean;
}

const DRAFT_LIFE_MS = 24 * 3600_000;

/** Removes the files and keys that no build needs any more. Returns the ids of the ended builds that still had some. */
export async function collectGarbage(session: Session, { all = false }: GcOptions): Promise<string[]> {
  const { installation, ledger } = session;
  const { home } = installation;
  for (const record of await ledger.builds.list()) await reconcile(session, record);
  const cleared = new Set(await clearEndedBuilds(home, ledger));
  const builds = await ledger.builds.list();
  for (const { id, input } of builds.filter(({ id, headline }) => hasEnded(headline.state) && hasSecrets(home, id))) {
    // The token is still needed while a tracker is behind, or while a pull request waits to be merged.
    if (input.policy.tracked && !(await readState(ledger, id)).finished) continue;
    forgetSecrets(home, id);
    cleared.add(id);
  }
  // A process that was killed while it cloned or copied leaves its draft behind.
  for (const name of namesIn(home.folder('builds')).filter((each) => /^[._]draft-/.test(each))) {
    const draft = join(home.folder('builds'), name);
    if (ageOf(draft) > DRAFT_LIFE_MS) await home.discard(draft);
  }
  await collectSharedFiles(home, builds, { all, gitEnv: gitEnvironment(installation) });
  return builds.map(({ id }) => id).filter((id) => cleared.has(id));
}
