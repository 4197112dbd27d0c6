import { asChild } from '../child.js';
import { catchTrouble } from '../effects.js';
import { describeStage } from '../rules/progress.js';
import type { Halt, Halted } from '../schemas/agent.js';
import type { Stage, Work } from '../schemas/task.js';
import type { TaskContext, TaskInput } from './context.js';
import { gates, inspect, rebase } from './gates.js';
import { implement, rewrite, start } from './implement.js';
import { attest, audit, clean, critique, measure, oppose, spot } from './pre-review.js';
import { settle } from './questions.js';
import { panel, review } from './review.js';

/** Takes a task as far as it can go alone: up to its landing, a question, or a halt. */
export async function task(input: TaskInput): Promise<{ work: Work; halt?: Halt }> {
  const { work } = input;
  const context: TaskContext = { ...input, child: asChild(input.site) };
  let reported = describeStage(work);
  for (let stage = childStage(context); stage; stage = childStage(context)) {
    const step = describeStage(work);
    const { attempts, reviews } = work;
    if (step !== reported) await context.child.report({ task: { id: work.outline.id, attempts, reviews, step } });
    reported = step;

    const next = await catchTrouble(stage);
    if ('halt' in next) return { work, halt: next.halt };
    work.stage = next;
  }
  return { work };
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
      return () => settle(context, stage);
    case 'inspect':
      return () => inspect(context, stage);
    case 'gates':
      return () => gates(context, stage);
    case 'attest':
      return () => attest(context, stage);
    case 'clean':
      return () => clean(context, stage);
    case 'spot':
      return () => spot(context, stage);
    case 'critique':
      return () => critique(context, stage);
    case 'oppose':
      return () => oppose(context, stage);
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
