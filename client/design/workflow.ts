import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { BuildRecord } from '../../activities/ledger/store.js';
import type { Session } from '../session.js';

/** Starts a batch's workflow, unless it has been started already. */
export async function startBatchWorkflow(session: Session, { input }: Pick<BuildRecord, 'input'>): Promise<void> {
  try {
    await session.temporal.workflow.start('designBatch', {
      workflowId: input.id,
      taskQueue: session.installation.queues(await session.ledger.id()).shared,
      args: [input],
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      workflowTaskTimeout: input.policy.taskTimeoutMs,
      staticSummary: 'Design edits',
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}
