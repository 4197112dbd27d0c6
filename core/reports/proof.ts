import {
  type Entry,
  listFirst,
  listNotes,
  listSections,
  type Progress,
  summarize,
} from '../../workflows/rules/proof.js';
import type { Proof } from '../../workflows/schemas/proof.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { prose } from './markdown.js';

const MOST_NAMES = 20;

/** A name as a code span, in which Markdown and HTML mean nothing. */
const asCode = (text: string) => `\`${truncate(text.replaceAll('`', '').replace(/\s+/g, ' ').trim(), 300) || '?'}\``;

/** Each name has a line of its own, because a backtick in the text beside it could end its code span. */
function entryLines({ text, names }: Entry, most: number): string[] {
  const lines = listFirst(names, most, asCode).map((name) => `- ${name}`);
  return text === undefined ? lines : [`- ${prose(text) || '?'}`, ...lines.map((line) => `  ${line}`)];
}

/** The proof's sentence, with its level in bold. */
export const proofHeadline = (proof: Proof): string => summarize(proof).replace(/^\w+:/, '**$&**');

/** The proof's lists and notes. With `listsAllConcerns`, only the lists that need no action are cut short. */
export function proofDetails(proof: Proof, options: { build?: Progress; listsAllConcerns?: boolean } = {}): string {
  const lists = listSections(proof).map(({ heading, entries, isConcern }) => {
    const most = isConcern && options.listsAllConcerns ? Number.POSITIVE_INFINITY : MOST_NAMES;
    return `${heading}:\n\n${entries.flatMap((entry) => entryLines(entry, most)).join('\n')}`;
  });
  return [...lists, listNotes(proof, options.build).join(' ')].join('\n\n');
}

export const proofAsMarkdown = (proof: Proof): string => `${proofHeadline(proof)}\n\n${proofDetails(proof)}\n`;
