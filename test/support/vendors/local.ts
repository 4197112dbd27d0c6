import { CHAT, callChunks, callsIn, chunk, lastChunk, textChunks, totals, usageIfAsked, wholeCall } from './chat.js';
import { halves } from './rules.js';

// The servers that people run on their own machines. They take no key, and cost nothing.

const FREE = { input: 0, cached: 0, output: 0 };

function hasBrokenArguments(body) {
  try {
    for (const call of callsIn(body)) JSON.parse(call.function.arguments);
    return false;
  } catch {
    return true;
  }
}
const breakArguments = (body) => Object.assign(callsIn(body)[0].function, { arguments: '{"path": "a' });

const OLLAMA_SOURCE = 'openai/openai.go in github.com/ollama/ollama, at fb3076099';

const OLLAMA_RULES = [
  {
    name: 'a message with neither content nor calls',
    source: OLLAMA_SOURCE,
    refuses: ({ messages }) =>
      messages.some(({ content = null, tool_calls }) => content === null && !tool_calls) &&
      'invalid message content type: <nil>',
    example: (body) => delete body.messages[1].tool_calls,
  },
  {
    name: 'an unknown effort',
    source: OLLAMA_SOURCE,
    refuses({ reasoning, reasoning_effort }) {
      const effort = reasoning?.effort ?? reasoning_effort ?? 'none';
      return !/^(none|minimal|low|medium|high|xhigh|ultra|max)$/.test(effort) && `invalid reasoning value: "${effort}"`;
    },
    example: (body) => Object.assign(body, { reasoning_effort: 'some' }),
  },
  {
    name: 'an effort for a model that cannot think',
    source: 'server/routes.go in github.com/ollama/ollama, at fb3076099',
    refuses: ({ model, reasoning, reasoning_effort }) =>
      model === 'llama3.2' &&
      (reasoning?.effort ?? reasoning_effort ?? 'none') !== 'none' &&
      `"${model}" does not support thinking`,
    example: (body) => Object.assign(body, { model: 'llama3.2', reasoning_effort: 'low' }),
  },
];

export const OLLAMA = {
  name: 'Ollama',
  base: '/v1',
  models: { qwen3: FREE, 'llama3.2': FREE },
  settings: { price: '0' },
  routes: [
    {
      // It has no max_completion_tokens, and ignores that field.
      api: { ...CHAT, limit: (body) => body.max_tokens },
      rules: OLLAMA_RULES,
      caches: () => false,
      events: (reply, body) => [
        ...halves(reply.thinking).map((reasoning) => chunk({ role: 'assistant', content: '', reasoning })),
        ...textChunks(reply),
        ...reply.calls.map((call, index) => chunk({ content: '', tool_calls: [{ ...wholeCall(call), index }] })),
        lastChunk(reply),
        ...usageIfAsked(body, totals(reply.usage)),
      ],
    },
  ],
  callId: (id) => `call_${id.slice(0, 8)}`,
  // The shape is from openai/openai.go, and the words are from server/routes.go and server/sched.go.
  error: ({ message, type = 'invalid_request_error' }) => ({ error: { message, type, param: null, code: null } }),
  unknownModel: (model) => ({ status: 404, type: 'not_found_error', message: `model '${model}' not found` }),
  overload: {
    status: 503,
    type: 'api_error',
    message: 'server busy, please try again.  maximum pending requests exceeded',
  },
};

const LLAMA_SOURCE = 'tools/server/server-common.cpp in llama.cpp';

const LLAMA_RULES = [
  {
    name: 'a message with neither content nor calls',
    source: LLAMA_SOURCE,
    refuses: ({ messages }) =>
      messages.some((message) => message.role === 'assistant' && !('content' in message) && !message.tool_calls) &&
      "Assistant message must contain either 'content' or 'tool_calls'!",
    example: (body) => body.messages.splice(1, 1, { role: 'assistant' }),
  },
  {
    name: 'two last messages from the assistant',
    source: LLAMA_SOURCE,
    refuses: ({ messages }) =>
      messages.slice(-2).every(({ role }) => role === 'assistant') &&
      'Cannot have 2 or more assistant messages at the end of the list.',
    example: (body) => body.messages.push({ role: 'assistant', content: 'A' }, { role: 'assistant', content: 'B' }),
  },
  {
    name: 'arguments that are not JSON',
    source: 'common/chat.cpp in llama.cpp',
    refuses: (body) =>
      hasBrokenArguments(body) && {
        status: 500,
        type: 'server_error',
        message: 'Failed to parse tool call arguments as JSON',
      },
    example: breakArguments,
  },
];

/** The server in its router mode, in which it has several models. */
export const LLAMA_CPP = {
  name: 'llama.cpp',
  base: '/v1',
  models: { 'qwen3-8b': FREE, 'gpt-oss-local': FREE },
  settings: { price: '0' },
  routes: [
    {
      api: CHAT,
      rules: LLAMA_RULES,
      events: (reply, body) => [
        chunk({ role: 'assistant', content: null }),
        ...halves(reply.thinking).map((part) => chunk({ reasoning_content: part })),
        ...textChunks(reply),
        ...callChunks(reply),
        lastChunk(reply),
        ...usageIfAsked(body, { ...totals(reply.usage), prompt_tokens_details: { cached_tokens: reply.usage.cached } }),
      ],
    },
  ],
  callId: (id) => id.repeat(2),
  error: ({ status, message, type = 'invalid_request_error' }) => ({ error: { code: status, message, type } }),
  unknownModel: (model) => ({ status: 400, message: `model '${model}' not found` }),
  // From tools/server/server-http.cpp.
  overload: { status: 503, type: 'unavailable_error', message: 'Loading model' },
};
