import type { Card } from '../../workflows/schemas/card.js';
import type { Status } from '../../workflows/schemas/status.js';
import type { BuildContext } from '../context/build-context.js';
import type { NewRound, TrackerState, Tracking } from '../ledger/tracking.js';
import { readLedgerStatus } from '../reports/status.js';
import { readState } from '../reports/tracker-state.js';
import { hash } from '../system/hash.js';

/**
 * A snapshot of a build for one sync, with a record of what earlier syncs wrote. The record only saves requests. A write
 * whose answer was lost is missing from it, so each write also checks the tracker first.
 */
export class SyncContext {
  /** The round that this sync has found to be needed. */
  nextRound: NewRound | undefined;
  private allCards: Promise<Card[]> | undefined;

  private constructor(
    readonly build: BuildContext,
    readonly tracking: Tracking,
    readonly status: Status,
    readonly state: TrackerState,
    private readonly written: Map<string, string>,
  ) {}

  static async open(build: BuildContext, tracking: Tracking): Promise<SyncContext> {
    const { ledger, id } = build;
    const writes = await ledger.content.all(id, 'tracker-write');
    const written = new Map(writes.map(({ ref, body }) => [ref.replace('tracker/', ''), body]));
    return new SyncContext(build, tracking, await readLedgerStatus(ledger, id), await readState(ledger, id), written);
  }

  /** Distinguishes this build from one with the same id in another ledger. */
  get stamp(): string {
    return hash(this.build.record.createdAt.toISOString()).slice(0, 6);
  }

  /** All of the build's cards, open and closed. */
  cards(): Promise<Card[]> {
    this.allCards ??= this.build.ledger.builds.cards(this.build.id);
    return this.allCards;
  }

  recall(place: string): string | undefined {
    return this.written.get(place) || undefined;
  }

  async remember(place: string, value: string): Promise<string> {
    await this.build.write('tracker-write', `tracker/${place}`, value);
    this.written.set(place, value);
    return value;
  }

  /** Returns the recorded value, or makes and records one. */
  async once(place: string, make: () => Promise<string>): Promise<string> {
    return this.recall(place) ?? this.remember(place, await make());
  }

  /** Writes only when the wanted value has changed, so that a person's own edit is not overwritten before then. */
  async onChange(place: string, wanted: unknown, write: () => Promise<unknown>): Promise<void> {
    const digest = hash(JSON.stringify(wanted));
    if (this.recall(place) === digest) return;
    await write();
    await this.remember(place, digest);
  }

  async save(change: Partial<TrackerState> = {}): Promise<void> {
    await this.build.write('tracker-state', 'tracker-state', Object.assign(this.state, change));
  }

  /** Adds a line to the build's log, once. */
  note(text: string): Promise<void> {
    return this.build.log(`tracker/${hash(text)}`, { kind: 'tracker', text });
  }
}
