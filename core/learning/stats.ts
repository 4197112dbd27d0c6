import { isUnfinished } from '../../workflows/rules/graph.js';
import { majority } from '../../workflows/rules/ladder.js';
import { toUsd } from '../../workflows/schemas/vocabulary.js';
import type { ReviewRecord } from '../ledger/evidence.js';
import type { Scope } from '../ledger/learning.js';
import type { LedgerStore } from '../ledger/store.js';
import { groupBy } from '../system/collections.js';
import { type Figures, figuresOf, GOALS, isOff, type Round, showFigure, showGoal, wasEscalated } from './metrics.js';

const REVIEWING = ['reviewer', 'panelist'];
const MAX_TREND = 50;

export interface Stats extends Figures {
  builds: number;
  reviewedTasks: number;
  /** As `BUILD/TASK`. */
  escalated: string[];
  spentUsd: number;
  targets: Record<string, { over?: number | undefined; under?: number | undefined }>;
  /** One for each figure that is off its target. */
  suggestions: { figure: keyof Figures; text: string }[];
  /** The latest builds that had a review, oldest first. */
  trend: (Figures & { build: string; at: string; spentUsd: number })[];
}

function roundsOf(reviews: ReviewRecord[]): Round[] {
  const rounds = groupBy(reviews, ({ attempt, kind }) => `${attempt} ${kind}`);
  return [...rounds.values()].map((votes) => ({ ...votes[0], verdict: majority(votes.map(({ verdict }) => verdict)) }));
}

export async function readStats({ history }: LedgerStore, scope: Scope): Promise<Stats> {
  const [builds, costs] = [await history.builds(scope), await history.costs(scope)];
  const reviews = groupBy(await history.reviews(scope), ({ build, task }) => `${build}/${task}`);
  const tasks = (await history.tasks(scope)).flatMap(({ build, task }) => {
    const id = `${build}/${task.id}`;
    // Tasks that write plan documents are left out. Code does that work, so it would inflate every figure.
    const rounds = /^docs-\d+$/.test(task.id) ? [] : roundsOf(reviews.get(id) ?? []);
    return rounds.length > 0 ? [{ build, id, rounds, landed: task.state === 'landed', open: isUnfinished(task) }] : [];
  });
  const summary = (isCounted: (row: { build: string }) => boolean) => {
    const spent = (roles?: string[]) =>
      costs
        .filter((row) => isCounted(row) && (roles?.includes(row.role) ?? true))
        .reduce((sum, row) => sum + row.spent, 0);
    return {
      ...figuresOf(tasks.filter(isCounted), { review: spent(REVIEWING), all: spent() }),
      spentUsd: toUsd(spent()),
    };
  };

  const figures = summary(() => true);
  const names = Object.keys(GOALS) as (keyof Figures)[];
  return {
    ...figures,
    builds: builds.length,
    reviewedTasks: tasks.length,
    escalated: tasks.filter(wasEscalated).map(({ id }) => id),
    targets: Object.fromEntries(
      names.filter(showGoal).map((name) => [name, { over: GOALS[name].over, under: GOALS[name].under }]),
    ),
    suggestions: names
      .filter((name) => isOff(GOALS[name], figures[name]))
      .map((figure) => ({
        figure,
        text: `${GOALS[figure].label}: ${showFigure(figure, figures[figure])}, against a target of ${showGoal(figure)}. ${GOALS[figure].advice}`,
      })),
    trend: builds
      .filter(({ build }) => tasks.some((task) => task.build === build))
      .slice(-MAX_TREND)
      .map(({ build, createdAt }) => ({
        build,
        at: createdAt.toISOString(),
        ...summary((row) => row.build === build),
      })),
  };
}
