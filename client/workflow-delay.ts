import type { WorkflowExecutionDescription } from '@temporalio/client';
import type { SharedActivities } from '../workflows/ports.js';
import { firstLine } from '../workflows/schemas/vocabulary.js';

/** One or two failures are normal when a worker restarts. */
const ATTEMPTS_TO_REPORT = 3;
const DELAY_TO_REPORT_MS = 10_000;
const STATUS_ACTIVITY: keyof SharedActivities = 'record';

type Described = Pick<WorkflowExecutionDescription, 'workflowId' | 'historyLength' | 'raw'>;

const pendingWrite = (raw: Described['raw']) =>
  raw.pendingActivities?.find(({ activityType }) => activityType?.name === STATUS_ACTIVITY);

/** When the work that a delayed workflow waits for was first due, as an ISO time. */
export function delayedSince({ raw }: Described): string | undefined {
  const since = raw.pendingWorkflowTask?.originalScheduledTime ?? pendingWrite(raw)?.scheduledTime;
  return since ? new Date(Number(since.seconds) * 1000).toISOString() : undefined;
}

/**
 * Says what holds up a running workflow, as words that follow "waiting for". These are the delays that only Temporal
 * knows of, because a workflow that has one cannot write to the ledger.
 */
export function describeDelay({ workflowId, historyLength, raw }: Described, now: number): string | undefined {
  const { attempt, startedTime, scheduledTime } = raw.pendingWorkflowTask ?? {};
  if (attempt && attempt >= ATTEMPTS_TO_REPORT)
    return `a worker that can run its workflow "${workflowId}", which has failed or timed out ${attempt - 1} times; see the worker's log`;
  if (scheduledTime && now - Number(scheduledTime.seconds) * 1000 > DELAY_TO_REPORT_MS)
    return startedTime
      ? `a worker to replay the ${historyLength} events of its workflow "${workflowId}"`
      : `a worker to take up its workflow "${workflowId}"`;

  const write = pendingWrite(raw);
  if ((write?.attempt ?? 0) < ATTEMPTS_TO_REPORT) return undefined;
  return `the ledger to store its status, so what is shown here may be out of date: ${firstLine(write?.lastFailure?.message ?? '', 300)}`;
}
