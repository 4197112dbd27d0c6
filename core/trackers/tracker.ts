import type { Ticket } from '../ledger/tracking.js';
import type { SyncContext } from './sync-context.js';

/** What GitHub and Jira both are to the rest of Nightyard. Each throws `TrackerError`. */
export interface Tracker {
  readonly name: string;
  /** An issue's words, which are data for the agents and nothing more. */
  read(issue: string): Promise<Ticket>;
  /** Throws unless the token may do all that a build will ask of it. Returns what the user should know. */
  check(): Promise<string[]>;
  /** Makes the tracker show the build as it stands. It may be cut off at any point, and run again. */
  sync(sync: SyncContext): Promise<void>;
}
