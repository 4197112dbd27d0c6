import type { Notice } from '../schemas/agent.js';
import { workspaceNames } from '../schemas/ids.js';
import type { Stage, Task, TaskProgress } from '../schemas/task.js';
import type { TaskSummary } from '../schemas/task-summary.js';
import { kindOf, type Origin } from './task-kinds.js';
import { update } from './update.js';

export const MAX_REWRITES = 3;

export function newTask(outline: TaskSummary, extra: Origin & Pick<TaskProgress, 'depth' | 'waived'> = {}): Task {
  const { id, title, files, dependsOn } = outline;
  const counts = { briefs: 0, rewrites: 0, gateFailures: 0, attempts: 0, fails: 0, blocks: 0 };
  const progress: TaskProgress = {
    stage: { at: 'start' },
    outline,
    strict: false,
    widened: [],
    start: '',
    reviews: [],
    ...counts,
    ...extra,
  };
  return {
    id,
    title,
    files,
    dependsOn,
    state: 'pending',
    attempts: 0,
    commit: null,
    reviews: [],
    children: 0,
    kind: kindOf(progress),
    work: progress,
  };
}

export const allowedPathsOf = (progress: TaskProgress): string[] => [...progress.outline.files, ...progress.widened];

export const workspaceOf = (progress: TaskProgress, brief = progress.briefs): string =>
  workspaceNames.task(progress.outline.id, brief);

/** Hands the task back to the implementer that it already has. */
export function sendBack(progress: TaskProgress, ...notices: Notice[]): Stage {
  progress.implementer?.inbox.push(...notices);
  return { at: 'implement' };
}

/** Counts a gate's failure against the brief. */
export function gateFailed(progress: TaskProgress, why: Notice, unattended: boolean): Stage {
  return ++progress.gateFailures >= (unattended ? 25 : 5) ? { at: 'rewrite', why } : sendBack(progress, why);
}

/** Puts sub-tasks in the place of their parent: they need what it needed, and whatever needed it needs them all. */
export function split(tasks: Task[], parent: Task, progress: TaskProgress, parts: TaskSummary[]): void {
  const idOf = (own: string) => `${parent.id}.${parts.findIndex(({ id }) => id === own) + 1}`;
  const subtasks = parts.map((outline) =>
    newTask(
      { ...outline, id: idOf(outline.id), dependsOn: [...parent.dependsOn, ...outline.dependsOn.map(idOf)] },
      { strict: progress.strict, depth: (progress.depth ?? 0) + 1, waived: progress.waived },
    ),
  );
  const ids = subtasks.map(({ id }) => id);
  for (const task of tasks) task.dependsOn = task.dependsOn.flatMap((id) => (id === parent.id ? ids : id));
  tasks.splice(tasks.indexOf(parent) + 1, 0, ...subtasks);
  update(parent, { state: 'split', step: ids.join(', '), work: undefined });
}

/** What a task is doing, in a few words. A child signals `build` when this changes, so which stages share a text is fixed. */
export function describeStage({ stage, attempts, rewrites }: TaskProgress): string {
  switch (stage.at) {
    case 'start':
    case 'requeue':
    case 'implement':
      return `attempt ${attempts + 1}`;
    case 'inspect':
    case 'moot':
    case 'widen':
    case 'gates':
    case 'attest':
      return `gates ${attempts}`;
    case 'spot':
      return `browser check ${attempts}`;
    case 'oppose':
      return `adversarial review ${attempts}`;
    case 'clean':
    case 'critique':
    case 'measure':
    case 'audit':
    case 'review':
    case 'panel':
      return `${stage.at} ${attempts}`;
    case 'rewrite':
      return `rewrite ${rewrites + 1}`;
    case 'land':
    case 'rebase':
      return 'landing';
    case 'settle':
      return 'question';
    case 'drop':
    case 'split':
    case 'contradiction':
    case 'approach':
    case 'dispute':
    case 'stuck':
    case 'question':
      return stage.at;
  }
}
