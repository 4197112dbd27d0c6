import { advise, consultation } from '../agent.js';
import { anywhere } from '../effects.js';
import { gateFailed, sendBack } from '../rules/progress.js';
import { isReviewer, MAX_ASKS } from '../rules/questions.js';
import type { Halted, ImplementerDigest } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { type At, agentOf, labelOf, note, stepOf, type TaskContext } from './context.js';

/** Where an implementer's halt leads. One without options is not a choice, but something for a person to supply. */
export function raise({ site, work }: TaskContext, { summary: question, options, against }: ImplementerDigest): Stage {
  if (!site.policy.rulings || options.length < 2) return { at: 'question', question, options };
  // These count as rounds, so that an implementer that only ever asks comes to an end.
  const turnDown = (text: string) => gateFailed(work, { text }, site.policy.unattended);
  if (isReviewer(against))
    return turnDown(
      'A disagreement with a reviewer is settled by further review. Submit as completed, and make your case in the summary.',
    );
  work.asks = (work.asks ?? 0) + 1;
  if (work.asks > MAX_ASKS)
    return turnDown(
      `A task may ask ${MAX_ASKS} questions, and this one has. Choose for yourself, and say so in your summary.`,
    );
  return { at: 'settle', question, options };
}

/** A precedent, else an evaluator, else a person. */
export async function settle(context: TaskContext, stage: At<'settle'>): Promise<Stage | Halted> {
  const { child, site, work } = context;
  const { question, options } = stage;
  const { step: key, ...about } = stepOf(context, 'precedent');
  const input = { ...about, key, question, options };
  const precedent = await anywhere(site, labelOf(context, 'precedents')).applyPrecedent(input);
  if (precedent) return sendBack(work, { text: precedent });

  stage.evaluator ??= consultation(
    agentOf(context, 'evaluator', `${work.attempts}`, 'standard'),
    labelOf(context, `question ${work.asks}`),
    { task: work.outline, start: work.start, question, options },
  );
  const end = await advise(child, stage.evaluator);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    await note(context, 'advisory-failed', `No evaluator ruled on the question: ${end.reason}`);
  const ruling = end.kind === 'submitted' && end.digest.ruling;
  return ruling ? sendBack(work, { text: ruling }) : { at: 'question', question, options };
}
