import type { Services } from '../../core/context/build-context.js';

/** Notes that the queue has run dry after these builds, so that it is reported once. */
export async function reportDryQueue({ ledger }: Services, builds: string[]): Promise<void> {
  await ledger.queue.markReported(builds);
}
