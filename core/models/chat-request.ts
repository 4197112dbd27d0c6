import { hash } from '../system/hash.js';
import { type Echo, joinFragments } from './chat-reply.js';
import { type AssistantMessage, type Conversation, dataUrl, echoOf, imagesOf, type Sendable } from './conversation.js';
import { type Dialect, dialectOf, type Model } from './providers.js';

// A conversation as the Chat Completions API takes it, in an order that the strictest servers accept.

interface ChatMessage {
  role: Sendable['role'];
  content: string | object[] | null;
}

/** Mistral refuses a user's message straight after a tool's result, so this goes between them. */
const ACKNOWLEDGEMENT: AssistantMessage = { role: 'assistant', text: 'Noted.', calls: [], model: '', cutOff: false };

/** Many chat templates also refuse two messages of the user in a row. */
function alternating(messages: Sendable[]): Sendable[] {
  const ordered: Sendable[] = [];
  for (const message of messages) {
    const last = ordered.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      ordered[ordered.length - 1] = { role: 'user', text: `${last.text}\n\n${message.text}`, images };
    } else ordered.push(...(message.role === 'user' && last?.role === 'tool' ? [ACKNOWLEDGEMENT] : []), message);
  }
  return ordered;
}

const callId = (id: string, { shortCallIds }: Dialect) =>
  shortCallIds && !/^[a-z\d]{9}$/i.test(id) ? hash(id).slice(0, 9) : id;

function encodeAssistant(message: AssistantMessage, model: Model, dialect: Dialect): ChatMessage {
  const echo = echoOf(message, model) as Echo | undefined;
  const reasoning = joinFragments(echo?.message ?? {});
  const standIn = Object.keys(reasoning).length === 0 ? dialect.withoutReasoning : undefined;
  const calls = message.calls.map(({ id, name, arguments: given }, index) => ({
    ...(index === 0 && standIn?.call),
    ...echo?.calls[index],
    id: callId(id, dialect),
    type: 'function',
    function: { name, arguments: given },
  }));
  const body =
    calls.length > 0 ? { content: message.text || null, tool_calls: calls } : { content: message.text || '(empty)' };
  return { role: 'assistant', ...standIn?.message, ...reasoning, ...body };
}

function markForCaching(message: ChatMessage | undefined): void {
  if (!message?.content) return;
  const parts = typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
  message.content = parts.with(-1, { ...parts.at(-1), cache_control: { type: 'ephemeral' } });
}

export function encode({ messages, tools, images }: Conversation, model: Model) {
  const dialect = dialectOf(model);
  const encoded = alternating(messages).map((message): ChatMessage & { tool_call_id?: string } => {
    if (message.role === 'assistant') return encodeAssistant(message, model, dialect);
    const { role, text } = message;
    if (role === 'tool') return { role, tool_call_id: callId(message.callId, dialect), content: text };
    const shown = imagesOf(message, images).map((image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }));
    return { role, content: shown.length > 0 ? [{ type: 'text', text }, ...shown] : text };
  });
  if (dialect.marksCache) {
    markForCaching(encoded.findLast(({ role }) => role === 'system'));
    markForCaching(encoded.at(-1));
  }
  return {
    messages: encoded,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
  };
}
