import type { EventKind } from '../../workflows/schemas/events.js';
import type { Item, Lesson, LessonDraft } from '../../workflows/schemas/learning.js';
import type { TaskStatus } from '../../workflows/schemas/status.js';
import type { BuildStateName, Nanos, Ref } from '../../workflows/schemas/vocabulary.js';
import type { Documents } from './documents.js';
import type { EventRecord } from './events.js';
import type { ReviewRecord } from './evidence.js';

// What the ledger holds of a repository, across its builds. A repository is named by its location.

export interface LessonStore {
  /** The repository's lessons and the global ones, archived or not, oldest first. */
  list(repository: string): Promise<Lesson[]>;
  /** The repositories that have a lesson in use. */
  repositories(): Promise<string[]>;
  /** Stores a lesson once for each key, and returns its id. If `known` finds a duplicate, that one is cited instead. */
  add(
    repository: string,
    key: string,
    draft: LessonDraft,
    known: (lessons: Lesson[]) => Lesson | undefined,
  ): Promise<string>;
  /** Counts once for each key. */
  cite(id: string, key: string): Promise<void>;
  /** The word stems that each lesson in use shares with the text. Lessons that share none are left out. */
  search(repository: string, text: string): Promise<{ id: string; stems: string[] }[]>;
  archive(id: string, target: string | null): Promise<void>;
  restore(id: string): Promise<void>;
  promote(id: string): Promise<void>;
}

export interface ItemStore {
  /** Oldest first. */
  list(repository: string): Promise<Item[]>;
  /** False if the id is taken. */
  add(repository: string, item: Item): Promise<boolean>;
  update(repository: string, item: Item): Promise<void>;
  /** `builtBy` is the build whose delivery closes the item, if one does. */
  close(repository: string, item: Item, reason: string, builtBy?: string): Promise<void>;
  reopen(repository: string, id: string): Promise<void>;
  closed(repository: string): Promise<Item[]>;
}

/** One self-review. Its last four fields hold the ids of proposals. */
export interface SelfReview {
  id: string;
  mode: 'light' | 'deep';
  at: string;
  days: number;
  digest: string;
  applied: string[];
  queued: string[];
  undone: string[];
  pushed: string[];
}

export interface SelfReviewStore {
  put(repository: string, review: SelfReview): Promise<void>;
  /** Newest first. */
  latest(repository: string, count: number): Promise<SelfReview[]>;
}

/** Selects one build or one repository. If neither is given, it selects all builds. */
export interface Scope {
  repository?: string;
  build?: string;
  since?: Date;
}

type Of<Row> = Promise<(Row & { build: string })[]>;

/** Each list is oldest first. */
export interface HistoryStore {
  builds(scope: Scope): Of<{ repository: string; state: BuildStateName; verified: boolean | null; createdAt: Date }>;
  tasks(scope: Scope): Of<{ task: TaskStatus }>;
  reviews(scope: Scope): Of<ReviewRecord>;
  documents<K extends keyof Documents>(scope: Scope, kind: K): Of<{ ref: Ref; body: Documents[K] }>;
  events<Kind extends EventKind>(scope: Scope, kinds: Kind[]): Of<EventRecord<Kind>>;
  /** The shell commands of each implementer's latest turns. */
  commands(scope: Scope): Of<{ run: string; command: string }>;
  costs(scope: Scope): Of<{ role: string; spent: Nanos }>;
}
