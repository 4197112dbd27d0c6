import type { BuildRun } from '../control/build-run.js';
import { withdrawCard } from '../control/cards.js';
import { dependentsOf, isUnfinished } from '../rules/graph.js';
import { tierAbove } from '../rules/ladder.js';
import { ifOwned, reviewOf, stageAfterStep } from '../rules/pre-review.js';
import { sendBack } from '../rules/progress.js';
import { normalizeQuestion } from '../rules/questions.js';
import { factsOf, rulesFor } from '../rules/task-kinds.js';
import { update } from '../rules/update.js';
import type { Card } from '../schemas/card.js';
import type { Stage, Task, TaskProgress } from '../schemas/task.js';

/** The waiting tasks whose card has closed. */
export function answeredTasks({ state }: BuildRun): { task: Task; card: Card }[] {
  return state.tasks.flatMap((task) => {
    const card = task.state === 'waiting' ? state.cards.find(({ id }) => id === task.card) : undefined;
    return card && card.state !== 'open' ? [{ task, card }] : [];
  });
}

export function takeAnswer(run: BuildRun, task: Task, card: Card): void {
  update(task, { state: 'pending', card: undefined, step: undefined });
  if (card.answer?.option === 'skip') skip(run, task, card);
  else if (task.work) task.work.stage = stageAfter(run, task.work, card);
  const implementer = task.work?.implementer;
  if (implementer) implementer.resumes = (implementer.resumes ?? 0) + 1;
  if (run.state.policy.rulings && card.answer && card.matter) withdrawDuplicates(run, card.matter);
  run.statusWriter.markChanged();
}

/** The answer is now a precedent, so a task that has asked the same need not wait for another. */
function withdrawDuplicates(run: BuildRun, matter: string): void {
  for (const card of run.openCards)
    if (card.matter && normalizeQuestion(card.matter) === normalizeQuestion(matter)) withdrawCard(run, card);
}

function stageAfter({ state }: BuildRun, progress: TaskProgress, { answer, options }: Card): Stage {
  const { stage } = progress;
  const note = answer?.note ? [{ text: `A note from the user: ${answer.note}` }] : [];
  switch (stage.at) {
    case 'dispute':
      if (answer?.option !== 'accept') return sendBack(progress, ...note);
      progress.implementer?.inbox.splice(0);
      return { at: 'land', candidate: stage.candidate };
    case 'stuck':
      update(progress, { rewrites: 0, outline: { ...progress.outline, tier: tierAbove(progress.outline.tier) } });
      return { at: 'start' };
    case 'contradiction': {
      progress.contradictions = 0;
      if (answer?.option === 'undo')
        return sendBack(progress, { text: `${stage.text}\nThe user wants it built as planned.` }, ...note);
      const waivers = answer?.option === 'accept' ? stage.points : stage.points.map(ifOwned);
      progress.waived = [...(progress.waived ?? []), ...waivers];
      if (answer?.option === 'accept')
        return stageAfterStep('attest', progress, stage.candidate, rulesFor(progress, factsOf(state)));
      const text = `${stage.text}\nThe user lets the code stand. Submit again, with attestations and a summary that say what you built.`;
      return sendBack(progress, { text }, ...note);
    }
    case 'approach':
      progress.audit = undefined;
      if (answer?.option === 'keep') return reviewOf(progress, stage.candidate);
      return { at: 'start' };
    case 'question': {
      if (!answer) return { at: 'settle', question: stage.question, options: stage.options };
      const chosen = stage.options.length > 1 && options.find(({ id }) => id === answer?.option)?.label;
      if (!chosen && answer.note) return sendBack(progress, { text: `The user answers: ${answer.note}` });
      const text = chosen ? `The user chose: ${chosen}` : 'The user has looked at what blocked you. Try again.';
      return sendBack(progress, { text }, ...note);
    }
    default:
      return stage;
  }
}

function skip(run: BuildRun, task: Task, card: Card): void {
  const drop = (dropped: Task, step: string) => {
    update(dropped, { state: 'skipped', step, work: undefined });
    run.log({ kind: 'task-skipped', text: `Skipped: ${step}.`, task: dropped.id });
  };
  drop(task, `chosen on card ${card.id}`);
  for (const dependent of dependentsOf(run.state.tasks, task.id).filter(isUnfinished)) {
    drop(dependent, `it depends on ${task.id}`);
  }
}
