import { CHAT, callsIn, chunk, hasUnansweredCall, lastChunk, textChunks, totals, wholeCall } from './chat.js';
import { halves, onlyFields, reported, unknownField } from './rules.js';

const SDK = 'the mistralai package for Python, 3.14.0';
const VALIDATOR = 'protocol/instruct/validator.py in mistral-common, 1.13.1';

/** Thinking comes as parts of the content, all calls come in the last chunk, and so does the usage, unasked. */
const events = (reply) => [
  chunk({ role: 'assistant', content: '' }),
  ...halves(reply.thinking).map((text) =>
    chunk({ content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] }),
  ),
  ...textChunks(reply),
  {
    ...lastChunk(reply, { content: '', tool_calls: reply.calls.map((call, index) => ({ ...wholeCall(call), index })) }),
    usage: totals(reply.usage),
  },
  '[DONE]',
];

const extra = (...path) => ({
  status: 422,
  message: { detail: [{ type: 'extra_forbidden', loc: ['body', ...path], msg: 'Extra inputs are not permitted' }] },
});
const disorder = (message) => ({ message, type: 'invalid_request_message_order', code: '3230' });

const rules = [
  onlyFields(
    `ChatCompletionStreamRequest in ${SDK}. The refusal is reported in github.com/avante-corp/avante.nvim/issues/2347`,
    'model messages temperature top_p max_tokens stream stop random_seed metadata response_format tools tool_choice presence_penalty frequency_penalty min_tokens repetition_penalty top_k logprobs top_logprobs prompt_logprobs top_prompt_logprobs n prediction parallel_tool_calls reasoning_effort prompt_mode guardrails prompt_cache_key service_tier watermarking safe_prompt',
    extra,
    'stream_options',
  ),
  {
    name: "an unknown field in the assistant's message",
    source: `AssistantMessage in ${SDK}. The refusal is reported in github.com/charmbracelet/crush/issues/1590`,
    refuses({ messages }) {
      const field = messages
        .map((message) => message.role === 'assistant' && unknownField(message, 'role content tool_calls prefix'))
        .find(Boolean);
      return field && extra('messages', 'assistant', field);
    },
    example: (body) => Object.assign(body.messages[1], { reasoning_content: '' }),
  },
  {
    name: 'the user straight after a tool',
    source: `${reported('github.com/NousResearch/hermes-agent/pull/84944')}. mistral-common 1.13.1 allows it`,
    refuses: ({ messages }) =>
      messages.some(({ role }, index) => role === 'user' && messages[index - 1]?.role === 'tool') &&
      disorder("Unexpected role 'user' after role 'tool'"),
    example: (body) => body.messages.push({ role: 'user', content: 'Go on.' }),
  },
  {
    name: 'a last message from the assistant',
    source: VALIDATOR,
    refuses: ({ messages }) =>
      messages.at(-1).role === 'assistant' &&
      disorder('Expected last role User or Tool (or Assistant with prefix) for serving but got assistant'),
    example: (body) => body.messages.push({ role: 'assistant', content: 'Well,' }),
  },
  {
    name: 'a call id that is not nine letters and digits',
    source: VALIDATOR,
    refuses(body) {
      const call = callsIn(body).find(({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id));
      return call && `Tool call id was ${call.id} but must be a-z, A-Z, 0-9, with a length of 9.`;
    },
    example: (body) => Object.assign(callsIn(body)[0], { id: 'call_1' }),
  },
  {
    name: 'a call without its result',
    source: VALIDATOR,
    refuses: (body) => hasUnansweredCall(body) && disorder('Not the same number of function calls and responses'),
    example: (body) => body.messages.pop(),
  },
];

export const MISTRAL = {
  name: 'Mistral',
  base: '/v1',
  models: {
    'magistral-medium-latest': { input: 2, cached: 2, output: 5 },
    'mistral-small-latest': { input: 0.1, cached: 0.1, output: 0.3 },
  },
  routes: [{ api: CHAT, rules, events, caches: () => false }],
  callId: (id) => id.slice(0, 9),
  error: ({ message, type = 'invalid_request_error', code = null }) => ({
    object: 'error',
    message,
    type,
    param: null,
    code,
  }),
  wrongKey: { status: 401, message: 'Unauthorized' },
  unknownModel: (model) => ({ status: 400, message: `Invalid model: ${model}`, type: 'invalid_model', code: '1500' }),
  // Reported in github.com/continuedev/continue/issues/6185.
  overload: { status: 429, message: 'Service tier capacity exceeded for this model.' },
};
