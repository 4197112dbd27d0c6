import type { Child } from '../child.js';
import type { Switches } from '../rules/pre-review.js';
import { workspaceOf } from '../rules/progress.js';
import type { Agent, RoleName } from '../schemas/agent.js';
import type { Policy, Site } from '../schemas/state.js';
import type { Stage, Work } from '../schemas/task.js';
import type { Tier } from '../schemas/vocabulary.js';

export interface TaskInput {
  site: Site;
  work: Work;
  tip: string;
  checksFrom: string | null;
  /** It is the first task of a new project. */
  scaffold: boolean;
  large?: boolean;
}

export interface TaskContext extends TaskInput {
  child: Child;
}

export type At<Name extends Stage['at']> = Extract<Stage, { at: Name }>;

export const labelOf = ({ work }: TaskContext, what: string): string => `${work.outline.id} · ${what}`;

/** A step of the latest attempt. */
export const stepOf = ({ site, work }: TaskContext, name: string) => ({
  build: site.build,
  task: work.outline.id,
  step: `${work.outline.id}/${name}-${work.attempts}`,
});

export const switchesOf = (policy: Policy, large = false): Switches => ({
  cleanup: policy.cleanup ?? large,
  audit: policy.audit ?? large,
});

/** Adds a line about the task to the build's log. */
export const note = ({ child, work }: TaskContext, kind: string, text: string): Promise<void> =>
  child.report({ note: { kind, text, task: work.outline.id } });

export function agentOf<R extends RoleName>(
  { work, large }: TaskContext,
  role: R,
  number: string,
  tier: Tier,
): Agent<R> {
  const task = work.outline.id;
  return {
    id: `${task}/${role}-${number}`,
    role,
    tier,
    task,
    workspace: workspaceOf(work),
    traits: large ? ['planned'] : [],
  };
}
