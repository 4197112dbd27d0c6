import { CHAT, callChunks, chunk, detailedUsage, hasUnansweredCall, lastChunk, textChunks } from './chat.js';
import { halves, reported } from './rules.js';
import { asksForCaching, COMPLAINTS, faultOf, PRESERVED_THINKING, sign } from './thinking.js';

// OpenRouter in front of Claude, for a user who has brought their own key for Anthropic. The fields are those of
// ChatUsage, CostDetails, ReasoningDetailText and ChatStreamChunk in OpenRouter's Python SDK, 1.3.277.

const FEE = 0.05;
const DETAIL = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0 };

const signatureOf = ({ model, thinking }, body) => sign(model, thinking, body.tools, CHAT.turns(body));

function events(reply, body) {
  const upstream = reply.usd / (1 + FEE);
  const cost = { cost: upstream * FEE, is_byok: true, cost_details: { upstream_inference_cost: upstream } };
  return [
    ...halves(reply.thinking).map((text) =>
      chunk({ role: 'assistant', content: '', reasoning: text, reasoning_details: [{ ...DETAIL, text }] }),
    ),
    chunk({ reasoning: null, reasoning_details: [{ ...DETAIL, signature: signatureOf(reply, body) }] }),
    ...textChunks(reply),
    ...callChunks(reply),
    lastChunk(reply),
    { ...chunk({ content: '' }), usage: { ...detailedUsage(reply.usage), ...cost } },
    '[DONE]',
  ];
}

/** The provider's own complaint is only in the metadata. */
const fromProvider = (message) => ({
  message: 'Provider returned error',
  metadata: {
    provider_name: 'Anthropic',
    raw: JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }),
  },
});

const hasThinking = (fault) => (body) =>
  body.messages.some(({ reasoning_details: details = [] }, index) =>
    details.some(
      ({ text, signature }) =>
        faultOf({ thinking: text ?? '', signature }, body.model, body.tools, CHAT.turns(body).slice(0, index)) ===
        fault,
    ),
  ) && fromProvider(COMPLAINTS[fault]);

const rules = [
  {
    name: 'two efforts that differ',
    source: "ChatRequest in OpenRouter's Python SDK, 1.3.277",
    refuses: ({ reasoning, reasoning_effort: effort }) =>
      effort && (reasoning?.effort ?? effort) !== effort && 'reasoning_effort and reasoning.effort differ',
    example: (body) => Object.assign(body, { reasoning_effort: 'low', reasoning: { effort: 'high' } }),
  },
  {
    name: 'a call without its result',
    source: `${reported('github.com/anthropics/claude-code/issues/8210')}, for the provider behind it`,
    refuses: (body) =>
      hasUnansweredCall(body) &&
      fromProvider('`tool_use` ids were found without `tool_result` blocks immediately after'),
    example: (body) => body.messages.pop(),
  },
  {
    name: 'thinking that is sent back in fragments',
    source: reported('github.com/OpenRouterTeam/ai-sdk-provider/issues/423'),
    refuses: hasThinking('changed'),
    example({ messages: [, message] }) {
      const [{ text, signature }] = message.reasoning_details;
      message.reasoning_details = [
        { ...DETAIL, text },
        { ...DETAIL, signature },
      ];
    },
  },
  {
    name: 'thinking whose prefix has changed',
    source: `${PRESERVED_THINKING}, for the provider behind it`,
    refuses: hasThinking('moved'),
    example: (body) => Object.assign(body.messages[0], { content: 'A summary.' }),
  },
];

const withFee = (rates) => Object.fromEntries(Object.entries(rates).map(([name, rate]) => [name, rate * (1 + FEE)]));

export const OPENROUTER = {
  name: 'OpenRouter',
  base: '/api/v1',
  models: {
    'anthropic/claude-sonnet-5.5': withFee({ input: 2, cached: 0.1, written: 2.5, output: 10 }),
    'anthropic/claude-opus-5.5': withFee({ input: 4, cached: 0.2, written: 5, output: 20 }),
  },
  // This only sizes reservations, since each reply states its charge.
  settings: { price: '6,21' },
  routes: [
    {
      api: CHAT,
      rules,
      events,
      caches: asksForCaching,
      echo: (reply, body) => ({
        reasoning_details: [{ ...DETAIL, text: reply.thinking, signature: signatureOf(reply, body) }],
      }),
    },
  ],
  callId: (id) => `toolu_${id}`,
  // The shape, the statuses and errors under status 200 are from openrouter.ai/docs/api/reference/errors-and-debugging.
  error: ({ status, message, metadata }) => ({ error: { code: status, message, metadata } }),
  wrongKey: { status: 401, message: 'User not found.' },
  unknownModel: (model) => ({ status: 400, message: `${model} is not a valid model ID` }),
  overload: { events: [{ ...chunk({ content: '' }, 'error'), error: { code: 502, message: 'Overloaded' } }] },
};
