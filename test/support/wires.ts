// How a scripted reply goes over each API. `events` returns the server-sent events; `texts` what a request says.

const argumentsOf = ({ input }) => (typeof input === 'string' ? input : JSON.stringify(input));
const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

const chat = {
  // The acknowledgement between a tool's result and a user's message is ours, and no turn of the model.
  texts: (body) =>
    body.messages
      .filter(({ role, content }) => role !== 'assistant' || content !== 'Noted.')
      .map(({ role, content }) => ({
        role,
        text: Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? ''),
      })),
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  limit: (body) => body.max_tokens ?? body.max_completion_tokens,
  events({ text, calls, cutOff, usage, id }) {
    const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });
    return [
      delta({ role: 'assistant', content: text ?? null }),
      ...calls.flatMap((call, index) => [
        delta({
          tool_calls: [{ index, id: `${id}_${index}`, type: 'function', function: { name: call.name, arguments: '' } }],
        }),
        ...halves(argumentsOf(call)).map((part) => delta({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
      delta({}, cutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop'),
      ...(usage
        ? [
            {
              choices: [],
              usage: {
                prompt_tokens: usage.input,
                completion_tokens: usage.output,
                prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
              },
            },
          ]
        : []),
      '[DONE]',
    ];
  },
};

const responses = {
  texts: (body) =>
    body.input.map((item) => ({
      role: item.type === 'function_call_output' ? 'tool' : (item.role ?? 'assistant'),
      text: item.output ?? (typeof item.content === 'string' ? item.content : ''),
    })),
  tools: (body) => (body.tools ?? []).map((tool) => tool.name),
  limit: (body) => body.max_output_tokens,
  events({ text, calls, cutOff, usage, id }) {
    const output = [
      { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: `sealed ${id}` },
      ...(text
        ? [
            {
              type: 'message',
              id: `msg_${id}`,
              role: 'assistant',
              status: 'completed',
              phase: 'commentary',
              content: [{ type: 'output_text', text, annotations: [] }],
            },
          ]
        : []),
      ...calls.map((call, index) => ({
        type: 'function_call',
        id: `fc_${id}_${index}`,
        call_id: `${id}_${index}`,
        name: call.name,
        arguments: argumentsOf(call),
        status: 'completed',
      })),
    ];
    const status = cutOff ? 'incomplete' : 'completed';
    const counted = usage && {
      input_tokens: usage.input,
      output_tokens: usage.output,
      input_tokens_details: { cached_tokens: usage.cached ?? 0 },
    };
    return [
      ...output.map((item) => ({ type: 'response.output_item.done', item })),
      { type: `response.${status}`, response: { status, output, usage: counted } },
    ];
  },
};

const messages = {
  texts: (body) => [
    ...(body.system ?? []).map(({ text }) => ({ role: 'system', text })),
    ...body.messages.flatMap(({ role, content }) =>
      content.map((block) => ({
        role: block.type === 'tool_result' ? 'tool' : role,
        text: block.text ?? block.content ?? '',
      })),
    ),
  ],
  tools: (body) => (body.tools ?? []).map((tool) => tool.name),
  limit: (body) => body.max_tokens,
  events({ text, calls, cutOff, usage, id }) {
    const blocks = [
      [
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'thinking_delta', thinking: 'Hmm.' },
        { type: 'signature_delta', signature: `signed ${id}` },
      ],
      ...(text
        ? [
            [
              { type: 'text', text: '' },
              { type: 'text_delta', text },
            ],
          ]
        : []),
      ...calls.map((call, index) => [
        { type: 'tool_use', id: `${id}_${index}`, name: call.name, input: {} },
        ...halves(argumentsOf(call)).map((part) => ({ type: 'input_json_delta', partial_json: part })),
      ]),
    ];
    const { input, output, cached = 0, written = 0 } = usage;
    return [
      {
        type: 'message_start',
        message: {
          usage: {
            input_tokens: input - cached - written,
            cache_read_input_tokens: cached,
            cache_creation_input_tokens: written,
            output_tokens: 1,
          },
        },
      },
      ...blocks.flatMap(([block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block: block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: cutOff ? 'max_tokens' : 'tool_use' },
        usage: { output_tokens: output, input_tokens: null },
      },
      { type: 'message_stop' },
    ];
  },
};

export const WIRES = { '/v1/chat/completions': chat, '/v1/responses': responses, '/v1/messages': messages };
