import type { Message, ToolCall } from '../../../../core/models/conversation.js';
import { firstLine } from '../format.js';

const ROLE_LABELS = { system: 'Prompt', user: 'Nightyard', assistant: 'Agent', tool: 'Result', summary: 'Summary' };
const SHORT = 160;

/** Long text is folded under its first line. */
const Folded = ({ text, title = firstLine(text, SHORT) }: { text: string; title?: string }) =>
  text.trim() === title ? (
    <pre>{title || '(nothing)'}</pre>
  ) : (
    <details>
      <summary>
        <code>{title}</code>
      </summary>
      <pre>{text}</pre>
    </details>
  );

function Call({ call }: { call: ToolCall }) {
  const input: Record<string, unknown> = JSON.parse(call.arguments);
  const subject = input.command ?? input.path ?? input.summary ?? input.verdict ?? '';
  const fields = Object.entries(input).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return `${name}:${text.includes('\n') ? '\n' : ' '}${text}`;
  });
  const title = `${call.name} ${typeof subject === 'string' ? firstLine(subject, SHORT) : ''}`;
  return <Folded title={title} text={fields.join('\n')} />;
}

export const Turn = ({ message }: { message: Message }) => (
  <li class={message.role}>
    <small>{ROLE_LABELS[message.role]}</small>
    {message.role === 'assistant' ? (
      <div>
        {message.text && <p class="verbatim">{message.text}</p>}
        {message.calls.map((call) => (
          <Call key={call.id} call={call} />
        ))}
        {message.cutOff && <p class="notice">The reply was cut off.</p>}
      </div>
    ) : (
      <Folded text={message.text} />
    )}
  </li>
);
