import { halves, onlyFields, reported, textOf } from './rules.js';
import { asksForCaching, COMPLAINTS, faultOf, PRESERVED_THINKING, sign } from './thinking.js';

const SDK = 'MessageCreateParamsBase in @anthropic-ai/sdk, 1.25.0';

const blocksOf = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const ofType = (message, type) => blocksOf(message?.content).filter((block) => block.type === type);

const turns = ({ system, messages }) => [
  { role: 'system', text: textOf(system) },
  ...messages.flatMap(({ role, content }) =>
    blocksOf(content)
      .filter(({ type }) => type !== 'thinking')
      .map((block) => ({
        role: block.type === 'tool_result' ? 'tool' : role,
        text: block.text ?? textOf(block.content),
        calls: block.input,
      })),
  ),
];

const contentOf = ({ model, thinking, text, calls }, body) => [
  { type: 'thinking', thinking, signature: sign(model, thinking, body.tools, turns(body)) },
  ...(text ? [{ type: 'text', text }] : []),
  ...calls.map(({ id, name, arguments: given }) => ({ type: 'tool_use', id, name, input: JSON.parse(given) })),
];

const api = {
  path: '/v1/messages',
  limit: (body) => body.max_tokens,
  turns,
  opening: (model) => ({
    model,
    stream: true,
    max_tokens: 100,
    messages: [{ role: 'user', content: 'Look around.' }],
    tools: [{ name: 'look', input_schema: { type: 'object' } }],
  }),
  next: (body, reply) => ({
    ...body,
    messages: [
      ...body.messages,
      { role: 'assistant', content: contentOf(reply, body) },
      {
        role: 'user',
        content: reply.calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'Done.' })),
      },
    ],
  }),
};

/** How each kind of block is streamed: its empty start, and then its deltas. */
const STREAMED = {
  thinking: ({ thinking, signature }) => [
    { type: 'thinking', thinking: '', signature: '' },
    ...halves(thinking).map((part) => ({ type: 'thinking_delta', thinking: part })),
    { type: 'signature_delta', signature },
  ],
  text: ({ text }) => [{ type: 'text', text: '' }, ...halves(text).map((part) => ({ type: 'text_delta', text: part }))],
  tool_use: (block) => [
    { ...block, input: {} },
    ...['', ...halves(JSON.stringify(block.input))].map((part) => ({ type: 'input_json_delta', partial_json: part })),
  ],
};

