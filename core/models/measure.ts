import { ADAPTERS } from './adapters.js';
import { type Conversation, echoOf, imagesOf, type ModelRequest, type Sendable, type Usage } from './conversation.js';
import type { Model } from './providers.js';

export const BYTES_PER_TOKEN = 4;
/** The tokens of one screenshot. Some small models count many times the usual number, to charge what a large one does. */
export const IMAGE_TOKENS = { usual: 1500, most: 40_000 };
/** What a server may add to a request, such as its own instructions for calling tools. */
export const ADDED_TOKENS = 4096;

export interface Measure {
  bytes: number;
  /** An upper bound on the tokens: the last request's reported tokens, plus the most that what was added since can have. */
  bound: number;
  estimate: number;
  /** A reported count above this cannot be true of the request. */
  possible: number;
}

export function measure(conversation: Conversation, model: Model): Measure {
  const bytesOf = (part: Conversation) => Buffer.byteLength(JSON.stringify(ADAPTERS[model.api].encode(part, model)));
  const { messages } = conversation;
  const bytes = bytesOf({ ...conversation, images: {} });
  const imagesIn = (part: Sendable[]) => part.flatMap((message) => imagesOf(message, conversation.images)).length;
  const images = imagesIn(messages);
  const possibleIn = (size: number) => size + images * IMAGE_TOKENS.most + ADDED_TOKENS;
  const bySize = {
    bytes,
    bound: bytes + images * IMAGE_TOKENS.most,
    estimate: Math.ceil(bytes / BYTES_PER_TOKEN) + images * IMAGE_TOKENS.usual,
    possible: possibleIn(bytes),
  };

  const index = messages.findLastIndex(({ role }) => role === 'assistant');
  const last = messages[index];
  const known = last?.role === 'assistant' && echoOf(last, model) !== undefined && last.request;
  if (!known) return bySize;
  // The new messages are measured by themselves too, because older ones may have shrunk by more bytes than tokens.
  const added = Math.max(bytes - known.bytes, bytesOf({ messages: messages.slice(index), tools: [] }));
  const addedImages = imagesIn(messages.slice(index));
  const addedEstimate = Math.ceil(added / BYTES_PER_TOKEN) + addedImages * IMAGE_TOKENS.usual;
  const isCredible = known.tokens <= possibleIn(known.bytes);
  return {
    ...bySize,
    bound: known.tokens + added + addedImages * IMAGE_TOKENS.most,
    estimate: isCredible ? known.tokens + addedEstimate : bySize.estimate,
  };
}

/**
 * A count that is too high for the request is still booked, since a gateway may add text and bill for it. Only a count
 * that the model's window could not hold either is replaced, by the most that the call can have had.
 */
export function billableUsage(
  { model, outputLimit }: Omit<ModelRequest, 'conversation'>,
  size: Measure,
  reported: Usage,
): Usage {
  const input = Math.max(reported.input, reported.cached + reported.cacheWrite);
  return {
    ...reported,
    ...(input > Math.max(size.possible, size.bound, model.contextWindow) && {
      input: size.bound,
      cached: 0,
      cacheWrite: 0,
    }),
    ...(reported.output > Math.max(outputLimit, model.contextWindow) && { output: outputLimit }),
  };
}

/** Doubling stops here, below what current models refuse. */
const MAX_DOUBLED_OUTPUT = 65_536;

/** The output limit doubles with each reply that was cut off. */
export const outputLimitAfter = (cutOffs: number, setting: number): number =>
  Math.min(setting * 2 ** cutOffs, Math.max(setting, MAX_DOUBLED_OUTPUT));

/** How many tokens of the window are kept free for the reply. */
export const reservedTokens = ({ contextWindow }: Model): number => Math.min(16_384, Math.floor(contextWindow / 4));
