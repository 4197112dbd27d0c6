import {
  ApplicationFailure,
  CancellationScope,
  isCancellation,
  patched,
  rootCause,
  setHandler,
  sleep,
  TemporalFailure,
} from '@temporalio/workflow';
import { newRun, runAgent } from './agent.js';
import { catchBlocked, hostActivities, sharedActivities } from './effects.js';
import type { BuildSummary } from './ports.js';
import { ALL_ALERTS, alertsAt } from './rules/thresholds.js';
import { update } from './rules/update.js';
import type { Agent, AgentEnd } from './schemas/agent.js';
import type { LogEvent } from './schemas/events.js';
import { stepIds, workspaceNames } from './schemas/ids.js';
import { pauseUpdate } from './schemas/messages.js';
import type { BuildInput, BuildRef } from './schemas/state.js';
import { dollars, toUsd } from './schemas/vocabulary.js';

/** This workflow never continues as new, so one history must hold all the turns. */
const MAX_TURNS = 40;
/** The agent is advisory so that it gives up when its endpoint is down. Waiting would keep the design locked. */
const RECONCILER: Agent<'reconciler'> = {
  id: 'reconciler',
  role: 'reconciler',
  tier: 'standard',
  workspace: workspaceNames.designDocuments(),
  advisory: true,
};

const unfinished = (cause: string) =>
  ({
    state: 'failed',
    outcome: `${cause}\nYour edits are kept, and you can try again on the page that \`nightyard design\` opens.`,
  }) as const;

/** Applies one batch of edits to a design context. It opens no card, so it always ends and unlocks editing. */
export async function designBatch(input: BuildInput): Promise<void> {
  const { id: build, base: tip, capNanos, policy } = input;
  const buildRef: BuildRef = { build, policy, hostQueue: input.hostQueue ?? '' };
  const summary: BuildSummary = {
    state: 'running',
    phase: 'design',
    tip,
    verified: null,
    capNanos,
    alerts: [],
    settings: 1,
  };
  let revision = 0;
  const record = async (event: LogEvent) => {
    const events = [{ ...event, key: `build/${++revision}` }];
    const write = () =>
      sharedActivities(buildRef, event.kind).record({
        build,
        revision,
        headline: summary,
        tasks: [],
        cards: [],
        events,
      });
    // Only histories of release 0.1.0 repeat this: `record` now has Temporal retry it.
    while ('halt' in (await catchBlocked(write))) await sleep('30s', { summary: 'ledger unavailable' });
  };
  setHandler(pauseUpdate, () => {}, {
    validator(_paused) {
      throw ApplicationFailure.nonRetryable('A batch of design edits cannot be paused. Cancel it instead.', 'Refused');
    },
  });

  let cancellation: unknown;
  try {
    buildRef.hostQueue ||= await sharedActivities(buildRef, 'find a host').findHost();
    const ending = await catchBlocked(() => reconcile(buildRef, summary, record));
    update(summary, 'halt' in ending ? unfinished(causeOf(ending, summary)) : ending);
  } catch (error) {
    if (!(error instanceof TemporalFailure)) throw error;
    if (isCancellation(error)) cancellation = error;
    const ending = unfinished(
      cancellation ? 'Cancelled on request.' : `An unexpected error stopped it: ${rootCause(error)}`,
    );
    update(summary, cancellation ? { ...ending, state: 'cancelled' } : ending);
  }
  await CancellationScope.nonCancellable(() => record({ kind: 'ended', text: summary.outcome ?? '', data: {} }));
  if (cancellation) throw cancellation;
}

async function reconcile(
  buildRef: BuildRef,
  summary: BuildSummary,
  record: (event: LogEvent) => Promise<void>,
): Promise<Pick<BuildSummary, 'state' | 'outcome'>> {
  const { build } = buildRef;
  const { workspace } = RECONCILER;
  await hostActivities(buildRef, 'write the store').applyEdits({ build, step: stepIds.designEdits() });
  await record({ kind: 'phase', text: 'The store has the edits. Reconciling the documents.' });
  const opening = { build, step: stepIds.designWorkspace(), workspace, commit: summary.tip, checksFrom: null };
  await hostActivities(buildRef, 'open the workspace').openWorkspace({ ...opening, setup: false });

  const run = newRun(buildRef, RECONCILER, {});
  run.maxTurns = Math.min(run.maxTurns, MAX_TURNS);
  const onSpend = async (spent: number, cap: number) => {
    summary.alerts = alertsAt(spent, cap);
  };
  const end = await runAgent({ buildRef, mustYield: () => false, onSpend }, run, 'reconcile');
  if (end.kind === 'halted' && end.halt.why === 'budget') summary.alerts = [...ALL_ALERTS];
  if (end.kind !== 'submitted') return unfinished(causeOf(end, summary));

  const review = patched('review-documents');
  const returning = { build, step: stepIds.designDocuments(), workspace, review };
  const { tip, written, kept } = await hostActivities(buildRef, 'copy the documents back').returnDocuments(returning);
  summary.tip = tip;
  if (kept.length > 0)
    return unfinished(`You changed ${kept.join(' and ')} meanwhile, so your text was left as it is.`);
  const names = written.join(' and ');
  const change = review
    ? `Proposed a change to ${names}, for you to accept or reject on the design page.`
    : `Updated ${names}.`;
  const done = written.length > 0 ? change : 'The documents were not changed.';
  return { state: 'done', outcome: `${done} ${end.digest.summary}`.trim() };
}

function causeOf(end: Exclude<AgentEnd<'reconciler'>, { kind: 'submitted' }>, { capNanos }: BuildSummary): string {
  if (end.kind === 'failed') return `The agent gave no result: ${end.reason}.`;
  if (end.halt.why === 'blocked') return end.halt.trouble;
  return `The agent's call did not fit under the cap of ${dollars(toUsd(capNanos))}. Give a higher --budget.`;
}
