import type { ChildRuntime } from '../child.js';
import type { BuildRun } from '../control/build-run.js';
import { hostActivities } from '../effects.js';
import { gateFailed, workspaceOf } from '../rules/progress.js';
import type { TaskRules } from '../rules/task-kinds.js';
import type { Agent, Notice, RoleName, Trait } from '../schemas/agent.js';
import type { LogEvent } from '../schemas/events.js';
import { type AttemptStep, agentIds, stepIds } from '../schemas/ids.js';
import type { BuildRef } from '../schemas/state.js';
import type { Stage, Task, TaskProgress } from '../schemas/task.js';
import type { Tier } from '../schemas/vocabulary.js';

/** What every stage in a task's child workflow is given. */
export interface TaskContext {
  buildRef: BuildRef;
  progress: TaskProgress;
  rules: TaskRules;
  /** The build's tip when this child workflow started. */
  tip: string;
  checksFrom: string | null;
  child: ChildRuntime;
}

/** What the tasks of one execute phase share. */
export interface Execution {
  /** A task is landing, so the others must wait. */
  landing: boolean;
  publishing: boolean;
  /** The build is about to continue as new, so no child workflow may start. */
  draining: boolean;
  children: Set<string>;
}

/** What every stage of a task that runs in `build` is given. */
export interface Driver {
  run: BuildRun;
  execution: Execution;
  task: Task;
  progress: TaskProgress;
  buildRef: BuildRef;
  /** Adds an event about the task to the build's log. */
  log(event: LogEvent): void;
}

/** The stage of this name, with its own fields. */
export type At<Name extends Stage['at']> = Extract<Stage, { at: Name }>;

/** The label of an activity on the timeline of Temporal's Web UI. */
export const labelOf = ({ progress }: TaskContext, what: string): string => `${progress.outline.id} · ${what}`;

/** Host activities, labelled with the task and its latest attempt. */
export const attemptActivities = (context: TaskContext, what: string) =>
  hostActivities(context.buildRef, labelOf(context, `${what} ${context.progress.attempts}`));

/** The part of an activity's input that names a step of the latest attempt. */
export const stepOf = ({ buildRef, progress }: TaskContext, step: AttemptStep) => ({
  build: buildRef.build,
  task: progress.outline.id,
  step: stepIds.attempt(progress.outline.id, step, progress.attempts),
});

/** Like `stepOf`, for a step that works in the task's workspace. */
export const inWorkspace = (context: TaskContext, step: AttemptStep) => ({
  ...stepOf(context, step),
  workspace: workspaceOf(context.progress),
  start: context.progress.start,
  checksFrom: context.checksFrom,
});

/** Counts a failed gate, and returns the stage that deals with it. */
export const failGate = ({ progress, buildRef }: TaskContext, why: Notice): Stage =>
  gateFailed(progress, why, buildRef.policy.unattended);

/** Adds an event about the task to the build's log. */
export const logEvent = ({ child, progress }: TaskContext, event: LogEvent): Promise<void> =>
  child.report({ note: { ...event, task: progress.outline.id } });

export function agentOf<R extends RoleName>(
  { progress, rules }: TaskContext,
  role: R,
  number: number | string,
  tier: Tier,
): Agent<R> {
  const task = progress.outline.id;
  const traits: Trait[] = rules.hasPlanDocs ? ['planned'] : [];
  return { id: agentIds.ofTask(task, role, number), role, tier, task, workspace: workspaceOf(progress), traits };
}
