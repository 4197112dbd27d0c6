import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { describeIfMissing } from '../../git/missing.js';
import { fetchBranch, isBehind, pushBranch, type RemoteFailure, remoteBranches, withLogin } from '../../git/remote.js';
import { describeDropped, findDropped, heldAtStart } from '../../git/target.js';
import type { PullTarget } from '../../ledger/tracking.js';
import { freeName, keyedBranch } from '../../reports/tracker-text.js';
import { TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import type { GitHubApi } from './api.js';

export interface PullJob {
  api: GitHubApi;
  target: PullTarget;
  token: string;
  sync: SyncContext;
}

/** Pushes the tip for a pull request that is yet to be opened, and returns its branch. */
export async function pushNew(job: PullJob): Promise<string> {
  const { sync } = job;
  // A push whose answer is lost must not be repeated under another name.
  const branch = await sync.once('branch', () => chooseBranch(job));
  if (await push(job, branch)) return branch;
  await sync.remember('branch', await unusedName(job, branch));
  return pushNew(job);
}

/** Pushes the tip to a pull request's branch. If that has moved, a person merges, since no check has seen the two together. */
export async function pushOnto(job: PullJob, branch: string): Promise<void> {
  const { sync, target } = job;
  const { base, tip } = sync.status;
  const pushed = sync.recall('pushed');
  const head = await readBranch(job, target.pushUrl, branch);
  const held = pushed && pushed !== base ? pushed : (target.continues?.head ?? base);
  refuseIfDropped(job, branch, await findDropped(sync.build.clone, [held], head));
  if (await push(job, branch, (await sync.build.clone.contains(tip, head)) ? head : undefined)) return;
  // The work is pushed to a side branch, because a CI machine is discarded with whatever has not been pushed.
  const aside = await sync.once('aside', () => unusedName(job, `nightyard/${sync.build.id}-unmerged`));
  await sync.onChange('pushed-aside', sync.status.tip, () => push(job, aside));
  throw new TrackerError(
    `The pull request got other commits during the build, so the work is on a branch of its own. Merge ${aside} into ${branch}.`,
  );
}

/** A pull request would bring back any commit that its base branch has dropped, on GitHub or in the user's checkout. */
export async function assertBaseKept(job: PullJob): Promise<void> {
  const { target, sync } = job;
  const { repository, checkout } = sync.build;
  if (!target.base) return;
  const local = `refs/heads/${target.base}`;
  if (!repository.remote && !describeIfMissing(repository) && (await checkout.resolveCommit(local)))
    refuseIfDropped(job, `Your ${target.base}`, await findDropped(checkout, heldAtStart(repository), local));
  const theirs = await fetchBranch(cloneOf(job), baseUrlOf(target), target.base);
  const held = target.held ?? (repository.remote ? heldAtStart(repository) : []);
  if (typeof theirs === 'string') refuseIfDropped(job, target.base, await findDropped(sync.build.clone, held, theirs));
  // A base branch that is gone has nothing to get back. GitHub moves its pull requests to another.
  else if (!/couldn't find remote ref/.test(theirs.reason))
    throw gitError(`The branch ${target.base} of ${target.repo} could not be read`, theirs);
}

function refuseIfDropped({ sync }: PullJob, branch: string, dropped: string | undefined): void {
  if (dropped)
    throw new TrackerError(
      `${describeDropped(branch, dropped)} The work is not pushed, since that would bring the commit back. Start a new build, or take this one's changes as a patch from \`nightyard diff ${sync.build.id}\`.`,
    );
}

/** Copies a branch to the build's clone, and returns its commit. */
export async function readBranch(job: PullJob, url: string, branch: string): Promise<string> {
  const head = await fetchBranch(cloneOf(job), url, branch);
  if (typeof head !== 'string') throw gitError(`The branch ${branch} of ${job.target.repo} could not be read`, head);
  return head;
}

/** Where the branch is that the pull request goes into. */
export const baseUrlOf = ({ fork, server, repo, pushUrl }: PullTarget): string =>
  fork ? `${server}/${repo}.git` : pushUrl;

export const cloneOf = ({ sync, target, token }: PullJob) =>
  sync.build.clone.within((env) => withLogin(env, target.server, token));

export const gitError = (what: string, { reason, isOutage }: RemoteFailure) =>
  new TrackerError(`${what}: ${truncate(reason, 1000)}`, { isOutage });

/** Uses the build's own branch. Work that had no Jira key at the start is named after its epic instead. */
async function chooseBranch(job: PullJob): Promise<string> {
  const { build, state, tracking } = job.sync;
  if (!state.epic || tracking.jira?.ticket || job.target.continues) return build.repository.branch;
  return unusedName(job, keyedBranch({ key: state.epic.key, kind: tracking.ticket?.kind ?? 'other' }, tracking.title));
}

async function unusedName(job: PullJob, name: string): Promise<string> {
  const taken = await remoteBranches(cloneOf(job), job.target.pushUrl, [`${name}*`]);
  if ('reason' in taken) throw gitError(`The branches of ${job.target.repo} could not be read`, taken);
  return freeName(name, (each) => taken.has(each));
}

/** Returns false if the branch has other commits and lacks the tip. */
async function push(job: PullJob, branch: string, from?: string): Promise<boolean> {
  const { sync, target } = job;
  const wanted = { url: target.pushUrl, commit: sync.status.tip, branch, from };
  const failure = await pushBranch(cloneOf(job), wanted);
  if (!failure) return true;
  const outcome = isBehind(failure) ? await fetchBranch(cloneOf(job), target.pushUrl, branch) : failure;
  if (typeof outcome === 'string') return sync.build.clone.contains(outcome, wanted.commit);
  throw gitError(`The branch ${branch} could not be pushed to ${target.repo}`, outcome);
}
