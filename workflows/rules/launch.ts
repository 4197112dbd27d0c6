import { AREAS, type Area, type LaunchDigest, type Readiness, type Route } from '../schemas/large.js';

export const areasFor = (hasInterface: boolean): Area[] =>
  AREAS.filter((area) => hasInterface || (area !== 'accessibility' && area !== 'design'));

/** The gravest finding of any one judge decides. No judge gives a verdict of its own, and none is outvoted. */
export function readinessOf(digests: LaunchDigest[]): Readiness {
  const severities = digests.flatMap(({ findings }) => findings.map(({ severity }) => severity));
  if (severities.includes('critical')) return 'blocked';
  return severities.includes('major') || digests.some(({ triggered, broken = 0 }) => triggered.length + broken > 0)
    ? 'needs work'
    : 'ready';
}

const BY_KIND = { code: 'task', architecture: 'architecture', product: 'brief' } as const;
const BY_PHASE: Record<number, Route> = { 1: 'brief', 2: 'architecture', 3: 'architecture', 4: 'task' };

/** A finding goes back to the phase of the decision that it follows from; with none, its kind says where. */
export const routeOf = (kind: keyof typeof BY_KIND, decisionPhase?: number): Route =>
  BY_PHASE[decisionPhase ?? 0] ?? BY_KIND[kind];
