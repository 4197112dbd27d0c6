import { z } from 'zod';
import { readMorning } from '../core/reports/morning.js';
import type { Morning } from '../workflows/schemas/morning.js';
import { validate } from './input/data.js';
import { count, duration } from './input/values.js';
import { reviveQueue } from './queue/workflow.js';
import type { Session } from './session.js';
import { reconcile } from './status.js';

export interface MorningOptions {
  /** How far to look back for builds that have ended, such as `"3d"`. The default is 24 hours. */
  since?: string | undefined;
  /** The most entries that each list has. By default the lists are whole. */
  limit?: number | undefined;
}

/** Checks the options, and returns the work that reads the morning. */
export function morningReader({ since = '24h', limit }: MorningOptions): (session: Session) => Promise<Morning> {
  const length = validate(duration, { value: since, where: () => '--since' });
  const most = validate(z.optional(count(1, 1_000_000)), { value: limit, where: () => 'The limit' });
  return async (session) => {
    // A build that was terminated in Temporal would be reported as running until the ledger learns of that.
    const open = await session.ledger.overview.open();
    await Promise.all(open.map(async (id) => reconcile(session, await session.build(id))));
    const morning = await readMorning(session.ledger, new Date(Date.now() - length), most);
    if (morning.totals.queued > 0) await reviveQueue(session);
    return morning;
  };
}
