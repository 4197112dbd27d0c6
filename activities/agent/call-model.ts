import { randomBytes } from 'node:crypto';
import type { BuildContext } from '../../core/context/build-context.js';
import { latestRows } from '../../core/learning/decision-log.js';
import { accountOf } from '../../core/ledger/money.js';
import { NOTE } from '../../core/models/changes.js';
import {
  type AssistantMessage,
  type Reply,
  type Sendable,
  sanitizeToolCall,
  type ToolCall,
} from '../../core/models/conversation.js';
import { measure, outputLimitAfter, reservedTokens } from '../../core/models/measure.js';
import type { Model } from '../../core/models/providers.js';
import { messagesOf, type TranscriptEntry } from '../../core/models/transcript.js';
import type { CallOutcome, SharedActivities } from '../../workflows/ports.js';
import { hasSpentShare } from '../../workflows/rules/shares.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { toolSpecs } from '../roles/index.js';
import { tag } from '../roles/prompt.js';
import type { Activity } from '../runtime/activity.js';
import { once, type Step } from '../runtime/step.js';
import { hasTurnsToCompact } from './compact.js';
import { modelFor } from './dialects.js';
import { abandonEarlierTries, meteredCall } from './metered-call.js';

type Input = Parameters<SharedActivities['callModel']>[0];
type Answered = Exclude<CallOutcome, { kind: 'replied' }> | { kind: 'replied'; cutOff: boolean };

export const replyKey = (turn: number): string => `${turn}/reply`;

/** One turn's model call. A stored reply is never paid for again. */
export const callModel: Activity<'callModel'> = async (build, input) => {
  const id = stepIds.modelCall(input.agent.id, input.turn);
  const isFinal = ({ kind }: Answered) => kind === 'replied';
  const answered = await once(build, id, (step) => answer(step, input), isFinal);
  if (answered.kind !== 'replied') return answered;
  const { spent, cap } = await build.ledger.money.balance(accountOf(build.id));
  return { ...answered, spentNanos: spent, capNanos: cap };
};

async function answer(step: Step, input: Input): Promise<Answered> {
  const { build } = step;
  const { agent, turn, cutOffs, halts: round } = input;
  await abandonEarlierTries(step);
  if (input.withinShare && agent.task && (await isOverShare(build, agent.task)))
    return { kind: 'halted', halt: { why: 'share' } };
  const [entries, usual] = await Promise.all([updateTranscript(build, input), modelFor(build, agent.tier, agent.role)]);
  const model = followsCutOff(entries) ? withoutMaxOutput(usual) : usual;
  const messages = messagesOf(entries);
  const conversation = {
    messages,
    tools: await toolSpecs(build, agent),
    images: model.images ? await imagesIn(build, messages) : {},
  };
  const size = measure(conversation, model);
  // The first request is always tried: there is nothing to compact yet, and the estimate may be too high.
  const canCompact = turn > 1 && entries.at(-1)?.message.role !== 'summary';
  if (canCompact && size.estimate > model.contextWindow - reservedTokens(model)) return { kind: 'full' };

  const doubled = outputLimitAfter(cutOffs, build.settings.outputLimit);
  const outputLimit = Math.min(doubled, Math.max(reservedTokens(model), model.contextWindow - size.estimate));
  const sinceReply = entries.slice(entries.findLastIndex(({ message }) => message.role === 'assistant') + 1);
  const summaries = sinceReply.filter(({ message }) => message.role === 'summary').length;
  const history = { canCompact: hasTurnsToCompact(entries), summaries };
  const result = await meteredCall(step, { agent, model, conversation, outputLimit, round, ...history });
  if (result.kind !== 'replied') return result;

  const { origin, changes, request } = result;
  const { text, cutOff, raw } = build.maskIn(result.reply);
  // The last call of a reply that was cut off may be only half of one, so none of them is run.
  const calls = cutOff ? [] : result.reply.calls.map((call) => maskedCall(build, call));
  const message: AssistantMessage = {
    role: 'assistant',
    text,
    cutOff,
    model: model.model,
    raw: { origin, body: raw },
    calls: withUniqueIds(calls, entries),
    ...(request && { request }),
    ...(changes.dropsReasoning && { dropsReasoning: true }),
  };
  const note: TranscriptEntry[] = changes.addsNote
    ? [{ key: `${turn}/note`, message: { role: 'user', text: NOTE } }]
    : [];
  step.onStore((ledger) => ledger.content.append(build.id, agent, [...note, { key: replyKey(turn), message }]));
  return { kind: 'replied', cutOff };
}

function followsCutOff(entries: TranscriptEntry[]): boolean {
  const last = entries.findLast(({ message }) => message.role === 'assistant')?.message;
  return last?.role === 'assistant' && last.cutOff;
}

/** A lowered output limit may have been a wrong guess, or due to credit that has since been added. Asking is free. */
const withoutMaxOutput = (model: Model): Model =>
  model.dialect ? { ...model, dialect: { ...model.dialect, maxOutput: undefined } } : model;

async function imagesIn(build: BuildContext, messages: Sendable[]): Promise<Record<string, string>> {
  const keys = messages.flatMap((message) => (message.role === 'user' ? (message.images ?? []) : []));
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await build.read('image', key)])));
}

export async function isOverShare({ ledger, id, record }: BuildContext, task: string): Promise<boolean> {
  const [tasks, spending] = await Promise.all([ledger.builds.tasks(id), ledger.money.byTask(id)]);
  return hasSpentShare(task, tasks, spending, record.headline.capNanos);
}

function maskedCall(build: BuildContext, call: ToolCall): ToolCall {
  const given = build.mask(call.arguments);
  return given === call.arguments ? call : { ...sanitizeToolCall(call.id, call.name, given), masked: true };
}

/** Some servers send no call ids, or the same ones each turn; others then refuse the history. */
function withUniqueIds(calls: Reply['calls'], entries: TranscriptEntry[]): ToolCall[] {
  const used = new Set(entries.map(({ message }) => (message.role === 'tool' ? message.callId : '')));
  return calls.map((call) => {
    const id = call.id && !used.has(call.id) ? call.id : `call_${randomBytes(8).toString('hex')}`;
    used.add(id);
    return { ...call, id };
  });
}

/** Adds this turn's notices and any new steering to the transcript, and returns all of it. */
export async function updateTranscript(
  build: BuildContext,
  input: Pick<Input, 'agent' | 'turn' | 'inbox' | 'halts' | 'resumes'>,
): Promise<TranscriptEntry[]> {
  const { agent, turn, inbox, halts, resumes = 0 } = input;
  const { content } = build.ledger;
  const [entries, steering] = await Promise.all([
    content.transcript(build.id, agent.id),
    content.events(build.id, { kind: 'steer' }),
  ]);
  const known = new Set(entries.map(({ key }) => key));
  const offered: TranscriptEntry[] = [];
  const resumed = `resumed/${halts + resumes}`;
  const decisions = halts + resumes > 0 && !known.has(resumed) && tag('decisions', await latestRows(build));
  if (decisions)
    offered.push({ key: resumed, message: { role: 'user', text: `The build's latest decisions:\n${decisions}` } });
  for (const [index, notice] of inbox.entries()) {
    offered.push({ key: `${turn}/notice/${index}`, message: { role: 'user', text: await build.readNotice(notice) } });
  }
  for (const { key, text } of steering) {
    const guidance = `Guidance from the user, for the whole build: ${text}`;
    offered.push({ key, message: { role: 'user', text: guidance, pinned: true } });
  }
  const added = offered.filter(({ key }) => !known.has(key));
  await content.append(build.id, agent, added);
  return [...entries, ...added];
}
