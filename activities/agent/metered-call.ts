import type { Documents } from '../../core/ledger/documents.js';
import { ADAPTERS } from '../../core/models/adapters.js';
import { type Changes, withChanges } from '../../core/models/changes.js';
import {
  type AssistantMessage,
  type Conversation,
  type ModelRequest,
  originOf,
  type Reply,
} from '../../core/models/conversation.js';
import {
  afterCompaction,
  afterFailure,
  afterProbe,
  FIRST_TRY,
  type Ladder,
  outageRetryTime,
} from '../../core/models/ladder.js';
import { type Measure, measure } from '../../core/models/measure.js';
import { faultOf } from '../../core/models/replies.js';
import { LOWEST_OUTPUT_LIMIT } from '../../core/models/send-in-time.js';
import { RetryLaterError } from '../../core/system/errors.js';
import type { Agent, AgentRef, Halted } from '../../workflows/schemas/agent.js';
import { retryThroughOutages, type Step } from '../runtime/step.js';
import { learn } from './dialects.js';
import { meteredTry, type Sent, type Try } from './metered-try.js';

const ADVISORY_TRIES = 3;
const ADVISORY_WAIT_MS = 60_000;

const PROBE: Conversation = { messages: [{ role: 'user', text: 'Reply with OK.' }], tools: [] };

interface Call extends ModelRequest {
  agent: AgentRef & Pick<Agent, 'advisory'>;
  /** How often a person has had this call tried again. Each round starts the ladder afresh. */
  round: number;
  canCompact: boolean;
  /** How often the conversation has been compacted since the model's last reply, in this round or an earlier one. */
  summaries: number;
}

interface Replied {
  kind: 'replied';
  reply: Reply;
  origin: string;
  /** What the ladder changed in the request that was answered. */
  changes: Changes;
  request: AssistantMessage['request'];
}

type CallResult = Replied | { kind: 'full' } | Halted;
type Recovery = Documents['recovery'];

const blocked = (trouble: string, passesAt?: string): Halted => ({
  kind: 'halted',
  halt: { why: 'blocked', trouble, ...(passesAt && { passesAt }) },
});

/** What a dead attempt had in flight becomes unconfirmed spend, so that no other call waits on it. */
export async function abandonEarlierTries({ build, id, interrupted }: Step): Promise<void> {
  if (interrupted) await build.ledger.money.abandon(build.id, id);
}

/** Makes one paid model call. It waits for a slot at the endpoint first, so that a queued call reserves no money. */
export async function meteredCall(step: Step, call: Call): Promise<CallResult> {
  const { services, placement, signal } = step.build;
  await placement.assertCanCall(call.model);
  const giveBack = await services.slots.take(call.model.endpoint, [signal, services.draining]);
  return followLadder(step, call).finally(giveBack);
}

/** Makes the moves of the recovery ladder. Each try ends in the same transaction that stores the next move. */
async function followLadder(step: Step, call: Call): Promise<CallResult> {
  const { ledger, id: build } = step.build;
  const { model, summaries, canCompact } = call;
  const key = `${step.id}/recovery/${call.round}`;
  const stored = step.interrupted ? await ledger.content.get(build, 'recovery', key) : undefined;
  let recovery: Recovery = stored ?? { ladder: { ...FIRST_TRY, compactions: summaries }, notBefore: 0, summaries };
  if (summaries > recovery.summaries) recovery = { ...recovery, ladder: afterCompaction(recovery.ladder) };

  for (;;) {
    const { ladder } = recovery;
    const result = resultWithoutTry(call, recovery);
    if (result) return result;

    const request = tryOf(call, ladder);
    const sent = await meteredTry(step, request, (sending) =>
      ADAPTERS[request.model.api].send({ ...request, ...sending }),
    );
    if ('why' in sent) return { kind: 'halted', halt: sent };

    let next: Ladder;
    if ('failure' in sent) {
      // The cap may have lowered the output limit, and an error speaks of the limit that was sent.
      const isLowered = ladder.move.to === 'send' && sent.outputLimit < request.outputLimit;
      const asked = isLowered ? { ...call, outputLimit: sent.outputLimit } : call;
      next = afterFailure(ladder, sent.failure, { request: asked, canCompact, isProven: model.dialect !== undefined });
    } else if (ladder.move.to === 'probe') next = afterProbe(ladder);
    else {
      const fault = faultOf(request, sent.reply);
      if (!fault) return accept(step, call, ladder, request, sent);
      next = { ...ladder, wait: undefined, move: { to: 'card', text: step.build.mask(fault) } };
    }
    recovery = { ladder: next, notBefore: next.wait ? Date.now() + next.wait.ms : 0, summaries };
    await retryThroughOutages(ledger, () =>
      ledger.transaction(async (within) => {
        await within.money.end(sent.id, sent.end);
        await within.content.put(build, 'recovery', key, recovery);
      }),
    );
  }
}

/** Ends the activity if the ladder's next move is to wait, to compact or to open a card. Temporal keeps the timer. */
function resultWithoutTry({ agent, round }: Call, { ladder, notBefore }: Recovery): CallResult | null {
  const { move, wait, waits } = ladder;
  if (wait && agent.advisory && (waits >= ADVISORY_TRIES || wait.ms > ADVISORY_WAIT_MS))
    return blocked(`It would have to wait for ${wait.reason}`);
  const left = notBefore - Date.now();
  if (wait && left > 0) throw new RetryLaterError(wait.reason, left);
  if (move.to === 'compact') return { kind: 'full' };
  if (move.to !== 'card') return null;
  return blocked(move.text, move.isOutage ? outageRetryTime(round) : undefined);
}

function tryOf(call: Call, { move, changes }: Ladder): Try & ModelRequest {
  const { agent, round, model } = call;
  const request =
    move.to === 'probe'
      ? withChanges({ model, conversation: PROBE, outputLimit: LOWEST_OUTPUT_LIMIT }, {})
      : withChanges(call, changes);
  return { ...request, agent, round, size: sizeOf(request, call, move.to === 'send' && changes.dropsReasoning) };
}

/** Dropping reasoning also drops the last reported count, whose bound is far tighter than one token for each byte. */
function sizeOf({ conversation, model }: ModelRequest, unchanged: Call, dropsReasoning: boolean | undefined): Measure {
  const size = measure(conversation, model);
  if (!dropsReasoning) return size;
  const before = measure(unchanged.conversation, model);
  return { ...size, bound: Math.min(size.bound, before.bound + Math.max(0, size.bytes - before.bytes)) };
}

/** The reply and its price are stored together. If a later attempt has taken the step over, the price still is. */
async function accept(
  step: Step,
  call: Call,
  ladder: Ladder,
  request: Try,
  sent: Sent & { reply: Reply },
): Promise<Replied> {
  const { ledger } = step.build;
  const { id, end, reply } = sent;
  step.onStore((within) => within.money.end(id, end));
  step.onVoid(() => retryThroughOutages(ledger, () => ledger.money.end(id, end)));
  learn(step, call.model, ladder, request, sent);

  const tokens = end.state === 'settled' ? end.usage.input : 0;
  // A count that leaves out the images is no bound for a later request that has them.
  const isComparable = tokens > 0 && tokens === reply.usage?.input && !ladder.changes.omitsImages;
  const size = isComparable ? { tokens, bytes: request.size.bytes } : undefined;
  return { kind: 'replied', reply, origin: originOf(request.model), changes: ladder.changes, request: size };
}
