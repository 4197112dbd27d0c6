import { z } from 'zod';
import { statedCharge } from './charge.js';
import { type Progress, type Reply, sanitizeToolCall } from './conversation.js';
import { BrokenStream, errorInBody } from './http.js';

// A reply of the Chat Completions API, with the variations of the many servers that imitate it. The SDK's own stream
// helper drops or refuses too much of what they send, so chunks are joined here.

const count = z.number().nonnegative();
const callPiece = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
const piece = z.looseObject({ content: z.unknown().optional(), tool_calls: z.array(callPiece).nullish() });
const usageShape = z.looseObject({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count.nullish(),
  prompt_tokens_details: z.object({ cached_tokens: count.nullish(), cache_write_tokens: count.nullish() }).nullish(),
  prompt_cache_hit_tokens: count.nullish(),
  cache_creation_input_tokens: count.nullish(),
});
const chunkShape = z.object({
  error: z.unknown().optional(),
  choices: z
    .array(z.object({ delta: piece.nullish(), message: piece.nullish(), finish_reason: z.string().nullish() }))
    .nullish(),
  usage: usageShape.nullish().catch(null),
});

/** Fields of a message, beyond content and calls, that a provider needs back: its reasoning, under various names. */
const ECHOED = /^(reasoning|thinking|extra_content)/;

export interface Echo {
  message: Record<string, unknown>;
  calls: Record<string, unknown>[];
}

function join(into: Record<string, unknown>, from: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(from)) {
    if (!ECHOED.test(name) || value === null) continue;
    const before = into[name];
    if (typeof before === 'string' && typeof value === 'string') into[name] = before + value;
    else into[name] = Array.isArray(before) && Array.isArray(value) ? [...before, ...value] : value;
  }
}

/** The fields of a reasoning block that arrive in pieces. */
const STREAMED = ['text', 'summary', 'data', 'signature'];

/** Joins the pieces of each reasoning block, which share an `index`. A signature is valid only for the whole text. */
export function joinFragments(message: Echo['message']): Echo['message'] {
  if (!Array.isArray(message.reasoning_details)) return message;
  const blocks: Record<string, unknown>[] = [];
  for (const fragment of message.reasoning_details as Record<string, unknown>[]) {
    const agrees = (block: Record<string, unknown>, name: string) =>
      !block[name] || !fragment[name] || block[name] === fragment[name];
    const block = blocks.findLast((each) => each.index === fragment.index && agrees(each, 'type'));
    const isNew = !block || !agrees(block, 'id') || (block.signature && fragment.text);
    if (isNew || (fragment.index === undefined && !fragment.text && !fragment.signature)) {
      blocks.push({ ...fragment });
      continue;
    }
    for (const [name, value] of Object.entries(fragment))
      block[name] = STREAMED.includes(name) && value ? `${block[name] ?? ''}${value}` : block[name] || value;
  }
  return { ...message, reasoning_details: blocks };
}

function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((part) => textOf(part?.text)).join('');
  return typeof content === 'string' ? content : '';
}

export async function readReply(events: AsyncIterable<unknown>, progress: Progress): Promise<Reply> {
  const calls: { index?: number; id: string; name: string; given: string; echo: Record<string, unknown> }[] = [];
  const echo: Record<string, unknown> = {};
  let [text, refusal, finish] = ['', '', ''];
  let usage: z.output<typeof usageShape> | undefined;
  for await (const event of events) {
    const chunk = chunkShape.parse(event);
    if (chunk.error) throw errorInBody(chunk.error);
    if (chunk.choices?.[0]?.finish_reason === 'error') throw errorInBody('The reply ended with an error.');
    usage = chunk.usage ?? usage;
    const choice = chunk.choices?.[0];
    finish = choice?.finish_reason ?? (choice?.message ? 'stop' : finish);
    const part = choice?.delta ?? choice?.message;
    if (!part) continue;
    progress.hasOutput ||= Object.entries(part).some(
      ([name, value]) => name !== 'role' && (typeof value === 'string' || Array.isArray(value)) && value.length > 0,
    );
    text += textOf(part.content);
    refusal += textOf(part.refusal);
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
  if (/content_filter|refusal|safety|prohibited/i.test(finish)) refusal ||= `the reply ended with "${finish}"`;
  return {
    text,
    ...(refusal && { refusal }),
    calls: refusal ? [] : calls.map(({ id, name, given }) => sanitizeToolCall(id, name, given)),
    cutOff: /length|max_tokens/i.test(finish),
    raw: { message: joinFragments(echo), calls: calls.map((call) => call.echo) } satisfies Echo,
    ...statedCharge(usage),
    usage: usage && {
      input: usage.prompt_tokens,
      cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
      cacheWrite: usage.prompt_tokens_details?.cache_write_tokens ?? usage.cache_creation_input_tokens ?? 0,
      // Gemini counts thinking in the total, but not in the completion.
      output: Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens),
    },
  };
}
