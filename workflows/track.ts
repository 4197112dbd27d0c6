import {
  condition,
  continueAsNew,
  getExternalWorkflowHandle,
  patched,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { catchBlocked, historyIsLong, hostActivities } from './effects.js';
import type { StatusUpdate } from './ports.js';
import { nudgeSignal } from './schemas/messages.js';
import type { BuildRef, BuildState } from './schemas/state.js';
import { trackingId } from './schemas/tracking.js';

const BLOCKED_RETRY_MS = 60_000;

/**
 * Keeps a build's trackers in step with the ledger. The build only nudges it and never waits for it, and it outlives
 * the build for as long as a tracker is behind or a merge is awaited.
 */
export async function track(buildRef: BuildRef, asked = 0): Promise<void> {
  let hasNews = false;
  setHandler(nudgeSignal, (nudge) => {
    hasNews = true;
    asked = Math.max(asked, nudge.asked ?? 0);
  });
  const mustContinueAsNew = patched('track-history-limit')
    ? () => historyIsLong(buildRef)
    : () => workflowInfo().continueAsNewSuggested;
  while (!mustContinueAsNew()) {
    hasNews = false;
    const outcome = await catchBlocked(() =>
      hostActivities(buildRef, 'sync the trackers').syncTrackers({ build: buildRef.build, asked }),
    );
    if (hasNews) continue;
    if (outcome === null) return;
    await condition(() => hasNews, typeof outcome === 'number' ? outcome : BLOCKED_RETRY_MS);
  }
  await continueAsNew<typeof track>(buildRef, asked);
}

/** The part of a build that a tracker shows. Spend and tasks' steps are left out, since nudges would fill the history. */
export const trackedState = ({ headline }: StatusUpdate, { tasks, cards }: BuildState): unknown => [
  headline.state,
  headline.phase,
  tasks.map(({ state }) => state),
  cards.map(({ state }) => state),
];

/** A `track` that someone has terminated is no reason to stop a build. */
export const nudgeTrackers = ({ build }: BuildRef): Promise<void> =>
  getExternalWorkflowHandle(trackingId(build))
    .signal(nudgeSignal, {})
    .catch(() => {});
