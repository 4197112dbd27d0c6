import type { Ticket } from '../ledger/tracking.js';
import type { SyncContext } from './sync-context.js';

/** The interface that GitHub and Jira share. Its methods throw `TrackerError`. */
export interface Tracker {
  readonly name: string;
  /** Reads an issue. Its text is only data for the agents, and never configures the build. */
  read(issue: string): Promise<Ticket>;
  /** Throws unless the token may do all that a build will ask of it. Returns what the user should know. */
  check(): Promise<string[]>;
  /** Makes the tracker show the build's current state. It may be cut off at any point, and run again. */
  sync(sync: SyncContext): Promise<void>;
}
