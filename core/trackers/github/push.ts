import { truncate } from '../../../workflows/schemas/vocabulary.js';
import { isBehind, pushBranch, type RemoteFailure, remoteBranches, remoteHolds, withLogin } from '../../git/remote.js';
import type { PullTarget } from '../../ledger/tracking.js';
import { freeName, keyedBranch } from '../../reports/tracker-text.js';
import { TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';

export interface Pushing {
  target: PullTarget;
  token: string;
  pass: SyncContext;
}

/** Pushes the tip for a pull request that is yet to be opened, and returns its branch. */
export async function pushNew(job: Pushing): Promise<string> {
  const { pass: sync } = job;
  // A push whose answer is lost must not be repeated under another name.
  const branch = sync.recall('branch') ?? (await sync.remember('branch', await branchOf(job)));
  if (await push(job, branch)) return branch;
  await sync.remember('branch', await unusedName(job, branch));
  return pushNew(job);
}

/** Pushes the tip to a pull request's branch. If that has moved, a person merges, since no check has seen the two together. */
export async function pushOnto(job: Pushing, branch: string): Promise<void> {
  if (await push(job, branch)) return;
  const { pass: sync } = job;
  // A machine in CI takes with it whatever has not been pushed.
  const aside =
    sync.recall('aside') ??
    (await sync.remember('aside', await unusedName(job, `nightyard/${sync.build.id}-unmerged`)));
  await sync.onChange('pushed-aside', sync.status.tip, () => push(job, aside));
  throw new TrackerError(
    `The pull request got other commits during the build, so the work is on a branch of its own. Merge ${aside} into ${branch}.`,
  );
}

const cloneOf = ({ pass: sync, target, token }: Pushing) =>
  sync.build.clone.within((env) => withLogin(env, target.server, token));

const gitError = (what: string, { reason, isOutage }: RemoteFailure) =>
  new TrackerError(`${what}: ${truncate(reason, 1000)}`, { isOutage });

/** The build's own branch; but work that had no key in Jira at the start is named for its epic. */
async function branchOf(job: Pushing): Promise<string> {
  const { build, state, tracking } = job.pass;
  if (!state.epic || tracking.jira?.ticket || job.target.continues) return build.repository.branch;
  return unusedName(job, keyedBranch({ key: state.epic.key, kind: tracking.ticket?.kind ?? 'other' }, tracking.title));
}

async function unusedName(job: Pushing, name: string): Promise<string> {
  const taken = await remoteBranches(cloneOf(job), job.target.pushUrl, [`${name}*`]);
  if ('reason' in taken) throw gitError(`The branches of ${job.target.repo} could not be read`, taken);
  return freeName(name, (each) => taken.has(each));
}

/** False if the branch has other commits, and lacks the tip. */
async function push(job: Pushing, branch: string): Promise<boolean> {
  const { pass: sync, target } = job;
  const wanted = { url: target.pushUrl, commit: sync.status.tip, branch };
  const failure = await pushBranch(cloneOf(job), wanted);
  if (!failure) return true;
  const outcome = isBehind(failure) ? await remoteHolds(cloneOf(job), wanted) : failure;
  if (typeof outcome === 'boolean') return outcome;
  throw gitError(`The branch ${branch} could not be pushed to ${target.repo}`, outcome);
}
