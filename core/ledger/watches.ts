import type { BuildStateName } from '../../workflows/schemas/vocabulary.js';
import type { GitHubSite, JiraSite } from './tracking.js';

/** Which issues a watch looks at. On Jira, `team` holds the account ids and email addresses of those who may label. */
export type WatchSource = { label: string } & (
  | { tracker: 'GitHub'; site: GitHubSite; name: string }
  | { tracker: 'Jira'; site: JiraSite; name: string; team: string[] }
);

export interface Watch {
  id: string;
  repo: string;
  source: WatchSource;
  /** The task queue of the host that has the watch's keys. */
  host: string;
  /** What the request of each of its items begins as. Only the client reads it, and it holds no secret. */
  request: object;
  everyMs: number;
  /** When it last got its options. */
  addedAt: Date;
  state: WatchState;
}

export interface WatchState {
  polledAt?: string | undefined;
  problem?: string | undefined;
  /** The time until which the tracker has asked to be left alone. */
  notBefore?: number | undefined;
  /** The list of issues as it was last read, so that the tracker need only say that a page is unchanged. */
  pages?: IssuePage[] | undefined;
}

export interface ListedIssue {
  key: string;
  /** It changes whenever the issue does. */
  version: string;
}

export interface IssuePage {
  url: string;
  etag: string | null;
  issues: ListedIssue[];
  next: string | undefined;
}

/** Something that a person did to an issue. */
export interface Act {
  at: string;
  by: string;
  /** On GitHub they have write access, and on Jira they are on the list. */
  isTeam: boolean;
}

/** What decides whether an issue is built. */
export interface IssueHistory {
  url: string;
  title: string;
  state: 'labelled' | 'unlabelled' | 'closed' | 'deleted';
  /** The last time that it was given the label. */
  labelling?: (Act & { id: string }) | undefined;
  /** The changes to its title and its text. Those from before the labelling may be left out. */
  edits: Act[];
}

export interface WatchedIssue {
  key: string;
  history: IssueHistory;
  /** The version at which the history was read, and how often. */
  read: { version: string | null; times: number };
  item: string | null;
  /** Why the watch holds that item. */
  heldFor?: string | undefined;
  /** Why the watch has withdrawn that item or cancelled its build. */
  calledOff?: string | undefined;
  /** What the build before that item was asking. People answer it in comments, which the next build reads. */
  questions?: string[] | undefined;
  /** A hash of the comment that was last written. */
  shown?: string | undefined;
}

/** What an item's request holds besides the watch's own, as the field `labelled`. */
export interface LabelledIssue {
  source: WatchSource;
  key: string;
  labelling: Act & { id: string };
}

export interface WatchStore {
  /** Adds a watch, or gives it new options. What it knows of its issues is kept. */
  put(watch: Omit<Watch, 'state' | 'addedAt'>): Promise<void>;
  find(id: string): Promise<Watch | undefined>;
  list(): Promise<Watch[]>;
  /** Returns the issues that it knew. */
  remove(id: string): Promise<WatchedIssue[]>;
  setState(id: string, state: WatchState): Promise<void>;
  issues(watch: string): Promise<WatchedIssue[]>;
  putIssue(watch: string, issue: WatchedIssue): Promise<void>;
  removeIssue(watch: string, key: string): Promise<void>;
  /** Whether a watch keeps a comment about this build on its issue. */
  shows(build: string): Promise<boolean>;
  /** Every build whose goal came from the issue at this URL, watched or not. */
  buildsOf(url: string): Promise<{ id: string; state: BuildStateName }[]>;
  /** Runs work while no other process runs any under this name. The work must not use the ledger. */
  alone<T>(name: string, work: () => Promise<T>): Promise<T>;
}
