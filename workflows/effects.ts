import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  proxyActivities,
  proxyLocalActivities,
  scheduleActivity,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import {
  BLOCKED_FAILURE,
  type BuildScoped,
  type HostActivities,
  MOVED_FAILURE,
  type SharedActivities,
} from './ports.js';
import type { Halt, Halted } from './schemas/agent.js';
import type { BuildRef } from './schemas/state.js';
import { truncate } from './schemas/vocabulary.js';

const HISTORY_BYTES = 4_000_000;
const MAX_START_TIMEOUT_MS = 300_000;

// Activities keep their own deadlines, and heartbeats find a dead worker. Retries have no limit because an activity
// that cannot go on says so itself, by throwing a `BlockedError`.
const options = (buildRef: BuildRef, summary: string): ActivityOptions => ({
  summary: truncate(summary, 100),
  startToCloseTimeout: '24h',
  heartbeatTimeout: buildRef.policy.heartbeatMs,
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry: { initialInterval: 100, maximumInterval: 2000 },
});

/** Activities that any worker can run. `summary` labels the call on the timeline of Temporal's Web UI. */
export const sharedActivities = (buildRef: BuildRef, summary: string) =>
  proxyActivities<SharedActivities>(options(buildRef, summary));

/** Activities that need the build's files, and so run on the host that holds them. */
export const hostActivities = (buildRef: BuildRef, summary: string): HostActivities =>
  buildRef.policy.movable
    ? new Proxy({} as HostActivities, {
        get: (_, name: string) => (input: BuildScoped) => runOnCurrentHost(buildRef, summary, name, input),
      })
    : proxyActivities<HostActivities>({ ...options(buildRef, summary), taskQueue: buildRef.hostQueue });

/** Local activities, if the build's files are with the worker that runs this workflow, as they are on the local stack. */
export const localActivities = (buildRef: BuildRef, summary: string) =>
  buildRef.hostQueue === workflowInfo().taskQueue
    ? proxyLocalActivities<Pick<SharedActivities, 'startTools'>>({
        summary: truncate(summary, 100),
        startToCloseTimeout: '1m',
      })
    : undefined;

/** The queue of the host that this run last found its build on. Each run of a workflow has its own module state. */
let lastHost: string | undefined;

export const knownHost = (given: string): string => lastHost ?? given;

/** Runs a host activity of a movable build. If the host does not start it, or has lost the build, finds the host again. */
async function runOnCurrentHost(
  buildRef: BuildRef,
  summary: string,
  name: string,
  input: BuildScoped,
): Promise<unknown> {
  let taskQueue = knownHost(buildRef.hostQueue);
  // The timeout doubles, so that a host that is alive but overloaded cannot fill the history with retries.
  for (let timeout = buildRef.policy.heartbeatMs; ; timeout = Math.min(2 * timeout, MAX_START_TIMEOUT_MS)) {
    try {
      if (!taskQueue)
        taskQueue = lastHost = await sharedActivities(buildRef, 'find the host').placeBuild({ build: buildRef.build });
      const there = { ...options(buildRef, summary), taskQueue, scheduleToStartTimeout: timeout };
      return await scheduleActivity(name, [{ ...input, movable: true }], there);
    } catch (error) {
      // A lost host cannot confirm a cancellation. Its timeout must not fail the build.
      if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Cancelled');
      const cause = error instanceof ActivityFailure ? error.cause : undefined;
      const isUnserved = cause instanceof TimeoutFailure && cause.timeoutType === 'SCHEDULE_TO_START';
      if (!isUnserved && !(cause instanceof ApplicationFailure && cause.type === MOVED_FAILURE)) throw error;
      taskQueue = '';
    }
  }
}

export const halted = (halt: Halt): Halted => ({ kind: 'halted', halt });

/** Returns a halt if an activity meets a problem that a person can fix. Any other failure is rethrown. */
export async function catchBlocked<T>(work: () => Promise<T>): Promise<T | Halted> {
  try {
    return await work();
  } catch (error) {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    if (cause instanceof ApplicationFailure && cause.type === BLOCKED_FAILURE) {
      return halted({ why: 'blocked', trouble: cause.message });
    }
    throw error;
  }
}

export function historyIsLong({ policy }: BuildRef): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > policy.historyEvents || historySize > HISTORY_BYTES;
}

/** Like `Promise.all`, but nothing is left running when it throws. */
export async function allFinished<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
