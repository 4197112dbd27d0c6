import { z } from 'zod';
import { truncate } from '../../../workflows/schemas/vocabulary.js';

// Atlassian's document format. What we write holds only plain text nodes, so nothing in it can mention anyone.

export interface AdfNode {
  type: string;
  text?: string | undefined;
  attrs?: Record<string, unknown> | undefined;
  marks?: AdfNode[] | undefined;
  content?: AdfNode[] | undefined;
}

export const node: z.ZodType<AdfNode> = z.lazy(() =>
  z.object({
    type: z.string(),
    text: z.string().optional(),
    attrs: z.record(z.string(), z.unknown()).optional(),
    marks: z.array(node).optional(),
    content: z.array(node).optional(),
  }),
);

/** A heading, which may be empty, over a text or a list. One with nothing under it is left out. */
export type AdfSection = [heading: string, content: string | string[] | null | undefined];

/** Jira refuses a document whose JSON has more than 32,767 characters. */
const MAX_JSON = 30_000;

const plain = (text: string): AdfNode[] => [{ type: 'text', text }];
const paragraph = (text: string): AdfNode => ({ type: 'paragraph', content: plain(text) });

function blocksOf([heading, content]: AdfSection, limit: number): AdfNode[] {
  if (!content) return [];
  const whole = typeof content === 'string' ? content : content.map((item) => item.replace(/\s+/g, ' ')).join('\n');
  // Jira refuses an empty text node.
  const lines = truncate(whole, limit)
    .split('\n')
    .filter((line) => line.trim());
  if (lines.length === 0) return [];
  const items = lines.map((line) => ({ type: 'listItem', content: [paragraph(line)] }));
  return [
    ...(heading ? [{ type: 'heading', attrs: { level: 3 }, content: plain(heading) }] : []),
    ...(typeof content === 'string' ? lines.map(paragraph) : [{ type: 'bulletList', content: items }]),
  ];
}

export function documentOf(sections: AdfSection[], limit = MAX_JSON): AdfNode & { version: 1 } {
  const document = { type: 'doc', version: 1 as const, content: sections.flatMap((each) => blocksOf(each, limit)) };
  return JSON.stringify(document).length > MAX_JSON ? documentOf(sections, Math.floor(limit * 0.7)) : document;
}

const attribute = ({ attrs }: AdfNode, name: string): string => (typeof attrs?.[name] === 'string' ? attrs[name] : '');

/** A document as Markdown, near enough for a model to read. An unknown node gives whatever text is in it. */
export function textOf(given: AdfNode | null | undefined): string {
  if (!given) return '';
  const parts = (given.content ?? []).map(textOf);
  const list = (bullet: (index: number) => string) =>
    parts.map((part, index) => `${bullet(index)} ${part.replace(/\n+/g, '\n  ')}`).join('\n');
  switch (given.type) {
    case 'text': {
      const mark = (type: string) => given.marks?.find((each) => each.type === type);
      const [text, link] = [mark('code') ? `\`${given.text}\`` : (given.text ?? ''), mark('link')];
      return link && attribute(link, 'href') !== text ? `${text} (${attribute(link, 'href')})` : text;
    }
    case 'hardBreak':
      return '\n';
    case 'date':
      return new Date(Number(attribute(given, 'timestamp'))).toJSON()?.slice(0, 10) ?? '';
    case 'media':
      return '[an attachment, not shown]';
    case 'paragraph':
    case 'taskItem':
    case 'decisionItem':
      return parts.join('');
    case 'heading':
      return `## ${parts.join('')}`;
    case 'codeBlock':
      return `\`\`\`${attribute(given, 'language')}\n${parts.join('')}\n\`\`\``;
    case 'orderedList':
      return list((index) => `${index + 1}.`);
    case 'bulletList':
    case 'taskList':
    case 'decisionList':
      return list(() => '-');
    case 'table':
      return parts.join('\n');
    case 'tableRow':
      return `| ${parts.map((part) => part.replace(/\n+/g, ' ')).join(' | ')} |`;
    default:
      return parts.filter(Boolean).join('\n\n') || attribute(given, 'text') || attribute(given, 'url');
  }
}
