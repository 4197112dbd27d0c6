import type { Assignments, RoleName, Submitted } from '../../workflows/schemas/agent.js';
import type { ProjectCommands, SetupResult } from '../../workflows/schemas/commands.js';
import type { Source } from '../../workflows/schemas/evidence.js';
import type { Area, FindingRoute } from '../../workflows/schemas/large.js';
import type { BuildPurpose, LessonSource } from '../../workflows/schemas/learning.js';
import type { ChangeSize } from '../../workflows/schemas/morning.js';
import type { DesignedTask } from '../../workflows/schemas/plan.js';
import type { Proof, ProofOfTip, Retirement } from '../../workflows/schemas/proof.js';
import type {
  ImplementerResult,
  IntakeResult,
  ResearcherResult,
  ReviewResult,
  VerifierResult,
} from '../../workflows/schemas/results.js';
import type { TaskSummary } from '../../workflows/schemas/task-summary.js';
import type { Severity } from '../../workflows/schemas/vocabulary.js';
import type { ToolSpec } from '../models/conversation.js';
import type { Ladder } from '../models/ladder.js';
import type { Dialect } from '../models/providers.js';
import type { PassedLimit } from '../system/limits.js';
import type { Trial } from './evidence.js';
import type { TrackerState, Tracking } from './tracking.js';

export interface TaskSpec
  extends Partial<Pick<DesignedTask, 'features' | 'endpoints' | 'quotes' | 'refs' | 'fixed' | 'surfaces'>> {
  brief: string;
  acceptance: string[];
  /** On a revision: the build's report and reviews, as they were when the user asked for it. */
  seen?: string;
  /** On a revision: the reviewers' minor findings, to which the user's note may refer. */
  minorFindings?: string[];
  /** On a fix task: what shows the fault. */
  evidence?: Source[];
  /** The command that the gates run in place of checks that were slow on the base. */
  check?: string | undefined;
  /** A test should fail without the task's change. */
  changesBehaviour?: boolean | undefined;
  /** Code wrote the criteria, to land plan documents or to fix the checks, so they are no part of the build's proof. */
  hasStockCriteria?: true;
  /** On a fix task: the tests that no longer run on the tip. Its implementer may retire them without changing a file. */
  missingTests?: string[];
}

/** A check's run, judged against its run on the base. */
export interface CheckResult {
  command: string;
  standing: 'passed' | 'old-failure' | 'new-failure';
  /** A check that was stopped at a limit holds the change back like a new failure, but is never called one. */
  passedLimit?: PassedLimit | undefined;
  exitCode: number | null;
  output: string;
  /** For a check without tests that failed before too: the findings, or else the lines, that it did not print then. */
  newOutput?: string[];
}

export interface CandidateEvidence {
  start: string;
  commit: string;
  summary: string;
  /** Changes that could weaken how work is judged, each with its reason. */
  flags: string[];
  checks: CheckResult[];
  /** The submission that the candidate was made from. */
  report?: string;

  // A build that began under 0.1.0 has none of these.
  /** The implementer's answer to a review. Unlike the summary, it is no part of the commit. */
  reply?: string | undefined;
  checksFrom?: string | null;
  /** The commit that the candidate is compared with. It is `start`, unless that holds the conflicts of a merge. */
  base?: string;
  proof?: Proof;
  /** The tests that the candidate adds. */
  added?: string[];
  /** The losses that its reviewer was shown, and that its landing and the build's verification therefore accept. */
  retired?: Retirement[];
  renamed?: { was: string; now: string }[];
  /** What the implementer named as a criterion's test, though no such test passed. */
  unknownTests?: string[];
}

/** What a verifier or a judge of a large build has found, once code has checked it. */
export interface FindingRecord {
  id: string;
  source: 'verifier' | 'reality' | Area;
  feature: string;
  target: string[];
  description: string;
  evidence: Source[];
  severity: Severity;
  route: FindingRoute;
  related_decision_id?: string | undefined;
  /** Set if a revisit condition of that decision has come true: which one, and why. */
  revisit?: string;
}

/** One page as a browser showed it. `before` is the same page at the commit where the task began. Both are images' keys. */
export interface Screenshot {
  route: string;
  /** A state of the contract, or empty for the page as it loads. */
  state: string;
  width: number;
  after: string;
  before?: string | undefined;
}

