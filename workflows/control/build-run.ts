import { CancellationScope, condition } from '@temporalio/workflow';
import { knownHost } from '../effects.js';
import type { Card } from '../schemas/card.js';
import type { LogEvent } from '../schemas/events.js';
import type { BuildRef, BuildState } from '../schemas/state.js';
import type { Spending } from '../schemas/status.js';
import type { BuildStateName, Ending } from '../schemas/vocabulary.js';
import { StatusWriter } from './status-writer.js';

/** Work that runs concurrently within the workflow. */
export interface Fiber {
  finished: boolean;
  failed: boolean;
  result: Promise<void>;
}

/** One run of the `build` workflow: the serialisable state, and what lives only as long as this run. */
export class BuildRun {
  readonly statusWriter: StatusWriter = new StatusWriter(this);
  /** The phases run in here, so that a card can cancel them. */
  readonly scope = new CancellationScope();
  spending: Spending = { spentUsd: 0, unconfirmedUsd: 0, tokens: 0, burnUsdPerMinute: 0, byRole: {} };
  /** Set last, once `closeBuild` has kept the branch and withdrawn the cards. */
  closed = false;
  /** Counts the webhook calls under way. No phase waits for them, but the run must not end before they do. */
  pendingNotifications = 0;
  private fibers = 1;
  private readonly waits = new Set<() => boolean>();

  constructor(readonly state: BuildState) {}

  get buildRef(): BuildRef {
    return { build: this.state.id, policy: this.state.policy, hostQueue: knownHost(this.state.hostQueue) };
  }

  get openCards(): Card[] {
    return this.state.cards.filter(({ state }) => state === 'open');
  }

  get stateName(): BuildStateName {
    const { ending, paused } = this.state;
    if (ending) return this.closed ? ending.state : 'running';
    if (paused) return 'paused';
    const blocking = this.openCards.filter(({ advisory }) => !advisory);
    const idle = this.waits.size >= this.fibers && ![...this.waits].some((isOver) => isOver());
    if (!idle || blocking.length === 0) return 'running';
    return blocking.every(({ expired }) => expired) ? 'stale' : 'waiting';
  }

  log(event: LogEvent): void {
    this.statusWriter.log(event);
  }

  /** The next number of a series, such as cards or intake rounds. */
  nextNumber(series: string): number {
    const number = (this.state.counters[series] ?? 0) + 1;
    this.state.counters[series] = number;
    return number;
  }

  /** Starts a fiber. The build counts as waiting only when every fiber is in `waitUntil`. */
  spawn(work: () => Promise<void>): Fiber {
    this.fibers++;
    const fiber: Fiber = { finished: false, failed: false, result: Promise.resolve() };
    fiber.result = work().finally(() => {
      this.fibers--;
      fiber.finished = true;
    });
    // The caller sees a failure when it awaits the result; until then it must not count as unhandled.
    fiber.result.catch(() => {
      fiber.failed = true;
    });
    return fiber;
  }

  /** Waits for fibers to finish. The first failure stops the rest. */
  async join(fibers: Fiber[]): Promise<void> {
    try {
      await this.waitUntil(() => fibers.every(({ finished }) => finished) || fibers.some(({ failed }) => failed));
      await Promise.all(fibers.filter(({ finished }) => finished).map(({ result }) => result));
    } catch (error) {
      await this.stop(fibers);
      throw error;
    }
  }

  /** Does the work for each item, as many at once as tasks may run. The results keep the items' order. */
  async mapParallel<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    const queue = items.entries();
    const lane = async () => {
      for (const [index, item] of queue) results[index] = await work(item);
    };
    await this.join(items.slice(0, this.state.policy.parallel).map(() => this.spawn(lane)));
    return results;
  }

  /** Cancels the phases, and waits until these fibers have ended. */
  async stop(fibers: Iterable<Fiber>): Promise<void> {
    this.scope.cancel();
    await Promise.allSettled([...fibers].map(({ result }) => result));
  }

  async waitUntil(isOver: () => boolean): Promise<void> {
    this.waits.add(isOver);
    try {
      await condition(isOver);
    } finally {
      this.waits.delete(isOver);
    }
  }

  /** Sets the build's ending, unless it already has one. */
  end(state: Ending, outcome: string): void {
    this.state.ending ??= { state, outcome };
  }

  cancel(outcome: string): void {
    this.end('cancelled', outcome);
    this.scope.cancel();
  }
}

/** Starts a routine that outlives cancellation and ends with the run. */
export function inBackground(routine: () => Promise<void>): void {
  void CancellationScope.nonCancellable(routine);
}
