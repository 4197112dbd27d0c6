/** One entry of `queue list`. */
export interface QueueEntry {
  /** It becomes the id of the item's build. */
  id: string;
  goal: string;
  repo: string;
  /** The item or build at whose tip this one begins. */
  after: string | null;
  /** `held` means that it will not start in its turn unless something changes. */
  state: 'queued' | 'held' | 'started';
  /** Why it is held, or what a queued item waits for besides its turn. */
  reason: string | null;
}

/** The hours in which queued builds may start, as `HH:MM`. They may span midnight. */
export interface Hours {
  from: string;
  to: string;
  timeZone: string;
}

export interface QueueSettings {
  /** How many queued builds run at once. */
  atOnce: number;
  between: Hours | null;
  paused: boolean;
}

/** What the queue's workflow does next. */
export type QueueMove =
  | { kind: 'start'; id: string; host: string | null }
  /** Nothing runs and nothing can start, and these builds have started since that was last so. */
  | { kind: 'dry'; builds: string[] }
  | { kind: 'empty' };

/** No build's id has a slash. Two ledgers can share a Temporal, so the id names the ledger. */
export const queueId = (ledger: string): string => `queue/${ledger}`;

/** A label whose issues are queued. */
export interface WatchEntry {
  label: string;
  tracker: 'GitHub' | 'Jira';
  /** The repository on GitHub, as `owner/name`, or the key of the Jira project. */
  name: string;
  /** The repository in which they are built. */
  repo: string;
  everySeconds: number;
  /** When the last poll ended. */
  polledAt: string | null;
  /** What went wrong in that poll. */
  problem: string | null;
  /** The issues that have the label and are not queued, because nobody on the team gave it to them. */
  ignored: { issue: string; reason: string }[];
}

export interface ScheduledPoll {
  id: string;
  hostQueue: string;
}
