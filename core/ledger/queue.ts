import type { Card } from '../../workflows/schemas/card.js';
import type { QueueSettings } from '../../workflows/schemas/queue.js';
import type { BuildStateName } from '../../workflows/schemas/vocabulary.js';

/** The time of the next try of an item that waits until it is released. */
export const NEVER = new Date('9999-01-01');

export interface NewQueueItem {
  id: string;
  goal: string;
  repo: string;
  after: string | null;
  /** The task queue of the host that has the item's keys, or null if any worker may start it with its own. */
  host: string | null;
  /** What the client needs to start the build. Only the client reads it, and it holds no secret. */
  request: unknown;
}

export interface QueueItem extends Omit<NewQueueItem, 'request'> {
  /** An item is `starting` from the moment at which it can no longer be removed until its workflow has been started. */
  stage: 'queued' | 'starting' | 'started';
  /** Why it could not be started, and when to try again. */
  problem: string | null;
  retryAt: Date | null;
  /** The state of its build, once there is one. */
  build: BuildStateName | null;
  /** The state of the build that `after` names, once there is one. */
  afterBuild: BuildStateName | null;
  /** The open `blocked` cards of its build. */
  blockedBy: Pick<Card, 'id' | 'kind' | 'task' | 'question' | 'passesAt'>[];
}

export interface QueueStore {
  /** False if an item or a build has the id. */
  add(item: NewQueueItem): Promise<boolean>;
  /** The items whose builds have not ended, in order. A long goal is cut. */
  list(): Promise<QueueItem[]>;
  find(id: string): Promise<(NewQueueItem & Pick<QueueItem, 'stage'>) | undefined>;
  /** False if the item has begun to start, or does not exist. */
  remove(id: string): Promise<boolean>;
  /** Puts an item at this place, counted from 1, among those that have not started. False if it is not one of them. */
  move(id: string, place: number): Promise<boolean>;
  /** Changes the request of an item that has not started. */
  setRequest(id: string, request: unknown): Promise<void>;
  /** False if the item has been removed. */
  beginStart(id: string): Promise<boolean>;
  finishStart(id: string): Promise<void>;
  /** Puts an item back that could not be started, unless its build has been stored. */
  hold(id: string, problem: string, retryAt: Date): Promise<void>;
  /** Holds an item that has not started, or with nulls releases it. False if it is not such an item. */
  setHold(id: string, problem: string | null, retryAt: Date | null): Promise<boolean>;
  /** Has every item that could not be started tried again now. */
  retryAll(): Promise<void>;
  /** The items that have started since the queue last ran dry. */
  unreported(): Promise<string[]>;
  markReported(ids: string[]): Promise<void>;
  settings(): Promise<QueueSettings>;
  changeSettings(changes: Partial<QueueSettings>): Promise<void>;
}
