import { type ParseError, parseTree } from 'jsonc-parser';
import { sentencesOf } from '../../workflows/schemas/evidence.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { groupBy } from '../system/collections.js';
import { linesOf, type Section, sectionsOf } from './markdown.js';
import { ARCHITECTURE } from './names.js';
import { type OutlineProblem, outlineFaults } from './outline.js';

export interface RefsIndex {
  schema_version: '2.0';
  generated_at: string;
  generated_by: string;
  anchors: { file_path: string; anchor: string; topic: string; line_start: number; line_end: number }[];
}

export type RefFault = OutlineProblem & { file_path: string };

/** A JSON document's flat keys, as sections. Null if it is not a JSON object. */
function keysOf(saved: string): Section[] | null {
  const text = linesOf(saved).join('\n');
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (root?.type !== 'object' || errors.length > 0) return null;
  const lineAt = (offset: number) => text.slice(0, offset).split('\n').length;
  return (root.children ?? []).map(({ offset, length, children: [key, value] = [] }) => {
    const heading = String(key?.value);
    const described = value?.children?.find(({ children }) => children?.[0]?.value === 'description')?.children?.[1];
    const [sentence] = described?.type === 'string' ? sentencesOf(String(described.value).replace(/\s+/g, ' ')) : [];
    const topic = truncate(sentence ?? `The quality target ${heading}`, 200).replace(/(?<![.!?…])$/, '.');
    return { anchor: `#${heading}`, heading, topic, start: lineAt(offset), end: lineAt(offset + length), body: '' };
  });
}

export const anchorsIn = (path: string, text: string): Section[] | null =>
  path.endsWith('.json') ? keysOf(text) : sectionsOf(text);

function duplicates(sections: Section[]): OutlineProblem[] {
  return [...groupBy(sections, ({ anchor }) => anchor)].flatMap(([anchor, group]) => {
    const lines = group.map(({ start }) => start).join(' and ');
    return group.length > 1 ? { anchor, problem: `is a duplicate, at lines ${lines}. Rename or merge them.` } : [];
  });
}

/** Indexes documents, given by their paths from the repository's root. */
export function indexDocuments(documents: Record<string, string>): { index: RefsIndex; faults: RefFault[] } {
  const anchors: RefsIndex['anchors'] = [];
  const faults: RefFault[] = [];
  for (const [file_path, text] of Object.entries(documents)) {
    const sections = anchorsIn(file_path, text);
    const found = sections
      ? [...duplicates(sections), ...(`/${file_path}`.endsWith(`/${ARCHITECTURE}`) ? outlineFaults(sections) : [])]
      : [{ anchor: '', problem: 'is not a JSON object. Give it one key for each target.' }];
    faults.push(...found.map((fault) => ({ file_path, ...fault })));
    for (const { anchor, topic, start, end } of sections ?? [])
      anchors.push({ file_path, anchor, topic, line_start: start, line_end: end });
  }
  return {
    index: { schema_version: '2.0', generated_at: new Date().toISOString(), generated_by: 'nightyard', anchors },
    faults,
  };
}

export const describeFault = ({ file_path, anchor, problem }: RefFault): string => `${file_path}${anchor} ${problem}`;

export const renderIndex = (index: RefsIndex): string => `${JSON.stringify(index, null, 2)}\n`;

/** The section that an anchor names, or else what to tell whoever asked for it. */
export function lookUpAnchor(path: string, text: string, anchor: string): Section | string {
  const sections = anchorsIn(path, text) ?? [];
  const known = truncate(sections.map((each) => each.anchor).join(', '), 1500);
  return (
    sections.find((each) => each.anchor === anchor) ?? `${path} has no anchor ${anchor}. It has: ${known || 'none'}.`
  );
}

export const splitRef = (ref: string): [path: string, anchor: string] => {
  const at = ref.indexOf('#');
  return at < 0 ? [ref, ''] : [ref.slice(0, at), ref.slice(at)];
};
