import type { Clone, FileChange } from '../../../core/git/clone.js';

// These checks read the source of an interface, and are used when no browser can open it.

const MAX_FILES = 50;
const MAX_LENGTH = 300_000;
const ATTRIBUTES = '(?:=>|[^<>])*';

const tagsIn = (text: string, name: string) => text.match(new RegExp(`<${name}\\b${ATTRIBUTES}>`, 'g')) ?? [];
const without = (text: string, name: string, wanted: RegExp) =>
  tagsIn(text, name).filter((tag) => !wanted.test(tag) && !/\{\s*\.\.\./.test(tag)).length;

const RULES: Record<string, (text: string) => number> = {
  'an image has no alt text': (text) => without(text, 'img', /\balt\b/),
  'the page names no language': (text) => without(text, 'html', /\blang\b/),
  'a field has no label': (text) =>
    without(
      text.replace(/<label\b[\s\S]*?<\/label>/g, ''),
      '(?:input|select|textarea)',
      /\b(id|aria-label\w*)=|type="(hidden|submit)"/,
    ),
  'something is clicked that a keyboard cannot reach': (text) =>
    tagsIn(text, '(?:div|span)').filter((tag) => /\bon:?click=|@click/i.test(tag) && !/tabindex/i.test(tag)).length,
  'HTML is inserted as it comes': (text) =>
    text.match(/dangerouslySetInnerHTML|\bv-html\b|\{@html |\.innerHTML\s*=/g)?.length ?? 0,
  'the focus outline is removed': (text) =>
    text.includes(':focus') ? 0 : (text.match(/outline:\s*(none|0)\b/g)?.length ?? 0),
};

/** Returns the findings that occur more often in a file than they did before. */
export const findingsIn = (before: string, after: string): string[] =>
  Object.entries(RULES).flatMap(([finding, countIn]) => (countIn(after) > countIn(before) ? finding : []));

export async function staticFindings(clone: Clone, start: string, commit: string, changed: FileChange[]) {
  const found: string[] = [];
  for (const { path } of changed.slice(0, MAX_FILES)) {
    const textAt = async (at: string) => ((await clone.read(at, path)) ?? '').slice(0, MAX_LENGTH);
    found.push(...findingsIn(await textAt(start), await textAt(commit)).map((finding) => `${path}: ${finding}.`));
  }
  return found;
}