/** The result of checking one submission in a browser. */
export interface BrowserCheck {
  task: string;
  attempt: number;
  outcome: 'passed' | 'failed' | 'skipped';
  /** Why it was skipped. */
  reason?: string;
  /** Why it failed. */
  problems: string[];
  /** What was wrong before the task too, what could not be tried, and what the static checks found. */
  warnings: string[];
  /** The warnings that are about the pages, not about the check. They become open work. Absent in release 0.1.0. */
  findings?: string[];
  /** The check failed because the dev server did not start. Absent in release 0.1.0. */
  serverFailed?: boolean;
  screenshots: Screenshot[];
}

/** The kinds of stored document, and what each holds. */
export interface Documents {
  text: string;
  plan: TaskSummary[];
  spec: TaskSpec;
  intake: IntakeResult;
  report: ImplementerResult;
  review: ReviewResult;
  verification: VerifierResult;
  /** A role's result that nothing reads again, because its effects are stored elsewhere. */
  result: unknown;
  candidate: CandidateEvidence & { task: string };
  /** What an implementer's latest submission said about tests. It stands until a later one says otherwise. */
  'test-claims': Pick<ImplementerResult, 'tests' | 'retire' | 'untestable'>;
  /** The candidate that a commit was made from. */
  landing: { commit: string; candidate: string };
  'tip-checks': { commit: string; base?: string; checks: CheckResult[]; checksFrom?: string | null };
  /** What the experiments on one change have found. */
  experiments: Pick<Proof, 'silence' | 'unexercised' | 'failWithoutChange' | 'flaky' | 'complete'>;
  /** The name of a test or a command that gave two results on the same tree. */
  flaky: string;
  /** Earlier releases did not store the size. */
  proof: ProofOfTip & { base: string; size?: ChangeSize & { removed: number } };
  /** The setup and checks that could run on the base, and that the build therefore uses. */
  'base-commands': ProjectCommands;
  /** The run on the base that called for the setup agent, and that agent's answer. */
  'failed-trial': Trial;
  'proposed-commands': SetupResult;
  assignment: Assignments[RoleName];
  /** The names of the files given with `--context`. Each is the text `context/NAME`. */
  attachments: string[];
  /** What MCP servers offer one agent. `own` is the server's name for the tool. Release 0.1.0 names one server for all. */
  'server-tools': { server?: string; tools: (ToolSpec & { own: string; server?: string })[] };
  /** The repository's instructions that one agent has been given, by the message that holds them. */
  instructions: Record<string, string[]>;
  research: ResearcherResult;
  /** Plan documents as their author left them, by name. */
  papers: Record<string, string>;
  finding: FindingRecord;
  'spot-check': BrowserCheck;
  /** A JPEG, in base64. */
  image: string;
  /** The design context as the build found it. `files` are logos and fonts in base64, by their paths in the store. */
  'design-context': { text: string; files: Record<string, string> };
  judgement: { round: number; source: FindingRecord['source']; summary: string; findings: string[] };
  /** The causes of the cards that one step has ended in, oldest first. */
  'blocked-by': string[];
  /** What the build has learned about one model at one endpoint. It is stored when the model first answers. */
  dialect: Dialect;
  /** Where the recovery of one failing model call stands, with the time of its next move and the summaries made so far. */
  recovery: { ladder: Ladder; notBefore: number; summaries: number };
  /** For each step of one task in which the hooks refused a commit, a hash of what they said. */
  'hook-refusals': Record<string, string>;
  /** What must outlast a restart while an outside agent answers one prompt. */
  'prompt-state': { invalid: number; warned: boolean; submission?: Submitted<'implementer'> };
  /** The workflow has asked an outside agent's activity to halt. */
  recall: true;
  errand: BuildPurpose;
  /** What went wrong in a build, or was said by a person, for the learner to read. */
  mishaps: { source: LessonSource; text: string }[];
  tracking: Tracking;
  'tracker-state': TrackerState;
  /** The hash of what was last written to one part of a tracker, or the result of that write. */
  'tracker-write': string;
  outline: TaskSummary;
  /** What people had written on the issue and its pull request when the build began. */
  comments: string;
  /** What an earlier build asked for and reported. */
  'earlier-build': { id: string; goal: string; report: string };
}

export const browserCheckKey = (candidate: string): string => `${candidate}/spot-check`;