function events(reply, body) {
  const { input, cached, written, output } = reply.usage;
  const usage = {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    output_tokens: 1,
  };
  return [
    { type: 'message_start', message: { id: `msg_${reply.id}`, role: 'assistant', content: [], usage } },
    { type: 'ping' },
    ...contentOf(reply, body).flatMap((block, index) => {
      const [content_block, ...deltas] = STREAMED[block.type](block);
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    {
      type: 'message_delta',
      delta: { stop_reason: reply.calls.length > 0 ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: output },
    },
    { type: 'message_stop' },
  ];
}

/** A rule about single messages. The complaint names the first message that `isWrong`. */
const firstMessage = (isWrong, complaint) => (body) => {
  const index = body.messages.findIndex((message, at) => isWrong(message, at, body));
  return index >= 0 && `messages.${index}: ${complaint}`;
};

const hasThinking = (fault) =>
  firstMessage((message, index, body) => {
    const before = turns({ ...body, messages: body.messages.slice(0, index) });
    return ofType(message, 'thinking').some((block) => faultOf(block, body.model, body.tools, before) === fault);
  }, COMPLAINTS[fault]);

const rules = [
  {
    name: 'half of a surrogate pair',
    source: reported('github.com/anthropics/claude-code/issues/8514'),
    refuses: (body) =>
      turns(body).some(({ text }) => !text.isWellFormed()) &&
      'The request body is not valid JSON: no low surrogate in string',
    example: (body) => Object.assign(body.messages[2].content[0], { content: '🙂'.slice(0, 1) }),
  },
  onlyFields(
    SDK,
    'max_tokens messages model cache_control container diagnostics inference_geo metadata output_config service_tier speed stop_sequences stream system thinking tool_choice tools user_profile_id workspace_id',
    (field) => `${field}: Extra inputs are not permitted`,
  ),
  {
    name: 'no output limit',
    source: SDK,
    refuses: (body) => !body.max_tokens && 'max_tokens: Field required',
    example: (body) => delete body.max_tokens,
  },
  {
    name: 'an unknown effort',
    source: 'OutputConfig in @anthropic-ai/sdk, 1.25.0',
    refuses: (body) =>
      !/^(low|medium|high|xhigh|max)$/.test(body.output_config?.effort ?? 'high') &&
      "output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'",
    example: (body) => Object.assign(body, { output_config: { effort: 'minimal' } }),
  },
  {
    name: 'a last message from the assistant',
    source: SDK,
    refuses: (body) =>
      body.messages.at(-1).role === 'assistant' && 'This model does not support assistant message prefill.',
    example: (body) => body.messages.push({ role: 'assistant', content: 'Well,' }),
  },
  {
    name: 'empty text',
    source: reported('github.com/aliasrobotics/cai/issues/182'),
    refuses: firstMessage(
      (message) => ofType(message, 'text').some(({ text }) => !text),
      'text content blocks must be non-empty',
    ),
    example: (body) => body.messages[2].content.push({ type: 'text', text: '' }),
  },
  {
    name: 'a call without its result',
    source: reported('github.com/anthropics/claude-code/issues/8210'),
    refuses: firstMessage((message, index, { messages }) => {
      const calls = ofType(message, 'tool_use');
      const results = blocksOf(messages[index + 1]?.content).slice(0, calls.length);
      return calls.some(({ id }) => !results.some((result) => result.tool_use_id === id));
    }, '`tool_use` ids were found without `tool_result` blocks immediately after'),
    example: (body) => body.messages[2].content.pop(),
  },
  {
    name: 'a result without its call',
    source: reported('github.com/anthropics/claude-code/issues/18947'),
    refuses: firstMessage((message, index, { messages }) => {
      const ids = ofType(messages[index - 1], 'tool_use').map(({ id }) => id);
      return ofType(message, 'tool_result').some((result) => !ids.includes(result.tool_use_id));
    }, 'unexpected `tool_use_id` found in `tool_result` blocks'),
    example: (body) => body.messages[1].content.pop(),
  },
  {
    name: 'thinking that was changed',
    source: reported('github.com/openclaw/openclaw/issues/85717'),
    refuses: hasThinking('changed'),
    example: (body) => Object.assign(body.messages[1].content[0], { thinking: 'Something else.' }),
  },
  {
    name: 'thinking whose prefix has changed',
    source: PRESERVED_THINKING,
    refuses: hasThinking('moved'),
    example: (body) => Object.assign(body.messages[0], { content: 'A summary.' }),
  },
];

// The types of error are those of platform.claude.com/docs/api/errors.
const error = ({ message, type = 'invalid_request_error' }) => ({ type: 'error', error: { type, message } });

export const ANTHROPIC = {
  name: 'Anthropic',
  base: '',
  keyHeader: 'x-api-key',
  models: {
    'claude-haiku-5-5': { input: 0.1, cached: 0.01, written: 0.125, output: 0.5 },
    'claude-sonnet-5-5': { input: 2, cached: 0.1, written: 2.5, output: 10 },
    'claude-opus-5-5': { input: 4, cached: 0.2, written: 5, output: 20 },
  },
  tried: ['claude-sonnet-5-5', 'claude-opus-5-5'],
  settings: { api: 'messages' },
  routes: [{ api, rules, events, caches: asksForCaching }],
  callId: (id) => `toolu_${id}`,
  error,
  wrongKey: { status: 401, type: 'authentication_error', message: 'invalid x-api-key' },
  unknownModel: (model) => ({ status: 404, type: 'not_found_error', message: `model: ${model}` }),
  overload: { events: [error({ type: 'overloaded_error', message: 'Overloaded' })] },
};
