import ms from 'ms';
import { createRound } from '../../core/builds/round.js';
import { readRounds } from '../../core/reports/rounds.js';
import { readState, readTracking } from '../../core/reports/tracker-state.js';
import { messageOf } from '../../core/system/errors.js';
import { showFollowing } from '../../core/trackers/follow/follow.js';
import { GitHub } from '../../core/trackers/github/github.js';
import { TrackerError } from '../../core/trackers/http.js';
import { Jira } from '../../core/trackers/jira/jira.js';
import { SyncContext } from '../../core/trackers/sync-context.js';
import type { Tracker } from '../../core/trackers/tracker.js';
import type { RoundOrder } from '../../workflows/ports.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';

const GIVE_UP_MS = ms('30d');
const ROUND_POLL_MS = ms('5s');

/** Jira syncs last, since its statuses follow the pull request. It also syncs first while the branch still needs its issue key. */
function trackersOf({ build: { secrets, signal }, tracking: { github, jira }, state }: SyncContext): Tracker[] {
  const loginFor = (api: string) => secrets.trackers?.[api];
  const board = jira && !github?.round ? [new Jira(jira, loginFor(jira.api), signal)] : [];
  const first = jira?.ticket || state.epic ? [] : board;
  return github ? [...first, new GitHub(github, loginFor(github.api), signal), ...board] : board;
}

async function endedAt({ build, status }: SyncContext): Promise<Date | undefined> {
  const [ended] = await build.ledger.content.events(build.id, { kind: 'ended', last: 1 });
  return hasEnded(status.state) ? ended?.at : undefined;
}

/** Finds a rerun that has taken over the pull request and the issues. This build must then stop updating them. */
async function findSuccessor(context: SyncContext): Promise<string | undefined> {
  const { build, tracking, status } = context;
  const { ledger } = build;
  // A round is no rerun, and has none. It pushes only if nobody else has.
  if (tracking.github?.round) return undefined;
  const hasOwnBranch = tracking.github && status.tip !== status.base;
  // Work that was finished after a rerun began is not in that rerun, and is still to be delivered.
  const finished = hasOwnBranch && status.state === 'done' ? await endedAt(context) : undefined;
  const scope = { repository: build.repository.location, since: finished ?? build.record.createdAt };
  for (const { build: other, body } of await ledger.history.documents(scope, 'tracking')) {
    if (other === build.id || body.work !== tracking.work || (hasOwnBranch && !body.github?.continues)) continue;
    if (body.github?.round) continue;
    const isCalledOff = ['cancelled', 'rejected'].includes((await ledger.builds.find(other))?.headline.state ?? '');
    if (!isCalledOff || (await readState(ledger, other)).carried) return other;
  }
  return undefined;
}

async function syncTracker(context: SyncContext, tracker: Tracker): Promise<void> {
  const { problems } = context.state;
  try {
    await tracker.sync(context);
    if (problems[tracker.name]) await context.note(`${tracker.name} has caught up.`);
    delete problems[tracker.name];
  } catch (error) {
    context.build.signal.throwIfAborted();
    if (context.build.ledger.isOutage(error)) throw error;
    // A fault of our own is shown too, or a command would wait for a pass that never ends.
    const { isOutage = false, pauseMs = 0 } = error instanceof TrackerError ? error.facts : {};
    const text = context.build.mask(messageOf(error));
    if (!problems[tracker.name]) await context.note(`${tracker.name} is behind, and will be tried again. ${text}`);
    const since = problems[tracker.name]?.since ?? Date.now();
    problems[tracker.name] = { text, isOutage, since, notBefore: pauseMs && Date.now() + pauseMs };
  }
}

/** The longer something has lasted, the less often it is looked at. */
const backOff = (lastedMs: number, [least, most]: [ms.StringValue, ms.StringValue]): number =>
  Math.ceil(Math.min(Math.max(lastedMs / 4, ms(least)), ms(most)));

async function nextWait(context: SyncContext): Promise<number | null> {
  const { state, tracking } = context;
  const problems = Object.values(state.problems);
  const ended = await endedAt(context);
  const sinceEnd = ended && Date.now() - ended.getTime();
  // A pull request is followed for as long as it is open, unless GitHub keeps refusing.
  const following = state.following?.state === 'ended' ? undefined : state.following;
  const triedFor = following ? Math.max(0, ...problems.map(({ since }) => Date.now() - since)) : sinceEnd;
  if ((triedFor ?? 0) > GIVE_UP_MS) {
    if (following) await showFollowing(context, { state: 'ended', reason: 'A tracker has been failing for 30 days.' });
    return null;
  }
  const waits = problems.map(({ since, isOutage, notBefore }) =>
    Math.max(backOff(Date.now() - since, isOutage ? ['1s', '1m'] : ['10s', '15m']), notBefore - Date.now()),
  );
  if (waits.length > 0) return Math.min(...waits);
  if (following) return backOff(Date.now() - following.changedAt, ['5s', '2m']);
  const awaitsMerge =
    tracking.jira && !tracking.github?.round && ['draft', 'open'].includes(state.pullRequest?.state ?? '');
  // A terminated build sends no signal, so a running one is polled.
  if (sinceEnd === undefined) return ms(awaitsMerge ? '15m' : '1h');
  return awaitsMerge ? backOff(sinceEnd, ['5s', '15m']) : null;
}

/** Stores the round that is needed. Its start, or its cancellation, is asked for on every pass until the ledger shows it. */
async function orderForRound({ build, tracking, state, nextRound }: SyncContext): Promise<RoundOrder | undefined> {
  if (nextRound) await createRound(build, tracking, nextRound);
  const last = (await readRounds(build.ledger, build.id)).rounds.at(-1);
  if (!last || hasEnded(last.record.headline.state)) return undefined;
  await build.log(`round/${last.id}`, { kind: 'tracker', text: `Started ${last.id}, for ${last.round.about}.` });
  if (last.record.revision === 0) return { start: last.record.input };
  return state.following?.state === 'ended' ? { cancel: last.id } : undefined;
}

/** Brings the trackers up to date with the ledger. A failure is logged, and the next pass tries again. */
export const syncTrackers: Activity<'syncTrackers'> = async (build, { asked }) => {
  const tracking = await readTracking(build.ledger, build.id);
  if (!tracking) return null;
  const context = await SyncContext.open(build, tracking);
  const { state } = context;
  const successor = await findSuccessor(context);
  if (successor) {
    state.problems = {};
    const reason = `The trackers now follow the build ${successor}, a rerun of this one.`;
    await (tracking.github?.follow ? showFollowing(context, { state: 'ended', reason }) : context.note(reason));
  }
  const failed = new Set<Tracker>();
  for (const tracker of successor ? [] : trackersOf(context)) {
    if (failed.has(tracker) || (state.problems[tracker.name]?.notBefore ?? 0) > Date.now()) continue;
    await syncTracker(context, tracker);
    if (state.problems[tracker.name]) failed.add(tracker);
  }
  const order = tracking.github?.follow && (await orderForRound(context));
  const waitMs = order ? ROUND_POLL_MS : await nextWait(context);
  await context.save({ asked, finished: waitMs === null });
  return order ? { ...order, waitMs: ROUND_POLL_MS } : waitMs;
};
