import type { BuildSummary, StatusUpdate } from '../../workflows/ports.js';
import type { AgentRef } from '../../workflows/schemas/agent.js';
import type { Card } from '../../workflows/schemas/card.js';
import type { BuildEvent, EventKind } from '../../workflows/schemas/events.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import type { TaskStatus } from '../../workflows/schemas/status.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import type { Repository, Settings } from '../config/settings.js';
import type { Message } from '../models/conversation.js';
import type { TranscriptEntry } from '../models/transcript.js';
import type { CommandStore } from './commands.js';
import type { DecisionStore } from './decisions.js';
import type { Documents } from './documents.js';
import type { EventRecord } from './events.js';
import type { EvidenceStore } from './evidence.js';
import type { HostStore } from './hosts.js';
import type { HistoryStore, ItemStore, LessonStore, SelfReviewStore } from './learning.js';
import type { MoneyStore } from './money.js';
import type { OverviewStore } from './overview.js';
import type { QueueStore } from './queue.js';
import type { WatchStore } from './watches.js';

/** All that Nightyard stores. Every write is safe to repeat, or is made within a step. */
export interface LedgerStore {
  /** Names this ledger, and so its task queues. */
  id(): Promise<string>;
  builds: BuildStore;
  overview: OverviewStore;
  content: ContentStore;
  steps: StepStore;
  money: MoneyStore;
  hosts: HostStore;
  evidence: EvidenceStore;
  commands: CommandStore;
  decisions: DecisionStore;
  lessons: LessonStore;
  items: ItemStore;
  history: HistoryStore;
  selfReviews: SelfReviewStore;
  queue: QueueStore;
  watches: WatchStore;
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
  headline: BuildSummary;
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
  changeToken(build: string): Promise<string>;
  /** Does nothing if a later revision is stored already. */
  record(entry: StatusUpdate): Promise<void>;
  /** Stores new settings and returns their number. They take effect once the workflow records that number. */
  addSettings(build: string, settings: Settings): Promise<number>;
  settings(build: string): Promise<Settings>;
  tasks(build: string): Promise<TaskStatus[]>;
  cards(build: string): Promise<Card[]>;
}

export interface ContentStore {
  addEvents(build: string, events: BuildEvent[]): Promise<void>;
  events<Kind extends EventKind>(
    build: string,
    filter?: { after?: number; kind?: Kind; last?: number },
  ): Promise<EventRecord<Kind>[]>;
  /** The text of each `steer` event that no agent has read, oldest first. The learner changes nothing, and does not count. */
  unreadGuidance(build: string): Promise<string[]>;
  put<K extends keyof Documents>(build: string, kind: K, key: string, body: Documents[K]): Promise<Ref>;
  get<K extends keyof Documents>(build: string, kind: K, ref: Ref): Promise<Documents[K] | undefined>;
  /** Oldest first. */
  all<K extends keyof Documents>(build: string, kind: K): Promise<{ ref: Ref; body: Documents[K] }[]>;
  documents(build: string): Promise<{ ref: Ref; kind: string; body: unknown }[]>;
  /** An entry whose key the run already has is left out. */
  append(build: string, agent: AgentRef, entries: TranscriptEntry[]): Promise<void>;
  transcript(build: string, run: string): Promise<TranscriptEntry[]>;
  /** At most `limit` of a run's messages, oldest first: the first ones `after` a serial, or else the last ones `before`. */
  excerpt(
    build: string,
    run: string,
    range: { after?: number | undefined; before?: number | undefined; limit: number },
  ): Promise<{ serial: number; message: Message }[]>;
  entry(build: string, run: string, key: string): Promise<Message | undefined>;
  /** In the order in which they began. */
  runs(build: string): Promise<AgentRef[]>;
}

export interface StepStore {
  /** The step's stored result, or else a claim on it that voids all earlier ones. */
  claim(build: string, step: string): Promise<{ result: unknown } | { claim: number }>;
  /** False if a later claim exists. */
  store(build: string, step: string, claim: number, result: unknown): Promise<boolean>;
}
