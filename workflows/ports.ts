import type {
  Agent,
  AgentEnd,
  Assignments,
  Halted,
  Notice,
  RoleName,
  Submitted,
  TurnFingerprint,
} from './schemas/agent.js';
import type { Card } from './schemas/card.js';
import type { BuildEvent } from './schemas/events.js';
import type { Readings, ResearchSubject, Target } from './schemas/large.js';
import type { Proof } from './schemas/proof.js';
import type { QueueMove } from './schemas/queue.js';
import type { BuildInput } from './schemas/state.js';
import type { Spending, Status, TaskStatus } from './schemas/status.js';
import type { Candidate, TaskProgress } from './schemas/task.js';
import type { Finding, TaskSummary } from './schemas/task-summary.js';
import type { Nanos, Ref, ReviewKind, Verdict } from './schemas/vocabulary.js';

/** The failure type of a problem that a person can fix. Its message goes on a `blocked` card. */
export const BLOCKED_FAILURE = 'Trouble';

/** The failure type with which a host turns down a build that is not its own any more. */
export const MOVED_FAILURE = 'Moved';

export interface BuildScoped {
  build: string;
  /** Set on a host activity whose workflow will look for another host if this one fails it. */
  movable?: true;
}

/** `step` is the same on a retry, so the effect happens once. */
export interface StepScoped extends BuildScoped {
  step: string;
}

export interface TurnScoped extends BuildScoped {
  agent: Agent;
  turn: number;
}

export type BuildSummary = Pick<Status, 'state' | 'phase' | 'tip' | 'verified' | 'outcome' | 'delivered'> & {
  capNanos: Nanos;
  alerts: number[];
  settings: number;
};

/** What has changed in a build since its last update was written to the ledger. */
export interface StatusUpdate extends BuildScoped {
  revision: number;
  headline: BuildSummary;
  tasks: (TaskStatus & { position: number })[];
  cards: Card[];
  events: BuildEvent[];
  /** Set only for a build that has a tracker. */
  outlines?: TaskSummary[];
}

export type CallOutcome =
  { kind: 'replied'; cutOff: boolean; spentNanos: Nanos; capNanos: Nanos } | { kind: 'full' } | Halted;

export interface ToolsOutcome {
  beat: TurnFingerprint;
  changed: boolean;
  /** The agent has background commands running. */
  background?: boolean;
  submission?: Submitted<RoleName> | { kind: 'invalid'; error: string };
}

/** One prompt to an outside agent. `turn` is its number. */
export interface PromptInput extends TurnScoped {
  inbox: Notice[];
  /** The commit that the workspace's files are a change to. */
  start: string;
  /** How many model calls the agent may make, for all its prompts together. */
  maxTurns: number;
  halts: number;
  resumes?: number;
  withinShare?: boolean;
}

export interface ReviewRound extends StepScoped {
  task: string;
  attempt: number;
  kind: ReviewKind;
  commit: string;
  verdict: Verdict;
  escalated: boolean;
  durationMs: number;
  votes: { run: string; ref: Ref; verdict: Verdict }[];
}

