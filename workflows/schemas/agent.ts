import type { Area, LaunchOutcome, ResearchSubject } from './large.js';
import type { Finding, TaskSummary } from './task-summary.js';
import type { Dimension, Nanos, Ref, Size, Tier, Verdict } from './vocabulary.js';

export interface IntakeOutcome {
  hasOutcome: boolean;
  criteria: number;
  missingPrograms: string[];
  questions: { dimension: Dimension; question: string }[];
  size: Size;
  /** The whole goal as one task, for when it is small. Its files are the scope. */
  task: TaskSummary;
}

export interface ReviewOutcome {
  word: Verdict;
  critical: number;
  major: number;
  minor: number;
  escalate: boolean;
}

export interface ImplementerOutcome {
  status: 'completed' | 'blocked' | 'failed' | 'split';
  summary: string;
  options: string[];
  /** The agent whose choice the question disputes, if there is one. */
  against?: string;
  /** Their ids do not yet have the parent's id as a prefix. */
  subtasks?: TaskSummary[];
}

export type AuditVerdict = 'approve' | 'rethink' | 'new-approach';

/** What workflow code learns of each role's result. */
export interface RoleOutcomes {
  intake: IntakeOutcome;
  setup: Record<string, never>;
  researcher: { findings: number };
  product: { papers: Ref };
  architect: { papers: Ref };
  planner: { tasks: TaskSummary[] };
  implementer: ImplementerOutcome;
  /** Null unless the ruling counts. */
  evaluator: { ruling: string | null };
  cleaner: { summary: string };
  auditor: { verdict: AuditVerdict; advice: string };
  critic: Record<string, never>;
  reconciler: { summary: string };
  reviewer: ReviewOutcome;
  panelist: ReviewOutcome;
  coordinator: { files: string[]; spec: Ref };
  verifier: { met: boolean; findings: Finding[] };
  reality: LaunchOutcome;
  judge: LaunchOutcome;
  learner: Record<string, never>;
  triager: Record<string, never>;
  simplifier: Record<string, never>;
  adversary: Record<string, never>;
}
export type RoleName = keyof RoleOutcomes;

/** Text for an agent: short and written by workflow code, or of any length and stored. */
export type Notice = { text: string } | { ref: Ref; firstLine?: string };

/** What each role is given to start with. Activities turn it into the opening message. */
export interface Assignments {
  intake: Record<string, never>;
  setup: Record<string, never>;
  researcher: { subject: ResearchSubject };
  product: { tip: string; findings: Ref[] };
  architect: Assignments['product'] & { brief?: Ref };
  /** Empty but for a large build, where `plans` are those that came before. */
  planner: { tip?: string; findings?: Ref[]; plans?: Ref[] };
  implementer: { task: TaskSummary; scaffold: boolean; checksFrom: string | null; start?: string };
  evaluator: { task: TaskSummary; start: string; question: string; options: string[] };
  cleaner: { task: TaskSummary; candidate: Ref };
  auditor: Assignments['cleaner'];
  critic: Assignments['cleaner'];
  reconciler: Record<string, never>;
  /** With `follows`, the reviewer has already judged that earlier candidate in the same conversation. */
  reviewer: { task: TaskSummary; candidate: Ref; widened: string[]; follows?: Ref };
  panelist: Assignments['reviewer'];
  coordinator: { task: TaskSummary; why: Notice; strict: boolean };
  verifier: { tip: string; checks: Ref; skipped: string[] };
  reality: { tip: string; round: number; skipped: string[] };
  judge: Assignments['reality'] & { area: Area };
  learner: { mishaps: Ref };
  triager: Record<string, never>;
  simplifier: Record<string, never>;
  adversary: Assignments['reviewer'];
}

/** One tool turn, reduced to what loop detection compares. */
export interface TurnFingerprint {
  hash: string;
  kind: 'acted' | 'failed' | 'talked';
}

/**
 * What changes a role's prompt and result. `planned` marks a large build, which has plan documents, and `outside` an agent
 * that brings its own tools.
 */
export type Trait = 'planned' | 'splits' | 'attests' | 'audited' | 'answers' | 'outside';

/** One conversation with a model: its role, its model tier and the workspace that its tools act on. */
export interface Agent<R extends RoleName = RoleName> {
  /** Unique in the build, and the prefix of its step ids. */
  id: string;
  role: R;
  tier: Tier;
  workspace: string;
  task?: string;
  traits?: Trait[];
  /** The build can do without its result, so it gives up when its endpoint is down. */
  advisory?: boolean;
}

/** All that the agent loop needs to go on with a conversation, in this workflow or a later one. */
export interface AgentRun<R extends RoleName = RoleName> {
  agent: Agent<R>;
  /** Held until the opening message is written. */
  assignment?: Assignments[R];
  inbox: Notice[];
  /** The turns that it has completed. For an outside agent, the prompts that it has answered. */
  turn: number;
  maxTurns: number;
  invalid: number;
  recent: TurnFingerprint[];
  warned: boolean;
  cutOffs: number;
  /** Compactions since the agent last changed a file or submitted. */
  idleCompactions: number;
  compactions: number;
  halts: number;
  /** How often it has been resumed after a card of its task. */
  resumes?: number;
  /** Its last turn left background commands running. */
  background?: boolean | undefined;
}

/** Why a child stopped before its work was done. `build` deals with it and starts the child again. */
export type Halt =
  | { why: 'budget'; capNanos: Nanos }
  | { why: 'blocked'; trouble: string; passesAt?: string }
  | { why: 'paused' }
  | { why: 'history' }
  | { why: 'share' };

export interface Halted {
  kind: 'halted';
  halt: Halt;
}

export interface Submitted<R extends RoleName> {
  kind: 'submitted';
  ref: Ref;
  digest: RoleOutcomes[R];
}

export type AgentEnd<R extends RoleName> = Submitted<R> | Halted | { kind: 'failed'; reason: string };

/** The counts that number a conversation's steps. */
export type RunCounts = Pick<AgentRun, 'turn' | 'compactions'>;

/** A question put to a role other than the implementer, which may take several runs to answer. */
export interface RoleRequest<R extends RoleName = RoleName> {
  agent: Agent<R>;
  label: string;
  assignment: Assignments[R];
  runs: number;
  run?: AgentRun<R>;
  /** The counts let a later request go on with the same conversation. Release 0.1.0 did not store them. */
  result?: Submitted<R> & { run: string; counts?: RunCounts };
}

export interface AgentRef {
  id: string;
  role: string;
  task?: string | undefined;
}
