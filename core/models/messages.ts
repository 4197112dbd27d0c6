import type Anthropic from '@anthropic-ai/sdk';
import type { ModelSettings } from '../config/settings.js';
import {
  type Adapter,
  type Conversation,
  echoOf,
  imagesOf,
  type ModelRequest,
  type Progress,
  type Reply,
  type Sendable,
  sanitizeToolCall,
} from './conversation.js';
import { BrokenStream, fetchFor, NO_DEADLINE, readStream } from './http.js';

// Anthropic's Messages API.

type Block = Anthropic.ContentBlockParam;

const CACHED = { cache_control: { type: 'ephemeral' } } as const;

function blocksOf(message: Sendable, model: ModelSettings): Block[] {
  if (message.role === 'tool')
    return [{ type: 'tool_result', tool_use_id: plainId(message.callId), content: message.text }];
  if (message.role !== 'assistant') return [{ type: 'text', text: message.text }];
  const calls = message.calls.map(
    ({ id, name, arguments: given }): Block => ({ type: 'tool_use', id: plainId(id), name, input: JSON.parse(given) }),
  );
  const echo = (message.cutOff ? undefined : (echoOf(message, model) as Block[] | undefined)) ?? [
    { type: 'text', text: message.text },
  ];
  // Thinking goes back signed and in its place. The API refuses empty text, and a message that is only thinking.
  const echoed = echo.flatMap((block) =>
    block.type === 'tool_use' ? (calls.shift() ?? []) : block.type === 'text' && !block.text.trim() ? [] : block,
  );
  const blocks = [...echoed, ...calls];
  return blocks.some(({ type }) => type === 'text' || type === 'tool_use')
    ? blocks
    : [{ type: 'text', text: '(empty)' }];
}

/** Other providers' call ids may hold characters that this one refuses. */
const plainId = (id: string) => id.replace(/[^\w-]/g, '_');

/** Marks the system prompt, which a role's runs share, and the end, from which the next turn goes on, for caching. */
function encode({ messages, tools, images }: Conversation, model: ModelSettings) {
  const turns: { role: 'user' | 'assistant'; content: Block[] }[] = [];
  for (const message of messages.filter(({ role }) => role !== 'system')) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    const shown = imagesOf(message, images).map(
      (data): Block => ({ type: 'image', source: { type: 'base64', media_type: 'image/jpeg', data } }),
    );
    turns.at(-1)?.content.push(...blocksOf(message, model), ...shown);
  }
  Object.assign(turns.at(-1)?.content.at(-1) ?? {}, CACHED);
  return {
    system: messages
      .filter(({ role }) => role === 'system')
      .map(({ text }) => ({ type: 'text', text, ...CACHED }) as const),
    messages: turns,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: 'object' as const },
      })),
    }),
  };
}

/** The SDK's own helper repairs cut-off arguments into valid ones, which must not be run, so events are joined here. */
export async function readReply(events: AsyncIterable<unknown>, progress: Progress): Promise<Reply> {
  const blocks: Anthropic.ContentBlock[] = [];
  const given: string[] = [];
  const counts: Record<string, number> = {};
  const count = (usage?: Partial<Anthropic.Usage> | Anthropic.MessageDeltaUsage) => {
    const all = { ...usage, ...(usage && 'cache_creation' in usage && usage.cache_creation) };
    Object.assign(counts, Object.fromEntries(Object.entries(all).filter(([, value]) => typeof value === 'number')));
  };
  let stop: string | null = null;
  let explanation: string | null | undefined;
  for await (const event of events as AsyncIterable<Anthropic.RawMessageStreamEvent | Anthropic.Message>) {
    // Thinking may be billed without being shown, so the start of its block counts as output.
    progress.hasOutput ||=
      event.type === 'content_block_delta' ||
      (event.type === 'content_block_start' && event.content_block.type !== 'text');
    if (event.type === 'message') {
      count(event.usage);
      blocks.push(...event.content);
      stop = event.stop_reason ?? 'end_turn';
    } else if (event.type === 'message_start') count(event.message.usage);
    else if (event.type === 'content_block_start') blocks[event.index] = event.content_block;
    else if (event.type === 'message_delta') {
      count(event.usage);
      stop = event.delta.stop_reason ?? 'end_turn';
      explanation = event.delta.stop_details?.explanation ?? event.delta.stop_details?.category;
    } else if (event.type === 'content_block_delta') {
      const [block, { delta }] = [blocks[event.index], event];
      if (delta.type === 'input_json_delta') given[event.index] = (given[event.index] ?? '') + delta.partial_json;
      else if (delta.type === 'text_delta' && block?.type === 'text') block.text += delta.text;
      else if (delta.type === 'thinking_delta' && block?.type === 'thinking') block.thinking += delta.thinking;
      else if (delta.type === 'signature_delta' && block?.type === 'thinking') block.signature = delta.signature;
    }
  }
  if (!stop) throw new BrokenStream();
  const {
    input_tokens: input = 0,
    cache_read_input_tokens: cached = 0,
    cache_creation_input_tokens: cacheWrite = 0,
    output_tokens: output = 0,
  } = counts;
  const calls = blocks.flatMap((block, index) =>
    block.type === 'tool_use'
      ? sanitizeToolCall(block.id, block.name, given[index] || JSON.stringify(block.input))
      : [],
  );
  return {
    text: blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    ...(stop === 'refusal' && { refusal: explanation ?? 'the reply ended with "refusal"' }),
    calls: stop === 'refusal' ? [] : calls,
    cutOff: stop === 'max_tokens' || stop === 'model_context_window_exceeded',
    raw: blocks.filter(Boolean),
    // Unlike the others, this API leaves cached input out of its input count.
    usage: { input: input + cached + cacheWrite, cached, cacheWrite, output },
    hourCacheWrite: counts.ephemeral_1h_input_tokens,
  };
}

function body({ model, conversation, outputLimit }: ModelRequest) {
  const effort = model.reasoningEffort as Anthropic.OutputConfig['effort'];
  return {
    model: model.model,
    ...encode(conversation, model),
    max_tokens: outputLimit,
    ...(effort && { output_config: { effort } }),
    stream: true as const,
  };
}

export const messages: Adapter = {
  encode,
  body,
  async send(request) {
    const { model, key, headers, signal } = request;
    const { Anthropic: Client } = await import('@anthropic-ai/sdk');
    const client = new Client({
      baseURL: model.endpoint.replace(/\/v1$/, ''),
      apiKey: key ?? 'none',
      authToken: null,
      // The SDK sends the key as a bearer token, and gateways for this API often read only the older header.
      defaultHeaders: { ...headers, 'X-Api-Key': key ?? null, Authorization: null },
      fetch: fetchFor(request),
      ...NO_DEADLINE,
    });
    return readStream(request, await client.messages.create(body(request), { signal }), readReply);
  },
};
