import { readReply } from '../models/chat-reply.js';
import { dialectOf, type Model, OPENAI, providerAt } from '../models/providers.js';
import {
  bearer,
  type Contents,
  fieldOf,
  isOneOf,
  isSet,
  type Json,
  noteCaching,
  noteFile,
  noteImageUrl,
  objectsIn,
  quoted,
  refuse,
  SERVER_SIDE,
  STORED,
  UNKNOWN,
  UNPRICED,
  type Wire,
} from './wire.js';

// The Chat Completions API.

function inspectMessage(message: Json, contents: Contents): void {
  noteCaching(message, contents);
  if (isSet(message.audio)) refuse('earlier audio', STORED);
  for (const part of objectsIn(message.content, 'content')) {
    noteCaching(part, contents);
    if (part.type === 'image_url') noteImageUrl(fieldOf(part.image_url, 'url') ?? part.image_url, contents);
    else if (part.type === 'file') noteFile(part.file, contents);
    else if (!isOneOf(part.type, ['text', 'refusal', 'thinking']))
      refuse(`content of the type ${quoted(part.type)}`, UNKNOWN);
  }
}

const limitFieldOf = (model: Model): string =>
  dialectOf(model).limitField ?? (providerAt(model.endpoint) === OPENAI ? 'max_completion_tokens' : 'max_tokens');

const isUsageAlone = ({ usage, choices }: Json): boolean => isSet(usage) && !isSet(choices);

export const chat: Wire = {
  api: 'chat',
  name: 'the Chat Completions API',
  path: '/chat/completions',
  fields: [
    'cache_control',
    'frequency_penalty',
    'function_call',
    'functions',
    'logit_bias',
    'logprobs',
    'messages',
    'model',
    'parallel_tool_calls',
    'presence_penalty',
    'prompt_cache_key',
    'prompt_cache_options',
    'prompt_cache_retention',
    'reasoning',
    'reasoning_effort',
    'response_format',
    'safety_identifier',
    'seed',
    'stop',
    'stream',
    'temperature',
    'thinking',
    'tool_choice',
    'tools',
    'top_k',
    'top_logprobs',
    'top_p',
    'user',
    'verbosity',
  ],
  refusedFields: { web_search_options: SERVER_SIDE, plugins: SERVER_SIDE, audio: UNPRICED },
  usualValues: { service_tier: ['auto', 'default'] },
  limitFields: ['max_tokens', 'max_completion_tokens'],

  inspect(body, contents) {
    if ((body.n ?? 1) !== 1) refuse('several completions at once', 'the output limit holds for each one alone');
    noteCaching(body, contents);
    for (const message of objectsIn(body.messages, 'messages')) inspectMessage(message, contents);
    for (const tool of objectsIn(body.tools, 'tools')) {
      noteCaching(tool, contents);
      if (!isOneOf(tool.type, ['function', 'custom'])) refuse(`the tool ${quoted(tool.type)}`, SERVER_SIDE);
    }
  },

  leastOutput: () => 1,

  prepare(body, outputLimit, model) {
    // Some servers ignore the field that they do not know, so the agent's choice of field must not stand.
    const { max_tokens, max_completion_tokens, ...rest } = body;
    const asksForUsage = body.stream === true && !dialectOf(model).omitsStreamUsage;
    return {
      ...rest,
      [limitFieldOf(model)]: outputLimit,
      ...(asksForUsage && { stream_options: { include_usage: true } }),
    };
  },

  target: ({ endpoint }, key) => ({ url: `${endpoint}/chat/completions`, headers: bearer(key) }),
  read: readReply,
  isFinal: isUsageAlone,
  // An agent that did not ask for the usage may take it for granted that every chunk has a choice.
  encodeEvent: (event, body) =>
    isUsageAlone(event) && !fieldOf(body.stream_options, 'include_usage') ? '' : `data: ${JSON.stringify(event)}\n\n`,
  streamEnd: 'data: [DONE]\n\n',
};
