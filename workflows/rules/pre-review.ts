import type { AuditVerdict } from '../schemas/agent.js';
import type { Candidate, Stage, TaskProgress } from '../schemas/task.js';
import { firstReview } from './ladder.js';

// What a candidate goes through between the gates and its review.

const CLEANUP_LINES = 100;
const AUDIT_LINES = 20;
export const MAX_CONTRADICTIONS = 3;

const PRE_REVIEW_STEPS = ['attest', 'clean', 'spot', 'critique', 'measure', 'oppose', 'audit'] as const;
type PreReviewStep = (typeof PRE_REVIEW_STEPS)[number];

export interface Switches {
  cleanup: boolean;
  audit: boolean;
}

/** The first pass after `done` that applies to the candidate; else its review. */
export function stageAfterStep(
  done: PreReviewStep | 'gates',
  progress: TaskProgress,
  candidate: Candidate,
  on: Switches,
): Stage {
  const isCode = !progress.seed && !progress.merge;
  const applies: Record<PreReviewStep, boolean> = {
    attest: progress.outline.attests === true,
    clean: on.cleanup && isCode && progress.cleaned !== progress.briefs && (candidate.codeLines ?? 0) >= CLEANUP_LINES,
    spot: candidate.spotCheck === true,
    critique: progress.outline.subjective === true && candidate.components === true,
    measure: progress.round !== undefined,
    oppose: candidate.ofItself === true,
    audit: on.audit && isCode,
  };
  const next = PRE_REVIEW_STEPS.slice(done === 'gates' ? 0 : PRE_REVIEW_STEPS.indexOf(done) + 1).find(
    (pass) => applies[pass],
  );
  return next ? { at: next, candidate } : reviewOf(progress, candidate);
}

export const reviewOf = (progress: TaskProgress, candidate: Candidate): Stage => ({
  at: firstReview(progress, candidate) === 'panel' ? 'panel' : 'review',
  candidate,
});

export const deservesAudit = ({ codeLines = 0, touches = [] }: Candidate): boolean =>
  codeLines >= AUDIT_LINES || touches.length > 0;

/** Advice holds nothing up for good: the implementer responds once, and then the work goes on to its review. */
export function afterAudit(earlier: TaskProgress['audit'], verdict: AuditVerdict): 'review' | 'respond' | 'ask' {
  if (verdict === 'new-approach') return earlier?.verdict === verdict ? 'ask' : 'respond';
  return verdict === 'approve' || earlier?.sentBack ? 'review' : 'respond';
}

/** The waiver of a point that need not be kept, as long as the implementer does not claim that it is. */
export const ifOwned = (point: string): string => `${point} if owned`;
