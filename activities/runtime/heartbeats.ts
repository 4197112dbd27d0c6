import { Context } from '@temporalio/activity';

/** Tells Temporal that the activity is alive for as long as `work` runs, except while `isSilent` is true. */
export async function withHeartbeats<T>(work: () => Promise<T>, isSilent = () => false): Promise<T> {
  const activity = Context.current();
  const everyMs = Math.min(1000, (activity.info.heartbeatTimeoutMs ?? 4000) / 4);
  const timer = setInterval(() => isSilent() || activity.heartbeat(), everyMs);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
