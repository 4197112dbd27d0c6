import OpenAI from 'openai';
import { Stream } from 'openai/streaming';
import { orNull } from '../system/errors.js';
import { httpFetch } from '../system/http.js';
import type { AdapterRequest } from './conversation.js';

/** The `fetch` that the SDKs use. Its only deadline is the build's idle timeout. */
export function fetchFor({ idleMs }: AdapterRequest): typeof fetch {
  return async (url, init) => {
    const response = await httpFetch(`${url}`, init, idleMs);
    if (response.ok) return response;
    const { status, headers } = response;
    return new Response(plainError(await response.text().catch(() => '')) || null, { status, headers: [...headers] });
  };
}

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

/** The events of a streamed reply. A server that ignores `stream` gives one, its whole body. */
export async function* eventsOf(response: Response): AsyncGenerator<unknown> {
  if (response.headers.get('content-type')?.includes('json')) yield await response.json();
  else yield* Stream.fromSSEResponse<unknown>(response, new AbortController());
}

/** The reply stopped before its end. */
export class BrokenStream extends Error {
  constructor() {
    super('The reply broke off before its end.');
  }
}

/** An error that came in the body of a reply whose status was 200. */
export const errorInBody = (error: object): Error => new OpenAI.APIError(undefined, error, undefined, undefined);
