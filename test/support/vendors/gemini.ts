import { CHAT, chunk, textChunks, usageIfAsked, wholeCall } from './chat.js';
import { digest, reported } from './rules.js';

// Gemini's endpoint for OpenAI's clients.

/** Stands in for the signature of a call that Gemini did not make. See github.com/continuedev/continue/pull/8865. */
const NO_SIGNATURE = 'skip_thought_signature_validator';
const REFUSED_FIELDS = ['store', 'metadata', 'reasoning', 'frequency_penalty', 'top_k'];

/** Only the first of parallel calls is signed. */
const signedCalls = ({ calls }) =>
  calls.map((call, index) => ({
    ...wholeCall(call),
    ...(index === 0 && { extra_content: { google: { thought_signature: digest(call.id) } } }),
  }));

/** Calls come whole and without an index, the turn ends with `stop`, and thinking is counted only in the total. */
function events(reply, body) {
  const { input, cached, output, reasoning } = reply.usage;
  return [
    ...textChunks(reply),
    ...signedCalls(reply).map((call) => chunk({ role: 'assistant', tool_calls: [call] })),
    chunk({ role: 'assistant' }, 'stop'),
    ...usageIfAsked(body, {
      prompt_tokens: input,
      completion_tokens: output - reasoning,
      total_tokens: input + output,
      ...(cached && { prompt_tokens_details: { cached_tokens: cached } }),
    }),
  ];
}

const rules = [
  {
    name: 'a field that Gemini lacks',
    source: reported(
      'github.com/Routstr/routstr-core/issues/505, github.com/ed-donner/agents/issues/45 and github.com/MinLL/SkyrimNet-GamePlugin/issues/77',
    ),
    refuses(body) {
      const field = REFUSED_FIELDS.find((name) => name in body);
      return field && `Invalid JSON payload received. Unknown name "${field}": Cannot find field.`;
    },
    example: (body) => Object.assign(body, { store: false }),
  },
  {
    name: 'a call in the current turn without its signature',
    source: 'ai.google.dev/gemini-api/docs/thought-signatures',
    refuses: ({ messages }) =>
      messages
        .slice(messages.findLastIndex(({ role }) => role === 'user'))
        .flatMap((message) => message.tool_calls?.[0] ?? [])
        .some((call) => ![digest(call.id), NO_SIGNATURE].includes(call.extra_content?.google?.thought_signature)) &&
      'Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly.',
    example: (body) => delete body.messages[1].tool_calls[0].extra_content,
  },
];

const STATUSES = { 400: 'INVALID_ARGUMENT', 404: 'NOT_FOUND', 503: 'UNAVAILABLE' };

export const GEMINI = {
  name: 'Gemini',
  base: '/v1beta/openai',
  models: {
    'gemini-3.1-pro-preview': { input: 2, cached: 0.2, output: 12 },
    'gemini-3-flash-preview': { input: 0.5, cached: 0.05, output: 3 },
  },
  routes: [{ api: CHAT, rules, events, echo: (reply) => ({ tool_calls: signedCalls(reply) }) }],
  callId: (id) => `function-call-${id}`,
  // The reports above show the error inside an array.
  error: ({ status, message }) => [{ error: { code: status, message, status: STATUSES[status] } }],
  wrongKey: { status: 400, message: 'API key not valid. Please pass a valid API key.' },
  unknownModel: (model) => ({ status: 404, message: `models/${model} is not found for API version v1main.` }),
  overload: { status: 503, message: 'The model is overloaded. Please try again later.' },
};
