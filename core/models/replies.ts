import { echoOf, type ModelRequest, type Reply, type Sendable } from './conversation.js';
import { refusalCard } from './failures.js';

/** The text of a card, if the reply shows that going on is useless. */
export function faultOf(request: ModelRequest, reply: Reply): string | null {
  if (reply.refusal) return refusalCard(request.model.model, reply.refusal.slice(0, 700));
  return silentCut(request, reply) ?? callsAsText(request, reply);
}

/** Ollama drops what does not fit its window, and says nothing. The model then answers without having seen its task. */
function silentCut({ model, conversation }: ModelRequest, { usage }: Reply): string | null {
  const argumentsOf = (message: Sendable) =>
    message.role === 'assistant' ? message.calls.map((call) => call.arguments).join() : '';
  const text = conversation.messages.map((message) => message.text + argumentsOf(message)).join(' ');
  // Few tokens hold more than one of these pieces, however well the text compresses.
  const least = Math.min(text.match(/[A-Za-z]{1,12}|\d{1,3}|[^\w\s]{1,16}/g)?.length ?? 0, text.length / 4);
  if (!usage?.input || usage.input > least * 0.7 || least - usage.input < 1500) return null;
  return (
    `${model.endpoint} cuts the prompt: it read only ${usage.input} tokens of a request that has far more.\n` +
    "Raise the server's context window (for Ollama, OLLAMA_CONTEXT_LENGTH=32768), set NIGHTYARD_CONTEXT_WINDOW to the same, then retry."
  );
}

/** A server that does not parse tool calls passes them on as text. One reminder is enough to rule out a slip. */
function callsAsText({ model, conversation }: ModelRequest, reply: Reply): string | null {
  if (reply.calls.length > 0 || reply.cutOff || conversation.tools.length === 0) return null;
  const earlier = conversation.messages.flatMap((message) =>
    message.role === 'assistant' && echoOf(message, model) ? message : [],
  );
  if (earlier.length === 0 || earlier.some(({ calls }) => calls.length > 0)) return null;
  const names = conversation.tools.map(({ name }) => name.replace(/\W/g, '\\$&')).join('|');
  const call = new RegExp(`tool_call|["'=<>](${names})["'<>\\n]|\\b(${names})( ?[{[]|\\()|functions\\.(${names})`, 'i');
  if (!call.test(reply.text)) return null;
  return (
    `${model.model} at ${model.endpoint} cannot call tools: its tool calls arrive as plain text, such as ${JSON.stringify(reply.text.slice(0, 200))}\n` +
    'Turn on tool calling in the server (--jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM) and retry, or retry with another --model.'
  );
}
