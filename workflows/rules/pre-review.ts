import type { AuditVerdict } from '../schemas/agent.js';
import type { Candidate, Stage, TaskProgress } from '../schemas/task.js';
import { firstReview } from './ladder.js';
import type { TaskRules } from './task-kinds.js';

const CLEANUP_LINES = 100;
const AUDIT_LINES = 20;

type Applies = (progress: TaskProgress, candidate: Candidate, rules: TaskRules) => boolean;

/** The stages between the gates and the review, in order, each with the test of whether a candidate goes through it. */
const PRE_REVIEW_STEPS = {
  attest: ({ outline }) => outline.attests === true,
  clean: ({ cleaned, briefs }, { codeLines = 0 }, rules) =>
    rules.isCleanedUp && cleaned !== briefs && codeLines >= CLEANUP_LINES,
  spot: (_, { spotCheck }) => spotCheck === true,
  critique: ({ outline }, { components }) => outline.subjective === true && components === true,
  measure: ({ round }) => round !== undefined,
  oppose: (_, { ofItself }) => ofItself === true,
  audit: (_, __, rules) => rules.isAudited,
} satisfies Partial<Record<Stage['at'], Applies>>;

export type PreReviewStep = keyof typeof PRE_REVIEW_STEPS;

/** Returns the first step after `done` that applies to the candidate, or its review if none does. */
export function stageAfterStep(
  done: PreReviewStep | 'gates',
  progress: TaskProgress,
  candidate: Candidate,
  rules: TaskRules,
): Stage {
  const steps = Object.keys(PRE_REVIEW_STEPS) as PreReviewStep[];
  const remaining = done === 'gates' ? steps : steps.slice(steps.indexOf(done) + 1);
  const next = remaining.find((step) => PRE_REVIEW_STEPS[step](progress, candidate, rules));
  return next ? { at: next, candidate } : reviewOf(progress, candidate);
}

export const reviewOf = (progress: TaskProgress, candidate: Candidate): Stage => ({
  at: firstReview(progress, candidate) === 'panel' ? 'panel' : 'review',
  candidate,
});

export const deservesAudit = ({ codeLines = 0, touches = [] }: Candidate): boolean =>
  codeLines >= AUDIT_LINES || touches.length > 0;

/** An audit is advice: the implementer responds to it once, and the task then goes on to its review. */
export function afterAudit(earlier: TaskProgress['audit'], verdict: AuditVerdict): 'review' | 'respond' | 'ask' {
  if (verdict === 'new-approach') return earlier?.verdict === verdict ? 'ask' : 'respond';
  return verdict === 'approve' || earlier?.sentBack ? 'review' : 'respond';
}

/** The waiver that lets a task depart from a fixed point, provided that the implementer admits the departure. */
export const ifOwned = (point: string): string => `${point} if owned`;
