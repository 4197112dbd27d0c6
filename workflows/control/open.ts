import { ApplicationFailure, CancellationScope, setHandler } from '@temporalio/workflow';
import { validateDecision } from '../rules/decisions.js';
import { update } from '../rules/update.js';
import { answerUpdate, decideSignal, pauseUpdate, progressSignal, statusQuery } from '../schemas/messages.js';
import type { BuildState } from '../schemas/state.js';
import { toNanos } from '../schemas/vocabulary.js';
import { fireBudgetAlerts } from './budget.js';
import { BuildRun, inBackground } from './build-run.js';
import { applyDecision, startCardTimer, watchStaleness } from './cards.js';
import { statusOf } from './status.js';

/** Starts a run: its message handlers, its status writer and its timers. */
export function openRun(state: BuildState): BuildRun {
  const run = new BuildRun(state);
  setHandlers(run);
  for (const card of run.openCards) startCardTimer(run, card);
  inBackground(() => run.statusWriter.run(() => fireBudgetAlerts(run, toNanos(run.spending.spentUsd))));
  inBackground(() => watchStaleness(run));
  return run;
}

function setHandlers(run: BuildRun): void {
  const { state, statusWriter } = run;
  const validate = (given: unknown) =>
    state.ending
      ? { refusal: `The build ${state.id} has ended.` }
      : validateDecision(given, state.cards, state.capNanos);
  const refusal = (message: string) => ApplicationFailure.nonRetryable(message, 'Refused');
  const accept = (given: unknown) => {
    const result = validate(given);
    if ('refusal' in result) throw refusal(result.refusal);
    return result;
  };
  // An update returns once the ledger shows it, so the caller's next `status` is never behind.
  const recorded = () => CancellationScope.nonCancellable(() => statusWriter.flush());

  setHandler(statusQuery, () => statusOf(run));

  setHandler(decideSignal, (given) => {
    const result = validate(given);
    if ('refusal' in result) run.log({ kind: 'bad-signal', text: `A "decide" signal was ignored. ${result.refusal}` });
    else applyDecision(run, result.card, { ...result.decision, settings: undefined, changes: undefined });
  });

  setHandler(
    answerUpdate,
    async (given) => {
      const { card, decision } = accept(given);
      applyDecision(run, card, decision);
      await recorded();
    },
    { validator: (given) => void accept(given) },
  );

  setHandler(
    pauseUpdate,
    async (paused) => {
      if (paused !== state.paused) run.log({ kind: 'control', text: paused ? 'Paused.' : 'Resumed.' });
      state.paused = paused;
      statusWriter.markBarrier();
      await recorded();
    },
    {
      validator(_paused) {
        if (state.ending) throw refusal(`The build ${state.id} has ended.`);
      },
    },
  );

  setHandler(progressSignal, ({ spentNanos, task: progress, note }) => {
    if (note) run.log(note);
    if (spentNanos !== undefined) fireBudgetAlerts(run, spentNanos);
    const task = state.tasks.find(({ id }) => id === progress?.id);
    if (!progress || task?.state !== 'running') return;
    update(task, progress);
    statusWriter.markChanged();
  });
}
