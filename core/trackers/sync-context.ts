import type { Card } from '../../workflows/schemas/card.js';
import type { Status } from '../../workflows/schemas/status.js';
import type { BuildContext } from '../context/build-context.js';
import type { TrackerState, Tracking } from '../ledger/tracking.js';
import { readLedgerStatus } from '../reports/status.js';
import { readState } from '../reports/tracker-state.js';
import { hash } from '../system/hash.js';

/**
 * One look at a build, and the memory of what the trackers have been told. The memory only spares requests: a write
 * whose answer was lost is not in it, so each write also looks before it acts.
 */
export class SyncContext {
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

  /** Tells this build from one with the same id in another ledger. */
  get stamp(): string {
    return hash(this.build.record.createdAt.toISOString()).slice(0, 6);
  }

  /** The closed ones too. */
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

  /** Writes only when what is wanted has changed, so that a person's own change stands until there is news. */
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
