import type { Following, PullRequest } from '../../workflows/schemas/tracking.js';
import type { Nanos } from '../../workflows/schemas/vocabulary.js';

export interface Comment {
  author: string;
  at: string;
  text: string;
}

export interface Ticket {
  /** `owner/name#12` or `SHOP-12`. */
  key: string;
  url: string;
  title: string;
  body: string;
  /** The author's login, on GitHub. */
  author?: string | undefined;
  kind: 'bug' | 'epic' | 'other';
  comments: Comment[];
  /** How many comments were left out, since strangers wrote them. */
  omitted: number;
}

export const JIRA_STAGES = ['backlog', 'todo', 'inProgress', 'inReview', 'done'] as const;
export type JiraStage = (typeof JIRA_STAGES)[number];

export interface GitHubSite {
  api: string;
  server: string;
}

/** Where a pull request goes. */
export interface PullTarget extends GitHubSite {
  /** `owner/name`. */
  repo: string;
  /** The user's fork of it, if the branch is there. */
  fork?: string | undefined;
  pushUrl: string;
  /** The branch to merge into; without one, the repository's default. */
  base: string | null;
  /** The commits of the build's base that this branch had on GitHub when the build began. */
  held?: string[];
  /** The issue that merging it closes. */
  issue?: string | undefined;
  /** Its failing checks, reviews and conflicts start further builds. */
  follow?: true | undefined;
  /** How long nothing new must have happened before one of those starts. */
  followWaitMs?: number | undefined;
  /** Set if the build is one of those. */
  round?: Round;
  /** The pull request of an earlier build that this one continues, and the report in its body. */
  continues?: { number: number; branch: string; report: string; head?: string } | undefined;
}

/** A failing check, a comment or a review thread, which gets one answer. */
export interface RoundItem {
  kind: 'check' | 'comment';
  /** The check's name, or the comment's author. */
  name: string;
  /** How a comment begins. */
  opening?: string;
  /** The id of a review thread's first comment. */
  thread?: number;
}

/** What a follow-up build of a pull request was started for. */
export interface Round {
  pull: number;
  /** Its purpose, in a few words. */
  about: string;
  /** The events that it deals with. */
  keys: string[];
  /** All that the team had written when it began. */
  heard: string[];
  items: RoundItem[];
  /** The branch that it merges in, to end a conflict. */
  merges?: string | undefined;
}

export interface NewRound {
  id: string;
  round: Round;
  /** The items, as its agents read them. */
  text: string;
  /** The commits of the pull request's head, and of the branch to merge in. */
  head: string;
  base: string | undefined;
  capNanos: Nanos;
}

/** Events that wait for others, so that they make one round. */
export interface Gathering {
  keys: string[];
  since: number;
  lastNews: number;
}

export interface FollowState extends Pick<Following, 'state' | 'reason'> {
  leftAlone?: string[] | undefined;
  head?: string;
  gathering?: Gathering;
  /** When something last happened. */
  changedAt: number;
}

export interface JiraSite {
  api: string;
  project: string;
  statuses: Record<JiraStage, string>;
  types: Record<'epic' | 'task' | 'bug', string>;
  /** The names of the link types. */
  links: Record<'blocks' | 'relates', string>;
}

/** The trackers that show a build. The client resolves this at the start. It holds no secret. */
export interface Tracking {
  /** The same for every build of one issue, on any machine. It marks what they write. */
  work: string;
  title: string;
  ticket?: Pick<Ticket, 'key' | 'url' | 'kind'> | undefined;
  github?: PullTarget | undefined;
  jira?: (JiraSite & { ticket?: Pick<Ticket, 'key' | 'kind'> | undefined }) | undefined;
  /** How long a command waits for a tracker that is down. */
  waitMs: number;
}

export interface TrackerProblem {
  text: string;
  /** The problem will pass without anyone's help. */
  isOutage: boolean;
  /** When the tracker fell behind. */
  since: number;
  /** The time until which the tracker has asked to be left alone. */
  notBefore: number;
}

/** How far the build has been synced to its trackers. */
export interface TrackerState {
  /** The latest sync request that a complete sync has served. */
  asked: number;
  /** By the tracker's name. */
  problems: Record<string, TrackerProblem>;
  pullRequest?: PullRequest;
  /** The number of the pull request that each task was pushed to. Absent until something is pushed. */
  carried?: Record<string, number>;
  epic?: { key: string; url: string };
  following?: FollowState;
  /** The build is a round whose work was not pushed, because someone else pushed first. */
  overtaken?: boolean;
  /** Nothing more will be written. */
  finished?: boolean;
}
