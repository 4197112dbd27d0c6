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
  /** A number that the ledger shows once a pass that began after this signal has ended. The highest stands. */
  asked?: number | undefined;
}

export const trackingId = (build: string): string => `${build} · trackers`;
