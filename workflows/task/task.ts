import { childRuntime } from '../child.js';
import { catchBlocked } from '../effects.js';
import { describeStage } from '../rules/progress.js';
import { rulesFor } from '../rules/task-kinds.js';
import type { Halt, Halted } from '../schemas/agent.js';
import type { BuildRef } from '../schemas/state.js';
import type { ChildStage, Stage, TaskProgress } from '../schemas/task.js';
import type { At, TaskContext } from './context.js';
import { gates, inspect, rebase } from './gates.js';
import { implement, rewrite, start } from './implement.js';
import { adversarialReview, attest, audit, browserCheck, clean, critique, measure } from './pre-review.js';
import { resolveQuestion } from './questions.js';
import { panel, review } from './review.js';

type StageHandlers = { [Name in ChildStage['at']]: (context: TaskContext, stage: At<Name>) => Promise<Stage | Halted> };

/** The stages that the child workflow runs. Each returns the next. All other stages run in `build`: see `drive.ts`. */
const CHILD_STAGES: StageHandlers = {
  start,
  implement,
  settle: resolveQuestion,
  inspect,
  gates,
  attest,
  clean,
  spot: browserCheck,
  critique,
  measure,
  oppose: adversarialReview,
  audit,
  review,
  panel,
  rewrite,
  rebase,
};

const isChildStage = (stage: Stage): stage is ChildStage => stage.at in CHILD_STAGES;

const runStage = <Name extends ChildStage['at']>(context: TaskContext, name: Name, stage: At<Name>) =>
  CHILD_STAGES[name](context, stage);

/** These field names are stored in histories. */
export interface TaskInput {
  site: BuildRef;
  work: TaskProgress;
  tip: string;
  checksFrom: string | null;
  scaffold: boolean;
  large?: boolean;
}

/** The child workflow of a task. It runs stages until one belongs to `build` or the task halts, and returns its progress. */
export async function task(input: TaskInput): Promise<{ work: TaskProgress; halt?: Halt }> {
  const { site: buildRef, work: progress, tip, checksFrom, scaffold, large } = input;
  const rules = rulesFor(progress, { policy: buildRef.policy, large, scaffold });
  const context: TaskContext = { buildRef, progress, rules, tip, checksFrom, child: childRuntime(buildRef) };
  let reported = describeStage(progress);
  while (isChildStage(progress.stage)) {
    const { stage, attempts, reviews } = progress;
    const step = describeStage(progress);
    if (step !== reported) await context.child.report({ task: { id: progress.outline.id, attempts, reviews, step } });
    reported = step;

    const next = await catchBlocked(() => runStage(context, stage.at, stage));
    if ('halt' in next) return { work: progress, halt: next.halt };
    progress.stage = next;
  }
  return { work: progress };
}
