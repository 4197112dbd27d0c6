import { CHAT, callChunks, chunk, lastChunk, PAIRED_CALLS, textChunks, totals } from './chat.js';
import { halves, reported } from './rules.js';

function events(reply) {
  const { input, cached } = reply.usage;
  const usage = { ...totals(reply.usage), prompt_cache_hit_tokens: cached, prompt_cache_miss_tokens: input - cached };
  return [
    chunk({ role: 'assistant', content: null, reasoning_content: '' }),
    ...halves(reply.thinking).map((part) => chunk({ content: null, reasoning_content: part })),
    ...textChunks(reply),
    ...callChunks(reply),
    { ...lastChunk(reply, { content: '', reasoning_content: null }), usage },
    '[DONE]',
  ];
}

const rules = [
  {
    name: 'calls without their reasoning',
    source:
      'api-docs.deepseek.com/guides/thinking_mode. That an empty string is enough is reported in github.com/deepseek-ai/deepseek-harness/discussions/1850',
    refuses: ({ messages, thinking }) =>
      thinking?.type !== 'disabled' &&
      messages.some((message) => message.tool_calls && typeof message.reasoning_content !== 'string') &&
      'The `reasoning_content` in the thinking mode must be passed back to the API.',
    example: (body) => delete body.messages[1].reasoning_content,
  },
  { ...PAIRED_CALLS[0], source: reported('github.com/BigPizzaV3/CodexPlusPlus/issues/327') },
];

const RATES = { input: 1, cached: 0.1, output: 3 };

export const DEEPSEEK = {
  name: 'DeepSeek',
  base: '',
  // The real prices change with the hour, so this server has a flat one, and its user states it.
  models: { 'deepseek-v4-pro': RATES, 'deepseek-flash': RATES },
  settings: { price: '1,3,0.1' },
  routes: [{ api: CHAT, rules, events, echo: ({ thinking }) => ({ reasoning_content: thinking }) }],
  callId: (id) => `call_00_${id}`,
  error: ({ message }) => ({
    error: { message, type: 'invalid_request_error', param: null, code: 'invalid_request_error' },
  }),
  // The statuses are those of api-docs.deepseek.com/quick_start/error_codes.
  wrongKey: { status: 401, message: 'Authentication Fails' },
  unknownModel: () => ({ status: 400, message: 'Model Not Exist' }),
  overload: { status: 503, message: 'Server Overloaded' },
};
