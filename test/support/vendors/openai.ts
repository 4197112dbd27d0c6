import { CHAT, callChunks, chunk, detailedUsage, lastChunk, PAIRED_CALLS, textChunks, usageIfAsked } from './chat.js';
import { RESPONSES } from './responses.js';
import { onlyFields, reported } from './rules.js';

const CHAT_RULES = [
  onlyFields(
    'ChatCompletionCreateParamsBase in the openai package, 6.49.0',
    'messages model audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity web_search_options',
    (param) => ({ message: `Unknown parameter: '${param}'.`, param, code: 'unknown_parameter' }),
  ),
  {
    name: 'max_tokens for a reasoning model',
    source: 'The comment on max_tokens in the openai package, 6.49.0',
    refuses: (body) =>
      'max_tokens' in body && {
        message:
          "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        param: 'max_tokens',
        code: 'unsupported_parameter',
      },
    example: (body) => Object.assign(body, { max_tokens: 100 }),
  },
  {
    name: 'a tool with an odd name',
    source: 'FunctionDefinition in the openai package, 6.49.0',
    refuses: ({ tools = [] }) =>
      tools.some((tool) => !/^[\w-]{1,64}$/.test(tool.function.name)) &&
      "Invalid 'tools[0].function.name': string does not match pattern.",
    example: (body) => Object.assign(body.tools[0].function, { name: 'docs.search' }),
  },
  {
    name: 'tools while a newer model reasons',
    source: `${reported('github.com/itzcrazykns/vane/issues/1173')}, and for Azure in github.com/Gitlawb/openclaude/issues/1957`,
    refuses: ({ model, tools, reasoning_effort }) =>
      model.startsWith('gpt-6') &&
      tools &&
      reasoning_effort !== 'none' && {
        message: `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
        param: 'reasoning_effort',
      },
    example: (body) => Object.assign(body, { model: 'gpt-6-luna' }),
  },
  ...PAIRED_CALLS,
];

/** Reasoning is billed, but never shown. */
const chatEvents = (reply, body) => [
  chunk({ role: 'assistant', content: null, refusal: null }),
  ...textChunks(reply),
  ...callChunks(reply),
  lastChunk(reply),
  ...usageIfAsked(body, detailedUsage(reply.usage)),
];

const COMMON = {
  base: '/v1',
  models: {
    'gpt-5.1': { input: 1.25, cached: 0.125, output: 10 },
    'gpt-5-mini': { input: 0.25, cached: 0.025, output: 2 },
    'gpt-6-luna': { input: 0.1, cached: 0.01, written: 0.125, output: 0.5 },
    'gpt-6.2-sol': { input: 2, cached: 0.1, written: 2.5, output: 10 },
    'gpt-6.3-astra': { input: 8, cached: 0.4, written: 10, output: 40 },
  },
  routes: [RESPONSES, { api: CHAT, rules: CHAT_RULES, events: chatEvents, model: 'gpt-5.1' }],
  callId: (id) => `call_${id}`,
  error: ({ message, type = 'invalid_request_error', param = null, code = null }) => ({
    error: { message, type, param, code },
  }),
  wrongKey: { status: 401, message: 'Incorrect API key provided.', code: 'invalid_api_key' },
  unknownModel: (model) => ({
    status: 404,
    message: `The model \`${model}\` does not exist or you do not have access to it.`,
    code: 'model_not_found',
  }),
};

const BUSY = 'Our servers are currently overloaded. Please try again later.';

export const OPENAI_RESPONSES = {
  ...COMMON,
  name: 'OpenAI (Responses)',
  tried: ['gpt-6.2-sol', 'gpt-6-luna'],
  settings: { api: 'responses' },
  overload: {
    events: [
      { type: 'response.created', response: { status: 'in_progress', output: [], error: null } },
      {
        type: 'response.failed',
        response: { status: 'failed', output: [], error: { code: 'server_error', message: BUSY } },
      },
    ],
  },
};

export const OPENAI_CHAT = {
  ...COMMON,
  name: 'OpenAI (Chat Completions)',
  tried: ['gpt-5.1', 'gpt-5-mini'],
  settings: { api: 'chat' },
  overload: { status: 503, message: BUSY, type: 'server_error' },
};

/** Its user names no API, so Nightyard has to find the one in which these models take tools. */
export const AZURE = {
  ...COMMON,
  name: 'Azure',
  base: '/openai/v1',
  keyHeader: 'api-key',
  tried: ['gpt-6.2-sol', 'gpt-6-luna'],
  routes: [
    RESPONSES,
    {
      ...COMMON.routes[1],
      // The content filter speaks first, in a chunk with no choices.
      events: (reply, body) => [
        { choices: [], prompt_filter_results: [{ prompt_index: 0 }] },
        ...chatEvents(reply, body),
      ],
    },
  ],
  wrongKey: {
    status: 401,
    code: '401',
    message: 'Access denied due to invalid subscription key or wrong API endpoint.',
  },
  // Reported in github.com/chatboxai/chatbox/issues/861.
  unknownModel: () => ({
    status: 404,
    code: 'DeploymentNotFound',
    message: 'The API deployment for this resource does not exist.',
  }),
  overload: {
    status: 429,
    code: 'NoCapacity',
    message: 'The system is currently experiencing high demand.',
    headers: { 'retry-after-ms': '20' },
  },
};
