import type { Card } from './card.js';
import type { LargeState } from './large.js';
import type { ProofOfTip } from './proof.js';
import type { Task } from './task.js';
import type { TaskSummary } from './task-summary.js';
import type { Delivery, Ending, Nanos, Phase, Ref, Size } from './vocabulary.js';

/**
 * What the user chose for a build, as far as workflow code depends on it. It is fixed when the build starts, and all
 * other settings stay in the ledger. To change what workflow code schedules, use `patched()` and not a new field here.
 */
export interface Policy {
  /** A person approves the result, and a large build's plan. */
  supervised: boolean;
  /** Nobody is watching, so an implementer's choice is made without a card and it gets more tries at the gates. */
  unattended: boolean;
  /** How many tasks may run at once. */
  parallel: number;
  cardTimeoutMs: number;
  deliver: Delivery;
  /** The repository was given by URL, so its branch is pushed only at delivery. */
  remote: boolean;
  newProject: boolean;
  maxTurns: { implementer: number; other: number };
  /** An activity's heartbeat timeout. */
  heartbeatMs: number;
  /** Temporal's workflow task timeout. See `rules/timeouts.ts`. */
  taskTimeoutMs: number;
  /** A workflow whose history passes this many events continues as new. */
  historyEvents: number;
  /** The Temporal server has our search attributes. */
  searchAttributes: boolean;
  /** Each new card is posted to a webhook. */
  webhook: boolean;

  // The oldest builds have none of the fields below, so each one's absence must mean what those builds did.
  /** Whether the build takes the large path: never (`quick`), always (`full`), or if intake finds the goal large. */
  pipeline?: 'auto' | 'quick' | 'full';
  /** How many levels of sub-tasks a task may split into. */
  depth?: number;
  /** Each task may spend only its share of the cap. See `rules/shares.ts`. */
  shares?: boolean;
  /** Unless set, these two are on in a large build. */
  cleanup?: boolean | undefined;
  audit?: boolean | undefined;
  /** The most rounds that one quality target may get. */
  qualityRounds?: number;
  /** The implementer is the outside agent that the settings name. */
  outsideAgent?: boolean;
  /** Its commits are kept in the ledger, so that another host can take it over. */
  movable?: boolean;
  /** A `track` workflow keeps GitHub or Jira up to date, and is nudged when the build changes. */
  tracked?: boolean;

  // These are version marks and not choices. Every new build sets them, and old builds replay without them.
  /** An implementer's question goes to the precedents and an evaluator before a person. */
  rulings?: boolean;
  /** The build ends with the learn phase. */
  learns?: boolean;
  /** Gates and verification need a proof, and no test may go missing. */
  proves?: boolean;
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
  /** A long goal is truncated here. The ledger has all of it. */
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
  /** Set on a round: the build whose pull request it works on, and whose cap it shares. */
  follows?: string;
  /** Set on a round that ends a conflict: the pull request's base, which is merged in first. */
  merges?: { branch: string; commit: string };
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
  /** The latest verification's proof, with its lists cut short. The ledger has all of it. */
  proof?: ProofOfTip;
  fixRounds: number;
  /** Why the result is not verified, for the approval card. */
  unmet: string[];
  /** The task that resolves the latest merge conflict. */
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
