import { cardStatus } from '../rules/cards.js';
import type { Status, TaskStatus } from '../schemas/status.js';
import { toUsd } from '../schemas/vocabulary.js';
import type { BuildRun } from './build-run.js';

export function taskStatus({
  id,
  title,
  state,
  attempts,
  commit,
  reviews,
  dependsOn = [],
  step,
}: TaskStatus): TaskStatus {
  return {
    id,
    title,
    state,
    attempts,
    commit,
    reviews,
    ...(dependsOn.length > 0 && { dependsOn }),
    ...(step && { step }),
  };
}

export function statusOf(run: BuildRun): Status {
  const { id, goal, repo, base, branch, tip, phase, verified, capNanos, alerts, ending, delivered } = run.state;
  return {
    id,
    goal,
    repo,
    base,
    branch,
    tip,
    state: run.stateName,
    phase,
    verified,
    budget: { capUsd: toUsd(capNanos), ...run.spending, alerts },
    tasks: run.state.tasks.map(taskStatus),
    cards: run.openCards.map(cardStatus),
    ...(run.closed && ending && { outcome: ending.outcome }),
    ...(delivered && { delivered }),
  };
}
