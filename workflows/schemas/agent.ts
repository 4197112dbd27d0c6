import type { Dimension, Nanos, Ref, Risk, Size, Tier, Verdict } from './vocabulary.js';

/** The part of a task that workflow code needs. Its brief and criteria are the document `spec`. */
export interface TaskOutline {
  id: string;
  title: string;
  files: string[];
  dependsOn: string[];
  tier: Tier;
  risk: Risk[];
  spec: Ref;
}

/** Something that verification found wanting, ready to become a task. */
export type Finding = Pick<TaskOutline, 'title' | 'files' | 'spec'>;

export interface IntakeDigest {
  hasOutcome: boolean;
  criteria: number;
  missingPrograms: string[];
  questions: { dimension: Dimension; question: string }[];
  size: Size;
  /** The whole goal as one task, for when it is small. Its files are the scope. */
  task: TaskOutline;
}

export interface ReviewDigest {
  word: Verdict;
  critical: number;
  major: number;
  minor: number;
  escalate: boolean;
}

/** What workflow code learns of each role's result. */
export interface Digests {
  intake: IntakeDigest;
  planner: { tasks: TaskOutline[] };
  implementer: { status: 'completed' | 'blocked' | 'failed'; summary: string; options: string[] };
  reviewer: ReviewDigest;
  panelist: ReviewDigest;
  coordinator: { files: string[]; spec: Ref };
  verifier: { met: boolean; findings: Finding[] };
}
export type RoleName = keyof Digests;

/** Text for an agent: short and written by workflow code, or of any length and stored. */
export type Notice = { text: string } | { ref: Ref };

/** What each role is given to start with. Activities turn it into the opening message. */
export interface Assignments {
  intake: Record<string, never>;
  planner: Record<string, never>;
  implementer: { task: TaskOutline; scaffold: boolean; checksFrom: string | null };
  reviewer: { task: TaskOutline; candidate: Ref; widened: string[] };
  panelist: Assignments['reviewer'];
  coordinator: { task: TaskOutline; why: Notice; strict: boolean };
  verifier: { tip: string; checks: Ref; skipped: string[] };
}

/** One tool turn, reduced to what loop detection compares. */
export interface Beat {
  hash: string;
  kind: 'acted' | 'failed' | 'talked';
}

/** Who is talking, and where. */
export interface Agent<R extends RoleName = RoleName> {
  /** Unique in the build, and the prefix of its step ids. */
  id: string;
  role: R;
  tier: Tier;
  workspace: string;
  task?: string;
}

/** All that the agent loop needs to go on with a conversation, in this workflow or a later one. */
export interface AgentRun<R extends RoleName = RoleName> {
  agent: Agent<R>;
  /** Held until the opening message is written. */
  assignment?: Assignments[R];
  inbox: Notice[];
  turn: number;
  maxTurns: number;
  invalid: number;
  recent: Beat[];
  warned: boolean;
  cutOffs: number;
  /** Compactions since the agent last changed a file or submitted. */
  idleCompactions: number;
  compactions: number;
  halts: number;
}

/** Why a child stopped before its work was done. `build` deals with it and starts the child again. */
export type Halt =
  { why: 'budget'; capNanos: Nanos } | { why: 'blocked'; trouble: string } | { why: 'paused' } | { why: 'history' };

export interface Halted {
  kind: 'halted';
  halt: Halt;
}

export interface Submitted<R extends RoleName> {
  kind: 'submitted';
  ref: Ref;
  digest: Digests[R];
}

export type AgentEnd<R extends RoleName> = Submitted<R> | Halted | { kind: 'failed'; reason: string };

/** A question put to a role other than the implementer, which may take several runs to answer. */
export interface Consultation<R extends RoleName = RoleName> {
  agent: Agent<R>;
  label: string;
  assignment: Assignments[R];
  runs: number;
  run?: AgentRun<R>;
  result?: Submitted<R> & { run: string };
}
