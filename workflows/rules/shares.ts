import type { Task } from '../schemas/task.js';
import type { Nanos, TaskState } from '../schemas/vocabulary.js';
import { dependentsOf, isUnfinished } from './graph.js';

/** Sub-tasks spend from the share of the task that they came from, so splitting gains nothing. */
export const rootTaskOf = (task: string): string => task.replace(/\..*/, '');

/**
 * Whether a task has spent its share: an equal part of what the cap leaves for the unfinished tasks. Whatever a
 * finished task did not spend is in that sum, and so goes to the others.
 */
export function hasSpentShare(
  task: string,
  tasks: { id: string; state: TaskState }[],
  spending: { task: string | null; spent: Nanos }[],
  cap: Nanos,
): boolean {
  const holders = new Set([task, ...tasks.filter(isUnfinished).map(({ id }) => id)].map(rootTaskOf));
  const spentBy = (isCounted: (root: string) => boolean) =>
    spending.reduce((sum, row) => sum + (isCounted(rootTaskOf(row.task ?? '')) ? row.spent : 0), 0);
  const pool = cap - spentBy((root) => !holders.has(root));
  return holders.size > 1 && spentBy((root) => root === rootTaskOf(task)) * holders.size >= pool;
}

/** Changes whenever the shares may have grown. */
export const sharesVersion = (tasks: Task[], cap: Nanos): string =>
  `${tasks.filter((task) => !isUnfinished(task)).length} ${cap}`;

/** Leaves out the tasks that must wait for a larger share. Once nothing else is left to do, the cap alone holds them. */
export function withinTheirShares(tasks: Task[], cap: Nanos): Task[] {
  const version = sharesVersion(tasks, cap);
  const overShare = tasks.filter((task) => task.starved === version);
  const held = new Set(overShare.flatMap((task) => [task, ...dependentsOf(tasks, task.id)]));
  return tasks.some((task) => isUnfinished(task) && !held.has(task))
    ? tasks.filter((task) => !overShare.includes(task))
    : tasks;
}
