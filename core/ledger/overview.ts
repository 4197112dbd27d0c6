import type { BuildSummary } from '../../workflows/ports.js';
import type { Card } from '../../workflows/schemas/card.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import type { Spending, TaskStatus } from '../../workflows/schemas/status.js';
import type { BuildStateName, Nanos } from '../../workflows/schemas/vocabulary.js';
import type { Documents } from './documents.js';
import type { TrackerState } from './tracking.js';

/** The least that is needed to count a build, and to decide whether to show it. */
export interface BuildOutline {
  id: string;
  repo: string;
  state: BuildStateName;
  /** False for a batch of design edits and for a self-review's survey. */
  hasBranch: boolean;
  /** For a round, the build whose pull request it works on. */
  follows: string | null;
  /** Its pull request is open, and is no longer being fixed. */
  hasStopped: boolean;
  endedAt: Date | null;
  /** It includes what the build's rounds have spent. */
  spent: Nanos;
}

/** What a list shows of a build. */
export interface BuildOverview {
  id: string;
  /** A long goal is cut. */
  goal: string;
  repo: string;
  branch: string;
  headline: BuildSummary;
  spent: Nanos;
  /** The part of its own spend whose real cost never came back. */
  unconfirmed: Nanos;
  tasks: TaskStatus[];
  /** The open ones. */
  cards: Card[];
  proof: Documents['proof'] | null;
  trackers: TrackerState | null;
}

/** What a build's status is made from. */
export interface StatusFacts extends Omit<BuildOverview, 'spent' | 'unconfirmed' | 'trackers'> {
  input: BuildInput;
  spending: Spending;
  wasAskedToCancel: boolean;
}

/** Reads many builds at once, with one query however many there are. */
export interface OverviewStore {
  /** All builds, with those that have not ended first, and then the latest to end. */
  outlines(): Promise<BuildOutline[]>;
  /** The ids of the builds that have not ended, newest first. */
  open(): Promise<string[]>;
  /** In the order of the ids. */
  of(ids: string[]): Promise<BuildOverview[]>;
  /** Of these builds, or else of all, newest first. A goal is whole unless `goalLength` is given. */
  statusFacts(wanted: { ids?: string[] | undefined; goalLength?: number | undefined }): Promise<StatusFacts[]>;
}
