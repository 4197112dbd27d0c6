import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelSettings } from '../../core/config/settings.js';
import { accountOf, type CallEnd, CUT_OFF, type Headroom } from '../../core/ledger/money.js';
import { ADAPTERS } from '../../core/models/adapters.js';
import { type Conversation, originOf, type Reply, type Sendable } from '../../core/models/conversation.js';
import { classify, type Failure } from '../../core/models/failures.js';
import { affordableOutput, costOf, worstCase } from '../../core/models/prices.js';
import { BlockedError, RetryLaterError } from '../../core/system/errors.js';
import { withTimeout } from '../../core/system/timeout.js';
import type { Agent, AgentRef, Halt } from '../../workflows/schemas/agent.js';
import { dollars, toNanos, toUsd } from '../../workflows/schemas/vocabulary.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';

const LEAST_OUTPUT = 2048;
const MAX_LOSSES = 3;
const MAX_ADAPTATIONS = 4;
const ADVISORY_TRIES = 3;
const ADVISORY_WAIT_MS = 60_000;

interface ModelRequest {
  agent: AgentRef & Pick<Agent, 'advisory'>;
  model: ModelSettings;
  conversation: Conversation;
  /** An upper bound on the request's tokens. */
  inputBound: number;
  outputLimit: number;
  /** How often a person has had this call tried again. */
  round: number;
}

type Reservation = { id: number; outputLimit: number };

type CallResult = { kind: 'replied'; reply: Reply } | { kind: 'overflow' } | { kind: 'halted'; halt: Halt };

const blocked = (trouble: string): CallResult => ({ kind: 'halted', halt: { why: 'blocked', trouble } });

/** What a dead attempt had in flight becomes unconfirmed spend, so that no other call waits on it. */
export async function abandonEarlierTries({ build, id, interrupted }: Step): Promise<void> {
  if (interrupted) await build.ledger.money.abandon(build.id, id);
}

/** Makes one paid model call. It waits for a slot at the endpoint first, so that a queued call reserves no money. */
export async function meteredCall(step: Step, request: ModelRequest): Promise<CallResult> {
  const { services, placement, signal } = step.build;
  const { endpoint } = request.model;
  await placement.assertCanCall(request.model);
  const giveBack = await services.slots.take(endpoint, [signal, services.draining]);
  return callWithReservation(step, request).finally(giveBack);
}

/** Each try reserves its worst case first, and is then settled, released or left unconfirmed. */
async function callWithReservation(step: Step, request: ModelRequest): Promise<CallResult> {
  const { ledger, mask } = step.build;
  const { model } = request;

  for (let adaptations = 0; ; adaptations++) {
    const reserved = await reserve(step, request);
    if ('why' in reserved) return { kind: 'halted', halt: reserved };
    const { id, outputLimit } = reserved;
    const end = (how: CallEnd) => retryThroughOutages(ledger, () => ledger.money.end(id, how));

    const sent = await send(step, { ...request, outputLimit }).catch(async (error: unknown) => {
      await end({ state: error instanceof BlockedError ? 'released' : 'unconfirmed', problem: CUT_OFF });
      throw error;
    });
    if ('reply' in sent) {
      const settlement = settlementOf(model, sent.reply);
      const cut = silentCut(request, sent.reply);
      if (cut) {
        await end(settlement);
        return blocked(cut);
      }
      // The reply and its price are stored together; if a later attempt has taken the step over, the price still is.
      step.onStore((within) => within.money.end(id, settlement));
      step.onVoid(() => end(settlement));
      return { kind: 'replied', reply: sent.reply };
    }

    const message = mask(sent.message);
    await end({
      state: sent.billed ? 'unconfirmed' : 'released',
      problem: sent.kind === 'lost' ? `the reply to a call that was lost in flight: ${message}` : message,
      lost: sent.kind === 'lost',
    });
    if (sent.kind === 'overflow') return { kind: 'overflow' };
    if (sent.kind === 'rejected' && adaptations < MAX_ADAPTATIONS && adapt(model, message, outputLimit)) continue;
    return blocked(await blockOrRetry(step, request, { ...sent, message }));
  }
}

/** The output limits that models have been found to have. */
const ceilings = new Map<string, number>();

/** Learns from an endpoint's refusal of one of our parameters. True if the next request will differ. */
function adapt(model: ModelSettings, complaint: string, outputLimit: number): boolean {
  const isTooHigh =
    /max_\w*tokens/.test(complaint) && /too (large|high)|at most|less than|maximum|range| > /i.test(complaint);
  if (!isTooHigh || outputLimit <= LEAST_OUTPUT) return ADAPTERS[model.api].adapt?.(model, complaint) ?? false;
  const numbers = (complaint.match(/\d+/g) ?? []).map(Number);
  const named = numbers.filter((number) => number >= LEAST_OUTPUT && number < outputLimit);
  const halved = Math.max(LEAST_OUTPUT, Math.floor(outputLimit / 2));
  ceilings.set(originOf(model), named.length > 0 ? Math.max(...named) : halved);
  return true;
}

function settlementOf({ price }: ModelSettings, { usage, costUsd }: Reply): CallEnd {
  if (!usage || usage.input + usage.output === 0)
    return { state: 'unconfirmed', problem: 'The endpoint reported no usage.' };
  return { state: 'settled', usage, cost: costUsd === undefined ? costOf(price, usage) : toNanos(costUsd) };
}

