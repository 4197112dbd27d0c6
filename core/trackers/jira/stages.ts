import type { Status, TaskStatus } from '../../../workflows/schemas/status.js';
import { hasEnded } from '../../../workflows/schemas/vocabulary.js';
import { JIRA_STAGES, type JiraStage, type TrackerState } from '../../ledger/tracking.js';

export type BuildProgress = Pick<Status, 'state' | 'tasks'> &
  Pick<TrackerState, 'pullRequest' | 'carried'> & { byPull: boolean };

/** The stage of a task that has landed. */
function landedStage({ id }: TaskStatus, { state, pullRequest, carried, byPull }: BuildProgress): JiraStage {
  const number = carried?.[id];
  // A build opens another pull request only after a merge, so an earlier one must have been merged.
  if (number && (number !== pullRequest?.number || pullRequest.state === 'merged')) return 'done';
  if (state === 'rejected' || pullRequest?.state === 'closed') return 'todo';
  if (number) return 'inReview';
  return !byPull ? 'done' : state === 'cancelled' ? 'todo' : 'inProgress';
}

export function taskStage(task: TaskStatus, progress: BuildProgress): JiraStage {
  switch (task.state) {
    case 'running':
    case 'waiting':
      return 'inProgress';
    case 'landed':
      return landedStage(task, progress);
    case 'split': {
      const parts = progress.tasks.filter(({ id }) => id.startsWith(`${task.id}.`));
      const least = JIRA_STAGES.find((stage) => parts.some((part) => taskStage(part, progress) === stage)) ?? 'todo';
      return least === 'todo' && !hasEnded(progress.state) ? 'inProgress' : least;
    }
    default:
      // A task that is cancelled with a reason was found to have nothing left to do.
      return task.state === 'cancelled' && task.step ? 'done' : 'todo';
  }
}

export function epicStage(progress: BuildProgress): JiraStage {
  const stages = progress.tasks.map((task) => taskStage(task, progress));
  const isMerged = progress.pullRequest?.state === 'merged';
  if (!hasEnded(progress.state) && !isMerged) return 'inProgress';
  if (stages.length > 0 && stages.every((stage) => stage === 'done') && (progress.state === 'done' || isMerged))
    return 'done';
  if (progress.state === 'done' && progress.pullRequest?.state === 'open' && !stages.includes('inProgress'))
    return 'inReview';
  return stages.every((stage) => stage === 'todo') ? 'todo' : 'inProgress';
}