/** Activities that any worker can run. */
export interface SharedActivities {
  awaitQueueMove(): Promise<QueueMove>;
  holdQueued(input: { id: string; cause: string }): Promise<void>;
  reportDryQueue(input: { builds: string[] }): Promise<void>;
  findHost(): Promise<string>;
  /** Waits until a movable build has a live host, and returns that host's queue. */
  placeBuild(input: BuildScoped): Promise<string>;
  record(entry: StatusUpdate): Promise<Spending>;
  notify(input: StepScoped & { card: Card }): Promise<void>;
  callModel(
    input: TurnScoped & {
      inbox: Notice[];
      cutOffs: number;
      halts: number;
      resumes?: number;
      withinShare?: boolean;
      /** The reply's tools are to run in this worker, so they may begin at once. */
      headStart?: boolean;
    },
  ): Promise<CallOutcome>;
  /** A local activity. It returns null if the tools do not finish quickly, and `runTools` then waits for them. */
  startTools(input: TurnScoped): Promise<ToolsOutcome | null>;
  /** Summarises the older part of a transcript. `bare` means that nothing is left to summarise. */
  compact(input: TurnScoped & { number: number }): Promise<'folded' | 'bare' | 'paused'>;
  /** Makes the `promptAgent` with the same input halt at the agent's next model call. */
  recallAgent(input: PromptInput): Promise<void>;
  readPlan(input: BuildScoped & { plan: Ref }): Promise<TaskSummary[]>;
  describeRevision(input: StepScoped & { note: string }): Promise<Ref>;
  describeRound(input: StepScoped & { target: Target; value: number | null }): Promise<Finding>;
  /** Returns what to tell the implementer, if the question has been ruled on before. */
  applyPrecedent(
    input: BuildScoped & { key: string; task: string; question: string; options: string[] },
  ): Promise<string | null>;
  /** Returns the feedback for the implementer. */
  recordReviews(round: ReviewRound): Promise<Ref>;
  /** Returns a summary of the implementer's and the panel's views. */
  recordDispute(input: StepScoped & { task: string; candidate: Ref }): Promise<string>;
}

export interface WorkspaceScoped extends StepScoped {
  workspace: string;
  task: string;
  start: string;
}

export interface ChecksSource {
  checksFrom: string | null;
}

export interface GateFailure {
  kind: 'refused';
  why: Notice;
}

export interface Contradicted {
  kind: 'contradicted';
  points: string[];
  essential: boolean;
  text: string;
}

export interface TipChecks {
  ref: Ref;
  count: number;
  /** Commands that fail as they did on the base. */
  oldFailures: string[];
  findings: Finding[];
  /** With its long lists cut short. It and the fields below are absent in a build that began under 0.1.0. */
  proof?: Proof;
  /** Says why the checks show nothing about the change, if that keeps the build from being verified. */
  unproven?: string;
  isLong?: boolean;
}

export type MergeOutcome =
  | { kind: 'merged' }
  | { kind: 'declined'; reason: string; strayFiles?: string[] }
  | { kind: 'advanced'; commit: string; allPassed: boolean }
  | { kind: 'clash'; conflicted: string; target: string; finding: Finding };

/** What `track` is to do about a follow-up build of its pull request. */
export type RoundOrder = { start: BuildInput } | { cancel: string };

export interface ScheduledReview {
  repository: string;
  mode: 'light' | 'deep';
}

