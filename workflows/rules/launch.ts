import { AREAS, type Area, type FindingRoute, type LaunchOutcome, type Readiness } from '../schemas/large.js';

export const areasFor = (hasInterface: boolean): Area[] =>
  AREAS.filter((area) => hasInterface || (area !== 'accessibility' && area !== 'design'));

/** The most severe finding of any one judge decides. No judge gives a verdict of its own, and none is outvoted. */
export function readinessOf(outcomes: LaunchOutcome[]): Readiness {
  const severities = outcomes.flatMap(({ findings }) => findings.map(({ severity }) => severity));
  if (severities.includes('critical')) return 'blocked';
  return severities.includes('major') || outcomes.some(({ triggered, broken = 0 }) => triggered.length + broken > 0)
    ? 'needs work'
    : 'ready';
}

const BY_KIND = { code: 'task', architecture: 'architecture', product: 'brief' } as const;
const BY_PHASE: Record<number, FindingRoute> = { 1: 'brief', 2: 'architecture', 3: 'architecture', 4: 'task' };

/** A finding goes back to the phase of the decision that it follows from; with none, its kind says where. */
export const routeOf = (kind: keyof typeof BY_KIND, decisionPhase?: number): FindingRoute =>
  BY_PHASE[decisionPhase ?? 0] ?? BY_KIND[kind];
