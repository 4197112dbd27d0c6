import type { ProjectCommands, TestCase, TestCounts } from '../../workflows/schemas/commands.js';
import type { ReviewResult } from '../../workflows/schemas/results.js';
import type { ReviewKind, Verdict } from '../../workflows/schemas/vocabulary.js';
import type { PassedLimit } from '../system/limits.js';

export interface ReviewRecord extends Pick<ReviewResult, 'issues' | 'feedback'> {
  task: string;
  attempt: number;
  kind: ReviewKind;
  role: 'engine' | 'reviewer' | 'panelist';
  model: string | null;
  verdict: Verdict;
  confidence: ReviewResult['confidence'] | null;
  escalated: boolean;
  durationMs: number;
  commit: string;
}

export interface DisputeRecord {
  task: string;
  implementer: string;
  panel: string;
}

export interface CheckRun {
  tree: string;
  command: string;
  /** It ran in a workspace that no agent had touched. */
  fresh: boolean;
  outcome: 'passed' | 'failed' | 'could-not-run';
  exitCode: number | null;
  durationMs: number;
  /** The names of the failing tests, as far as the output tells them. */
  failures: string[];
  /** Null if the command reports no tests. */
  tests?: TestCounts | null;
  /** The tests that the runners named. They are fewer than `tests` counts if a runner gave only a summary. */
  testCases?: TestCase[] | null;
  output: string;
}

/** One run of a setup command or a check. */
export interface CommandRun extends Omit<CheckRun, 'tree' | 'fresh'> {
  refusedHosts: string[];
  passedLimit?: PassedLimit | undefined;
  timedOut?: boolean;
  /** Null if the command reports no tests. */
  tests: TestCounts | null;
}

/** How one set of commands fared on the base. The runs are in the commands' order, and end with a setup that fails. */
export interface Trial {
  commands: ProjectCommands;
  setup: CommandRun[];
  checks: CommandRun[];
  /** The runs are those of an earlier build or `init`, on the same files and with the same tools. */
  remembered?: boolean;
}

export interface EvidenceStore {
  addReview(build: string, review: ReviewRecord): Promise<void>;
  reviews(build: string, task?: string): Promise<ReviewRecord[]>;
  addDispute(build: string, dispute: DisputeRecord): Promise<void>;
  disputes(build: string): Promise<DisputeRecord[]>;
  addCheckRun(build: string, run: CheckRun): Promise<void>;
  /** How long the slowest check that ran to its end took, in milliseconds. */
  longestCheck(build: string): Promise<number>;
  /** Oldest first. */
  checkRuns(build: string, tree?: string): Promise<CheckRun[]>;
}
