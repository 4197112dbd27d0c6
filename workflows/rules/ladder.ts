import type { ReviewOutcome } from '../schemas/agent.js';
import type { Candidate, TaskProgress } from '../schemas/task.js';
import type { TaskSummary } from '../schemas/task-summary.js';
import { type ReviewKind, type Risk, TIERS, type Tier, type Verdict } from '../schemas/vocabulary.js';
import { kindOf, TASK_KINDS } from './task-kinds.js';

const TRIVIAL = { lines: 10, files: 2 };
const LONG_DIFF_LINES = 300;
const BLOCKS_TO_DISPUTE = 3;

type ReviewState = Pick<TaskProgress, 'fails' | 'blocks' | 'widened' | 'seed' | 'implementer'> & {
  outline: Pick<TaskSummary, 'risk' | 'tier'>;
};

export const tierAbove = (tier: Tier): Tier => TIERS[TIERS.indexOf(tier) + 1] ?? tier;

export const isLongDiff = (lines: number): boolean => lines > LONG_DIFF_LINES;

const risksOf = (progress: ReviewState, candidate: Candidate): Risk[] => [...progress.outline.risk, ...candidate.risk];

/** A critical or major issue fails the review, whatever the reviewer's verdict. So does a "fail" that lists no issue. */
export function verdictOf({ word, critical, major, minor }: ReviewOutcome): Verdict {
  return critical + major > 0 || (word === 'fail' && minor === 0) ? 'fail' : 'pass';
}

export const majority = (votes: Verdict[]): Verdict =>
  votes.filter((vote) => vote === 'pass').length * 2 > votes.length ? 'pass' : 'fail';

export function firstReview(progress: ReviewState, candidate: Candidate): ReviewKind {
  if (progress.blocks > 0) return 'panel';
  // Code has checked and written these plan documents, so they need a reviewer only if an implementer touched them.
  if (TASK_KINDS[kindOf(progress)].isSeeded && progress.implementer?.turn === 0) return 'auto';
  const { lines, files, markdownOnly, sensitive, oldFailures, lacksProof } = candidate;
  const trivial = markdownOnly || (lines !== null && lines <= TRIVIAL.lines && files <= TRIVIAL.files);
  const doubtful = progress.fails > 0 || progress.widened.length > 0 || risksOf(progress, candidate).length > 0;
  return trivial && !doubtful && !sensitive && !oldFailures && !lacksProof && !candidate.ofItself ? 'auto' : 'fast';
}

export function reviewerTier(progress: ReviewState, candidate: Candidate, unattended: boolean): Tier {
  const serious = risksOf(progress, candidate).some((risk) => risk === 'security' || risk === 'data');
  const tier = serious || progress.outline.tier === 'premium' ? 'standard' : 'economy';
  if (unattended) return tierAbove(tier);
  return candidate.isLong ? 'standard' : tier;
}

/** A panel can overrule the reviewer, so it is never of a lower tier. */
export const panelTier = (progress: ReviewState, candidate: Candidate, unattended: boolean): Tier =>
  reviewerTier(progress, candidate, unattended) === 'premium' ? 'premium' : 'standard';

/** Where a fast review leads. `progress.fails` already counts it. */
export function afterFastReview(
  progress: ReviewState,
  candidate: Candidate,
  review: ReviewOutcome,
  unattended: boolean,
): 'implement' | 'panel' | 'land' {
  if (verdictOf(review) === 'fail') return progress.fails >= (unattended ? 2 : 3) ? 'panel' : 'implement';
  return review.escalate || risksOf(progress, candidate).length > 0 ? 'panel' : 'land';
}

/** Where a panel's verdict leads. `progress.blocks` already counts it. */
export function afterPanel(progress: ReviewState, verdict: Verdict): 'implement' | 'dispute' | 'land' {
  if (verdict === 'pass') return 'land';
  return progress.blocks >= BLOCKS_TO_DISPUTE ? 'dispute' : 'implement';
}
