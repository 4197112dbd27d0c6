import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerStore } from '../../core/ledger/store.js';
import { changeAfter, nextAfter, withDialectChanges, wrongFormat } from '../../core/meter/recovery.js';
import { pricedModel, wantedOutput } from '../../core/meter/request.js';
import { Refusal } from '../../core/meter/wire.js';
import type { Failure } from '../../core/models/failures.js';
import { FIRST_TRY } from '../../core/models/ladder.js';
import { outputLimitAfter } from '../../core/models/measure.js';
import { type Dialect, dialectOf, type Model } from '../../core/models/providers.js';
import type { Agent, Halt } from '../../workflows/schemas/agent.js';
import { isOverShare } from '../agent/call-model.js';
import { learn, withDialect } from '../agent/dialects.js';
import { meteredTry, type Send, type Sent, type Try } from '../agent/metered-try.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';
import { type Exchange, Relay } from './meter-relay.js';

const WAITING_FOR_MONEY = 'calls in flight to settle, since this one does not fit under the cap beside them';
const MAX_CHANGES = 4;

/** What the requests of one meter share. */
export interface MeterRun {
  step: Step;
  agent: Agent;
  round: number;
  withinShare?: boolean | undefined;
  /** How many replies our output limit has cut off. */
  cutOffs: number;
  onTraffic(): void;
}

export interface MeterCall extends Exchange {
  /** Unique in the build. */
  id: string;
  /** Fires when nobody needs the reply any more. It ends every wait, but not a try that has been sent. */
  unwanted: AbortSignal;
  onWait(reason: string | null): void;
  /** The agent gets the endpoint's error, or a reply that breaks off. */
  onFail(): void;
}

/** Tries a request until the agent has had its answer. If the run must end instead, this returns why. */
export async function forward(run: MeterRun, call: MeterCall): Promise<Halt | undefined> {
  const { build } = run.step;
  const { request, response, unwanted } = call;
  const { wire } = request;
  const own = build.settings.tiers[run.agent.tier];
  if (own.api === 'replay')
    return { why: 'blocked', trouble: wrongFormat(wire, own.endpoint, 'it is a file of recorded replies') };
  const priced = await pricedModel(request.model, own, build.settings.tiers);
  const patiently = <T>(work: () => Promise<T>) =>
    retryThroughOutages(build.ledger, async () => {
      unwanted.throwIfAborted();
      return work();
    });

  const changed = { changes: {}, times: 0 };
  for (const failures: Failure[] = []; ; ) {
    const known = await patiently(() => withDialect(build, priced));
    const model = withDialectChanges(known, changed.changes);
    const relay = new Relay(call, model, (value) => build.maskIn(value), run.onTraffic);
    const asked = tryOf(run, call, model);
    const sent = await patiently(() => sendInTurn(run, call, asked, relay));
    if ('why' in sent) return sent;
    await record(run.step, { ...asked, model: known }, sent, changed.changes);
    if ('reply' in sent) {
      if (sent.reply.cutOff && asked.outputLimit < request.askedOutput) run.cutOffs++;
      relay.finish();
      return undefined;
    }

    const change = changeAfter(sent.failure, request, model, sent.outputLimit);
    if (change && changed.times++ < MAX_CHANGES) {
      changed.changes = { ...changed.changes, ...change };
      continue;
    }
    const isSideCall = model.model !== own.model;
    const next = nextAfter(sent.failure, failures, { wire, model, isSideCall, round: run.round });
    if (next.to === 'halt') return next.halt;
    // The agent has a part of this reply, so only it can ask again.
    if (next.to === 'pass' || response.headersSent) {
      call.onFail();
      return void relay.fail();
    }
    if (next.to === 'refuse') throw new Refusal(next.text);
    failures.push(sent.failure);
    call.onWait(next.reason);
    await sleep(Math.min(next.ms, 2 ** 31 - 1), undefined, { signal: unwanted });
  }
}

function tryOf({ step, agent, round, cutOffs }: MeterRun, { request }: MeterCall, model: Model): Try {
  const usual = outputLimitAfter(cutOffs, step.build.settings.outputLimit);
  const outputLimit = wantedOutput(request, Math.min(usual, dialectOf(model).maxOutput ?? usual));
  return { agent, round, model, outputLimit, size: request.size, cachesForAnHour: request.cachesForAnHour };
}

/** Waits for a slot at the endpoint first, so that a queued request reserves no money. */
async function sendInTurn(run: MeterRun, call: MeterCall, asked: Try, relay: Relay): Promise<Sent | Halt> {
  const { step, agent } = run;
  const { build } = step;
  const send: Send = (sending) => {
    call.onWait(null);
    return relay.send({
      ...sending,
      headers: { ...sending.headers, 'X-Nightyard-Call': call.id },
      // Without a stream, the endpoint is silent until it has the whole reply.
      ...(!call.request.body.stream && { idleMs: build.settings.timeouts.callMs }),
    });
  };
  const giveBack = await build.services.slots.take(asked.model.endpoint, [call.unwanted]);
  try {
    if (run.withinShare && agent.task && (await isOverShare(build, agent.task))) return { why: 'share' };
    return await meteredTry(step, asked, send, { signal: call.unwanted, onBusy: () => call.onWait(WAITING_FOR_MONEY) });
  } finally {
    giveBack();
  }
}

/** Ends the try's reservation. An agent's step has many calls, so this cannot wait for the step's result. */
async function record({ build }: Step, asked: Try, sent: Sent, changes: Dialect): Promise<void> {
  const { ledger } = build;
  const writes: ((within: LedgerStore) => Promise<unknown>)[] = [(within) => within.money.end(sent.id, sent.end)];
  if ('reply' in sent)
    learn({ build, onStore: (write) => writes.push(write) }, asked.model, { ...FIRST_TRY, changes }, asked, sent);
  await retryThroughOutages(ledger, () =>
    ledger.transaction(async (within) => {
      for (const write of writes) await write(within);
    }),
  );
}
