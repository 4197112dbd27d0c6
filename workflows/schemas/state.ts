import type { Card } from './card.js';
import type { LargeState } from './large.js';
import type { Task } from './task.js';
import type { TaskSummary } from './task-summary.js';
import type { Delivery, Ending, Nanos, Phase, Ref, Size } from './vocabulary.js';

/** The settings that steer workflow code. They are fixed at the start; the rest stay in the ledger. */
export interface Policy {
  supervised: boolean;
  unattended: boolean;
  parallel: number;
  cardTimeoutMs: number;
  deliver: Delivery;
  remote: boolean;
  newProject: boolean;
  maxTurns: { implementer: number; other: number };
  heartbeatMs: number;
  taskTimeoutMs: number;
  /** A run whose history passes this many events hands over to a new one. */
  historyEvents: number;
  searchAttributes: boolean;
  webhook: boolean;
  // A build that release 0.1.0 started has none of the rest, and so goes on by that release's rules.
  pipeline?: 'auto' | 'quick' | 'full';
  /** How often a task may split, and its sub-tasks in turn. */
  depth?: number;
  /** Tasks hold shares of the cap. */
  shares?: boolean;
  /** An implementer's question goes to the precedents and an evaluator before a person. */
  rulings?: boolean;
  /** Unless set, these two are on in a large build. */
  cleanup?: boolean | undefined;
  audit?: boolean | undefined;
  qualityRounds?: number;
  /** The build ends with the learn phase. */
  learns?: boolean;
  /** Its commits are kept in the ledger, so that another host can take it over. */
  movable?: boolean;
  /** A `track` workflow tells GitHub or Jira of the build, and wants to hear when there is news. */
  tracked?: boolean;
}

/** What a workflow needs in order to call activities for a build. */
export interface BuildRef {
  build: string;
  policy: Policy;
  /** The queue of the host that holds the build's files. */
  hostQueue: string;
  /** Model calls stop once their task has spent its share. */
  withinShare?: boolean;
}

export interface BuildInput {
  id: string;
  /** Cut short if long: the ledger has all of it. */
  goal: string;
  repo: string;
  base: string;
  branch: string;
  capNanos: Nanos;
  policy: Policy;
  /** Set for what has no branch: a batch of design edits, which has a workflow of its own, or a self-review's survey. */
  kind?: 'design' | 'review';
  /** The survey is of Nightyard's own source. */
  ofItself?: boolean;
  /** Ready tasks, which stand in for intake and the planner. */
  plan?: Ref;
  /** Set when the client's own machine has a worker, and the clone with it. */
  hostQueue?: string;
  /** The queue of the home in which a movable build was started, whether or not that has a worker. */
  origin?: string;
}

export interface BuildState extends BuildInput {
  hostQueue: string;
  phase: Phase;
  tip: string;
  /** The commit that the checks are detected from, or null while no commit has any. */
  checksFrom: string | null;
  size: Size;
  /** The task that intake made of the whole goal. */
  whole?: TaskSummary;
  /** Set once the build has taken the large path. */
  large?: LargeState;
  tasks: Task[];
  cards: Card[];
  counters: Record<string, number>;
  settings: number;
  alerts: number[];
  paused: boolean;
  verified: boolean | null;
  fixRounds: number;
  /** Why the result is not verified, for the approval card. */
  unmet: string[];
  /** The task that settles the latest merge conflict. */
  mergeTask?: string;
  /** The files that kept a self-review's proposal from being merged. */
  strayFiles?: string[] | undefined;
  delivered?: Delivery;
  ending?: { state: Ending; outcome: string };
}

export const initialState = (input: BuildInput): BuildState => ({
  ...input,
  hostQueue: input.hostQueue ?? '',
  phase: input.kind === 'review' ? 'survey' : 'intake',
  tip: input.base,
  checksFrom: null,
  size: 'medium',
  tasks: [],
  cards: [],
  counters: {},
  settings: 1,
  alerts: [],
  paused: false,
  verified: null,
  fixRounds: 0,
  unmet: [],
});
