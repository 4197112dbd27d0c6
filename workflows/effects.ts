import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  proxyActivities,
  workflowInfo,
} from '@temporalio/workflow';
import { type HostActivities, type SharedActivities, TROUBLE } from './ports.js';
import type { Halt, Halted } from './schemas/agent.js';
import type { Site } from './schemas/state.js';
import { clip } from './schemas/vocabulary.js';

const HISTORY_BYTES = 4_000_000;

// Activities keep their own deadlines, and heartbeats find a dead worker. Retries have no limit because an activity
// that cannot go on says so itself, by raising trouble.
const options = (site: Site, summary: string): ActivityOptions => ({
  summary: clip(summary, 100),
  startToCloseTimeout: '24h',
  heartbeatTimeout: site.policy.heartbeatMs,
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry: { initialInterval: 100, maximumInterval: 2000 },
});

export const anywhere = (site: Site, summary: string) => proxyActivities<SharedActivities>(options(site, summary));

export const onHost = (site: Site, summary: string) =>
  proxyActivities<HostActivities>({ ...options(site, summary), taskQueue: site.hostQueue });

export const halted = (halt: Halt): Halted => ({ kind: 'halted', halt });

/** Turns trouble that a person can mend into a value. Any other failure is thrown on. */
export async function catchTrouble<T>(work: () => Promise<T>): Promise<T | Halted> {
  try {
    return await work();
  } catch (error) {
    const cause = error instanceof ActivityFailure ? error.cause : undefined;
    if (cause instanceof ApplicationFailure && cause.type === TROUBLE) {
      return halted({ why: 'blocked', trouble: cause.message });
    }
    throw error;
  }
}

export function historyIsLong({ policy }: Site): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength > policy.historyEvents || historySize > HISTORY_BYTES;
}

/** Like `Promise.all`, but nothing is left running when it throws. */
export async function allFinished<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
