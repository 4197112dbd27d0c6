import { setTimeout as sleep } from 'node:timers/promises';
import type { Price } from '../../core/config/settings.js';
import { accountsOf, type CallEnd, CUT_OFF, type Headroom } from '../../core/ledger/money.js';
import { chargeOf } from '../../core/models/charge.js';
import type { AdapterRequest, ModelRequest, Reply } from '../../core/models/conversation.js';
import type { Failure } from '../../core/models/failures.js';
import { billableUsage, type Measure } from '../../core/models/measure.js';
import { affordableOutput, markedUp, withHourCache, worstCase } from '../../core/models/prices.js';
import { dialectOf } from '../../core/models/providers.js';
import { sendInTime } from '../../core/models/send-in-time.js';
import { BlockedError } from '../../core/system/errors.js';
import type { AgentRef, Halt } from '../../workflows/schemas/agent.js';
import { dollars, toUsd } from '../../workflows/schemas/vocabulary.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';

const LEAST_OUTPUT = 2048;

export interface Try extends Omit<ModelRequest, 'conversation'> {
  agent: AgentRef;
  size: Measure;
  /** How often a person has had this call tried again. */
  round: number;
  /** The request asks for its input to be cached for an hour, which costs more. */
  cachesForAnHour?: boolean;
}

/** Sends a request, given what the reservation and the build add to it. */
export type Send = (sending: Omit<AdapterRequest, keyof ModelRequest> & { outputLimit: number }) => Promise<Reply>;

/** For a caller that follows the wait for money. */
interface Waiting {
  /** Ends the wait, but not a request that has been sent. */
  signal: AbortSignal;
  onBusy(): void;
}

export const highestPrice = ({ model, cachesForAnHour }: Try): Price =>
  cachesForAnHour ? withHourCache(model.price) : model.price;

type Reservation = { id: number; outputLimit: number };

/** A try that was sent. Its reservation is still open, so that the caller can end it together with its own writes. */
export type Sent = Reservation & { end: CallEnd } & ({ reply: Reply } | { failure: Failure });

/** Reserves the worst case of one request, and sends it. */
export async function meteredTry(step: Step, request: Try, send: Send, waiting?: Waiting): Promise<Sent | Halt> {
  const { build } = step;
  const { ledger } = build;
  const reserved = await reserve(step, request, waiting);
  if ('why' in reserved) return reserved;

  const sent = await sendForBuild(step, { ...request, outputLimit: reserved.outputLimit }, send).catch(
    async (error: unknown) => {
      const state = error instanceof BlockedError ? 'released' : 'unconfirmed';
      await retryThroughOutages(ledger, () => ledger.money.end(reserved.id, { state, problem: CUT_OFF }));
      throw error;
    },
  );
  if ('reply' in sent) return { ...reserved, ...sent, end: settlementOf(request, sent.reply) };

  const failure = build.maskIn(sent);
  const lost = failure.kind === 'lost';
  const problem = lost ? `the reply to a call that was lost in flight: ${failure.message}` : failure.message;
  return { ...reserved, failure, end: { state: failure.billed ? 'unconfirmed' : 'released', problem, lost } };
}

function settlementOf(request: Try, reply: Reply): CallEnd {
  const { usage: reported, costUsd } = reply;
  if (!reported || (reported.input + reported.output === 0 && !costUsd))
    return { state: 'unconfirmed', problem: 'The endpoint reported no usage.' };
  const usage = billableUsage(request, request.size, reported);
  const hourCacheWrite = reply.hourCacheWrite ?? (request.cachesForAnHour ? usage.cacheWrite : 0);
  return { state: 'settled', usage, cost: chargeOf(request.model.price, { ...reply, hourCacheWrite }, usage) };
}

/** A call that does not fit waits for open reservations, then lowers its output limit, and only then is refused. */
async function reserve({ build, id: step }: Step, request: Try, waiting?: Waiting): Promise<Reservation | Halt> {
  const { agent, round, model, outputLimit: wanted } = request;
  const inputBound = request.size.bound;
  const price = markedUp(highestPrice(request), dialectOf(model).markup);
  const size = ({ free, busy }: Headroom) => {
    const outputLimit = Math.min(wanted, affordableOutput(price, inputBound, free));
    if (outputLimit < (busy ? wanted : Math.min(wanted, LEAST_OUTPUT))) return null;
    return { outputLimit, amount: worstCase(price, inputBound, outputLimit) };
  };
  const call = {
    build: build.id,
    step,
    round,
    agent,
    model: model.model,
    price: model.price,
    accounts: accountsOf(build.record.input),
  };
  for (;;) {
    if ((await build.ledger.builds.find(build.id))?.headline.state === 'paused') return { why: 'paused' };
    build.signal.throwIfAborted();
    build.services.draining.throwIfAborted();
    waiting?.signal.throwIfAborted();
    const { room: headroom, reserved } = await build.ledger.money.reserve(call, size);
    if (reserved) return reserved;
    const { busy, cap, dayEndsAt } = headroom;
    if (!busy) return dayEndsAt ? atDailyCap(cap, dayEndsAt) : { why: 'budget', capNanos: cap };
    waiting?.onBusy();
    // At the daily cap every build polls the same lock, so they poll less often.
    await sleep(dayEndsAt ? 500 : 50, undefined, { signal: build.signal });
  }
}

const atDailyCap = (cap: number, dayEndsAt: Date): Halt => ({
  why: 'blocked',
  trouble: `The next call does not fit under the daily cap of ${dollars(toUsd(cap))}, which all builds share. The build goes on by itself at 00:00 UTC. To go on now, raise it with \`nightyard daily-cap USD\`, then retry.`,
  passesAt: dayEndsAt.toISOString(),
});

async function sendForBuild({ build, id }: Step, request: Try, send: Send): Promise<{ reply: Reply } | Failure> {
  const { agent, model, outputLimit } = request;
  const { idleMs, callMs } = build.settings.timeouts;
  const headers = {
    'X-Nightyard-Build': build.id,
    'X-Nightyard-Role': agent.role,
    ...(agent.task && { 'X-Nightyard-Task': agent.task }),
    'X-Nightyard-Call': `${build.id}/${id}`,
  };
  const key = build.secrets.keys[model.endpoint];
  return sendInTime(model, { timeoutMs: callMs, cancelled: build.signal }, (signal) =>
    send({ outputLimit, key, headers, idleMs, signal }),
  );
}
