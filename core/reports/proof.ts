import { listDetails, listNotes, summarize } from '../../workflows/rules/proof.js';
import type { Proof } from '../../workflows/schemas/proof.js';

const MOST_IN_MARKDOWN = 20;

/** A name as a code span, in which Markdown and HTML mean nothing. */
const asCode = (text: string) => `\`${text.replaceAll('`', '').replace(/\s+/g, ' ').trim() || '?'}\``;

export function proofAsMarkdown(proof: Proof): string {
  const lists = listDetails(proof).map(({ heading, items }) => {
    const more = items.length > MOST_IN_MARKDOWN ? [`and ${items.length - MOST_IN_MARKDOWN} more`] : [];
    const lines = [...items.slice(0, MOST_IN_MARKDOWN).map(asCode), ...more].map((item) => `- ${item}`);
    return `${heading}:\n\n${lines.join('\n')}`;
  });
  return `${[summarize(proof).replace(/^\w+:/, '**$&**'), ...lists, listNotes(proof).join(' ')].join('\n\n')}\n`;
}
