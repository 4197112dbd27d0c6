import type { Repository } from '../../core/config/settings.js';
import { Checkout } from '../../core/git/checkout.js';
import type { Clone } from '../../core/git/clone.js';
import { pushBranch, remoteBranches } from '../../core/git/remote.js';
import type { PullTarget, Tracking } from '../../core/ledger/tracking.js';
import { freeName } from '../../core/reports/tracker-text.js';
import type { Pull } from '../../core/trackers/github/api.js';
import { reportIn } from '../../core/trackers/github/bodies.js';
import { baseUrlOf } from '../../core/trackers/github/push.js';
import { InputError } from '../errors.js';
import { assertPullKept, heldOnGitHub } from './rewritten.js';

interface BranchOptions {
  repository: Repository;
  clone: Clone;
  gitEnv: Record<string, string>;
  onProgress(line: string): void;
  /** The name that the key of a Jira ticket gives the branch. */
  keyed: string | undefined;
  /** The pull request that is already open for this work. */
  open: Pull | undefined;
  /** The tracking record of the build that `--from` names. */
  earlier: Tracking | undefined;
  /** The commit that this earlier build last pushed, if it was for the same work. */
  pushed: string | undefined;
}

/**
 * Chooses the branch of a build's pull request, and checks that git may push to it. It sets `repository.branch`, and
 * fills in what `pull` says about its base and about the pull request that it continues.
 */
export async function prepareBranch(pull: PullTarget, options: BranchOptions): Promise<void> {
  const { repository, clone, gitEnv, onProgress, keyed, open, earlier, pushed } = options;
  const { base: commit, target, location, remote } = repository;

  if (open && (!earlier || (await clone.contains(commit, open.head.sha))))
    pull.continues = {
      number: open.number,
      branch: open.head.ref,
      report: reportIn(open.body),
      head: earlier ? open.head.sha : commit,
    };
  if (open && pushed) await assertPullKept(clone, pull, open, pushed);
  pull.base = target;
  const name = keyed ?? repository.branch;
  repository.branch = pull.continues?.branch ?? name;

  const theirs = await remoteBranches(clone, pull.pushUrl, [`${name}*`, ...(target ? [target] : [])]);
  const bases = pull.fork && target ? await remoteBranches(clone, baseUrlOf(pull), [target]) : theirs;
  const there = target && !('reason' in bases) ? bases.get(target) : undefined;
  if (there) pull.held = [...(earlier?.github?.held ?? []), ...(await heldOnGitHub(clone, pull, commit, there))];
  if (!('reason' in theirs) && !pull.continues) {
    if (target && !there && !('reason' in bases))
      throw new InputError(
        `${pull.repo} has no branch ${target} for the pull request to go into. Push it, or name another with --base.`,
      );
    if (there && !earlier && !pull.held?.includes(commit))
      onProgress(`Your ${target} has commits that ${pull.repo} lacks. They will be part of the pull request.`);
    const isLocal = async (branch: string) =>
      !remote && (await new Checkout(location, gitEnv).resolveCommit(`refs/heads/${branch}`)) !== null;
    repository.branch = await freeName(name, async (branch) => theirs.has(branch) || (await isLocal(branch)));
  }
  const failure =
    'reason' in theirs
      ? theirs
      : await pushBranch(clone, { url: pull.pushUrl, commit, branch: repository.branch, dryRun: true });
  if (failure?.isOutage)
    onProgress(`${pull.repo} cannot be reached by git. The build continues without checking that it may push.`);
  else if (failure)
    throw new InputError(
      `Git may not push to ${pull.fork ?? pull.repo}: ${failure.reason}\nGive GITHUB_TOKEN write access to its contents.`,
    );
}
