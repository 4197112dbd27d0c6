import type { BuildEvent, Headline, JournalEntry } from '../../workflows/ports.js';
import type { Card } from '../../workflows/schemas/card.js';
import type { ReviewResult } from '../../workflows/schemas/results.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import type { Spending, TaskStatus } from '../../workflows/schemas/status.js';
import type { Nanos, Ref, ReviewKind, Verdict } from '../../workflows/schemas/vocabulary.js';
import type { Price, Repository, Settings } from '../config/settings.js';
import type { Message, Usage } from '../models/conversation.js';
import type { Entry } from '../models/transcript.js';
import type { Documents } from './documents.js';
import type { HostStore } from './hosts.js';
import type { HistoryStore, ItemStore, LessonStore, SelfReviewStore } from './learning.js';

/** All that Nightyard stores. Every write is safe to repeat, or is made within a step. */
export interface LedgerStore {
  /** Names this ledger, and so its task queues. */
  id(): Promise<string>;
  builds: BuildStore;
  content: ContentStore;
  steps: StepStore;
  money: MoneyStore;
  hosts: HostStore;
  evidence: EvidenceStore;
  decisions: DecisionStore;
  lessons: LessonStore;
  items: ItemStore;
  history: HistoryStore;
  selfReviews: SelfReviewStore;
  transaction<T>(work: (ledger: LedgerStore) => Promise<T>): Promise<T>;
  /** Reads the ledger as it was at one moment. */
  snapshot<T>(read: (ledger: LedgerStore) => Promise<T>): Promise<T>;
  /** Whether an error means only that the ledger cannot be reached just now. */
  isOutage(error: unknown): boolean;
  close(): Promise<void>;
}

export interface BuildRecord {
  id: string;
  goal: string;
  repository: Repository;
  input: BuildInput;
  headline: Headline;
  /** Zero until the workflow has written to the ledger. */
  revision: number;
  createdAt: Date;
}

export interface BuildStore {
  /** False if the id is taken. */
  create(build: Pick<BuildRecord, 'goal' | 'repository' | 'input'>, settings: Settings): Promise<boolean>;
  find(id: string): Promise<BuildRecord | undefined>;
  /** Newest first. */
  list(): Promise<BuildRecord[]>;
  anyRunning(): Promise<boolean>;
  count(): Promise<{ state: string; count: number }[]>;
  /** Changes whenever the build's status or log does, and is cheap to ask for. */
  pulse(build: string): Promise<string>;
  /** Does nothing if a later revision is stored already. */
  record(entry: JournalEntry): Promise<void>;
  /** Stores a record that takes effect once the workflow names its number. */
  addSettings(build: string, settings: Settings): Promise<number>;
  settings(build: string): Promise<Settings>;
  tasks(build: string): Promise<TaskStatus[]>;
  cards(build: string): Promise<Card[]>;
}

export interface EventRecord extends BuildEvent {
  serial: number;
  at: Date;
}

export interface Speaker {
  id: string;
  role: string;
  task?: string | undefined;
}

export interface ContentStore {
  addEvents(build: string, events: BuildEvent[]): Promise<void>;
  events(build: string, filter?: { after?: number; kind?: string; last?: number }): Promise<EventRecord[]>;
  put<K extends keyof Documents>(build: string, kind: K, key: string, body: Documents[K]): Promise<Ref>;
  get<K extends keyof Documents>(build: string, kind: K, ref: Ref): Promise<Documents[K] | undefined>;
  /** Oldest first. */
  all<K extends keyof Documents>(build: string, kind: K): Promise<{ ref: Ref; body: Documents[K] }[]>;
  documents(build: string): Promise<{ ref: Ref; kind: string; body: unknown }[]>;
  /** An entry whose key the run already has is left out. */
  append(build: string, speaker: Speaker, entries: Entry[]): Promise<void>;
  transcript(build: string, run: string): Promise<Entry[]>;
  /** At most `limit` of a run's messages, oldest first: the first ones `after` a serial, or else the last ones `before`. */
  excerpt(
    build: string,
    run: string,
    range: { after?: number | undefined; before?: number | undefined; limit: number },
  ): Promise<{ serial: number; message: Message }[]>;
  entry(build: string, run: string, key: string): Promise<Message | undefined>;
  /** In the order in which they began. */
  runs(build: string): Promise<Speaker[]>;
}

export interface StepStore {
  /** The step's stored result, or else a claim on it that voids all earlier ones. */
  claim(build: string, step: string): Promise<{ result: unknown } | { claim: number }>;
  /** False if a later claim exists. */
  store(build: string, step: string, claim: number, result: unknown): Promise<boolean>;
}

