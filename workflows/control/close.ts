import { TerminatedFailure } from '@temporalio/common';
import { allHandlersFinished, ChildWorkflowFailure, condition, isCancellation, rootCause } from '@temporalio/workflow';
import { catchBlocked, hostActivities } from '../effects.js';
import { isUnfinished } from '../rules/graph.js';
import { update } from '../rules/update.js';
import type { BuildState } from '../schemas/state.js';
import type { BuildRun } from './build-run.js';
import { withdrawCard } from './cards.js';

/** Turns what the phases threw into the build's ending. */
export function endOnError(run: BuildRun, error: unknown): void {
  const childStopped = error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure;
  if (isCancellation(error) || childStopped) run.end('cancelled', 'Cancelled on request.');
  else run.end('failed', `An unexpected error stopped the build: ${rootCause(error) ?? String(error)}`);
}

/** Waits until nothing is under way that the end of this run would cut off. */
export async function waitUntilIdle(run: BuildRun): Promise<void> {
  const quiet = () => run.statusWriter.isCurrent && run.pendingNotifications === 0 && allHandlersFinished();
  // A signal can slip in between the condition coming true and this code running.
  do await condition(quiet);
  while (!quiet());
}

/** The state for the next run. Closed cards stay in the ledger, and here only while a task has yet to read one. */
export function stateForNextRun({ state }: BuildRun): BuildState {
  const needed = new Set(state.tasks.map(({ card }) => card));
  return { ...state, cards: state.cards.filter((card) => card.state === 'open' || needed.has(card.id)) };
}

/** Closes a build, however it ended: keeps its branch, withdraws its cards, and only then shows the final state. */
export async function closeBuild(run: BuildRun): Promise<void> {
  const { state, statusWriter } = run;
  if (!state.delivered && !state.policy.remote && state.tip !== state.base) {
    await catchBlocked(() =>
      hostActivities(run.buildRef, 'keep the branch').publish({ build: state.id, tip: state.tip }),
    );
  }
  for (const task of state.tasks.filter(isUnfinished)) update(task, { state: 'cancelled', step: undefined });
  for (const card of run.openCards) withdrawCard(run, card);
  statusWriter.markChanged();
  await waitUntilIdle(run);
  run.closed = true;
  statusWriter.log({ kind: 'ended', text: state.ending?.outcome ?? '', data: { strayFiles: state.strayFiles } });
  await waitUntilIdle(run);
}
