import { setTimeout as sleep } from 'node:timers/promises';
import { wasStopped } from '../worker/stack/control.js';
import type { Status } from '../workflows/schemas/status.js';
import { hasEnded } from '../workflows/schemas/vocabulary.js';
import type { ClientContext } from './context.js';
import { InputError } from './errors.js';
import type { LogEntry } from './records.js';
import type { Session } from './session.js';
import { checkedStatus, readStatus } from './status.js';

export interface Update {
  status: Status;
  /** The log's new lines. */
  events: LogEntry[];
}

const STOPPED = 'The stack was stopped. The build continues when a command starts the stack again.';
const POLL_MS = 150;
const RECONCILE_MS = 2000;
const OUTAGE_LIMIT_MS = 120_000;
/** Rows do not always commit in the order of their numbers, so this many of the latest are read again. */
const REREAD = 20;

/** What has been read of one build so far. */
class Reader {
  private status: Status | undefined;
  private seen: number[] = [];
  private changeToken = '';
  private reconciledAt = 0;

  constructor(private readonly id: string) {}

  /** Returns undefined if the build has not changed in the ledger. */
  async read(session: Session): Promise<Update | undefined> {
    const { id, seen } = this;
    const isDue = Date.now() - this.reconciledAt > RECONCILE_MS;
    const changeToken = await session.ledger.builds.changeToken(id);
    if (!isDue && changeToken === this.changeToken) return undefined;
    const status = await (isDue || this.status?.waitingFor ? checkedStatus : readStatus)(session, id);
    const latest = await session.ledger.content.events(id, { after: seen.at(-REREAD) ?? 0 });
    const events = latest.filter(({ serial }) => !seen.includes(serial));
    if (hasEnded(status.state))
      await session.withDeadline(() => session.temporal.workflow.getHandle(id).result(), 3000).catch(() => {});

    this.status = status;
    this.changeToken = changeToken;
    this.seen = [...seen, ...events.map(({ serial }) => serial)].sort((a, b) => a - b).slice(-REREAD);
    if (isDue) this.reconciledAt = Date.now();
    return { status, events };
  }
}

export async function* watchBuild(
  { installation, session, onProgress }: ClientContext,
  id: string,
  signal?: AbortSignal,
): AsyncGenerator<Update> {
  const reader = new Reader(id);
  let shown = '';
  let lastReadAt = Date.now();
  let isStopped = false;
  for (; !signal?.aborted; await sleep(POLL_MS)) {
    if (shown && wasStopped(installation)) {
      if (!isStopped) onProgress(STOPPED);
      isStopped = true;
      lastReadAt = Date.now();
      continue;
    }
    isStopped = false;
    const update = await session()
      .then((opened) => reader.read(opened))
      .catch((error: unknown) => {
        if (error instanceof InputError || Date.now() - lastReadAt > OUTAGE_LIMIT_MS) throw error;
      });
    if (!update) continue;
    const json = JSON.stringify(update.status);
    if (update.events.length > 0 || json !== shown) yield update;
    shown = json;
    lastReadAt = Date.now();
    if (hasEnded(update.status.state)) return;
  }
}
