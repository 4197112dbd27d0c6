import { setTimeout as sleep } from 'node:timers/promises';
import { ADAPTERS } from '../../core/models/adapters.js';
import { withChanges } from '../../core/models/changes.js';
import { chargeOf } from '../../core/models/charge.js';
import type { Conversation, ModelRequest, Reply } from '../../core/models/conversation.js';
import type { Failure } from '../../core/models/failures.js';
import { afterFailure, FIRST_TRY } from '../../core/models/ladder.js';
import { measure } from '../../core/models/measure.js';
import { markedUp, worstCase } from '../../core/models/prices.js';
import { dialectOf, type Model } from '../../core/models/providers.js';
import { LOWEST_OUTPUT_LIMIT, sendInTime } from '../../core/models/send-in-time.js';
import type { Nanos } from '../../workflows/schemas/vocabulary.js';

/** A free model usually runs on the user's own machine, which may have to load it first. */
const TIMEOUT_MS = { paid: 20_000, free: 120_000 };
const MAX_WAITS = 2;
const MAX_WAIT_MS = 2000;
/** Enough for a short tool call, with little or no reasoning before it. */
const TOOL_CALL_OUTPUT = 64;
const HEADERS = { 'X-Nightyard-Role': 'doctor', 'X-Nightyard-Call': 'doctor/1' };

export interface TrialRequest extends ModelRequest {
  /** The most tokens that its input can be billed as. */
  inputBound: number;
}

/** `request` is what was sent last, with the changes that the endpoint needed. */
export type Outcome = { request: TrialRequest; spent: Nanos } & ({ reply: Reply } | { problem: string });

export const TOOL = {
  name: 'echo',
  description: 'Prints a word.',
  parameters: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
};

const saying = (text: string): Conversation => ({ messages: [{ role: 'user', text }], tools: [] });

export function keyRequest(model: Model): TrialRequest {
  const conversation = saying('Say OK.');
  return { model, conversation, outputLimit: LOWEST_OUTPUT_LIMIT, inputBound: measure(conversation, model).bound };
}

export function toolRequest(model: Model): TrialRequest {
  const conversation = { ...saying('Call echo with the word "night".'), tools: [TOOL] };
  const inputBound = measure(conversation, model).bound + (dialectOf(model).toolPromptTokens ?? 0);
  return { model, conversation, outputLimit: TOOL_CALL_OUTPUT, inputBound };
}

/** Each of these words is one token, which gives a far tighter bound than a token for each byte. */
const COMMON_WORDS = ' the and for you was not are but';

export function cacheRequest(model: Model, tokens: number): TrialRequest {
  const { conversation, inputBound } = keyRequest(model);
  const filler = { role: 'system', text: COMMON_WORDS.repeat(Math.ceil(tokens / 8)).trim() } as const;
  const messages = [filler, ...conversation.messages];
  return {
    model,
    conversation: { messages, tools: [] },
    outputLimit: LOWEST_OUTPUT_LIMIT,
    inputBound: inputBound + tokens,
  };
}

export const isFree = ({ price }: Model): boolean => worstCase(price, 1e6, 1e6) === 0;

export const highestPrice = (model: Model) => markedUp(model.price, dialectOf(model).markup);

export const mostFor = ({ model, inputBound, outputLimit }: TrialRequest): Nanos =>
  worstCase(highestPrice(model), inputBound, outputLimit);

function sendOnce(request: ModelRequest, key: string | undefined): Promise<{ reply: Reply } | Failure> {
  const ms = TIMEOUT_MS[isFree(request.model) ? 'free' : 'paid'];
  return sendInTime(request.model, { timeoutMs: ms }, (signal) =>
    ADAPTERS[request.model.api].send({ ...request, key, headers: HEADERS, idleMs: ms, signal }),
  );
}

/** Follows a build's recovery ladder, but waits only briefly, and stops at the first try that may have been billed. */
export async function send(unchanged: TrialRequest, key: string | undefined): Promise<Outcome> {
  for (let ladder = FIRST_TRY; ; ) {
    const request = { ...unchanged, ...withChanges(unchanged, ladder.changes) };
    const { endpoint, price } = request.model;
    const sent = await sendOnce(request, key);
    if ('reply' in sent) {
      const { reply } = sent;
      return { request, reply, spent: reply.usage?.input ? chargeOf(price, reply, reply.usage) : mostFor(request) };
    }
    const failed = (problem: string) => ({ request, problem, spent: sent.billed ? mostFor(request) : 0 });
    if (sent.kind === 'lost')
      return failed(`The call to ${endpoint} was lost: ${sent.message}\nCheck the server, then try again.`);

    ladder = afterFailure(ladder, sent, { request: unchanged, canCompact: false, isProven: false });
    const { move, wait, waits } = ladder;
    if (move.to === 'card') return failed(move.text);
    if (sent.billed || move.to !== 'send' || waits > MAX_WAITS || (wait?.ms ?? 0) > MAX_WAIT_MS)
      return failed(`A build would wait for ${sent.message}\nCheck the address and the server, or try again later.`);
    await sleep(wait?.ms ?? 0);
  }
}
