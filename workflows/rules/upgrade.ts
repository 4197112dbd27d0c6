import type { BuildState } from '../schemas/state.js';
import type { Task } from '../schemas/task.js';
import { kindOf } from './task-kinds.js';

/** Converts the state that a run of release 0.1.0 passed to its next run. State of this release comes back unchanged. */
export function upgradeState(state: BuildState): BuildState {
  const { large } = state;
  if (large) large.missed = large.missed.map((text) => text.replace(/^A quality target is missed\. /, ''));
  for (const task of state.tasks as (Task & { papers?: boolean; isRound?: boolean })[]) {
    // A finished task has no progress left, and all that is asked of it later is whether it was one of these two kinds.
    task.kind ??= task.papers ? 'docs' : task.isRound ? 'round' : kindOf(task.work ?? {});
  }
  return state;
}