/** Ollama drops what does not fit its window, and says nothing. The model then answers without having seen its task. */
function silentCut({ model, conversation }: ModelRequest, { usage }: Reply): string | null {
  const argumentsOf = (message: Sendable) =>
    message.role === 'assistant' ? message.calls.map((call) => call.arguments).join() : '';
  const text = conversation.messages.map((message) => message.text + argumentsOf(message)).join(' ');
  // Few tokens hold more than one of these pieces, however well the text compresses.
  const least = Math.min(text.match(/[A-Za-z]{1,12}|\d{1,3}|[^\w\s]{1,16}/g)?.length ?? 0, text.length / 4);
  if (!usage?.input || usage.input > least * 0.7 || least - usage.input < 1500) return null;
  return (
    `${model.endpoint} cuts the prompt: it read only ${usage.input} tokens of a request that has far more.\n` +
    "Raise the server's context window (for Ollama, OLLAMA_CONTEXT_LENGTH=32768), set NIGHTYARD_CONTEXT_WINDOW to the same, then retry."
  );
}

/** Returns the text for a card, or throws a retry if the failure may pass by itself. */
async function blockOrRetry({ build, id }: Step, { agent, model, round }: ModelRequest, failure: Failure) {
  if (failure.kind === 'blocked') return failure.message;
  if (failure.kind !== 'wait' && failure.kind !== 'lost') {
    return `${model.endpoint} refused a request for ${model.model}: ${failure.message}\nFix the settings, then retry.`;
  }
  const tries = (await build.ledger.money.calls(build.id, id)).filter((call) => call.round === round);
  if (failure.kind === 'lost' && tries.filter(({ lost }) => lost).length >= MAX_LOSSES) {
    return `${model.endpoint} lost the same call in flight ${MAX_LOSSES} times: ${failure.message}\nEach counts as spent. Retry once the endpoint is sound.`;
  }
  const backOff = Math.min(60_000, 250 * 2 ** tries.length);
  const delayMs = (failure.kind === 'wait' && failure.afterMs) || backOff;
  if (agent.advisory && (tries.length >= ADVISORY_TRIES || delayMs > ADVISORY_WAIT_MS))
    return `It would have to wait for ${failure.message}`;
  throw new RetryLaterError(failure.message, delayMs);
}

/** A call that does not fit waits for open reservations, then lowers its output limit, and only then is refused. */
async function reserve({ build, id: step }: Step, request: ModelRequest): Promise<Reservation | Halt> {
  const { agent, round, inputBound, model } = request;
  const wanted = Math.min(request.outputLimit, ceilings.get(originOf(model)) ?? request.outputLimit);
  const { price } = model;
  const size = ({ free, busy }: Headroom) => {
    const outputLimit = Math.min(wanted, affordableOutput(price, inputBound, free));
    if (outputLimit < (busy ? wanted : Math.min(wanted, LEAST_OUTPUT))) return null;
    return { outputLimit, amount: worstCase(price, inputBound, outputLimit) };
  };
  const call = { build: build.id, step, round, agent, model: model.model, price, accounts: [accountOf(build.id)] };
  for (;;) {
    if ((await build.ledger.builds.find(build.id))?.headline.state === 'paused') return { why: 'paused' };
    build.signal.throwIfAborted();
    build.services.draining.throwIfAborted();
    const { room: headroom, reserved } = await build.ledger.money.reserve(call, size);
    if (reserved) return reserved;
    const { busy, cap, dayEndsAt } = headroom;
    if (!busy) return dayEndsAt ? atDailyCap(cap, dayEndsAt) : { why: 'budget', capNanos: cap };
    // At the daily cap every build polls the same lock, so they poll less often.
    await sleep(dayEndsAt ? 500 : 50, undefined, { signal: build.signal });
  }
}

const atDailyCap = (cap: number, dayEndsAt: Date): Halt => ({
  why: 'blocked',
  trouble: `The next call does not fit under the daily cap of ${dollars(toUsd(cap))}, which all builds share. The build goes on by itself at 00:00 UTC. To go on now, raise it with \`nightyard daily-cap USD\`, then retry.`,
  passesAt: dayEndsAt.toISOString(),
});

async function send({ build, id }: Step, request: ModelRequest): Promise<{ reply: Reply } | Failure> {
  const { agent, model, conversation, outputLimit } = request;
  const { idleMs, callMs } = build.settings.timeouts;
  const headers = {
    'X-Nightyard-Build': build.id,
    'X-Nightyard-Role': agent.role,
    ...(agent.task && { 'X-Nightyard-Task': agent.task }),
    'X-Nightyard-Call': `${build.id}/${id}`,
  };
  const key = build.secrets.keys[model.endpoint];
  return withTimeout(callMs, build.signal, async (signal) => {
    try {
      signal.throwIfAborted();
      const reply = await ADAPTERS[model.api].send({ model, conversation, outputLimit, key, headers, idleMs, signal });
      return { reply };
    } catch (error) {
      build.signal.throwIfAborted();
      if (error instanceof BlockedError) throw error;
      return signal.aborted
        ? { kind: 'lost', billed: true, message: `no whole reply in ${callMs / 1000} s` }
        : classify(error, model);
    }
  });
}
