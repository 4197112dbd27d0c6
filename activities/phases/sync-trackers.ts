import ms from 'ms';
import { readState, readTracking } from '../../core/reports/tracker-state.js';
import { messageOf } from '../../core/system/errors.js';
import { GitHub } from '../../core/trackers/github/github.js';
import { TrackerError } from '../../core/trackers/http.js';
import { Jira } from '../../core/trackers/jira/jira.js';
import { SyncContext } from '../../core/trackers/sync-context.js';
import type { Tracker } from '../../core/trackers/tracker.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';

const PATIENCE_MS = ms('30d');

/** Jira comes last, since its statuses follow the pull request; and first too, while the branch lacks its key. */
function trackersOf({ build: { secrets, signal }, tracking: { github, jira }, state }: SyncContext): Tracker[] {
  const loginFor = (api: string) => secrets.trackers?.[api];
  const board = jira ? [new Jira(jira, loginFor(jira.api), signal)] : [];
  const first = jira?.ticket || state.epic ? [] : board;
  return github ? [...first, new GitHub(github, loginFor(github.api), signal), ...board] : board;
}

async function endedAt({ build, status }: SyncContext): Promise<Date | undefined> {
  const [ended] = await build.ledger.content.events(build.id, { kind: 'ended', last: 1 });
  return hasEnded(status.state) ? ended?.at : undefined;
}

/** The rerun that has taken the pull request and the issues over, which makes this build's news of them old. */
async function successorOf(pass: SyncContext): Promise<string | undefined> {
  const { build, tracking, status } = pass;
  const { ledger } = build;
  const hasOwnBranch = tracking.github && status.tip !== status.base;
  // Work that was finished after a rerun began is not in that rerun, and is still to be delivered.
  const finished = hasOwnBranch && status.state === 'done' ? await endedAt(pass) : undefined;
  const scope = { repository: build.repository.location, since: finished ?? build.record.createdAt };
  for (const { build: other, body } of await ledger.history.documents(scope, 'tracking')) {
    if (other === build.id || body.work !== tracking.work || (hasOwnBranch && !body.github?.continues)) continue;
    const isCalledOff = ['cancelled', 'rejected'].includes((await ledger.builds.find(other))?.headline.state ?? '');
    if (!isCalledOff || (await readState(ledger, other)).carried) return other;
  }
  return undefined;
}

async function tell(pass: SyncContext, tracker: Tracker): Promise<void> {
  const { problems } = pass.state;
  try {
    await tracker.sync(pass);
    if (problems[tracker.name]) await pass.note(`${tracker.name} has caught up.`);
    delete problems[tracker.name];
  } catch (error) {
    pass.build.signal.throwIfAborted();
    if (pass.build.ledger.isOutage(error)) throw error;
    // A fault of our own is shown too, or a command would wait for a pass that never ends.
    const { isOutage = false, pauseMs = 0 } = error instanceof TrackerError ? error.facts : {};
    const text = pass.build.mask(messageOf(error));
    if (!problems[tracker.name]) await pass.note(`${tracker.name} is behind, and will be tried again. ${text}`);
    const since = problems[tracker.name]?.since ?? Date.now();
    problems[tracker.name] = { text, isOutage, since, notBefore: pauseMs && Date.now() + pauseMs };
  }
}

/** The longer something has lasted, the less often it is looked at. */
const backOff = (lastedMs: number, [least, most]: [ms.StringValue, ms.StringValue]): number =>
  Math.ceil(Math.min(Math.max(lastedMs / 4, ms(least)), ms(most)));

async function nextWait(pass: SyncContext): Promise<number | null> {
  const { state, tracking } = pass;
  const problems = Object.values(state.problems);
  const ended = await endedAt(pass);
  const sinceEnd = ended && Date.now() - ended.getTime();
  if ((sinceEnd ?? 0) > PATIENCE_MS) return null;
  const waits = problems.map(({ since, isOutage, notBefore }) =>
    Math.max(backOff(Date.now() - since, isOutage ? ['1s', '1m'] : ['10s', '15m']), notBefore - Date.now()),
  );
  if (waits.length > 0) return Math.min(...waits);
  const awaitsMerge = tracking.jira && ['draft', 'open'].includes(state.pullRequest?.state ?? '');
  // A build that is terminated cannot say so.
  if (sinceEnd === undefined) return ms(awaitsMerge ? '15m' : '1h');
  return awaitsMerge ? backOff(sinceEnd, ['5s', '15m']) : null;
}

/** One pass from the ledger to the trackers. What a tracker refuses or misses is noted, and left for the next. */
export const syncTrackers: Activity<'syncTrackers'> = async (build, { asked }) => {
  const tracking = await readTracking(build.ledger, build.id);
  if (!tracking) return null;
  const pass = await SyncContext.open(build, tracking);
  const { state } = pass;
  const successor = await successorOf(pass);
  if (successor) {
    state.problems = {};
    await pass.note(`The trackers now follow the build ${successor}, a rerun of this one.`);
  }
  const failed = new Set<Tracker>();
  for (const tracker of successor ? [] : trackersOf(pass)) {
    if (failed.has(tracker) || (state.problems[tracker.name]?.notBefore ?? 0) > Date.now()) continue;
    await tell(pass, tracker);
    if (state.problems[tracker.name]) failed.add(tracker);
  }
  const waitMs = await nextWait(pass);
  await pass.save({ asked, finished: waitMs === null });
  return waitMs;
};
