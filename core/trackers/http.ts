import { z } from 'zod';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { codeOf, messageOf } from '../system/errors.js';
import { httpFetch } from '../system/http.js';
import { withTimeout } from '../system/timeout.js';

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
      /** It will pass by itself. Anything else is a refusal, which a person must mend. */
      isOutage?: boolean;
      /** How long the server wants to be left alone. */
      pauseMs?: number;
      /** The request may have been carried out all the same. */
      isUnsure?: boolean;
    } = {},
  ) {
    super(message);
  }
}

/** Whether the tracker has refused; with statuses, whether with one of those. */
export const isRefusal = (
  error: unknown,
  ...statuses: number[]
): error is TrackerError & { facts: { isOutage?: false } } =>
  error instanceof TrackerError &&
  !error.facts.isOutage &&
  (statuses.length === 0 || statuses.includes(error.facts.status ?? 0));

/** Undefined unless the answer is a rate limit, which GitHub may also give as a 403. */
function pauseOf(status: number, headers: Headers, text: string): number | undefined {
  const after = headers.get('retry-after');
  const isSpent = headers.get('x-ratelimit-remaining') === '0';
  const isLimit = status === 429 || (status === 403 && (isSpent || after !== null || /rate limit/i.test(text)));
  if (!isLimit && !(status === 503 && after)) return undefined;
  const reset = isSpent ? Number(headers.get('x-ratelimit-reset') ?? Number.NaN) * 1000 - Date.now() : Number.NaN;
  const asked = after === null ? reset : /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(asked) ? DEFAULT_PAUSE_MS : Math.min(Math.max(asked, 0), MAX_PAUSE_MS);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const errorBody = z.object({
  message: z.string().optional(),
  errorMessages: z.array(z.string()).optional(),
  errors: z
    .union([
      z.array(
        z.union([
          z.string(),
          z.looseObject({}).transform(({ message, field, code }) => `${message ?? `${field} ${code}`}`),
        ]),
      ),
      z.record(z.string(), z.string()).transform((fields) => Object.entries(fields).map((pair) => pair.join(': '))),
    ])
    .optional(),
});

function reasonIn(text: string): string {
  const { message, errorMessages = [], errors = [] } = errorBody.safeParse(parse(text)).data ?? {};
  return truncate([message, ...errorMessages, ...errors].filter(Boolean).join('; '), 500);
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

  async exchange<T>(method: string, path: string, body: object | undefined, shape: z.ZodType<T>) {
    const url = new URL(/^https?:/.test(path) ? path : `${this.root}${path}`);
    if (url.origin !== new URL(this.root).origin)
      throw new TrackerError(`${this.name} pointed to ${url.origin}, where its token is not sent.`);
    const { status, headers, text } = await this.fetch(method, url, body);
    const request = `${method} ${url.pathname}`;
    if (status >= 300) {
      const pauseMs = pauseOf(status, headers, text);
      // Jira answers 409 to one of two changes that meet.
      const isOutage = pauseMs !== undefined || status >= 500 || [408, 409].includes(status);
      const facts = { status, isOutage, pauseMs, isUnsure: status >= 500 && status !== 503 };
      const reason = reasonIn(text).replace(/\.$/, '');
      throw new TrackerError(`${this.name} answered ${status} to ${request}${reason && `: ${reason}`}.`, facts);
    }
    const parsed = shape.safeParse(parse(text));
    if (parsed.success) return { body: parsed.data, headers };
    const facts = { isOutage: true, isUnsure: true };
    throw new TrackerError(
      `${this.name}'s answer to ${request} is not what its API gives. Is ${this.root} right?`,
      facts,
    );
  }

  private async fetch(method: string, url: URL, body: object | undefined) {
    try {
      return await withTimeout(TIMEOUT_MS, this.signal, async (signal) => {
        const response = await httpFetch(url, {
          method,
          headers: { 'user-agent': 'nightyard', ...(body && { 'content-type': 'application/json' }), ...this.headers },
          body: body && JSON.stringify(body),
          signal,
        });
        return { status: response.status, headers: response.headers, text: await response.text() };
      });
    } catch (error) {
      this.signal?.throwIfAborted();
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      const isUnsure = !/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT/.test(codeOf(cause) ?? '');
      const reason = messageOf(cause) || codeOf(cause);
      throw new TrackerError(`${this.name} cannot be reached at ${url.origin}: ${reason}.`, {
        isOutage: true,
        isUnsure,
      });
    }
  }
}
