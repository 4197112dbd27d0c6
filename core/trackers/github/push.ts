import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { isBehind, pushBranch, type RemoteFailure, remoteBranches, remoteHolds, withLogin } from '../../git/remote.js';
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
  if (await push(job, branch)) return;
  const { sync } = job;
  // The work is pushed to a side branch, because a CI machine is discarded with whatever has not been pushed.
  const aside = await sync.once('aside', () => unusedName(job, `nightyard/${sync.build.id}-unmerged`));
  await sync.onChange('pushed-aside', sync.status.tip, () => push(job, aside));
  throw new TrackerError(
    `The pull request got other commits during the build, so the work is on a branch of its own. Merge ${aside} into ${branch}.`,
  );
}

const cloneOf = ({ sync, target, token }: PullJob) =>
  sync.build.clone.within((env) => withLogin(env, target.server, token));

const gitError = (what: string, { reason, isOutage }: RemoteFailure) =>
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
async function push(job: PullJob, branch: string): Promise<boolean> {
  const { sync, target } = job;
  const wanted = { url: target.pushUrl, commit: sync.status.tip, branch };
  const failure = await pushBranch(cloneOf(job), wanted);
  if (!failure) return true;
  const outcome = isBehind(failure) ? await remoteHolds(cloneOf(job), wanted) : failure;
  if (typeof outcome === 'boolean') return outcome;
  throw gitError(`The branch ${branch} could not be pushed to ${target.repo}`, outcome);
}
