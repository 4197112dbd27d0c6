import type { Effort, Readings, Target } from '../schemas/large.js';

const MAX_FLAT_ROUNDS = 2;

/** Higher is better, and no reading at all is worst. */
function scoreOf({ name, direction }: Target, readings: Readings): number {
  const value = readings[name] ?? null;
  return value === null ? Number.NEGATIVE_INFINITY : direction === 'atLeast' ? value : -value;
}

export const isMet = (target: Target, readings: Readings): boolean =>
  scoreOf(target, readings) >= scoreOf(target, { [target.name]: target.threshold });

/** A target that was met is worse only once it is missed, so that noise in one does not undo a gain in another. */
export const isWorse = (target: Target, before: Readings, after: Readings): boolean =>
  scoreOf(target, after) < scoreOf(target, before) && !isMet(target, after);

export function afterRound(target: Target, effort: Effort | undefined, before: Readings, after: Readings): Effort {
  const { rounds = 0, flat = 0 } = effort ?? {};
  return { rounds: rounds + 1, flat: scoreOf(target, after) > scoreOf(target, before) ? 0 : flat + 1 };
}

export const isWorthARound = (effort: Effort | undefined, cap: number): boolean =>
  (effort?.rounds ?? 0) < cap && (effort?.flat ?? 0) < MAX_FLAT_ROUNDS;

export const describeThreshold = ({ direction, threshold }: Target): string =>
  `${direction === 'atMost' ? 'at most' : 'at least'} ${threshold}`;

export function describeReading(target: Target, readings: Readings): string {
  const value = readings[target.name] ?? null;
  return `${target.name} ${value === null ? 'gives no number' : `is ${value}`}, and must be ${describeThreshold(target)}.`;
}
