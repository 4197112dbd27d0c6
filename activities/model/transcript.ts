import { clip } from '../../workflows/schemas/vocabulary.js';
import type { Entry } from '../ledger/store.js';
import type { ModelSettings } from '../settings.js';
import type { Conversation, Message, Sendable } from './conversation.js';
import { imagesOf, originOf } from './conversation.js';
import { ADAPTERS } from './purchase.js';

export const BYTES_PER_TOKEN = 4;
/** For one screenshot. Some small models count an image at many times the usual, to charge as a large one does. */
const IMAGE_TOKENS = { usual: 1500, most: 40_000 };

export type SendableEntry = Entry & { message: Sendable };

const isSendable = (entry: Entry): entry is SendableEntry => entry.message.role !== 'summary';

export const isPinned = ({ message }: Entry): boolean =>
  message.role === 'system' || (message.role === 'user' && message.pinned === true);

/** A transcript, split at its latest summary: what stays word for word, the summary, and what has come since. */
export function partsOf(entries: Entry[]): {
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

/** What the model is sent. It only ever grows at its end, except at a summary. */
export function messagesOf(entries: Entry[]): Sendable[] {
  const { pinned, summary, recent } = partsOf(entries);
  const told: Sendable[] =
    summary === null ? [] : [{ role: 'user', text: `Your earlier turns were folded into this summary:\n\n${summary}` }];
  return [...pinned.map(({ message }) => message), ...told, ...recent.map(({ message }) => message)];
}

export interface Measure {
  bytes: number;
  /** Never too low: the last request's reported tokens, plus one for each byte added since. */
  bound: number;
  estimate: number;
}

export function measure(entries: Entry[], conversation: Conversation, model: ModelSettings): Measure {
  const bytes = Buffer.byteLength(JSON.stringify(ADAPTERS[model.api].encode({ ...conversation, images: {} }, model)));
  const last = entries.findLast(({ message }) => message.role === 'assistant' || message.role === 'summary')?.message;
  const known = last?.role === 'assistant' && last.raw?.origin === originOf(model) ? last.request : undefined;
  const { tokens, bytes: before } = known && known.bytes <= bytes ? known : { tokens: 0, bytes: 0 };
  // Only the opening message has images, so a reported count includes them.
  const images =
    tokens > 0 ? 0 : conversation.messages.flatMap((message) => imagesOf(message, conversation.images)).length;
  return {
    bytes,
    bound: tokens + bytes - before + images * IMAGE_TOKENS.most,
    estimate: tokens + Math.ceil((bytes - before) / BYTES_PER_TOKEN) + images * IMAGE_TOKENS.usual,
  };
}

/** How many tokens of the window are kept free for the reply. */
export const headroomOf = ({ contextWindow }: ModelSettings): number => Math.min(16_384, Math.floor(contextWindow / 4));

/** A message as a few lines of a log, with long calls and results cut to `limit` characters. */
export function describeMessage(message: Message, limit = 2000): string {
  if (message.role === 'tool') return `[result] ${clip(message.text, limit)}`;
  if (message.role !== 'assistant') return `[${message.role}] ${message.text}`;
  const calls = message.calls.map((call) => `[call] ${call.name} ${clip(call.arguments, limit)}`);
  return [...(message.text || calls.length === 0 ? [`[assistant] ${message.text}`] : []), ...calls].join('\n');
}
