import type { ChildRuntime } from '../child.js';
import type { Switches } from '../rules/pre-review.js';
import { workspaceOf } from '../rules/progress.js';
import type { Agent, RoleName } from '../schemas/agent.js';
import type { LogEvent } from '../schemas/events.js';
import type { BuildRef, Policy } from '../schemas/state.js';
import type { Stage, TaskProgress } from '../schemas/task.js';
import type { Tier } from '../schemas/vocabulary.js';

export interface TaskInput {
  site: BuildRef;
  work: TaskProgress;
  tip: string;
  checksFrom: string | null;
  /** It is the first task of a new project. */
  scaffold: boolean;
  large?: boolean;
}

export interface TaskContext extends TaskInput {
  child: ChildRuntime;
}

export type At<Name extends Stage['at']> = Extract<Stage, { at: Name }>;

export const labelOf = ({ work: progress }: TaskContext, what: string): string => `${progress.outline.id} · ${what}`;

/** A step of the latest attempt. */
export const stepOf = ({ site: buildRef, work: progress }: TaskContext, name: string) => ({
  build: buildRef.build,
  task: progress.outline.id,
  step: `${progress.outline.id}/${name}-${progress.attempts}`,
});

export const switchesOf = (policy: Policy, large = false): Switches => ({
  cleanup: policy.cleanup ?? large,
  audit: policy.audit ?? large,
});

/** Adds a line about the task to the build's log. */
export const logEvent = ({ child, work: progress }: TaskContext, event: LogEvent): Promise<void> =>
  child.report({ note: { ...event, task: progress.outline.id } });

export function agentOf<R extends RoleName>(
  { work: progress, large }: TaskContext,
  role: R,
  number: string,
  tier: Tier,
): Agent<R> {
  const task = progress.outline.id;
  return {
    id: `${task}/${role}-${number}`,
    role,
    tier,
    task,
    workspace: workspaceOf(progress),
    traits: large ? ['planned'] : [],
  };
}
