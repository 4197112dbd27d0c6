import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { HostActivities, ScheduledReview } from './ports.js';

/** What a Schedule starts. A review keeps its progress in the ledger under its id, so a retry goes on from there. */
export async function selfReview({ hostQueue, ...review }: ScheduledReview & { hostQueue: string }): Promise<void> {
  const { runSelfReview } = proxyActivities<HostActivities>({
    taskQueue: hostQueue,
    summary: `${review.mode} review`,
    startToCloseTimeout: '24h',
    heartbeatTimeout: '30s',
    retry: { maximumInterval: '5m', maximumAttempts: 10 },
  });
  await runSelfReview({ ...review, id: workflowInfo().workflowId.replace(/[^\w-]/g, '') });
}
