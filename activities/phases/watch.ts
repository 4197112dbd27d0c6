import { Context } from '@temporalio/activity';
import { WorkflowNotFoundError } from '@temporalio/common';
import type { Services } from '../../core/context/build-context.js';
import { Poll } from '../../core/trackers/watch/poll.js';
import { nudgeSignal } from '../../workflows/schemas/messages.js';
import { queueId } from '../../workflows/schemas/queue.js';
import { withHeartbeats } from '../runtime/heartbeats.js';

export async function pollWatch({ ledger, home }: Services, id: string, sharedQueue: string): Promise<void> {
  const activity = Context.current();
  const { workflow } = activity.client;
  const watch = await ledger.watches.find(id);
  if (!watch) return;
  const workflowId = queueId(await ledger.id());
  const nudge = { workflowId, taskQueue: sharedQueue, signal: nudgeSignal, signalArgs: [{}] as [object] };
  const workflows = {
    nudgeQueue: async () => void (await workflow.signalWithStart('queue', nudge)),
    async cancelBuild(build: string) {
      // A workflow that has just ended can no longer be cancelled.
      await workflow
        .getHandle(build)
        .cancel()
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
    },
  };
  await withHeartbeats(() => new Poll({ ledger, home, watch }, activity.cancellationSignal).run(workflows));
}
