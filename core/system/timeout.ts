/**
 * Runs `work` with a signal that fires after `timeoutMs`, or as soon as `parent` does.
 *
 * `AbortSignal.any([parent, AbortSignal.timeout(ms)])` has two faults on Node 20. The garbage collector takes the timeout
 * signal, which then never fires. And the combined signal stays in memory for as long as it has a listener, which the
 * OpenAI SDK removes only when the signal fires. So the timer is our own, and the signal also fires when the work ends.
 */
export async function withTimeout<T>(
  timeoutMs: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
  try {
    return await work(parent ? AbortSignal.any([parent, stop.signal]) : stop.signal);
  } finally {
    clearTimeout(timer);
    stop.abort('The work has ended.');
  }
}
