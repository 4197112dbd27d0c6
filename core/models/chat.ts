import type OpenAI from 'openai';
import { z } from 'zod';
import type { ModelSettings } from '../config/settings.js';
import {
  type Adapter,
  type Conversation,
  dataUrl,
  echoOf,
  imagesOf,
  originOf,
  type Reply,
  type Sendable,
  sanitizeToolCall,
} from './conversation.js';
import { BrokenStream, errorInBody, eventsOf, openAiClient } from './http.js';

// The Chat Completions API, with the variations of the many servers that imitate it. The SDK's own stream helper drops
// or refuses too much of what they send, so chunks are joined here.

const count = z.number().nonnegative();
const callPiece = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
const piece = z.looseObject({ content: z.unknown().optional(), tool_calls: z.array(callPiece).nullish() });
const usageShape = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count.nullish(),
  prompt_tokens_details: z.object({ cached_tokens: count.nullish(), cache_write_tokens: count.nullish() }).nullish(),
  prompt_cache_hit_tokens: count.nullish(),
  cost: count.nullish().catch(null),
});
const chunkShape = z.object({
  error: z.looseObject({}).nullish().catch({}),
  choices: z
    .array(z.object({ delta: piece.nullish(), message: piece.nullish(), finish_reason: z.string().nullish() }))
    .nullish(),
  usage: usageShape.nullish().catch(null),
});

/** Fields of a message, beyond content and calls, that a provider needs back: its reasoning, under various names. */
const ECHOED = /^(reasoning|thinking|extra_content)/;

interface Echo {
  message: Record<string, unknown>;
  calls: Record<string, unknown>[];
}

/** What an endpoint has been found to want. Ollama knows only `max_tokens`, and ignores the other without a word. */
const DEFAULT_DIALECT = { limitField: 'max_tokens', streamUsage: true };
const UNSUPPORTED = /unsupported|not supported|unknown|unrecogni[sz]ed|not permitted|not allowed|unexpected|instead/i;
const dialects = new Map<string, typeof DEFAULT_DIALECT>();

function encodeMessage(message: Sendable, model: ModelSettings, images: string[]): object {
  if (images.length > 0) {
    const shown = images.map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
    return { role: 'user', content: [{ type: 'text', text: message.text }, ...shown] };
  }
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.text };
  if (message.role !== 'assistant') return { role: message.role, content: message.text };
  const echo = echoOf(message, model) as Echo | undefined;
  const calls = message.calls.map(({ id, name, arguments: given }, index) => ({
    ...echo?.calls[index],
    id,
    type: 'function',
    function: { name, arguments: given },
  }));
  const body =
    calls.length > 0 ? { content: message.text || null, tool_calls: calls } : { content: message.text || '(empty)' };
  return { role: 'assistant', ...echo?.message, ...body };
}

const encode = ({ messages, tools, images }: Conversation, model: ModelSettings) => ({
  messages: messages.map((message) => encodeMessage(message, model, imagesOf(message, images))),
  ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
});

function join(into: Record<string, unknown>, from: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(from)) {
    if (!ECHOED.test(name) || value === null) continue;
    const before = into[name];
    if (typeof before === 'string' && typeof value === 'string') into[name] = before + value;
    else into[name] = Array.isArray(before) && Array.isArray(value) ? [...before, ...value] : value;
  }
}

function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => textOf(part?.text)).join('');
  return typeof content === 'string' ? content : '';
}

async function readReply(events: AsyncIterable<unknown>): Promise<Reply> {
  const calls: { index?: number; id: string; name: string; given: string; echo: Record<string, unknown> }[] = [];
  const echo: Record<string, unknown> = {};
  let [text, finish] = ['', ''];
  let usage: z.output<typeof usageShape> | undefined;
  for await (const event of events) {
    const chunk = chunkShape.parse(event);
    if (chunk.error) throw errorInBody(chunk.error);
    if (chunk.choices?.[0]?.finish_reason === 'error') throw new BrokenStream();
    usage = chunk.usage ?? usage;
    const choice = chunk.choices?.[0];
    finish = choice?.finish_reason ?? (choice?.message ? 'stop' : finish);
    const part = choice?.delta ?? choice?.message;
    if (!part) continue;
    text += textOf(part.content) + textOf(part.refusal);
    join(echo, part);
    for (const { index, id, function: named, ...rest } of part.tool_calls ?? []) {
      // Gemini sends no index, and some servers give every call the same one; a new id or name then marks a new call.
      let call = typeof index === 'number' ? calls.findLast((each) => each.index === index) : calls.at(-1);
      if (!call || (id && call.id && id !== call.id) || (typeof index !== 'number' && named?.name && call.name)) {
        call = { index: index ?? undefined, id: '', name: '', given: '', echo: {} };
        calls.push(call);
      }
      call.id ||= id ?? '';
      call.name ||= named?.name ?? '';
      const given = named?.arguments ?? '';
      call.given += typeof given === 'string' ? given : JSON.stringify(given);
      join(call.echo, rest);
    }
  }
  if (!finish && !usage) throw new BrokenStream();
  return {
    text,
    calls: finish === 'content_filter' ? [] : calls.map(({ id, name, given }) => sanitizeToolCall(id, name, given)),
    cutOff: finish === 'length',
    raw: { message: echo, calls: calls.map((call) => call.echo) } satisfies Echo,
    costUsd: usage?.cost ?? undefined,
    usage: usage && {
      input: usage.prompt_tokens,
      cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
      cacheWrite: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
      // Gemini counts thinking in the total, but not in the completion.
      output: Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens),
    },
  };
}

export const chat: Adapter = {
  encode,

  async send(request) {
    const { model, conversation, outputLimit, signal } = request;
    const { limitField, streamUsage } = dialects.get(originOf(model)) ?? DEFAULT_DIALECT;
    const body = {
      model: model.model,
      ...encode(conversation, model),
      [limitField]: outputLimit,
      stream: true,
      ...(streamUsage && { stream_options: { include_usage: true } }),
      ...(model.reasoningEffort && { reasoning_effort: model.reasoningEffort }),
    } as OpenAI.ChatCompletionCreateParamsStreaming;
    return readReply(eventsOf(await openAiClient(request).chat.completions.create(body, { signal }).asResponse()));
  },

  adapt(model, complaint) {
    const dialect = dialects.get(originOf(model)) ?? DEFAULT_DIALECT;
    if (!UNSUPPORTED.test(complaint)) return false;
    // A complaint names the refused field first, and may go on to name the right one.
    const refused = /max_(completion_)?tokens/.exec(complaint)?.[0];
    const limitField = refused === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens';
    const change = complaint.includes('stream_options') ? { streamUsage: false } : refused && { limitField };
    if (change) dialects.set(originOf(model), { ...dialect, ...change });
    return Boolean(change);
  },
};
