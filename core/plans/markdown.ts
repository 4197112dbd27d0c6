import type { Heading, Nodes, RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';
import { sentencesOf } from '../../workflows/schemas/evidence.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';

export interface Section {
  /** Such as `#data-model/entities`. */
  anchor: string;
  heading: string;
  topic: string;
  /** Lines, from 1: its heading, and the last that is not blank. Subsections are within. */
  start: number;
  end: number;
  /** Its own words, before any subsection. */
  body: string;
}

export const linesOf = (text: string): string[] => text.replace(/^\ufeff/, '').split(/\r\n|\r|\n/);

const NUMBERING = /^(?:(?:section|part|chapter) )?§?\s*(?:\d+(?:\.\d+)*(?:[.):]|\s)|(?:[IVX]+|[A-Z])[.)]\s)\s*/i;

/** Neither a heading's number nor an endpoint's annotation is part of its name, so changing them breaks no ref. */
function slugOf(heading: string): string {
  const name = heading
    .replace(/\((provides|consumes):[^)]*\)/gi, '')
    .replace(/^[^\p{L}\p{N}§]+/u, '')
    .trim();
  const words = (text: string) =>
    text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/['’]/g, '')
      .match(/[\p{L}\p{M}\p{N}]+/gu);
  return (words(name.replace(NUMBERING, '')) ?? words(name) ?? ['section']).join('-');
}

const plain = (node: Nodes) => textOf(node, { includeHtml: false }).replace(/\s+/g, ' ').trim();

function firstSentence(nodes: Nodes[]): string | undefined {
  for (const node of nodes) {
    // A table is a paragraph to CommonMark.
    const found =
      node.type === 'paragraph'
        ? !plain(node).startsWith('|') && sentencesOf(plain(node))[0]
        : 'children' in node && firstSentence(node.children);
    if (found) return found;
  }
  return undefined;
}

/** Front matter would be read as a rule and a heading. Its lines stay, blank, to keep the numbers true. */
function parse(text: string): { nodes: RootContent[]; lines: string[] } {
  const lines = linesOf(text);
  const fence =
    lines[0]?.trim() === '---' ? lines.findIndex((line, index) => index > 0 && /^(---|\.\.\.)\s*$/.test(line)) : -1;
  const isFrontMatter = fence > 0 && /^[\w-]+\s*:/.test(lines[1] ?? '');
  const shown = lines.map((line, index) => (isFrontMatter && index <= fence ? '' : line));
  return { nodes: fromMarkdown(shown.join('\n')).children, lines };
}

/** A document's sections: its `#` headings, or those under its one title, and all below them. */
export function sectionsOf(text: string): Section[] {
  const { nodes, lines } = parse(text);
  const headings = nodes.filter((node): node is Heading => node.type === 'heading');
  const hasTitle = headings.length > 1 && headings.every(({ depth }, index) => (depth === 1) === (index === 0));
  const lineOf = (node?: Nodes) => node?.position?.start.line ?? lines.length + 1;
  const trail: { depth: number; slug: string }[] = [];

  return headings.slice(hasTitle ? 1 : 0).map((node, index, all) => {
    const heading = plain(node);
    while ((trail.at(-1)?.depth ?? 0) >= node.depth) trail.pop();
    trail.push({ depth: node.depth, slug: slugOf(heading) });
    const next = all[index + 1];
    const start = lineOf(node);
    let end = lineOf(all.find((other, place) => place > index && other.depth <= node.depth)) - 1;
    while (end > start && !lines[end - 1]?.trim()) end--;
    const own = nodes.slice(nodes.indexOf(node) + 1, next && nodes.indexOf(next));
    const topic = truncate(firstSentence(own) ?? (heading.replace(NUMBERING, '') || 'A section'), 200);
    return {
      anchor: `#${trail.map(({ slug }) => slug).join('/')}`,
      heading,
      start,
      end,
      topic: /[.!?…]["')]?$/.test(topic) ? topic : `${topic.replace(/[:;,]$/, '')}.`,
      body: own.map(plain).join('\n').trim(),
    };
  });
}

/** A section's lines, without those of code blocks. */
export function proseOf(text: string, { start, end }: Section): string[] {
  const { nodes, lines } = parse(text);
  const hide = (node: Nodes): void => {
    if (node.type === 'code' && node.position) lines.fill('', node.position.start.line - 1, node.position.end.line);
    else if ('children' in node) node.children.forEach(hide);
  };
  nodes.forEach(hide);
  return lines.slice(start, end);
}
