import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  condition,
  continueAsNew,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  patched,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { catchBlocked, historyIsLong, hostActivities } from './effects.js';
import type { RoundOrder, StatusUpdate } from './ports.js';
import { escapeMarkdown } from './rules/markdown.js';
import { nudgeSignal } from './schemas/messages.js';
import type { BuildRef, BuildState } from './schemas/state.js';
import { trackingId } from './schemas/tracking.js';
import { firstLine } from './schemas/vocabulary.js';

const BLOCKED_RETRY_MS = 60_000;

/**
 * Keeps a build's trackers in step with the ledger. The build only nudges it and never waits for it, and it outlives
 * the build for as long as a tracker is behind, a merge is awaited or a pull request is followed.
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
    const order = typeof outcome === 'object' && outcome && 'waitMs' in outcome ? outcome : undefined;
    if (order) await carryOut(order);
    if (hasNews) continue;
    if (outcome === null) return;
    await condition(() => hasNews, typeof outcome === 'number' ? outcome : (order?.waitMs ?? BLOCKED_RETRY_MS));
  }
  await continueAsNew<typeof track>(buildRef, asked);
}

/** A round is a build like any other, with a `track` of its own that pushes its work. Neither ends with this workflow. */
async function carryOut(order: RoundOrder): Promise<void> {
  if ('cancel' in order)
    return getExternalWorkflowHandle(order.cancel)
      .cancel()
      .catch(() => {});
  const { id, goal, policy, hostQueue = '' } = order.start;
  const options = { parentClosePolicy: ParentClosePolicy.ABANDON, workflowTaskTimeout: policy.taskTimeoutMs };
  const unlessStarted = (error: unknown) => {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  };
  await startChild(track, { ...options, workflowId: trackingId(id), args: [{ build: id, policy, hostQueue }] }).catch(
    unlessStarted,
  );
  await startChild('build', {
    ...options,
    workflowId: id,
    args: [order.start],
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    staticSummary: escapeMarkdown(firstLine(goal, 60)),
  }).catch(unlessStarted);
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
