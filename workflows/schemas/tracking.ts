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

export interface Nudge {
  /** The ledger shows this number, or a higher one, once a sync that began after the signal has ended. */
  asked?: number | undefined;
}

export const trackingId = (build: string): string => `${build} · trackers`;
