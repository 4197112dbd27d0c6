import { existsSync } from 'node:fs';
import { Checkout } from '../core/git/checkout.js';
import { localMergeCommand, type MergeCommand, remoteMergeCommand } from '../core/git/merge-command.js';
import { describeIfMissing } from '../core/git/missing.js';
import { messageOf } from '../core/system/errors.js';
import type { Session } from './session.js';
import { gitEnvironment } from './settings/user.js';
import { openClone } from './team.js';

/** The command that puts a delivered branch on its target, or why none can be given. Null if none is needed. */
export type MergeAdvice = MergeCommand | { problem: string } | null;

/** The command depends on where the target is and what it holds, so it is worked out each time that it is shown. */
export async function adviseMerge(session: Session, id: string): Promise<MergeAdvice> {
  const record = await session.build(id);
  const { repository, headline } = record;
  if (headline.delivered !== 'branch' || headline.tip === repository.base) return null;
  const [unsafe] = await session.ledger.content.events(id, { kind: 'unsafe-merge', last: 1 });
  const problem = unsafe?.text ?? describeIfMissing(repository);
  if (problem) return { problem };
  const request = { repository, tip: headline.tip, cwd: process.cwd() };
  try {
    if (!repository.remote)
      return await localMergeCommand(new Checkout(repository.location, gitEnvironment(session.installation)), request);
    const clone = await openClone(session, record);
    return existsSync(clone.path) ? await remoteMergeCommand(clone, request) : null;
  } catch (error) {
    // The rest of a build's status must still be shown.
    return { problem: messageOf(error) };
  }
}
