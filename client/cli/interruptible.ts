/** Sets the exit code by whether `work` succeeds. Ctrl-C stops it through the signal, so that its workspaces are removed. */
export async function interruptible(work: (signal: AbortSignal) => Promise<boolean>): Promise<void> {
  const interrupt = new AbortController();
  process.once('SIGINT', () => interrupt.abort());
  try {
    process.exitCode = (await work(interrupt.signal)) ? 0 : 1;
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    process.exitCode = 130;
  }
}
