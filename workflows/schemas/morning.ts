import type { Level } from './proof.js';
import type { CardStatus } from './status.js';
import type { PullRequest } from './tracking.js';
import type { BuildStateName, Delivery } from './vocabulary.js';

/** The files that a change touches, and the lines that it adds or removes. Lock files are not counted. */
export interface ChangeSize {
  files: number;
  lines: number;
}

export interface MorningBuild {
  id: string;
  /** The goal's first line. */
  goal: string;
  repo: string;
  state: BuildStateName;
  branch: string;
  verified: boolean | null;
  proof: { level: Level; summary: string } | null;
  /** It is measured with the proof. */
  size: ChangeSize | null;
  spentUsd: number;
  /** The part of `spentUsd` whose real cost never came back, if there is any. */
  unconfirmedUsd?: number;
  capUsd: number;
  /** What was skipped or overruled, in a few words, if anything was. */
  gaps?: string;
  outcome?: string;
  delivered?: Delivery;
  pullRequest?: PullRequest;
}

export interface Need {
  build: MorningBuild;
  /** Null if the build is paused, and has no card. */
  card: CardStatus | null;
  /** The command that gives the card's first option, or that resumes the build. */
  command: string;
  /** How many other builds are blocked for the same cause. They have no entry of their own. */
  others: number;
  /** The builds are from the queue, so a retry of this one retries the others too. */
  answersOthers: boolean;
}

/** Items, builds or watches that are held for one reason. */
export interface Held {
  reason: string;
  count: number;
  ids: string[];
}

/** What `nightyard morning` reports. Lists of builds have the latest first. */
export interface Morning {
  /** Builds that ended before this time are left out. */
  since: string;
  needsYou: Need[];
  ready: MorningBuild[];
  /** The builds that ended otherwise than `done`. */
  failed: MorningBuild[];
  held: Held[];
  /** The items that wait for their turn, in order. */
  queued: { id: string; goal: string; reason: string | null }[];
  /** A limit may have cut the lists, and these count them whole. `held` counts what is held, not the reasons. */
  totals: Record<'needsYou' | 'ready' | 'failed' | 'held' | 'queued' | 'running', number>;
  /** What the builds have spent that have not ended, or have ended since. */
  spentUsd: number;
}
