import { z } from 'zod';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { codeOf, messageOf, orNull } from '../system/errors.js';
import { httpFetch, retryAfterMs } from '../system/http.js';
import { neverConnected } from '../system/network.js';
import { withTimeout } from '../system/timeout.js';

/** No list is read beyond this many pages. */
export const MAX_PAGES = 30;
const TIMEOUT_MS = 30_000;
/** What GitHub asks for when a limit names no time. */
const DEFAULT_PAUSE_MS = 60_000;
const MAX_PAUSE_MS = 3600_000;

export class TrackerError extends Error {
  override readonly name = 'TrackerError';

  constructor(
    message: string,
    readonly facts: {
      status?: number;
      /** The error will pass by itself. Any other error is a refusal, which a person must fix. */
      isOutage?: boolean;
      /** How long the server wants to be left alone. */
      pauseMs?: number;
      /** The request may have been carried out all the same. */
      isUnsure?: boolean;
      /** The fields of the request that Jira rejected. */
      fields?: string[];
    } = {},
  ) {
    super(message);
  }
}

/** Whether the tracker refused the request. If statuses are given, the refusal must have one of them. */
export const isRefusal = (
  error: unknown,
  ...statuses: number[]
): error is TrackerError & { facts: { isOutage?: false } } =>
  error instanceof TrackerError &&
  !error.facts.isOutage &&
  (statuses.length === 0 || statuses.includes(error.facts.status ?? 0));

/** How long a rate limit asks us to wait, or undefined for any other answer. GitHub may send a limit as a 403. */
function pauseOf(status: number, headers: Headers, text: string): number | undefined {
  const after = headers.get('retry-after');
  const isSpent = headers.get('x-ratelimit-remaining') === '0';
  const isLimit = status === 429 || (status === 403 && (isSpent || after !== null || /rate limit/i.test(text)));
  if (!isLimit && !(status === 503 && after)) return undefined;
  const reset = isSpent ? Number(headers.get('x-ratelimit-reset') ?? Number.NaN) * 1000 - Date.now() : Number.NaN;
  const asked = after === null ? reset : retryAfterMs(after);
  return Number.isNaN(asked) ? DEFAULT_PAUSE_MS : Math.min(Math.max(asked, 0), MAX_PAUSE_MS);
}

const gitHubError = z.looseObject({}).transform(({ message, field, code }) => `${message ?? `${field} ${code}`}`);
const errorBody = z.object({
  message: z.string().optional(),
  errorMessages: z.array(z.string()).optional(),
  errors: z.union([z.array(z.union([z.string(), gitHubError])), z.record(z.string(), z.string())]).optional(),
});

/** GitHub lists its errors, and Jira gives them by field. */
function readError(body: unknown): { reason: string; fields: string[] } {
  const { message, errorMessages = [], errors = [] } = errorBody.safeParse(body).data ?? {};
  const details = Array.isArray(errors) ? errors : Object.entries(errors).map((pair) => pair.join(': '));
  const reason = truncate([message, ...errorMessages, ...details].filter(Boolean).join('; '), 500);
  return { reason: reason.replace(/\.$/, ''), fields: Array.isArray(errors) ? [] : Object.keys(errors) };
}

/** A JSON API. It tries each request once: whoever calls it knows whether to wait, and what is safe to repeat. */
export class TrackerApi {
  constructor(
    private readonly name: string,
    private readonly root: string,
    private readonly headers: Record<string, string>,
    private readonly signal?: AbortSignal,
  ) {}

  async get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return (await this.exchange('GET', path, undefined, shape)).body;
  }

  async send<T>(method: 'POST' | 'PUT' | 'PATCH', path: string, body: object, shape: z.ZodType<T>): Promise<T> {
    return (await this.exchange(method, path, body, shape)).body;
  }

  /** Sends a request whose answer is not needed. */
  async write(method: 'POST' | 'PUT' | 'PATCH', path: string, body: object): Promise<void> {
    await this.exchange(method, path, body, z.unknown());
  }

  async exchange<T>(
    method: string,
    path: string,
    body: object | undefined,
    shape: z.ZodType<T>,
    more: Record<string, string> = {},
  ) {
    const url = new URL(/^https?:/.test(path) ? path : `${this.root}${path}`);
    if (url.origin !== new URL(this.root).origin)
      throw new TrackerError(`${this.name} pointed to ${url.origin}, where its token is not sent.`);
    const { status, headers, text } = await this.fetch(method, url, body, more);
    const request = `${method} ${url.pathname}`;
    const json: unknown = orNull(() => JSON.parse(text));
    if (status >= 300) {
      const pauseMs = pauseOf(status, headers, text);
      // Jira answers 409 when two changes to an issue collide.
      const isOutage = pauseMs !== undefined || status >= 500 || [408, 409].includes(status);
      const { reason, fields } = readError(json);
      const facts = { status, isOutage, pauseMs, fields, isUnsure: status >= 500 && status !== 503 };
      throw new TrackerError(`${this.name} answered ${status} to ${request}${reason && `: ${reason}`}.`, facts);
    }
    const parsed = shape.safeParse(json);
    if (parsed.success) return { body: parsed.data, headers, text };
    const message = `${this.name} gave an unexpected answer to ${request}. Check that ${this.root} is its API.`;
    throw new TrackerError(message, { isOutage: true, isUnsure: true });
  }

  private async fetch(method: string, url: URL, body: object | undefined, more: Record<string, string>) {
    try {
      return await withTimeout(TIMEOUT_MS, this.signal, async (signal) => {
        const response = await httpFetch(url, {
          method,
          headers: {
            'user-agent': 'nightyard',
            ...(body && { 'content-type': 'application/json' }),
            ...this.headers,
            ...more,
          },
          body: body && JSON.stringify(body),
          signal,
        });
        return { status: response.status, headers: response.headers, text: await response.text() };
      });
    } catch (error) {
      this.signal?.throwIfAborted();
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      const isUnsure = !neverConnected(codeOf(cause));
      const message = `${this.name} cannot be reached at ${url.origin}: ${messageOf(cause) || codeOf(cause)}.`;
      throw new TrackerError(message, { isOutage: true, isUnsure });
    }
  }
}
