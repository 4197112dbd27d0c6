import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { orNull } from '../../system/errors.js';

// Reads the parts of an instruction file: its front matter, its sections and its imports.

const fields = z.record(z.string(), z.unknown()).catch({});

/** Every value is read as text. */
export function readYaml(yaml: string): Record<string, unknown> {
  const parse = (text: string) => {
    const document = parseDocument(text, { schema: 'failsafe' });
    return document.errors.length > 0 ? null : orNull(() => document.toJS());
  };
  // People write globs, and descriptions with a colon, without the quotes that YAML asks for.
  const quote = (_: string, key: string, value: string) => key + JSON.stringify(value.trim());
  return fields.parse(parse(yaml) ?? parse(yaml.replace(/^([\w-]+: +| *- +)([^\s"'[|>].*)$/gm, quote)));
}

export function splitFrontMatter(text: string): { front: Record<string, unknown>; body: string } {
  const [whole = '', yaml = ''] = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  return { front: readYaml(yaml), body: text.slice(whole.length) };
}

/** A rule's `paths`, which is a list or a text with commas. A comma between braces belongs to its glob. */
export const globsIn = (paths: unknown): string[] =>
  [paths]
    .flat()
    .flatMap((each) => (typeof each === 'string' ? (each.match(/(?:\{[^}]*\}|[^,])+/g) ?? []) : []))
    .map((glob) => glob.trim().replace(/^\//, ''))
    .filter(Boolean);

const spanOf = ({ position }: Nodes) => [position?.start.offset ?? 0, position?.end.offset ?? 0] as const;

/** A text cut before each heading. Comments that stand on their own are for people, and are left out. */
export function sectionsOf(text: string): string[] {
  const sections = [''];
  let position = 0;
  for (const block of fromMarkdown(text).children) {
    const [, end] = spanOf(block);
    const source = text.slice(position, end);
    position = end;
    if (block.type === 'heading') sections.push('');
    sections.push(sections.pop() + (block.type === 'html' ? source.replace(/\s*<!--.*?-->/gs, '') : source));
  }
  return sections.map((section) => section.trim()).filter(Boolean);
}

function proseOf(node: Nodes, text: string): string[] {
  if (node.type === 'paragraph' || node.type === 'heading') {
    return [text.slice(...spanOf(node)).replace(/(`+).*?\1|<!--.*?-->/gs, ' ')];
  }
  return 'children' in node ? node.children.flatMap((child) => proseOf(child, text)) : [];
}

/** The paths that a text imports with `@`, outside of code. One that is absolute or in a home folder is left out. */
export function importsIn(text: string): string[] {
  if (!text.includes('@')) return [];
  const prose = proseOf(fromMarkdown(text), text).join('\n');
  return [...prose.matchAll(/(?<=^|[\s(*[])@(?![/~])((?:\\ |[^\s#\])])+)/g)]
    .map(([, path = '']) => path.replaceAll('\\ ', ' ').replace(/[.,;:!?*]+$/, ''))
    .filter(Boolean);
}
