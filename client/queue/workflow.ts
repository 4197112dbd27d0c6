import { nudgeSignal } from '../../workflows/schemas/messages.js';
import { queueId } from '../../workflows/schemas/queue.js';
import type { Nudge } from '../../workflows/schemas/tracking.js';
import type { Workflows } from '../../workflows/schemas/workflows.js';
import type { Session } from '../session.js';

/** Has the queue's workflow look at the ledger again, and starts it if it is not running. */
export async function nudgeQueue(session: Session): Promise<void> {
  const { temporal, installation } = session;
  const ledger = await session.ledger.id();
  await session.withDeadline(() =>
    temporal.workflow.signalWithStart<Workflows['queue'], [Nudge]>('queue', {
      workflowId: queueId(ledger),
      taskQueue: installation.queues(ledger).shared,
      signal: nudgeSignal,
      signalArgs: [{}],
    }),
  );
}

/** Starts the workflow again if it has gone, as when someone has terminated it. */
export async function reviveQueue(session: Session): Promise<void> {
  const described = await session.describe(queueId(await session.ledger.id()));
  if (described?.status.name !== 'RUNNING') await nudgeQueue(session);
}
