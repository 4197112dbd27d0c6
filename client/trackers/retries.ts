import { setTimeout as sleep } from 'node:timers/promises';
import { BlockedError } from '../../core/system/errors.js';
import { isRefusal, TrackerError } from '../../core/trackers/http.js';
import type { Tracker } from '../../core/trackers/tracker.js';
import { InputError } from '../errors.js';

const TOKENS: Record<string, string> = { GitHub: 'GITHUB_TOKEN', Jira: 'JIRA_EMAIL and JIRA_API_TOKEN' };

/** Waits out a short outage, and throws the `TrackerError` of a longer one. A refusal is bad input. */
export async function withRetries<T>({ name }: Tracker, limitMs: number, request: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + limitMs;
  for (let pause = 250; ; pause *= 2) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      const fix = isRefusal(error, 401, 403, 404) ? ` Check the name, and that ${TOKENS[name]} can reach it.` : '';
      if (isRefusal(error)) throw new InputError(error.message + fix);
      const waitMs = Math.max(pause, error.facts.pauseMs ?? 0);
      if (Date.now() + waitMs > deadline || (pause > 1000 && error.facts.pauseMs === undefined)) throw error;
      await sleep(waitMs);
    }
  }
}

/** Turns an outage into an error that a person can act on. The queue reads its cause, to know when to try again. */
export function tryAgainLater(error: unknown): never {
  throw error instanceof TrackerError ? new BlockedError(`${error.message} Try again later.`, { cause: error }) : error;
}
