import OpenAI from 'openai';
import { Stream } from 'openai/streaming';
import { orNull } from '../system/errors.js';
import { httpFetch } from '../system/http.js';
import type { AdapterRequest, Reply, ReplyReader } from './conversation.js';

/** The `fetch` that the SDKs use. Its only deadline is the build's idle timeout. */
export function fetchFor({ idleMs }: Pick<AdapterRequest, 'idleMs'>): typeof fetch {
  return async (url, init) => {
    const response = await httpFetch(`${url}`, { ...init, body: wellFormed(`${init?.body}`) }, idleMs);
    if (response.ok) return response;
    const { status, headers } = response;
    return new Response(plainError(await response.text().catch(() => '')) || null, { status, headers: [...headers] });
  };
}

/**
 * Replaces half characters, which are left wherever text is cut inside an emoji, and which some endpoints refuse.
 * JSON.stringify escapes a surrogate only if it stands alone.
 */
const wellFormed = (json: string): string =>
  json.replace(/\\(\\|ud[89a-f][\da-f]{2})/g, (escaped, what) => (what === '\\' ? escaped : '\ufffd'));

/** The SDKs drop a JSON body with no `error` at its top. Gemini puts it in an array, and vLLM leaves it out. */
function plainError(text: string): string {
  const [body] = [orNull(() => JSON.parse(text))].flat();
  return body === null || body === undefined ? text : JSON.stringify(body.error ? body : { error: body });
}

/** Retries and deadlines are ours, not an SDK's: each try needs its own reservation. */
export const NO_DEADLINE = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' } as const;

export function openAiClient(request: AdapterRequest): OpenAI {
  const { model, key, headers } = request;
  return new OpenAI({
    baseURL: model.endpoint,
    apiKey: key ?? 'none',
    // Null keeps the SDK from reading these from the worker's environment.
    organization: null,
    project: null,
    defaultHeaders: { ...headers, ...(key ? {} : { Authorization: null }) },
    fetch: fetchFor(request),
    ...NO_DEADLINE,
  });
}

export const isWhole = ({ headers }: Response): boolean => headers.get('content-type')?.includes('json') ?? false;

/** The events of a streamed reply. A server that ignores `stream` gives one, its whole body. */
export async function* eventsOf(response: Response): AsyncGenerator<unknown> {
  if (isWhole(response)) yield await response.json();
  else yield* Stream.fromSSEResponse<unknown>(response, new AbortController());
}

/** The reply stopped before its end. The cause is the error that stopped it, if there was one. */
export class BrokenStream extends Error {
  constructor(cause?: unknown) {
    super('The reply broke off before its end.', { cause });
  }
}

/** Reads a reply with one API's reader, and applies the rules that hold for all. */
export async function readStream<Event>(
  { outputLimit }: Pick<AdapterRequest, 'outputLimit'>,
  events: AsyncIterable<Event>,
  read: ReplyReader<Event>,
): Promise<Reply> {
  const progress = { hasOutput: false };
  const reply = await read(events, progress).catch((error: unknown) => {
    throw progress.hasOutput ? new BrokenStream(error) : error;
  });
  // Some servers close a call that the limit cut short, and report it as whole. Only the count gives that away.
  return { ...reply, cutOff: reply.cutOff || reply.usage?.output === outputLimit };
}

/** An error that came in the body of a reply whose status was 200. */
export const errorInBody = (error: unknown): Error =>
  new OpenAI.APIError(undefined, typeof error === 'object' ? { ...error } : { message: error }, undefined, undefined);
