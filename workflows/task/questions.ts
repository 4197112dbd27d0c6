import { roleRequest, runOptionalRole } from '../agent.js';
import { sharedActivities } from '../effects.js';
import { gateFailed, sendBack } from '../rules/progress.js';
import { isReviewer, MAX_ASKS } from '../rules/questions.js';
import type { Halted, ImplementerOutcome } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { type At, agentOf, labelOf, logEvent, stepOf, type TaskContext } from './context.js';

/** Where an implementer's halt leads. One without options is not a choice, but something for a person to supply. */
export function routeQuestion(
  { site: buildRef, work: progress }: TaskContext,
  { summary: question, options, against }: ImplementerOutcome,
): Stage {
  if (!buildRef.policy.rulings || options.length < 2) return { at: 'question', question, options };
  // These count as rounds, so that an implementer that only ever asks comes to an end.
  const turnDown = (text: string) => gateFailed(progress, { text }, buildRef.policy.unattended);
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

/** A precedent, else an evaluator, else a person. */
export async function resolveQuestion(context: TaskContext, stage: At<'settle'>): Promise<Stage | Halted> {
  const { child, site: buildRef, work: progress } = context;
  const { question, options } = stage;
  const { step: key, ...about } = stepOf(context, 'precedent');
  const input = { ...about, key, question, options };
  const precedent = await sharedActivities(buildRef, labelOf(context, 'precedents')).applyPrecedent(input);
  if (precedent) return sendBack(progress, { text: precedent });

  stage.evaluator ??= roleRequest(
    agentOf(context, 'evaluator', `${progress.attempts}`, 'standard'),
    labelOf(context, `question ${progress.asks}`),
    { task: progress.outline, start: progress.start, question, options },
  );
  const end = await runOptionalRole(child, stage.evaluator);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    await logEvent(context, { kind: 'advisory-failed', text: `No evaluator ruled on the question: ${end.reason}` });
  const ruling = end.kind === 'submitted' && end.digest.ruling;
  return ruling ? sendBack(progress, { text: ruling }) : { at: 'question', question, options };
}
