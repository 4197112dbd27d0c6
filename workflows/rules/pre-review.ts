import type { AuditVerdict } from '../schemas/agent.js';
import type { Candidate, Stage, Work } from '../schemas/task.js';
import { firstReview } from './ladder.js';

// What a candidate goes through between the gates and its review.

const CLEANUP_LINES = 100;
const AUDIT_LINES = 20;
export const MAX_CONTRADICTIONS = 3;

const PASSES = ['attest', 'clean', 'spot', 'critique', 'measure', 'oppose', 'audit'] as const;
type Pass = (typeof PASSES)[number];

export interface Switches {
  cleanup: boolean;
  audit: boolean;
}

/** The first pass after `done` that applies to the candidate; else its review. */
export function passAfter(done: Pass | 'gates', work: Work, candidate: Candidate, on: Switches): Stage {
  const isCode = !work.seed && !work.merge;
  const applies: Record<Pass, boolean> = {
    attest: work.outline.attests === true,
    clean: on.cleanup && isCode && work.cleaned !== work.briefs && (candidate.codeLines ?? 0) >= CLEANUP_LINES,
    spot: candidate.spotCheck === true,
    critique: work.outline.subjective === true && candidate.components === true,
    measure: work.round !== undefined,
    oppose: candidate.ofItself === true,
    audit: on.audit && isCode,
  };
  const next = PASSES.slice(done === 'gates' ? 0 : PASSES.indexOf(done) + 1).find((pass) => applies[pass]);
  return next ? { at: next, candidate } : reviewOf(work, candidate);
}

export const reviewOf = (work: Work, candidate: Candidate): Stage => ({
  at: firstReview(work, candidate) === 'panel' ? 'panel' : 'review',
  candidate,
});

export const deservesAudit = ({ codeLines = 0, touches = [] }: Candidate): boolean =>
  codeLines >= AUDIT_LINES || touches.length > 0;

/** Advice holds nothing up for good: the implementer responds once, and then the work goes on to its review. */
export function afterAudit(earlier: Work['audit'], verdict: AuditVerdict): 'review' | 'respond' | 'ask' {
  if (verdict === 'new-approach') return earlier?.verdict === verdict ? 'ask' : 'respond';
  return verdict === 'approve' || earlier?.sentBack ? 'review' : 'respond';
}

/** The waiver of a point that need not be kept, as long as the implementer does not claim that it is. */
export const ifOwned = (point: string): string => `${point} if owned`;
