import type { BuildStateName } from './vocabulary.js';

export interface PullRequest {
  number: number;
  url: string;
  branch: string;
  state: 'draft' | 'open' | 'merged' | 'closed';
}

export interface TrackerStatus {
  /** The URL of the issue or ticket that the goal came from. */
  issue?: string;
  /** The URL of the build's epic in Jira. */
  epic?: string;
  /** Why a tracker is behind. It is tried again by itself. */
  problems: string[];
}

/** How far a build's pull request is followed. */
export interface Following {
  /** `waiting` is for the build to be done. After `stopped` it still watches the pull request, and after `ended` it does not. */
  state: 'waiting' | 'following' | 'stopped' | 'ended';
  /** What it is doing, or why it has stopped, in a sentence. */
  reason: string;
  /** The follow-up builds, oldest first. */
  rounds: { id: string; state: BuildStateName; about: string }[];
  /** The checks that fail on the base branch too. */
  leftAlone: string[];
  /** The spend of the build and all its rounds, and the cap that they share. */
  spentUsd: number;
  capUsd: number;
}

export interface Nudge {
  /** The ledger shows this number, or a higher one, once a sync that began after the signal has ended. */
  asked?: number | undefined;
}

export const trackingId = (build: string): string => `${build} · trackers`;
