import type { ReviewKind, Verdict } from '../../workflows/schemas/vocabulary.js';

/** One review of one submission. A panel's votes are one round. */
export interface Round {
  kind: ReviewKind;
  verdict: Verdict;
  commit: string;
  durationMs: number;
}

export interface ReviewedTask {
  rounds: Round[];
  landed: boolean;
  /** It may yet be tried again. */
  open: boolean;
}

/** Null where there is nothing to count. */
export interface Figures {
  firstPassRate: number | null;
  escalationRate: number | null;
  overturnedRate: number | null;
  reviewSeconds: number | null;
  retrySuccessRate: number | null;
  reviewCostShare: number | null;
}

const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : null);
const shareOf = <T>(all: T[], test: (each: T) => boolean) => ratio(all.filter(test).length, all.length);

export const wasEscalated = ({ rounds }: ReviewedTask): boolean => rounds.some(({ kind }) => kind === 'panel');

/** A FAIL is overturned if that very commit then passes a panel, or a person lands it. */
const overturnedFails = ({ rounds, landed }: ReviewedTask): boolean[] =>
  rounds.flatMap((round, index) => {
    if (round.verdict === 'pass') return [];
    const later = rounds.slice(index + 1).filter(({ commit }) => commit === round.commit);
    return later.some(({ verdict }) => verdict === 'pass') || (landed && rounds.at(-1)?.commit === round.commit);
  });

export function figuresOf(tasks: ReviewedTask[], cost: { review: number; all: number }): Figures {
  const judged = tasks.flatMap(({ rounds }) => rounds).filter(({ kind }) => kind !== 'auto');
  const retried = tasks.filter(({ rounds, open }) => !open && rounds.some(({ verdict }) => verdict === 'fail'));
  return {
    firstPassRate: shareOf(tasks, ({ rounds }) => rounds[0]?.verdict === 'pass'),
    escalationRate: shareOf(tasks, wasEscalated),
    overturnedRate: shareOf(tasks.flatMap(overturnedFails), Boolean),
    reviewSeconds: ratio(judged.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000, judged.length),
    retrySuccessRate: shareOf(retried, ({ rounds, landed }) => landed && rounds.at(-1)?.verdict === 'pass'),
    reviewCostShare: ratio(cost.review, cost.all),
  };
}

export interface Goal {
  label: string;
  over?: number;
  under?: number;
  /** What a person might change. Nothing here changes by itself. */
  advice?: string;
}

export const GOALS: Record<keyof Figures, Goal> = {
  firstPassRate: {
    label: 'First reviews that pass',
    over: 0.8,
    advice:
      'Put what reviews keep finding into the instruction files (`nightyard lessons merge`), make criteria more exact, or give the standard tier a stronger model.',
  },
  escalationRate: {
    label: 'Tasks escalated to a panel',
    under: 0.05,
    advice:
      'Declare a risk only where it applies, since each brings in a panel. If failed reviews are the cause, plan smaller tasks.',
  },
  overturnedRate: {
    label: 'FAILs later overturned',
    under: 0.1,
    advice:
      'The fast reviewer fails sound work. Give the economy tier a stronger model, or say in the instruction files what is only a minor issue.',
  },
  reviewSeconds: {
    label: 'Mean review time',
    under: 120,
    advice: 'Plan smaller tasks, or give the economy tier a faster model or a lower reasoningEffort.',
  },
  retrySuccessRate: {
    label: 'Retries that succeed',
    over: 0.9,
    advice:
      'Read the disputes and skipped tasks in the reports: their criteria may contradict each other, or need the tier premium.',
  },
  reviewCostShare: { label: "Review's share of the cost" },
};

export const isOff = ({ over, under }: Goal, value: number | null): boolean =>
  value !== null && ((over !== undefined && value <= over) || (under !== undefined && value >= under));

export function showFigure(name: keyof Figures, value: number | null | undefined): string {
  if (value === null || value === undefined) return 'none yet';
  return name === 'reviewSeconds' ? `${Math.round(value)} s` : `${Math.round(value * 100)}%`;
}

export function showGoal(name: keyof Figures): string {
  const { over, under } = GOALS[name];
  if (over !== undefined) return `over ${showFigure(name, over)}`;
  return under === undefined ? '' : `under ${showFigure(name, under)}`;
}
