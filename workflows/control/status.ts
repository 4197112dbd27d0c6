import { cardStatus } from '../rules/cards.js';
import type { Card } from '../schemas/card.js';
import { currentProof } from '../schemas/proof.js';
import type { BuildRef, BuildState } from '../schemas/state.js';
import type { Spending, Status, TaskStatus } from '../schemas/status.js';
import { type BuildStateName, toUsd } from '../schemas/vocabulary.js';

/** The part of a `BuildRun` that its status is made from. */
export interface StatusSource {
  readonly state: BuildState;
  readonly buildRef: BuildRef;
  readonly stateName: BuildStateName;
  readonly openCards: Card[];
  readonly closed: boolean;
  spending: Spending;
  nextNumber(series: string): number;
}

export function taskStatus(task: TaskStatus): TaskStatus {
  const { id, title, state, attempts, commit, reviews, dependsOn, step } = task;
  return { id, title, state, attempts, commit, reviews, dependsOn: dependsOn?.length ? dependsOn : undefined, step };
}

export function statusOf(run: StatusSource): Status {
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
    proof: currentProof(run.state.proof, run.state),
    budget: { capUsd: toUsd(capNanos), ...run.spending, alerts },
    tasks: run.state.tasks.map(taskStatus),
    cards: run.openCards.map((card) => cardStatus(card, run.state.tasks)),
    ...(run.closed && ending && { outcome: ending.outcome }),
    ...(delivered && { delivered }),
  };
}
