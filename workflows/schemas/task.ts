import type { AgentRun, AuditVerdict, Notice, RoleRequest, RunCounts } from './agent.js';
import type { Readings, Target } from './large.js';
import type { TaskStatus } from './status.js';
import type { TaskSummary } from './task-summary.js';
import type { Ref, Risk, TaskState, Tier } from './vocabulary.js';

/** A submission that has passed the gates. */
export interface Candidate {
  commit: string;
  /** The evidence for reviewers: the report, the files and the check results. */
  ref: Ref;
  files: number;
  /** Null when a binary file changed. */
  lines: number | null;
  markdownOnly: boolean;
  /** Existing tests, check scripts, hooks or agent instructions were changed, or tests were retired. */
  sensitive: boolean;
  oldFailures: boolean;
  risk: Risk[];
  /** Lines changed, without lock files. */
  codeLines?: number;
  /** What it touches that is worth an audit at any size. */
  touches?: ('contract' | 'layer boundary' | 'something destructive')[];
  /** It touches the interface, and browser checks are on. */
  spotCheck?: boolean;
  /** It changes a tsx, jsx, vue or svelte file. */
  components?: boolean;
  /** It is a change that Nightyard has proposed to its own source. */
  ofItself?: boolean;
  /** Its proof does not hold, or does not show the change of behaviour that the task should make. */
  lacksProof?: boolean;
  /** Its diff is too long for the economy tier to review. */
  isLong?: boolean;
}

/** The stages that a task's child workflow runs. */
export type ChildStage =
  | { at: 'start' }
  | { at: 'implement' }
  | { at: 'settle'; question: string; options: string[]; evaluator?: RoleRequest<'evaluator'> }
  | { at: 'inspect'; report: Ref }
  | { at: 'gates'; report: Ref; tree: string }
  | { at: 'attest'; candidate: Candidate }
  | { at: 'clean'; candidate: Candidate; cleaner?: RoleRequest<'cleaner'> }
  | { at: 'spot'; candidate: Candidate }
  | { at: 'critique'; candidate: Candidate; critic?: RoleRequest<'critic'> }
  | { at: 'oppose'; candidate: Candidate; adversary?: RoleRequest<'adversary'> }
  | { at: 'measure'; candidate: Candidate }
  | { at: 'audit'; candidate: Candidate; auditor?: RoleRequest<'auditor'> }
  | { at: 'review'; candidate: Candidate; since?: number; reviewer?: RoleRequest<'reviewer'> }
  | { at: 'panel'; candidate: Candidate; since?: number; panel?: RoleRequest<'panelist'>[] }
  | { at: 'rewrite'; why: Notice; coordinator?: RoleRequest<'coordinator'> }
  | { at: 'rebase'; candidate: Candidate; why: Notice };

/** The stages that need the whole graph, the tip or a person, and so belong to `build`. */
export type BuildStage =
  | { at: 'requeue' }
  | { at: 'moot' }
  | { at: 'drop'; why: string }
  | { at: 'split'; subtasks: TaskSummary[] }
  | { at: 'contradiction'; candidate: Candidate; points: string[]; text: string }
  | { at: 'approach'; candidate: Candidate; advice: string }
  | { at: 'widen'; report: Ref; tree: string; paths: string[] }
  | { at: 'land'; candidate: Candidate }
  | { at: 'dispute'; candidate: Candidate; views: string }
  | { at: 'stuck'; why: string }
  | { at: 'question'; question: string; options: string[] };

export type Stage = ChildStage | BuildStage;

/** How far a task has come. It passes to the child workflow and back. */
export interface TaskProgress {
  stage: Stage;
  /** The task as it now stands: a rewrite changes its brief, and a reassignment its tier. */
  outline: TaskSummary;
  /** The allowed paths came from a person's plan, and are never widened. */
  strict: boolean;
  widened: string[];
  /** Set on the task that resolves a merge conflict: it begins at the conflicted commit and lands with two parents. */
  merge?: { conflicted: string; target: string };
  /** Set on a fix task: the tip on which the problem was found. Once another fix has landed, it may have nothing left to do. */
  foundAt?: string;
  /** Set on a task that lands plan documents: its first submission, which code has made. */
  seed?: { tree: string; report: Ref };
  /** Set on a quality round: the readings that it must not make worse. */
  round?: { targets: Target[]; before: Readings };
  /** Set on the task that deals with a pull request's checks and comments. */
  answers?: boolean;
  /** How many times its ancestors were split. */
  depth?: number;
  /** The commit that the workspace began at. */
  start: string;
  implementer?: AgentRun<'implementer'>;
  /** How many implementers have been started, which also numbers their workspaces. */
  briefs: number;
  rewrites: number;
  gateFailures: number;
  attempts: number;
  /** How many times a single reviewer has failed it. */
  fails: number;
  /** How many times a panel has failed it. */
  blocks: number;
  reviews: TaskStatus['reviews'];
  /** The conversation of its latest single reviewer, which the next review continues. */
  reviewer?: RunCounts & { run: string; tier: Tier; start: string; candidate: Ref };
  /** It has been sent back for a test that shows its change, which happens only once. */
  askedForTest?: boolean;
  asks?: number;
  contradictions?: number;
  /** The fixed points that a person has waived. */
  waived?: string[];
  /** The number of the brief whose work has had its cleanup. */
  cleaned?: number;
  /** The latest audit, and whether the implementer was asked to respond to it. */
  audit?: { verdict: AuditVerdict; sentBack: boolean } | undefined;
}

/**
 * Where a task came from: the planner or intake (`planned`), a person's plan (`given`), a finding or a requested
 * revision (`fix`), a conflict at delivery (`merge`), plan documents that must land (`docs`), a quality target that
 * is missed (`round`), or a pull request (`answer`). `rules/task-kinds.ts` says what applies to each.
 */
export type TaskKind = 'planned' | 'given' | 'fix' | 'merge' | 'docs' | 'round' | 'answer';

export interface Task extends TaskStatus {
  state: TaskState;
  /** Its allowed paths. The list is replaced, never changed, because the scheduler remembers how lists compare. */
  files: readonly string[];
  dependsOn: string[];
  /** Dropped once the task has landed or been skipped. */
  work?: TaskProgress;
  /** The card that it waits for. */
  card?: string;
  children: number;
  kind: TaskKind;
  /** Set to the `sharesVersion` at which it went over its share of the cap. */
  starved?: string | undefined;
}
