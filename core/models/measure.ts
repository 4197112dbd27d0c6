import type { ModelSettings } from '../config/settings.js';
import { ADAPTERS } from './adapters.js';
import { type Conversation, imagesOf, originOf } from './conversation.js';
import type { TranscriptEntry } from './transcript.js';

export const BYTES_PER_TOKEN = 4;
/** The tokens of one screenshot. Some small models count many times the usual number, to charge what a large one does. */
const IMAGE_TOKENS = { usual: 1500, most: 40_000 };

export interface Measure {
  bytes: number;
  /** An upper bound on the tokens: the last request's reported tokens, plus one for each byte added since. */
  bound: number;
  estimate: number;
}

export function measure(entries: TranscriptEntry[], conversation: Conversation, model: ModelSettings): Measure {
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
export const reservedTokens = ({ contextWindow }: ModelSettings): number =>
  Math.min(16_384, Math.floor(contextWindow / 4));
