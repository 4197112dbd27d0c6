import type { Child } from '../child.js';
import { workspaceOf } from '../rules/work.js';
import type { Agent, RoleName } from '../schemas/agent.js';
import type { Site } from '../schemas/state.js';
import type { Stage, Work } from '../schemas/task.js';
import type { Tier } from '../schemas/vocabulary.js';

export interface TaskInput {
  site: Site;
  work: Work;
  tip: string;
  checksFrom: string | null;
  /** It is the first task of a new project. */
  scaffold: boolean;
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

export function agentOf<R extends RoleName>({ work }: TaskContext, role: R, number: string, tier: Tier): Agent<R> {
  const task = work.outline.id;
  return { id: `${task}/${role}-${number}`, role, tier, task, workspace: workspaceOf(work) };
}
