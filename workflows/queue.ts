import {
  condition,
  continueAsNew,
  isCancellation,
  proxyActivities,
  rootCause,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { HostActivities, SharedActivities } from './ports.js';
import { nudgeSignal } from './schemas/messages.js';

const MAX_HISTORY_EVENTS = 500;

/** The client nudges this workflow before it stores an item too, so the item starts even if the client dies in between. */
const LINGER = '1m';

const { awaitQueueMove, holdQueued, reportDryQueue } = proxyActivities<SharedActivities>({
  startToCloseTimeout: '24h',
  heartbeatTimeout: '10s',
  retry: { maximumInterval: '5s' },
});

/**
 * Starts the queue's items. There is one such workflow for each ledger, and it starts one item at a time, so no item is
 * started twice. The items are in the ledger, and it carries no state of its own.
 */
export async function queue(): Promise<void> {
  let isNudged = false;
  let hasLingered = false;
  setHandler(nudgeSignal, () => {
    isNudged = true;
  });
  while (workflowInfo().historyLength < MAX_HISTORY_EVENTS) {
    isNudged = false;
    const move = await awaitQueueMove();
    if (move.kind === 'start') await start(move.id, move.host);
    else if (move.kind === 'dry') await reportDryQueue({ builds: move.builds });
    else if (hasLingered && !isNudged) return;
    hasLingered = move.kind === 'empty' && !(await condition(() => isNudged, LINGER));
  }
  await continueAsNew<typeof queue>();
}

/** An item that cannot be started is held with the reason, so that those behind it go on. */
async function start(id: string, host: string | null): Promise<void> {
  const options = {
    summary: `start ${id}`,
    startToCloseTimeout: '1h',
    heartbeatTimeout: '10s',
    retry: { maximumAttempts: 5, maximumInterval: '5s' },
  } as const;
  try {
    const taskQueue = host ?? (await proxyActivities<SharedActivities>(options).findHost());
    await proxyActivities<HostActivities>({ ...options, taskQueue, scheduleToStartTimeout: '1m' }).startQueued({ id });
  } catch (error) {
    if (isCancellation(error) || !(error instanceof Error)) throw error;
    await holdQueued({ id, cause: rootCause(error) ?? error.message });
  }
}
