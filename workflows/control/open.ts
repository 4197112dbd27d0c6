import { ApplicationFailure, CancellationScope, setHandler } from '@temporalio/workflow';
import { judgeDecision } from '../rules/cards.js';
import { answerUpdate, decideSignal, pauseUpdate, progressSignal, statusQuery } from '../schemas/messages.js';
import type { BuildState } from '../schemas/state.js';
import { toNanos } from '../schemas/vocabulary.js';
import { noteSpend } from './budget.js';
import { BuildRun, inBackground } from './build-run.js';
import { guardCard, settleCard, watchStaleness } from './cards.js';
import { statusOf } from './status.js';

/** Starts a run: its handlers, its journal and its timers. */
export function openRun(state: BuildState): BuildRun {
  const run = new BuildRun(state);
  listen(run);
  for (const card of run.openCards) guardCard(run, card);
  inBackground(() => run.journal.keep(() => noteSpend(run, toNanos(run.spending.spentUsd))));
  inBackground(() => watchStaleness(run));
  return run;
}

function listen(run: BuildRun): void {
  const { state, journal } = run;
  const judge = (given: unknown) =>
    state.ending ? { refusal: `The build ${state.id} has ended.` } : judgeDecision(given, state.cards, state.capNanos);
  const refusal = (message: string) => ApplicationFailure.nonRetryable(message, 'Refused');
  const accept = (given: unknown) => {
    const judged = judge(given);
    if ('refusal' in judged) throw refusal(judged.refusal);
    return judged;
  };
  // An update returns once the ledger shows it, so the caller's next `status` is never behind.
  const recorded = () => CancellationScope.nonCancellable(() => journal.flush());

  setHandler(statusQuery, () => statusOf(run));

  setHandler(decideSignal, (given) => {
    const judged = judge(given);
    if ('refusal' in judged) journal.note('bad-signal', `A "decide" signal was ignored. ${judged.refusal}`);
    else settleCard(run, judged.card, { ...judged.decision, settings: undefined });
  });

  setHandler(
    answerUpdate,
    async (given) => {
      const { card, decision } = accept(given);
      settleCard(run, card, decision);
      await recorded();
    },
    { validator: (given) => void accept(given) },
  );

  setHandler(
    pauseUpdate,
    async (paused) => {
      if (paused !== state.paused) journal.note('control', paused ? 'Paused.' : 'Resumed.');
      state.paused = paused;
      journal.bind();
      await recorded();
    },
    {
      validator(_paused) {
        if (state.ending) throw refusal(`The build ${state.id} has ended.`);
      },
    },
  );

  setHandler(progressSignal, ({ spentNanos, task: progress, note }) => {
    if (note) journal.note(note.kind, note.text, note.task);
    if (spentNanos !== undefined) noteSpend(run, spentNanos);
    const task = state.tasks.find(({ id }) => id === progress?.id);
    if (task?.state !== 'running') return;
    Object.assign(task, progress);
    journal.touch();
  });
}
