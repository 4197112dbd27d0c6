import { childRuntime } from '../child.js';
import { catchBlocked } from '../effects.js';
import { describeStage } from '../rules/progress.js';
import type { Halt, Halted } from '../schemas/agent.js';
import type { Stage, TaskProgress } from '../schemas/task.js';
import type { TaskContext, TaskInput } from './context.js';
import { gates, inspect, rebase } from './gates.js';
import { implement, rewrite, start } from './implement.js';
import { adversarialReview, attest, audit, browserCheck, clean, critique, measure } from './pre-review.js';
import { resolveQuestion } from './questions.js';
import { panel, review } from './review.js';

/** Takes a task as far as it can go alone: up to its landing, a question, or a halt. */
export async function task(input: TaskInput): Promise<{ work: TaskProgress; halt?: Halt }> {
  const { work: progress } = input;
  const context: TaskContext = { ...input, child: childRuntime(input.site) };
  let reported = describeStage(progress);
  for (let stage = childStage(context); stage; stage = childStage(context)) {
    const step = describeStage(progress);
    const { attempts, reviews } = progress;
    if (step !== reported) await context.child.report({ task: { id: progress.outline.id, attempts, reviews, step } });
    reported = step;

    const next = await catchBlocked(stage);
    if ('halt' in next) return { work: progress, halt: next.halt };
    progress.stage = next;
  }
  return { work: progress };
}

/** Null for a stage that belongs to `build`. */
function childStage(context: TaskContext): (() => Promise<Stage | Halted>) | null {
  const { stage } = context.work;
  switch (stage.at) {
    case 'start':
      return () => start(context);
    case 'implement':
      return () => implement(context);
    case 'settle':
      return () => resolveQuestion(context, stage);
    case 'inspect':
      return () => inspect(context, stage);
    case 'gates':
      return () => gates(context, stage);
    case 'attest':
      return () => attest(context, stage);
    case 'clean':
      return () => clean(context, stage);
    case 'spot':
      return () => browserCheck(context, stage);
    case 'critique':
      return () => critique(context, stage);
    case 'oppose':
      return () => adversarialReview(context, stage);
    case 'measure':
      return () => measure(context, stage);
    case 'audit':
      return () => audit(context, stage);
    case 'review':
      return () => review(context, stage);
    case 'panel':
      return () => panel(context, stage);
    case 'rewrite':
      return () => rewrite(context, stage);
    case 'rebase':
      return () => rebase(context, stage);
    default:
      return null;
  }
}
