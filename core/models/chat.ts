import type OpenAI from 'openai';
import { readReply } from './chat-reply.js';
import { encode } from './chat-request.js';
import type { Adapter, ModelRequest } from './conversation.js';
import { eventsOf, openAiClient, readStream } from './http.js';
import { dialectOf } from './providers.js';

// The Chat Completions API.

function body({ model, conversation, outputLimit }: ModelRequest) {
  const { limitField = 'max_tokens', omitsStreamUsage } = dialectOf(model);
  return {
    model: model.model,
    ...encode(conversation, model),
    [limitField]: outputLimit,
    stream: true,
    ...(!omitsStreamUsage && { stream_options: { include_usage: true } }),
    ...(model.reasoningEffort && { reasoning_effort: model.reasoningEffort }),
  } as OpenAI.ChatCompletionCreateParamsStreaming;
}

export const chat: Adapter = {
  encode,
  body,
  async send(request) {
    const sent = openAiClient(request).chat.completions.create(body(request), { signal: request.signal });
    return readStream(request, eventsOf(await sent.asResponse()), readReply);
  },
};
