import type { ModelSettings } from '../config/settings.js';
import { codeOf, messageOf } from '../system/errors.js';
import { retryAfterMs } from '../system/http.js';

/** What a failed try means. `billed` says that the endpoint may have charged for it. */
export type Failure = { message: string; billed: boolean } & (
  | { kind: 'wait'; afterMs?: number | undefined }
  | { kind: 'lost' | 'overflow' | 'rejected' | 'blocked' }
);

/** Errors from before a byte of the request was sent. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^ERR_SSL_WRONG_VERSION/;
const GATEWAY_TIMEOUTS = [504, 524];

const QUOTA = /insufficient_quota|credit.balance|(usage|spend).limit|billing_|insufficient (balance|credits)/i;
const OVERFLOW = [
  /context_length_exceeded|context window/i, // OpenAI
  /exceed_context_size_error|available context size/i, // llama.cpp
  /maximum context length/i, // OpenRouter, vLLM, DeepSeek
  /prompt is too long|request_too_large/i, // Anthropic
  /input token count/i, // Gemini
];
const UNKNOWN_MODEL =
  /model_not_found|model.{0,80}(not found|not exist|unknown|invalid)|(unknown|invalid|no such) model/i;

interface EndpointError {
  status?: number | undefined;
  headers?: Headers | undefined;
  error?: unknown;
}

function* causesOf(error: unknown): Generator<unknown> {
  for (let cause = error; cause; cause = cause instanceof Error ? cause.cause : undefined) yield cause;
}

function retryAfter(headers: Headers | undefined): number | undefined {
  const ms = headers?.get('retry-after-ms');
  const wait = ms ? Number(ms) : retryAfterMs(headers?.get('retry-after'));
  return Number.isFinite(wait) ? Math.max(1, Math.ceil(wait)) : undefined;
}

const blockedBy = (cause: string, fix: string): Failure => ({
  kind: 'blocked',
  billed: false,
  message: `${cause}\n${fix}`,
});

export function classify(error: unknown, { endpoint, model }: ModelSettings): Failure {
  const { status: sent, headers, error: body } = error as EndpointError;
  if (sent === undefined && body === undefined) return classifyConnection(error, endpoint);

  // An error inside a reply of status 200 may carry the status as its code, as OpenRouter's do.
  const inner = typeof body === 'object' && body !== null && 'code' in body ? body.code : undefined;
  const status = sent ?? (typeof inner === 'number' ? inner : undefined);
  const reason = messageOf(error).slice(0, 500);
  const all = `${reason} ${JSON.stringify(body ?? '')}`;
  const afterMs = retryAfter(headers);
  const blocked = (cause: string, fix: string) => blockedBy(`${cause}: ${reason}`, fix);

  if ((QUOTA.test(all) || status === 402) && !(status === 402 && afterMs)) {
    return blocked(`The quota or credit at ${endpoint} is used up`, 'Add to it, then retry.');
  }
  // A request above the limit for a whole minute would be refused for ever, but a shorter one may pass.
  if (status === 413 || /request too large/i.test(all)) return { kind: 'overflow', billed: false, message: reason };
  if (status === 429 || status === 402 || /rate_limit|slow_down/.test(all)) {
    return { kind: 'wait', billed: false, afterMs, message: `a rate limit at ${endpoint}: ${reason}` };
  }
  if (OVERFLOW.some((pattern) => pattern.test(all))) return { kind: 'overflow', billed: false, message: reason };
  if (status === 401 || status === 403)
    return blocked(`${endpoint} refused the key`, 'Set the right key in your shell, then retry from that shell.');
  if (sent === undefined || GATEWAY_TIMEOUTS.includes(sent)) {
    // It had begun to answer, or a gateway gave up on it: either way the model may have done the work.
    if (status === undefined || status >= 500) return { kind: 'lost', billed: true, message: reason };
  }
  if (status !== undefined && (status >= 500 || status === 408 || status === 409)) {
    return { kind: 'wait', billed: false, afterMs, message: `${endpoint} to recover: ${reason}` };
  }
  if (status === 404 || UNKNOWN_MODEL.test(all)) {
    return blocked(
      `${endpoint} does not know the model ${model}, or the path`,
      'Check the endpoint, or retry with --model NAME.',
    );
  }
  return { kind: 'rejected', billed: false, message: reason };
}

function classifyConnection(error: unknown, endpoint: string): Failure {
  const causes = [...causesOf(error)];
  const codes = causes.flatMap((cause) => codeOf(cause) ?? []);
  const detail = messageOf(causes.at(-1)) || codes.join();
  if (codes.some((code) => BAD_CERTIFICATE.test(code)) || detail === 'bad port')
    return blockedBy(
      `No safe connection to ${endpoint} can be made: ${detail}`,
      'Check its address and certificate, then retry.',
    );
  if (codes.some((code) => NEVER_CONNECTED.test(code)))
    return { kind: 'wait', billed: false, message: `a connection to ${endpoint}: ${detail}` };
  return { kind: 'lost', billed: true, message: detail };
}
