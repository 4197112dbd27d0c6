import { digest, halves, onlyFields, reported, textOf } from './rules.js';

// The Responses API, as OpenAI and Azure serve it.

function outputOf({ id, text, calls }) {
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: digest(id) },
    ...(text ? [{ type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content }] : []),
    ...calls.map(({ id: call_id, ...call }) => ({ type: 'function_call', id: `fc_${call_id}`, call_id, ...call })),
  ];
}

const api = {
  path: '/responses',
  limit: (body) => body.max_output_tokens,
  turns: (body) =>
    body.input
      .filter(({ type }) => type !== 'reasoning')
      .map((item) => ({
        role: item.type === 'function_call_output' ? 'tool' : (item.role ?? 'assistant'),
        text: item.arguments ?? textOf(item.output ?? item.content),
      })),
  opening: (model) => ({
    model,
    stream: true,
    store: false,
    input: [{ role: 'user', content: 'Look around.' }],
    tools: [{ type: 'function', name: 'look', parameters: { type: 'object' } }],
  }),
  next: (body, reply) => ({
    ...body,
    input: [
      ...body.input,
      ...outputOf(reply),
      ...reply.calls.map(({ id }) => ({ type: 'function_call_output', call_id: id, output: 'Done.' })),
    ],
  }),
};

function events(reply) {
  const { input, cached, written, output, reasoning } = reply.usage;
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
  const response = { id: `resp_${reply.id}`, object: 'response', model: reply.model, error: null };
  const items = outputOf(reply);
  return [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ...items.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item: { type: item.type, id: item.id } },
      ...(item.arguments ? halves(item.arguments) : []).map((delta) => ({
        type: 'response.function_call_arguments.delta',
        output_index,
        delta,
      })),
      { type: 'response.output_item.done', output_index, item },
    ]),
    { type: 'response.completed', response: { ...response, status: 'completed', output: items, usage } },
  ];
}

const unpaired = ({ input }, type, other) =>
  input.find(
    (item) => item.type === type && !input.some((each) => each.type === other && each.call_id === item.call_id),
  )?.call_id;

const rules = [
  onlyFields(
    'ResponseCreateParamsBase in the openai package, 6.49.0',
    'background context_management conversation include input instructions max_output_tokens metadata model moderation parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning safety_identifier service_tier store stream stream_options temperature text tool_choice tools top_logprobs top_p truncation user',
    (param) => ({ message: `Unknown parameter: '${param}'.`, param, code: 'unknown_parameter' }),
  ),
  {
    name: 'reasoning that was neither stored nor sent',
    source: reported('github.com/vercel/ai/issues/7543'),
    refuses({ input, store }) {
      const item = store === false && input.find((each) => each.type === 'reasoning' && !each.encrypted_content);
      const message = `Item with id '${item?.id}' not found. Items are not persisted when \`store\` is set to false.`;
      return item && { status: 404, message, param: 'input' };
    },
    example: (body) => delete body.input[1].encrypted_content,
  },
  {
    name: 'reasoning without the item that it led to',
    source: reported('github.com/openai/openai-agents-python/issues/1611'),
    refuses({ input }) {
      const isOutput = (item) => item?.type === 'function_call' || item?.role === 'assistant';
      const item = input.find(({ type }, index) => type === 'reasoning' && !isOutput(input[index + 1]));
      return item && `Item '${item.id}' of type 'reasoning' was provided without its required following item.`;
    },
    example: (body) => body.input.splice(2),
  },
  {
    name: 'a call without its result',
    source: reported('github.com/router-for-me/CLIProxyAPI/issues/2368'),
    refuses(body) {
      const id = unpaired(body, 'function_call', 'function_call_output');
      return id && { message: `No tool output found for function call ${id}.`, param: 'input' };
    },
    example: (body) => body.input.pop(),
  },
  {
    name: 'a result without its call',
    source: reported('github.com/continuedev/continue/issues/10092'),
    refuses(body) {
      const id = unpaired(body, 'function_call_output', 'function_call');
      return id && { message: `No tool call found for function call output with call_id ${id}.`, param: 'input' };
    },
    example: (body) => body.input.splice(2, 1),
  },
];

export const RESPONSES = { api, events, rules };
