import { BlockedError } from '../system/errors.js';
import { withTimeout } from '../system/timeout.js';
import type { Reply } from './conversation.js';
import { classify, type Failure } from './failures.js';
import type { Model } from './providers.js';

/** The lowest output limit that every API accepts. */
export const LOWEST_OUTPUT_LIMIT = 16;

/** Makes one try of a request, and returns its reply or how it failed. It throws only on a cancellation, or for a card. */
export function sendInTime(
  model: Model,
  { timeoutMs, cancelled }: { timeoutMs: number; cancelled?: AbortSignal },
  send: (signal: AbortSignal) => Promise<Reply>,
): Promise<{ reply: Reply } | Failure> {
  return withTimeout(timeoutMs, cancelled, async (signal) => {
    try {
      signal.throwIfAborted();
      return { reply: await send(signal) };
    } catch (error) {
      cancelled?.throwIfAborted();
      if (error instanceof BlockedError) throw error;
      return signal.aborted
        ? { kind: 'lost', billed: true, message: `no whole reply in ${timeoutMs / 1000} s` }
        : classify(error, model);
    }
  });
}
