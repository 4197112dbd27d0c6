import type OpenAI from 'openai';
import { toResponseInputItems } from 'openai/lib/responses/ResponseInputItems';
import type { ModelSettings } from '../config/settings.js';
import { statedCharge } from './charge.js';
import {
  type Adapter,
  type Conversation,
  dataUrl,
  echoOf,
  imagesOf,
  type ModelRequest,
  type Progress,
  type Reply,
  type Sendable,
  sanitizeToolCall,
} from './conversation.js';
import { BrokenStream, errorInBody, eventsOf, openAiClient, readStream } from './http.js';

// OpenAI's Responses API, without server-side state: every request replays the model's own output items.

type Item = OpenAI.Responses.ResponseInputItem;
type Output = OpenAI.Responses.ResponseOutputItem;

function encodeMessage(message: Sendable, model: ModelSettings, images: string[]): Item[] {
  if (images.length > 0) {
    const shown = images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }) as const);
    return [{ role: 'user', content: [{ type: 'input_text', text: message.text }, ...shown] }];
  }
  if (message.role === 'tool') return [{ type: 'function_call_output', call_id: message.callId, output: message.text }];
  if (message.role !== 'assistant') return [{ role: message.role, content: message.text }];
  const calls = message.calls.map(
    ({ id, name, arguments: given }) => ({ type: 'function_call', call_id: id, name, arguments: given }) as const,
  );
  const echo = echoOf(message, model) as Output[] | undefined;
  // Reasoning must be followed by the item that it led to, so a reply that was cut short is replayed as text alone.
  // So is one whose reasoning came as an id alone, which means nothing to a server that stores no state.
  const isBare = (item: Output) => item.type === 'reasoning' && !item.encrypted_content && !item.content?.length;
  if (!echo || message.cutOff || echo.some(isBare) || echo.at(-1)?.type === 'reasoning') {
    return [...(message.text ? [{ role: 'assistant', content: message.text } as const] : []), ...calls];
  }
  return toResponseInputItems(echo).map((item) =>
    item.type === 'function_call' ? { ...item, ...calls.shift() } : item,
  );
}

const encode = ({ messages, tools, images }: Conversation, model: ModelSettings) => ({
  input: messages.flatMap((message) => encodeMessage(message, model, imagesOf(message, images))),
  ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false }) as const) }),
});

export async function readReply(events: AsyncIterable<unknown>, progress: Progress): Promise<Reply> {
  const finished: Output[] = [];
  let response: OpenAI.Responses.Response | undefined;
  for await (const event of events as AsyncIterable<OpenAI.Responses.ResponseStreamEvent | OpenAI.Responses.Response>) {
    progress.hasOutput ||= 'type' in event && /^response\.output_item\.|\.delta$/.test(event.type);
    if (!('type' in event)) response = event;
    else if (event.type === 'error') throw errorInBody(event);
    else if (event.type === 'response.output_item.done') finished.push(event.item);
    else if (
      event.type === 'response.completed' ||
      event.type === 'response.incomplete' ||
      event.type === 'response.failed'
    )
      response = event.response;
  }
  if (!response) throw new BrokenStream();
  progress.hasOutput ||= Boolean(response.usage?.output_tokens);
  if (response.error) throw errorInBody(response.error);

  const output = finished.length > 0 ? finished : response.output;
  const { usage } = response;
  const details: { cached_tokens?: number; cache_write_tokens?: number } | undefined = usage?.input_tokens_details;
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  const isFiltered = response.incomplete_details?.reason === 'content_filter';
  const refusal =
    parts.map((part) => (part.type === 'refusal' ? part.refusal : '')).join('') ||
    (isFiltered && 'the reply ended with "content_filter"');
  const calls = output.flatMap((item) =>
    item.type === 'function_call' ? sanitizeToolCall(item.call_id, item.name, item.arguments) : [],
  );
  return {
    text: parts.map((part) => ('text' in part ? part.text : '')).join(''),
    ...(refusal && { refusal }),
    calls: refusal ? [] : calls,
    cutOff: response.status === 'incomplete' && !isFiltered,
    raw: output,
    ...statedCharge(usage),
    usage: usage
      ? {
          input: usage.input_tokens,
          cached: details?.cached_tokens ?? 0,
          cacheWrite: details?.cache_write_tokens ?? 0,
          output: usage.output_tokens,
        }
      : undefined,
  };
}

const body = ({ model, conversation, outputLimit }: ModelRequest): OpenAI.Responses.ResponseCreateParamsStreaming => ({
  model: model.model,
  ...encode(conversation, model),
  max_output_tokens: outputLimit,
  store: false,
  // Azure and older models return their reasoning only on request, and it cannot be sent back without.
  ...(model.reasoningEffort && { include: ['reasoning.encrypted_content'] }),
  stream: true,
  ...(model.reasoningEffort && { reasoning: { effort: model.reasoningEffort as OpenAI.ReasoningEffort } }),
});

export const responses: Adapter = {
  encode,
  body,
  async send(request) {
    const sent = openAiClient(request).responses.create(body(request), { signal: request.signal });
    return readStream(request, eventsOf(await sent.asResponse()), readReply);
  },
};
