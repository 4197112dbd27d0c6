const EVENTS_PER_HEARTBEAT_TIMEOUT = 500;
const SHORTEST_MS = 1000;
/** Temporal allows no more. */
const LONGEST_MS = 120_000;

/**
 * How long a worker may take over one workflow task. After a restart that task replays the whole history, and a replay
 * that always times out would stall the build, so the limit grows with the history. It should be no longer than that
 * needs, because it is also how long a build waits when a worker dies in the middle of such a task.
 */
export function workflowTaskTimeout(heartbeatMs: number, historyEvents: number): number {
  const wanted = heartbeatMs * Math.max(1, historyEvents / EVENTS_PER_HEARTBEAT_TIMEOUT);
  return Math.round(Math.min(Math.max(wanted, SHORTEST_MS), LONGEST_MS));
}
