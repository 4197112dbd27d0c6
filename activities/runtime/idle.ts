import type { BuildContext } from '../../core/context/build-context.js';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';

const POLL_MS = 1000;
/** An agent may wait for a card for days, or its build may have moved to another host. */
const IDLE_MS = 3600_000;

export type Unwanted = 'idle' | 'restarted' | 'ended';

/**
 * Watches processes that outlive the activity which started them, and calls `close` once they are no longer wanted.
 * `idleSince` gives nothing while an activity uses them. Returns a function that ends the watching.
 */
export function closeWhenUnwanted(
  { id, ledger, services }: BuildContext,
  idleSince: () => number | undefined,
  close: (reason: Unwanted) => Promise<unknown>,
): () => void {
  async function look() {
    const since = idleSince();
    if (since && Date.now() - since > IDLE_MS) return close('idle');
    if (since && services.draining.aborted) return close('restarted');
    const record = await ledger.builds.find(id);
    return (!record || hasEnded(record.headline.state)) && close('ended');
  }
  const poll = setInterval(() => void look().catch(() => {}), POLL_MS);
  return () => clearInterval(poll);
}
