import type { ModelSettings } from '../config/settings.js';
import { codeOf, messageOf } from '../system/errors.js';
import { retryAfterMs } from '../system/http.js';
import { neverConnected } from '../system/network.js';
import { BrokenStream } from './http.js';

/**
 * What a failed try means, as far as its status and code tell.
 * - `wait`: the endpoint cannot answer now.
 * - `lost`: the model may have done the work, but no whole reply arrived.
 * - `overflow`: the request is too long.
 * - `rejected`: something else is wrong with the request, which the recovery ladder has to find.
 * - `blocked`: only a person can help.
 */
export interface Failure {
  kind: 'wait' | 'lost' | 'overflow' | 'rejected' | 'blocked';
  /** For a card if the kind is `blocked`. If it is `wait`, this says what is waited for. */
  message: string;
  /** The endpoint may have charged for it. */
  billed: boolean;
  /** The endpoint's own words, if it said any. */
  quote?: string;
  status?: number | undefined;
  /** The wait that the endpoint asked for. */
  afterMs?: number | undefined;
  /** A server error, which either an outage or this one request may have caused. */
  mayBeRequest?: boolean;
  /** What blocks it is its model or its content, so other requests to the endpoint may still be answered. */
  sparesOthers?: boolean;
}

const BAD_CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|^ERR_SSL_WRONG_VERSION/;
const GATEWAY_TIMEOUTS = [504, 524];
const UNAVAILABLE = [408, 409, 503, 529];

// These words only spare the ladder some tries, or a person some waiting. What they miss still ends well.
const QUOTA = /insufficient_quota|credit.balance|(usage|spend).limit|billing_|insufficient (balance|credits)/i;
const POLICY = /content.?(filter|policy)|_policy\b|policy.violation|usage polic|invalid_prompt|moderation/i;
const OVERFLOW = /context.(length|window|size)|(prompt|input|request).(is.)?too.(long|large)/i;
const UNKNOWN_MODEL = /model_not_found|model\b[^.,]{0,60} (not found|not exist)|(unknown|invalid|no such) model\b/i;

/** An error inside a stream has no status, so its type or code stands for one. Any other counts as a 500. */
const STATUS_IN_STREAM: [RegExp, number][] = [
  [/rate.limit|slow_down|too.many.requests/i, 429],
  [/overload|unavailable/i, 503],
  [/authentication_error|permission_error/, 401],
  [/"(invalid|unsupported)_/, 400],
];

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

/** The text of the card for a request that the provider's policy forbids. */
export const refusalCard = (model: string, reason: string): string =>
  `${model} declined a request: ${reason}\nThe same request would be declined again. Retry with another --model, or cancel and reword the goal.`;

export function classify(error: unknown, model: ModelSettings): Failure {
  if (error instanceof BrokenStream && error.cause) {
    const failure = classify(error.cause, model);
    if (failure.kind === 'blocked' || failure.kind === 'lost') return { ...failure, billed: true };
    return { ...failure, kind: 'lost', billed: true, message: failure.quote ?? failure.message };
  }
  const { status, error: body } = error as EndpointError;
  return status === undefined && body === undefined
    ? classifyConnection(error, model.endpoint)
    : classifyAnswer(error, model);
}

function classifyAnswer(error: unknown, { endpoint, model }: ModelSettings): Failure {
  const { status: sent, headers, error: body } = error as EndpointError;
  const { code, param, metadata } = (body ?? {}) as { code?: unknown; param?: unknown; metadata?: { raw?: unknown } };
  const message = messageOf(error);
  // A gateway's own message may say only that the provider failed, with the provider's words beside it.
  const details = [param, metadata?.raw].filter((detail) => typeof detail === 'string' && !message.includes(detail));
  const quote = [message, ...details.map((detail) => `(${detail})`)].join(' ').slice(0, 700);
  const all = `${quote} ${JSON.stringify(body ?? '')}`;
  const stated = sent ?? (Number(code) >= 400 ? Number(code) : undefined);
  const status = stated ?? STATUS_IN_STREAM.find(([words]) => words.test(all))?.[1] ?? 500;
  const afterMs = retryAfter(headers);
  const failure = (kind: Failure['kind'], text = quote): Failure => ({
    kind,
    message: text,
    billed: kind === 'lost',
    quote,
    status,
    afterMs,
  });
  const blocked = (cause: string, fix: string) => failure('blocked', `${cause}: ${quote}\n${fix}`);

  // A server error may quote what the model wrote, so words in it do not stop a build.
  const says = (words: RegExp) => (stated ?? 0) < 500 && words.test(all);

  if ((says(QUOTA) || status === 402) && !(status === 402 && afterMs))
    return blocked(`The quota or credit at ${endpoint} is used up`, 'Add to it, then retry.');
  // A request above the limit for a whole minute would be refused for ever, but a shorter one may pass.
  if (status === 413 || /request too large/i.test(all)) return failure('overflow');
  if (status === 429 || status === 402 || says(/rate_limit|slow_down/))
    return failure('wait', `a rate limit at ${endpoint}: ${quote}`);
  if (UNAVAILABLE.includes(status)) return failure('wait', `${endpoint} to recover: ${quote}`);
  if (says(POLICY)) return { ...failure('blocked', refusalCard(model, quote)), sparesOthers: true };
  if (OVERFLOW.test(all)) return failure('overflow');
  if (status < 500 && UNKNOWN_MODEL.test(all)) {
    const cause = `${endpoint} does not know the model ${model}, or does not let this key use it`;
    return { ...blocked(cause, 'Check the endpoint, or retry with --model NAME.'), sparesOthers: true };
  }
  if (status === 401 || status === 403)
    return blocked(`${endpoint} refused the key`, 'Set the right key in your shell, then retry from that shell.');
  // A gateway gave up on the model, which may have done the work all the same.
  if (GATEWAY_TIMEOUTS.includes(status)) return failure('lost');
  if (status >= 500) return { ...failure('wait', `${endpoint} to recover: ${quote}`), mayBeRequest: true };
  return failure('rejected');
}

function classifyConnection(error: unknown, endpoint: string): Failure {
  const causes = [...causesOf(error)];
  const codes = causes.flatMap((cause) => codeOf(cause) ?? []);
  const detail = messageOf(causes.at(-1)) || codes.join();
  if (codes.some((code) => BAD_CERTIFICATE.test(code)) || detail === 'bad port') {
    const message = `No safe connection to ${endpoint} can be made: ${detail}\nCheck its address and certificate, then retry.`;
    return { kind: 'blocked', billed: false, message };
  }
  if (codes.some(neverConnected))
    return { kind: 'wait', billed: false, message: `a connection to ${endpoint}: ${detail}` };
  return { kind: 'lost', billed: true, message: detail };
}
