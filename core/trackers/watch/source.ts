import type { IssueHistory, IssuePage, ListedIssue } from '../../ledger/watches.js';

/** A comment as plain text, which each tracker formats and keeps from notifying anyone. */
export interface IssueComment {
  paragraphs: string[];
  /** The open cards, a line for each. */
  questions: string[];
  /** The pull request. */
  link?: string | undefined;
}

/** What a watch asks of GitHub or Jira. Its methods throw `TrackerError`. */
export interface LabelSource {
  /** The open issues that have the label. The list may lag, so an issue that it lacks is not known to be closed. */
  list(known: IssuePage[]): Promise<{ issues: ListedIssue[]; pages?: IssuePage[] }>;
  history(key: string): Promise<IssueHistory>;
  /** Rewrites our comment on the issue, or adds it if there is none. */
  show(key: string, comment: IssueComment): Promise<void>;
}

export const DELETED: IssueHistory = { url: '', title: '', state: 'deleted', edits: [] };
