import { dollars, hasEnded, toUsd } from '../../../workflows/schemas/vocabulary.js';
import { accountOf } from '../../ledger/money.js';
import type { FollowState } from '../../ledger/tracking.js';
import { prose } from '../../reports/markdown.js';
import { type PastRound, readRounds } from '../../reports/rounds.js';
import { hash } from '../../system/hash.js';
import { type Pull, pullShape } from '../github/api.js';
import { baseUrlOf, type PullJob, readBranch } from '../github/push.js';
import type { SyncContext } from '../sync-context.js';
import { describeEvents, describeRound } from './brief.js';
import { type GitHubCheck, readChecks } from './checks.js';
import { putPullComment } from './comments.js';
import { type GitHubRemark, readRemarks } from './remarks.js';
import { type Events, failingOnBase, MAX_UNHEARD_ROUNDS, nextMove, type PullView } from './rule.js';

const DEFAULT_QUIET_MS = 30_000;

/** Saves where following stands. A change also makes the next looks at the pull request come sooner. */
export async function showFollowing(sync: SyncContext, now: Omit<FollowState, 'changedAt'>): Promise<void> {
  const before = sync.state.following;
  const isSame = before?.reason === now.reason && before.head === now.head && !now.gathering;
  if (now.state !== 'following') await sync.note(now.reason);
  await sync.save({ following: { ...now, changedAt: isSame ? before.changedAt : Date.now() } });
}

function describeBusy({ id, record, round, state }: PastRound): string {
  const [problem] = Object.values(state.problems);
  if (problem) return `${id} cannot update the pull request, and \`nightyard sync ${id}\` tries again. ${problem.text}`;
  const { state: name } = record.headline;
  return name === 'running' || hasEnded(name)
    ? `${id} is dealing with ${round.about}.`
    : `${id} is ${name}, and needs a person. See \`nightyard status ${id}\`.`;
}

async function readView(job: PullJob, pull: Pull): Promise<PullView<GitHubCheck, GitHubRemark>> {
  const checks = await readChecks(job, pull.head.sha);
  return {
    head: pull.head.sha,
    conflicts: pull.mergeable === null ? null : pull.mergeable === false,
    checks,
    baseChecks: checks.some(({ state }) => state === 'failed') ? await readChecks(job, pull.base.ref) : [],
    remarks: await readRemarks(job, pull),
  };
}

/** Looks at a delivered build's pull request once. If that calls for a round, it leaves it in `sync.nextRound`. */
export async function followPull(job: PullJob): Promise<void> {
  const { api, sync, target } = job;
  const { build, status, state } = sync;
  if (!hasEnded(status.state)) return;
  const end = (reason: string) => showFollowing(sync, { state: 'ended', reason });
  if (status.state !== 'done') return end(`The build is ${status.state}, so its pull request is not followed.`);
  if (!state.pullRequest) return end('There is no pull request to follow.');
  const pull = await api.get(`/repos/${target.repo}/pulls/${state.pullRequest.number}`, pullShape);
  if (pull.state !== 'open') return end(`The pull request was ${pull.merged_at ? 'merged' : 'closed'}.`);

  const { rounds, nextId } = await readRounds(build.ledger, build.id);
  const busy = rounds.find((round) => !round.state.finished);
  if (busy)
    return showFollowing(sync, {
      state: 'following',
      reason: describeBusy(busy),
      leftAlone: state.following?.leftAlone,
    });

  const view = await readView(job, pull);
  const leftAlone = failingOnBase(view);
  for (const name of leftAlone) {
    const text = `The check "${prose(name)}" fails on ${prose(pull.base.ref)} too, so Nightyard leaves it alone.`;
    await putPullComment(job, pull, `base-${hash(name)}`, text);
  }
  const { spent, cap } = await build.ledger.money.balance(accountOf(build.id));
  const { gathering } = state.following ?? {};
  const move = nextMove({
    pull: view,
    rounds: rounds.map(({ round, state: { overtaken } }) => ({ ...round, overtaken })),
    free: cap - spent,
    gathering,
    now: Date.now(),
    quietMs: target.followWaitMs ?? DEFAULT_QUIET_MS,
  });
  const show = (reason: string, more: Partial<FollowState> = {}) =>
    showFollowing(sync, { state: 'following', reason, head: view.head, leftAlone, ...more });

  switch (move.kind) {
    case 'idle':
      return show('It is watching for failing checks, reviews and conflicts.');
    case 'gather':
      return show('There is something to answer. It is waiting for running checks and further comments.', {
        gathering: move.gathering,
      });
    case 'stop': {
      const reason =
        move.why === 'cap'
          ? `Nightyard has stopped, because the cap of ${dollars(toUsd(cap))} is spent. A new build can take the pull request over.`
          : `Nightyard has stopped after ${MAX_UNHEARD_ROUNDS} rounds with no word from a person. A comment or a review from someone with write access starts it again.`;
      await putPullComment(job, pull, `stopped-${rounds.length}`, reason);
      return show(reason, { state: 'stopped' });
    }
    case 'start': {
      const planned = await planRound(job, pull, move.events, view.remarks);
      if (!planned) return show('It is waiting for GitHub to catch up with a push.');
      sync.nextRound = { ...planned, id: nextId, capNanos: cap - spent };
      return show(`${nextId} is dealing with ${planned.round.about}.`);
    }
  }
}

/** Fetches what a round needs. Returns nothing if git shows that what the API said is out of date. */
async function planRound(job: PullJob, pull: Pull, events: Events<GitHubCheck, GitHubRemark>, all: GitHubRemark[]) {
  const { clone } = job.sync.build;
  const head = await readBranch(job, job.target.pushUrl, pull.head.ref);
  const base = events.conflicts ? await readBranch(job, baseUrlOf(job.target), pull.base.ref) : undefined;
  if (head !== pull.head.sha || (base && (await clone.contains(head, base)))) return undefined;
  const { items, text } = await describeEvents(job, events, all);
  const merges = base && pull.base.ref;
  const { keys, heard } = events;
  const round = { pull: pull.number, about: describeRound(items, merges), keys, heard, items, merges };
  return { round, text, head: await clone.pinCommit(head), base: base && (await clone.pinCommit(base)) };
}
