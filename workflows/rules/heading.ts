import type { Status, TaskStatus } from '../schemas/status.js';
import { type BuildStateName, count, hasEnded, type TaskState } from '../schemas/vocabulary.js';

// The terminal and the dashboard both word a build's state with these functions. A stored state can be behind what a
// person has asked for: the tasks of a paused build run on until their calls in flight have settled.

type Shown = Pick<Status, 'state' | 'tasks' | 'cancelling' | 'waitingFor'>;

export function shownState({
  state,
  tasks,
  cancelling,
  waitingFor,
}: Shown): BuildStateName | 'cancelling' | 'pausing' | 'held up' {
  if (hasEnded(state)) return state;
  if (cancelling) return 'cancelling';
  if (state === 'paused' && tasks.some((task) => task.state === 'running')) return 'pausing';
  return state === 'running' && waitingFor ? 'held up' : state;
}

export function shownTaskState(
  { state: build, cancelling }: Pick<Status, 'state' | 'cancelling'>,
  { state }: Pick<TaskStatus, 'state'>,
): TaskState | 'cancelling' | 'pausing' | 'paused' {
  if (state !== 'running' && state !== 'pending' && state !== 'waiting') return state;
  if (cancelling) return 'cancelling';
  if (build !== 'paused' || state === 'waiting') return state;
  return state === 'running' ? 'pausing' : 'paused';
}

/** A task's state with its step, such as `attempt 2`, `pausing: attempt 2` or `landed 1a2b3c4`. */
export function describeTask(status: Pick<Status, 'state' | 'cancelling'>, task: TaskStatus): string {
  const state = shownTaskState(status, task);
  if (state === 'landed') return `landed ${task.commit?.slice(0, 7) ?? ''}`.trim();
  if (!task.step || state === 'cancelling') return state;
  return state === 'running' ? task.step : `${state}: ${task.step}`;
}

const isOverruled = ({ state, reviews }: TaskStatus) => state === 'landed' && reviews.at(-1)?.verdict === 'fail';

/** A cancelled task that has a step was found to be needless, and so leaves no gap. */
export function listGaps(tasks: TaskStatus[]): string[] {
  const undone = tasks.filter(({ state, step }) => state === 'skipped' || (state === 'cancelled' && !step));
  return [
    ...undone.map(({ id, state, step, title }) => `${id} was ${state}${step ? ` (${step})` : ''}: ${title}`),
    ...tasks.filter(isOverruled).map(({ id }) => `${id} failed the panel's review, but a person accepted it.`),
  ];
}

/** The gaps that a person chose, in a few words, such as `2 of 3 tasks skipped`. It is empty if there are none. */
export function summarizeGaps(tasks: TaskStatus[]): string {
  const skipped = tasks.filter(({ state }) => state === 'skipped').length;
  const overruled = tasks.filter(isOverruled).length;
  const all = tasks.filter(({ state }) => state !== 'split').length;
  return [
    skipped > 0 && `${skipped} of ${count(all, 'task')} skipped`,
    overruled > 0 && `${count(overruled, 'review')} overruled`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** The state and the gaps, such as `done, with gaps: 2 of 3 tasks skipped`. */
export function describeHeading(status: Shown): string {
  const gaps = summarizeGaps(status.tasks);
  return gaps ? `${shownState(status)}, with gaps: ${gaps}` : shownState(status);
}
