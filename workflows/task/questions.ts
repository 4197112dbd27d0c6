import { sharedActivities } from '../effects.js';
import { sendBack } from '../rules/progress.js';
import { isReviewer, MAX_ASKS } from '../rules/questions.js';
import type { Halted, ImplementerOutcome } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { type At, failGate, labelOf, stepOf, type TaskContext } from './context.js';
import { askOptional } from './optional-roles.js';

/** Decides who answers an implementer that reports itself blocked. If it offers no choice of options, only a person can. */
export function routeQuestion(
  context: TaskContext,
  { summary: question, options, against }: ImplementerOutcome,
): Stage {
  const { buildRef, progress } = context;
  if (!buildRef.policy.rulings || options.length < 2) return { at: 'question', question, options };
  // A question that is turned down counts as a failed gate, so that an implementer cannot keep asking for ever.
  const turnDown = (text: string) => failGate(context, { text });
  if (isReviewer(against))
    return turnDown(
      'A disagreement with a reviewer is settled by further review. Submit as completed, and make your case in the summary.',
    );
  progress.asks = (progress.asks ?? 0) + 1;
  if (progress.asks > MAX_ASKS)
    return turnDown(
      `A task may ask ${MAX_ASKS} questions, and this one has. Choose for yourself, and say so in your summary.`,
    );
  return { at: 'settle', question, options };
}

/** Answers the question from an earlier answer if there is one, then tries the evaluator, and only then asks a person. */
export async function resolveQuestion(context: TaskContext, stage: At<'settle'>): Promise<Stage | Halted> {
  const { buildRef, progress } = context;
  const { question, options } = stage;
  const { step: key, ...about } = stepOf(context, 'precedent');
  const input = { ...about, key, question, options };
  const precedent = await sharedActivities(buildRef, labelOf(context, 'precedents')).applyPrecedent(input);
  if (precedent) return sendBack(progress, { text: precedent });

  const assignment = { task: progress.outline, start: progress.start, question, options };
  const end = await askOptional(context, stage, 'evaluator', assignment);
  if ('halt' in end) return end;
  const ruling = end.outcome?.ruling;
  return ruling ? sendBack(progress, { text: ruling }) : { at: 'question', question, options };
}
