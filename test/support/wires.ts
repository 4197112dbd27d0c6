// How a scripted reply goes over each API. `events` returns the server-sent events; `texts` what a request says.

const argumentsOf = ({ input }) => (typeof input === 'string' ? input : JSON.stringify(input));
const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

const chat = {
  texts: (body) => body.messages.map(({ role, content }) => ({ role, text: content ?? '' })),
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

export const WIRES = { '/v1/chat/completions': chat, '/v1/responses': responses };
