import type { Clone } from '../../core/git/clone.js';
import { fetchBranch } from '../../core/git/remote.js';
import { describeDropped, sharedWith } from '../../core/git/target.js';
import type { PullTarget } from '../../core/ledger/tracking.js';
import type { Pull } from '../../core/trackers/github/api.js';
import { baseUrlOf } from '../../core/trackers/github/push.js';
import { InputError } from '../errors.js';

/** The newest commits of a build's base that the pull request's base branch, now at `there`, has on GitHub. */
export async function heldOnGitHub(clone: Clone, pull: PullTarget, base: string, there: string): Promise<string[]> {
  if (await clone.contains(base, there)) return [there];
  const fetched = pull.base && (await fetchBranch(clone, baseUrlOf(pull), pull.base));
  return sharedWith(clone, base, typeof fetched === 'string' ? [fetched] : []);
}

/** Refuses to continue a build whose pull request has since been rewritten without a commit that it pushed. */
export async function assertPullKept(clone: Clone, pull: PullTarget, open: Pull, pushed: string): Promise<void> {
  const head = await fetchBranch(clone, pull.pushUrl, open.head.ref);
  if (typeof head === 'string' && !(await clone.contains(head, pushed)))
    throw new InputError(
      `--from: ${describeDropped(open.head.ref, pushed)} Delivering it would bring that commit back. Leave out --from, or add --deliver branch.`,
    );
}
