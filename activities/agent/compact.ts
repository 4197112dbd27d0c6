import type { Conversation, Sendable } from '../../core/models/conversation.js';
import { BYTES_PER_TOKEN, reservedTokens } from '../../core/models/measure.js';
import {
  describeMessage,
  isPinned,
  partsOf,
  type SendableEntry,
  type TranscriptEntry,
} from '../../core/models/transcript.js';
import { BlockedError } from '../../core/system/errors.js';
import type { SharedActivities } from '../../workflows/ports.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import { stepIds } from '../../workflows/schemas/ids.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { readPrompt, tag } from '../roles/prompt.js';
import type { Activity } from '../runtime/activity.js';
import { once, type Step } from '../runtime/step.js';
import { modelFor } from './dialects.js';
import { abandonEarlierTries, meteredCall } from './metered-call.js';

const KEPT_TOKENS = 20_000;

/** Replaces a run's older turns with a summary. The task stays word for word, and no call is parted from its result. */
export const compact: Activity<'compact'> = (build, { agent, number }) =>
  once(
    build,
    stepIds.compaction(agent.id, number),
    (step) => replaceOlderTurns(step, agent, `summary/${number}`),
    (outcome) => outcome !== 'paused',
  );

/** Whether a compaction would shorten the transcript. */
export const hasTurnsToCompact = (entries: TranscriptEntry[]): boolean =>
  partsOf(entries).recent.some(({ message }) => message.role === 'assistant');

async function replaceOlderTurns(step: Step, agent: Agent, key: string): ReturnType<SharedActivities['compact']> {
  const { build } = step;
  await abandonEarlierTries(step);
  const { summary: earlier, recent } = partsOf(await build.ledger.content.transcript(build.id, agent.id));
  const { contextWindow } = build.settings.tiers[agent.tier];
  // The real window may be far smaller than the setting says, so most of what there is must go in any case.
  const third = JSON.stringify(recent.filter((entry) => !isPinned(entry))).length / 3;
  const cut = cutPoint(recent, Math.min(third, Math.min(KEPT_TOKENS, contextWindow / 5) * BYTES_PER_TOKEN));
  const folded = recent.slice(0, cut).filter((entry) => !isPinned(entry));
  if (folded.length === 0) return 'bare';

  const log = folded.map(({ message }) => describeMessage(message)).join('\n');
  const summary = await summarise(step, agent, earlier, log);
  if (summary === 'paused') return summary;
  const text =
    summary?.text ??
    `${truncate(earlier ?? '', 8000)}\nNo summary could be made of the turns after that. Look at the workspace to see where you are.`.trim();
  const message = { role: 'summary', text, keepFrom: recent[cut]?.key ?? key } as const;
  step.onStore((ledger) => ledger.content.append(build.id, agent, [{ key, message }]));
  return 'folded';
}

/** The index from which entries are kept: the earliest turn from which the rest fits, and never the first turn. */
function cutPoint(entries: SendableEntry[], keptBytes: number): number {
  const firstTurn = entries.findIndex(({ message }) => message.role === 'assistant');
  // Notices that the model has not yet seen are kept whatever their size.
  let cut = entries.findLastIndex(({ message }) => message.role !== 'user') + 1;
  let bytes = 0;
  for (const [index, { message }] of [...entries.entries()].reverse()) {
    bytes += JSON.stringify(message).length;
    if (bytes > keptBytes || index <= firstTurn) break;
    if (message.role === 'assistant') cut = index;
  }
  return cut;
}

/** The summariser is advisory: if it cannot answer, the build notes that and goes on without. */
async function summarise(
  step: Step,
  agent: Agent,
  earlier: string | null,
  log: string,
): Promise<{ text: string } | 'paused' | null> {
  const { build } = step;
  const model = await modelFor(build, 'economy', 'summarizer');
  const headroom = Math.max(1000, (model.contextWindow - reservedTokens(model)) * 2 - (earlier?.length ?? 0));
  const messages: Sendable[] = [
    { role: 'system', text: readPrompt('summarizer/prompt.md') },
    {
      role: 'user',
      text: [tag('earlier_summary', earlier), tag('log', log.slice(-headroom))].filter(Boolean).join('\n'),
    },
  ];
  const conversation: Conversation = { messages, tools: [] };
  const summarizer = { id: step.id, role: 'summarizer', task: agent.task, advisory: true };
  const outputLimit = Math.min(
    4096,
    reservedTokens(model),
    Math.floor(reservedTokens(build.settings.tiers[agent.tier]) / 2),
  );
  const request = { agent: summarizer, model, conversation, outputLimit, round: 0, canCompact: false, summaries: 0 };
  const result = await meteredCall(step, request).catch((error: unknown) => {
    if (error instanceof BlockedError) return null;
    throw error;
  });
  if (result?.kind === 'halted' && result.halt.why === 'paused') return 'paused';
  const text = result?.kind === 'replied' ? build.mask(result.reply.text.trim()) : '';
  if (!text) {
    await build.log(step.id, {
      kind: 'advisory-failed',
      text: 'No summary could be had, so the oldest turns were dropped without one.',
      task: agent.task,
    });
    return null;
  }
  const reply = { role: 'assistant' as const, text, calls: [], model: model.model, cutOff: false };
  const entries = [...messages, reply].map((message, index) => ({ key: `${index}`, message }));
  step.onStore((ledger) => ledger.content.append(build.id, summarizer, entries));
  return { text };
}
