/** One line of `decisions.jsonl`. */
export interface DecisionRecord {
  decision_id: string;
  phase: number;
  timestamp: string;
  decision: string;
  chosen_approach: string;
  rejected_alternatives: { approach: string; reason: string; revisit_criterion: string }[];
  decided_by: string;
  ref: string;
  status: 'open' | 'triggered' | 'resolved';
}

export interface LoggedDecision {
  origin: 'agent' | 'person' | 'repository';
  record: DecisionRecord;
}

export interface Precedent {
  question: string;
  choice: string;
  reason: string;
  byPerson: boolean;
}

export interface DecisionStore {
  /** Oldest first. */
  records(build: string): Promise<LoggedDecision[]>;
  /** Appends the records that `next` returns for the log so far, once for each key. Only one writer runs at a time. */
  append(build: string, key: string, next: (log: LoggedDecision[]) => LoggedDecision[]): Promise<void>;
  addPrecedent(repository: string, build: string, key: string, gist: string, precedent: Precedent): Promise<void>;
  /** Finds precedents by `gist`, the normalised question: exact matches, newest first, and then a few that share words. */
  precedents(repository: string, gist: string): Promise<(Precedent & { id: number; build: string; isSame: boolean })[]>;
}
