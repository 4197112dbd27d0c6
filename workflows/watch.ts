import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { HostActivities } from './ports.js';
import type { ScheduledPoll } from './schemas/queue.js';

/** What a watch's Schedule starts. A poll that fails is not retried, since the next one does all that it left undone. */
export async function watchLabel({ id, hostQueue }: ScheduledPoll): Promise<void> {
  const { pollWatch } = proxyActivities<HostActivities>({
    taskQueue: hostQueue,
    scheduleToStartTimeout: '1m',
    startToCloseTimeout: '30m',
    heartbeatTimeout: '10s',
    retry: { maximumAttempts: 1 },
  });
  await pollWatch({ id, sharedQueue: workflowInfo().taskQueue });
}
