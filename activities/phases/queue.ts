import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { forgetSecrets, queueOwner, readSecrets } from '../../core/config/secrets.js';
import type { Services } from '../../core/context/build-context.js';
import { planQueue, readQueue } from '../../core/queue/plan.js';
import type { QueueMove } from '../../workflows/schemas/queue.js';
import { runClientProgram } from '../runtime/client-program.js';

const POLL_MS = 500;
/** A failure of ours, such as a host that is down, may soon be over. */
const RETRY_MS = 30_000;

/** Waits until the queue's workflow has something to do. Waiting here adds nothing to that workflow's history. */
export async function awaitQueueMove({ ledger, draining }: Services): Promise<QueueMove> {
  const activity = Context.current();
  const signal = AbortSignal.any([activity.cancellationSignal, draining]);
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    activity.heartbeat();
    const { next, isDry, entries } = planQueue(await readQueue(ledger));
    if (next) return { kind: 'start', id: next.id, host: next.host };
    const builds = isDry ? await ledger.queue.unreported() : [];
    if (builds.length > 0) return { kind: 'dry', builds };
    if (entries.length === 0) return { kind: 'empty' };
  }
}

export async function startQueued({ ledger, home }: Services, id: string): Promise<void> {
  if (!(await ledger.queue.beginStart(id))) {
    // The attempt before this one may have been cut off just before it deleted the item's keys.
    if ((await ledger.queue.find(id))?.stage === 'started') forgetSecrets(home, queueOwner(id));
    return;
  }
  const saved = readSecrets(home, queueOwner(id));
  // An item that came from a machine with no worker has no environment here. The client takes what it needs of this worker's.
  const own = Object.fromEntries(Object.entries(process.env).filter((entry): entry is [string, string] => !!entry[1]));
  await runClientProgram('queue', [id], saved.variables.NIGHTYARD_HOME ? saved : { ...saved, variables: own });
}

export const holdQueued = ({ ledger }: Services, id: string, cause: string): Promise<void> =>
  ledger.queue.hold(
    id,
    `It could not be started, and is tried again every ${RETRY_MS / 1000} s. Its host's worker must be running. ${cause}`,
    new Date(Date.now() + RETRY_MS),
  );
