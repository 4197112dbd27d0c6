import { halves, reported, textOf } from './rules.js';

// What the servers of the Chat Completions API have in common.

export const wholeCall = ({ id, name, arguments: given }) => ({
  id,
  type: 'function',
  function: { name, arguments: given },
});

export const CHAT = {
  path: '/chat/completions',
  limit: (body) => body.max_completion_tokens ?? body.max_tokens,
  turns: (body) =>
    body.messages.map(({ role, content, tool_calls: calls }) => ({
      role,
      text: textOf(content),
      calls: calls?.map((call) => call.function),
    })),
  /** A valid first request. */
  opening: (model) => ({
    model,
    stream: true,
    messages: [{ role: 'user', content: 'Look around.' }],
    tools: [{ type: 'function', function: { name: 'look', parameters: { type: 'object' } } }],
  }),
  /** The valid request after a reply. `echo` holds the fields that the vendor wants back. */
  next: (body, { calls }, echo) => ({
    ...body,
    messages: [
      ...body.messages,
      { role: 'assistant', content: null, tool_calls: calls.map(wholeCall), ...echo },
      ...calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'Done.' })),
    ],
  }),
};

export const chunk = (delta, finish_reason = null) => ({
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta, finish_reason }],
});

export const textChunks = ({ text }) => (text ? halves(text).map((content) => chunk({ content })) : []);

export const callChunks = ({ calls }) =>
  calls.flatMap((call, index) => [
    chunk({ tool_calls: [{ index, ...wholeCall({ ...call, arguments: '' }) }] }),
    ...halves(call.arguments).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
  ]);

export const lastChunk = ({ calls }, delta = {}) => chunk(delta, calls.length > 0 ? 'tool_calls' : 'stop');

export const totals = ({ input, output }) => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
});

export const detailedUsage = (usage) => ({
  ...totals(usage),
  prompt_tokens_details: { cached_tokens: usage.cached, ...(usage.written && { cache_write_tokens: usage.written }) },
  completion_tokens_details: { reasoning_tokens: usage.reasoning },
});

/** The end of a stream that reports usage only if it was asked to. */
export const usageIfAsked = (body, usage) => [
  ...(body.stream_options?.include_usage ? [{ object: 'chat.completion.chunk', choices: [], usage }] : []),
  '[DONE]',
];

export const callsIn = (body) => body.messages.flatMap((message) => message.tool_calls ?? []);

export const hasUnansweredCall = ({ messages }) =>
  messages.some(({ tool_calls: calls = [] }, index) => {
    const results = messages.slice(index + 1, index + 1 + calls.length);
    return calls.some(({ id }) => !results.some((result) => result.tool_call_id === id));
  });

export const PAIRED_CALLS = [
  {
    name: 'a call without its result',
    source: reported('github.com/BloomLabsInc/genkit-plugins/issues/225'),
    refuses: (body) =>
      hasUnansweredCall(body) &&
      "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.",
    example: (body) => body.messages.pop(),
  },
  {
    name: 'a result without its call',
    source: reported('github.com/symgraph/GhidrAssist/issues/45'),
    refuses: (body) =>
      body.messages.some(
        ({ role, tool_call_id }) => role === 'tool' && !callsIn(body).some(({ id }) => id === tool_call_id),
      ) && "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
    example: (body) => body.messages.splice(1, 1),
  },
];