/** Activities that run on the host that holds the build's files. */
export interface HostActivities {
  /**
   * Runs the base's checks, and returns whether it has any, or that the setup agent should look for some. `round` goes
   * up with each retry from a card.
   */
  checkBase(input: StepScoped & { round: number; agent?: 'available' | 'asked' }): Promise<boolean | 'ask-agent'>;
  openWorkspace(
    input: StepScoped & ChecksSource & { workspace: string; commit: string; setup: boolean },
  ): Promise<void>;
  closeWorkspaces(input: BuildScoped & { workspaces: string[] }): Promise<void>;
  brief(input: BuildScoped & { agent: Agent; assignment: Assignments[RoleName] }): Promise<void>;
  runTools(input: TurnScoped): Promise<ToolsOutcome>;
  /** Lets an outside agent work until it submits, fails or must halt. */
  promptAgent(input: PromptInput): Promise<AgentEnd<'implementer'>>;
  stopBackground(input: BuildScoped & { agent: Agent }): Promise<void>;
  inspect(
    input: WorkspaceScoped & {
      report: Ref;
      files: string[];
      strict: boolean;
      /** An activity that release 0.1.0 scheduled has none. */
      spec?: Ref;
      mayBeEmpty: boolean;
      keepPlans?: boolean;
    },
  ): Promise<GateFailure | { kind: 'empty' } | { kind: 'taken'; tree: string; outside: string[] }>;
  runGates(
    input: WorkspaceScoped &
      ChecksSource & { report: Ref; spec: Ref; tree: string; audited?: boolean; fixedPaths?: string[] },
  ): Promise<GateFailure | { kind: 'passed'; candidate: Candidate; wantsTest?: Notice }>;
  checkClaims(
    input: StepScoped & { task: string; spec: Ref; candidate: Ref; waived: string[] },
  ): Promise<Contradicted | { kind: 'passed' }>;
  /** Returns the cleaned candidate. If there is none, the workspace is put back as it was. */
  takeCleanup(
    input: WorkspaceScoped &
      ChecksSource & { spec: Ref; candidate: Ref; waived: string[]; summary: string | null; audited: boolean },
  ): Promise<Candidate | null>;
  /** Runs the browser check. `seen` means that the check either passed or was skipped. */
  spotCheck(
    input: WorkspaceScoped & ChecksSource & { attempt: number; spec: Ref; candidate: Ref },
  ): Promise<GateFailure | { kind: 'seen' }>;
  rebase(input: WorkspaceScoped & ChecksSource & { candidate: string }): Promise<void>;
  land(
    input: StepScoped &
      ChecksSource & { task: string; spec: Ref; tip: string; candidate: string; evidence?: Ref; mergeTarget?: string },
  ): Promise<GateFailure | { kind: 'landed'; commit: string; hasChecks: boolean }>;
  /** Copies the tip to the user's branch. Returns why the branch still lacks it, if it does. */
  publish(input: BuildScoped & { tip: string }): Promise<string | null>;
  checkTip(
    input: StepScoped & ChecksSource & { workspace: string; tip: string; onlyChecks?: true },
  ): Promise<TipChecks>;
  /** Completes the proof of the `checkTip` that returned `checks`. */
  searchProof(input: StepScoped & ChecksSource & { workspace: string; checks: Ref }): Promise<Proof>;
  /** With `isLastTry`, it declines if the target has moved again. */
  mergeIntoTarget(input: StepScoped & ChecksSource & { tip: string; isLastTry?: boolean }): Promise<MergeOutcome>;
  /** Merges a pull request's base into a round's tip, and checks the result. */
  mergeBase(input: StepScoped & ChecksSource & { tip: string; branch: string; commit: string }): Promise<MergeOutcome>;
  /** Moves a design context's staged edits into its store. */
  applyEdits(input: StepScoped): Promise<void>;
  /** `kept` are the documents that the user has changed meanwhile. With `review`, those in `written` are only proposed. */
  returnDocuments(
    input: StepScoped & { workspace: string; review?: boolean },
  ): Promise<{ tip: string; written: string[]; kept: string[] }>;
  /** Does what needs no model, and returns what is left for the learner to read, if anything is. */
  gatherLessons(input: BuildScoped & { tip: string; delivered: boolean }): Promise<Ref | null>;
  /** Returns how many milliseconds to wait before the next sync, or null if nothing is left to do. */
  syncTrackers(input: BuildScoped & { asked: number }): Promise<number | null | (RoundOrder & { waitMs: number })>;
  /** Starts the build of a queued item. If the item's input has gone bad, it holds the item instead. */
  startQueued(input: { id: string }): Promise<void>;
  /** Polls a watch's tracker once. A problem with the tracker is stored with the watch. */
  pollWatch(input: { id: string; sharedQueue: string }): Promise<void>;
  runSelfReview(input: ScheduledReview & { id: string }): Promise<void>;
  listSubjects(input: BuildScoped): Promise<ResearchSubject[]>;
  /** The task that brings the tip's plan documents up to date, or null if they are. */
  draftPapers(
    input: StepScoped & { tip: string; title: string; papers: Ref[]; plans: Ref[] },
  ): Promise<(Finding & Required<Pick<TaskProgress, 'seed'>>) | null>;
  readDesign(
    input: BuildScoped & { tip: string },
  ): Promise<{ folder: string; targets: Target[]; hasInterface: boolean }>;
  /** Runs the targets' commands in a fresh workspace. */
  measure(input: StepScoped & ChecksSource & { commit: string; targets: Target[]; task?: string }): Promise<Readings>;
}
