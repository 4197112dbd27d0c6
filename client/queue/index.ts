import { z } from 'zod';
import { forgetSecrets, queueOwner } from '../../core/config/secrets.js';
import { planQueue, readQueue } from '../../core/queue/plan.js';
import { describeWatch, listWatches } from '../../core/queue/watches.js';
import type { Hours, QueueEntry, QueueSettings, WatchEntry } from '../../workflows/schemas/queue.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';
import { didYouMean } from '../input/nearest.js';
import { count } from '../input/values.js';
import { Tasks } from '../learning/tasks.js';
import { retryThroughRestarts, type Session } from '../session.js';
import { reconcile } from '../status.js';
import { addItem, type QueueOptions } from './add.js';
import type { UnwatchOptions, WatchOptions } from './watch.js';
import { reviveQueue } from './workflow.js';

export interface QueueChanges {
  /** How many queued builds run at once. */
  atOnce?: number | string;
  /** When builds may start, as `"22:00-06:00"` in this machine's time zone. `"any"` or null lifts the limit. */
  between?: string | null;
}

export function parseHours(text: string | null, timeZone: string): Hours | null {
  if (text === null || text.trim() === 'any') return null;
  const times = text.split(/[-–]/).map((time) => time.trim().padStart(5, '0').replace('24:00', '00:00'));
  const [from = '', to = ''] = times;
  if (times.length !== 2 || !times.every((time) => /^([01]\d|2[0-3]):[0-5]\d$/.test(time)))
    throw new InputError(`--between "${text}" is not two times of day. Write it as 22:00-06:00, or give "any".`);
  return from === to ? null : { from, to, timeZone };
}

/** The builds that wait for their turn. */
export class Queue {
  constructor(private readonly context: ClientContext) {}

  private use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return retryThroughRestarts(this.context, work);
  }

  /** Checks all that `start` checks, and adds an item at the end. It spends nothing. */
  async add({ task, ...given }: QueueOptions): Promise<QueueEntry> {
    const { options = given, purpose } =
      task === undefined ? {} : await new Tasks(this.context, given.repo).requestFor(task, given);
    const id = await addItem(this.context, { ...options, after: given.after }, { purpose });
    const entry = (await this.list()).find((each) => each.id === id);
    if (entry) return entry;
    // Its build has ended already.
    const { goal = '', repo = '', after = null } = (await this.use(({ ledger }) => ledger.queue.find(id))) ?? {};
    return { id, goal, repo, after, state: 'started', reason: null };
  }

  /** The items in order. One whose build has ended is no longer listed. */
  list(): Promise<QueueEntry[]> {
    return this.use(async (session) => {
      const { ledger } = session;
      // A build that was terminated in Temporal would keep its place until the ledger learns of that.
      for (const { id } of (await ledger.queue.list()).filter(({ build }) => build === 'running'))
        await reconcile(session, await session.build(id));
      const { entries } = planQueue(await readQueue(ledger));
      if (entries.length > 0) await reviveQueue(session);
      return entries;
    });
  }

  /** Takes out an item that has not started. Those that begin after it are then held. */
  async remove(id: string): Promise<void> {
    await this.change(id, ({ ledger }) => ledger.queue.remove(id));
    forgetSecrets(this.context.installation.home, queueOwner(id));
  }

  /** Puts an item at this place, counted from 1, among those that have not started. */
  async move(id: string, place: number | string): Promise<void> {
    const checked = validate(count(1, 1_000_000), { value: place, where: () => 'The place' });
    await this.change(id, ({ ledger }) => ledger.queue.move(id, checked));
  }

  private change(id: string, work: (session: Session) => Promise<boolean>): Promise<void> {
    return this.use(async (session) => {
      const { queue } = session.ledger;
      if (await work(session)) return;
      if (await queue.find(id)) throw new InputError(`${id} has started. To stop it, run \`nightyard cancel ${id}\`.`);
      const ids = (await queue.list()).map((item) => item.id);
      throw new InputError(`The queue has no item "${id}".${didYouMean(id, ids)} \`nightyard queue list\` lists them.`);
    });
  }

  /**
   * Queues the issues that someone on the team gives a label, now and from now on. They are built unattended, delivered
   * as pull requests and followed, unless the options say otherwise. Watching again replaces the options and the keys.
   */
  async watch(options: WatchOptions): Promise<WatchEntry> {
    const watch = await (await import('./watch.js')).startWatch(this.context, options);
    return this.use(({ ledger }) => describeWatch(ledger, watch));
  }

  /** Ends a repository's watches, and withdraws their items that have not started. Returns the watches that it ended. */
  async unwatch(options: UnwatchOptions = {}): Promise<WatchEntry[]> {
    const ended = await (await import('./watch.js')).endWatches(this.context, options);
    return this.use(({ ledger }) => Promise.all(ended.map((watch) => describeWatch(ledger, watch))));
  }

  /** The labels that are watched, each with the problem of its last poll. */
  watches(): Promise<WatchEntry[]> {
    return this.use(({ ledger }) => listWatches(ledger));
  }

  /** Starts no more items. The builds that have started go on. */
  pause(): Promise<QueueSettings> {
    return this.store({ paused: true });
  }

  /** Starts items again, and tries those again that could not be started. */
  async resume(): Promise<QueueSettings> {
    await this.use(({ ledger }) => ledger.queue.retryAll());
    return this.store({ paused: false });
  }

  /** Changes the settings that are given, and returns them all. */
  async set({ atOnce, between }: QueueChanges = {}): Promise<QueueSettings> {
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC';
    return this.store({
      atOnce: validate(z.optional(count(1, 100)), { value: atOnce, where: () => '--at-once' }),
      between: between === undefined ? undefined : parseHours(between, zone),
    });
  }

  private store(changes: Partial<QueueSettings>): Promise<QueueSettings> {
    return this.use(async (session) => {
      const { queue } = session.ledger;
      await queue.changeSettings(changes);
      if ((await queue.list()).length > 0) await reviveQueue(session);
      return queue.settings();
    });
  }
}
