import type { Clone } from '../git/clone.js';
import { type ChangedFile, type Edit, withoutTestsAndComments, writeBlob } from './changed-files.js';

export interface Hunk {
  /** The first and last line on the tip. For a removal, both are the line before it. */
  lines: [number, number];
  /** The file with this hunk undone, and all others kept. */
  undone: Edit;
}

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The hunks of a diff with no context that change code, and not only comments, empty lines or tests inside the file. */
export function parseHunks({ path, mode, before, after }: ChangedFile, diff: string): Hunk[] {
  const [old, now] = [linesOf(before ?? ''), linesOf(after ?? '')];
  const code = withoutTestsAndComments(path, after);
  return [...diff.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)].flatMap((match): Hunk[] => {
    const [from = 0, removed = 1, to = 0, added = 1] = match.slice(1).map((number) => Number(number ?? 1));
    // A side that has no lines names the line before the hunk.
    const start = added === 0 ? to : to - 1;
    const text = now.toSpliced(start, added, old.slice(from - 1, from - 1 + removed).join('')).join('');
    const first = Math.max(to, 1);
    const undone = { path, mode, text: before === null ? null : text };
    return withoutTestsAndComments(path, text) === code
      ? []
      : [{ lines: [first, first + Math.max(added - 1, 0)], undone }];
  });
}

export async function listHunks(clone: Clone, file: ChangedFile): Promise<Hunk[]> {
  if (!file.before) return parseHunks(file, `@@ -0,0 +1,${linesOf(file.after ?? '').length} @@`);
  const blobs = await Promise.all([file.before, file.after ?? ''].map((text) => writeBlob(clone, text)));
  const flags = ['--unified=0', '--inter-hunk-context=0', '--no-color', '--no-ext-diff', '--no-textconv'];
  return parseHunks(file, await clone.run(['diff', ...flags, ...blobs]));
}
