import { truncate } from '../../workflows/schemas/vocabulary.js';
import { type Message, type Sendable, withoutReasoning } from './conversation.js';

export type SendableEntry = TranscriptEntry & { message: Sendable };

const isSendable = (entry: TranscriptEntry): entry is SendableEntry => entry.message.role !== 'summary';

export const isPinned = ({ message }: TranscriptEntry): boolean =>
  message.role === 'system' || (message.role === 'user' && message.pinned === true);

/** A transcript, split at its latest summary: what stays word for word, the summary, and what has come since. */
export function partsOf(entries: TranscriptEntry[]): {
  pinned: SendableEntry[];
  summary: string | null;
  recent: SendableEntry[];
} {
  const summary = entries.findLast(({ message }) => message.role === 'summary')?.message;
  if (summary?.role !== 'summary') return { pinned: [], summary: null, recent: entries.filter(isSendable) };
  const from = entries.findIndex(({ key }) => key === summary.keepFrom);
  return {
    pinned: entries.slice(0, from).filter(isSendable).filter(isPinned),
    summary: summary.text,
    recent: entries.slice(from).filter(isSendable),
  };
}

/** What the model is sent. It only ever grows at its end, except at a summary or where reasoning was dropped. */
export function messagesOf(entries: TranscriptEntry[]): Sendable[] {
  const { pinned, summary, recent } = partsOf(entries);
  const summarised: Sendable[] =
    summary === null ? [] : [{ role: 'user', text: `Your earlier turns were folded into this summary:\n\n${summary}` }];
  const lastBreak = entries.findLastIndex(
    ({ message }) => message.role === 'summary' || (message.role === 'assistant' && message.dropsReasoning),
  );
  const stale = new Set(entries.slice(0, Math.max(0, lastBreak)));
  const sent = recent.map((entry) => (stale.has(entry) ? withoutReasoning(entry.message) : entry.message));
  return [...pinned.map(({ message }) => message), ...summarised, ...sent];
}

/** A message as a few lines of a log, with long calls and results cut to `limit` characters. */
export function describeMessage(message: Message, limit = 2000): string {
  if (message.role === 'tool') return `[result] ${truncate(message.text, limit)}`;
  if (message.role !== 'assistant') return `[${message.role}] ${message.text}`;
  const calls = message.calls.map((call) => `[call] ${call.name} ${truncate(call.arguments, limit)}`);
  return [...(message.text || calls.length === 0 ? [`[assistant] ${message.text}`] : []), ...calls].join('\n');
}

export interface TranscriptEntry {
  key: string;
  message: Message;
}