export interface CallStart {
  build: string;
  step: string;
  /** How often a person has had the step tried again. */
  round: number;
  speaker: Speaker;
  model: string;
  price: Price;
  accounts: string[];
}

export interface Room {
  /** What the tightest account has left, with open reservations taken off. */
  free: Nanos;
  /** Whether any reservation is still open. */
  busy: boolean;
  cap: Nanos;
  /** Set if the daily cap is the tightest: when the day ends. */
  dayEndsAt?: Date;
}

export type CallEnd =
  { state: 'settled'; cost: Nanos; usage: Usage } | { state: 'released' | 'unconfirmed'; problem: string };

export interface CallRecord {
  id: number;
  step: string;
  round: number;
  run: string;
  role: string;
  task: string | null;
  model: string;
  state: 'reserved' | CallEnd['state'];
  amount: Nanos;
  outputLimit: number;
  price: Price;
  usage: Usage;
  problem: string | null;
  startedAt: Date;
  endedAt: Date | null;
}

/** A call's problem is worded as what the build then waits for. */
export const CUT_OFF = 'another try of a call that was cut off';

export const accountOf = (build: string): string => `build/${build}`;

export interface MoneyStore {
  /** Locks the accounts, lets `size` choose what to reserve from the room that they have, and reserves it. */
  reserve(
    call: CallStart,
    size: (room: Room) => { amount: Nanos; outputLimit: number } | null,
  ): Promise<{ room: Room; reserved?: { id: number; outputLimit: number } }>;
  /** Ends a call in flight. A reply that comes late may still settle one that was given up as unconfirmed. */
  end(call: number, end: CallEnd): Promise<void>;
  /** Turns the open reservations of a step, or of the whole build, into unconfirmed spend. */
  abandon(build: string, step?: string): Promise<void>;
  balance(account: string): Promise<{ spent: Nanos; cap: Nanos }>;
  /** The daily cap, and the settled and unconfirmed spend of all builds since 00:00 UTC. */
  today(): Promise<{ spent: Nanos; cap: Nanos | null }>;
  setDailyCap(cap: Nanos | null): Promise<void>;
  spending(build: string): Promise<Spending>;
  /** Settled and unconfirmed spend. The task is null for the roles that work for the whole build. */
  byTask(build: string): Promise<{ task: string | null; spent: Nanos }[]>;
  /** The running total of that spend, oldest first, thinned to at most `points`. */
  history(build: string, points: number): Promise<{ at: Date; spent: Nanos }[]>;
  calls(build: string, step?: string): Promise<CallRecord[]>;
  /** The problem with the latest try of any call that is still unanswered. */
  obstacle(build: string): Promise<string | undefined>;
}

export interface ReviewRecord extends Pick<ReviewResult, 'issues' | 'feedback'> {
  task: string;
  attempt: number;
  kind: ReviewKind;
  role: 'engine' | 'reviewer' | 'panelist';
  model: string | null;
  verdict: Verdict;
  confidence: ReviewResult['confidence'] | null;
  escalated: boolean;
  durationMs: number;
  commit: string;
}

export interface DisputeRecord {
  task: string;
  implementer: string;
  panel: string;
}

export interface CheckRun {
  tree: string;
  command: string;
  /** It ran in a workspace that no agent had touched. */
  fresh: boolean;
  outcome: 'passed' | 'failed' | 'could-not-run';
  exitCode: number | null;
  durationMs: number;
  /** The names of the failing tests, as far as the output tells them. */
  failures: string[];
  output: string;
}

export interface EvidenceStore {
  addReview(build: string, review: ReviewRecord): Promise<void>;
  reviews(build: string, task?: string): Promise<ReviewRecord[]>;
  addDispute(build: string, dispute: DisputeRecord): Promise<void>;
  disputes(build: string): Promise<DisputeRecord[]>;
  addCheckRun(build: string, run: CheckRun): Promise<void>;
  /** How long the slowest check that ran to its end took, in milliseconds. */
  longestCheck(build: string): Promise<number>;
  /** Oldest first. */
  checkRuns(build: string, tree?: string): Promise<CheckRun[]>;
}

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
  /** Adds what `next` makes of the log so far, once for each key. Writers take turns. */
  append(build: string, key: string, next: (log: LoggedDecision[]) => LoggedDecision[]): Promise<void>;
  addPrecedent(repository: string, build: string, key: string, gist: string, precedent: Precedent): Promise<void>;
  /** The repository's precedents: those with this very gist, newest first, and then a few that share words with it. */
  precedents(repository: string, gist: string): Promise<(Precedent & { id: number; build: string; isSame: boolean })[]>;
}
