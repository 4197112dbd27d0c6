import type { TaskOutline } from '../../workflows/schemas/agent.js';
import type { ImplementerResult, IntakeResult, ReviewResult, VerifierResult } from '../../workflows/schemas/results.js';

export interface TaskSpec {
  brief: string;
  acceptance: string[];
  /** Stands in at the gates for checks that were slow on the base. */
  check?: string | undefined;
}

/** A check's run, judged against its run on the base. */
export interface CheckResult {
  command: string;
  standing: 'passed' | 'old-failure' | 'new-failure';
  exitCode: number | null;
  output: string;
}

export interface CandidateEvidence {
  start: string;
  commit: string;
  summary: string;
  /** Changes that could weaken how work is judged, each with its reason. */
  flags: string[];
  checks: CheckResult[];
}

/** The kinds of stored document, and what each holds. */
export interface Documents {
  text: string;
  plan: TaskOutline[];
  spec: TaskSpec;
  intake: IntakeResult;
  report: ImplementerResult;
  review: ReviewResult;
  verification: VerifierResult;
  /** A result that matters only through what was made of it. */
  result: unknown;
  candidate: CandidateEvidence & { task: string };
  'tip-checks': { commit: string; checks: CheckResult[] };
  /** What an earlier build asked for and reported. */
  'earlier-build': { id: string; goal: string; report: string };
}
