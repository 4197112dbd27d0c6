import type { Gaps } from '../../reads.js';

/** Lines of a diff that follow each other, and are either all changed or all not. */
export interface Block {
  lines: string[];
  /** If it is unguarded, says what can be undone. */
  note?: string;
}

export interface FileChange {
  name: string;
  blocks: Block[];
  /** The number of lines to show. */
  length: number;
  added: number;
  removed: number;
  isUnexercised: boolean;
}

const isChange = (line = '') => /^[+-]/.test(line);

function splitBlocks(lines: string[]): string[][] {
  const blocks: string[][] = [];
  for (const line of lines) {
    const last = blocks.at(-1);
    // Git's remark about a missing line end belongs to the line before it.
    if (last && (line.startsWith('\\') || isChange(line) === isChange(last[0]))) last.push(line);
    else blocks.push([line]);
  }
  return blocks;
}

function describeUndoing(first: number, last: number): string {
  const what = last < first ? 'this removal is' : last === first ? `line ${first} is` : `lines ${first}–${last} are`;
  return `No test notices if ${what} undone.`;
}

/** Finds the blocks that `ranges` name. These count lines after the change, and name a removal by the line before it. */
function markBlocks(lines: string[], ranges: [number, number][]): Block[] {
  let passed = 0;
  return splitBlocks(lines).map((block) => {
    const before = passed;
    for (const line of block) {
      const start = /^@@ \S+ \+(\d+)/.exec(line)?.[1];
      if (start) passed = Math.max(0, Number(start) - 1);
      else if (/^[+ ]/.test(line)) passed++;
    }
    const first = passed > before ? before + 1 : Math.max(before, 1);
    const isUnguarded =
      isChange(block[0]) && ranges.some(([from, to]) => from <= Math.max(first, passed) && to >= first);
    return { lines: block, ...(isUnguarded && { note: describeUndoing(before + 1, passed) }) };
  });
}

/** Git puts a name in quotes if it holds a quote, a backslash or a tab. */
const unquote = (name: string) =>
  name.replace(/^"(.*)"$/, (_, inner: string) =>
    inner.replace(/\\(["\\t])/g, (_, mark) => (mark === 't' ? '\t' : mark)),
  );

export function filesOf(diff: string, { unexercised, unguarded }: Gaps): FileChange[] {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((part) => {
      const [title = '', ...rest] = part.replace(/\n$/, '').split('\n');
      const firstHunk = rest.findIndex((line) => line.startsWith('@@'));
      const [head, hunks] = firstHunk < 0 ? [rest, []] : [rest.slice(0, firstHunk), rest.slice(firstHunk)];
      const renamed = head.find((line) => line.startsWith('rename to '))?.slice('rename to '.length);
      // The title is "a/NAME b/NAME", and a name may hold spaces.
      const name = unquote(renamed ?? title.slice((title.length + 1) / 2).replace('b/', ''));
      const lines = [...head.filter((line) => !/^(index|---|\+\+\+) /.test(line)), ...hunks];
      const ranges = unguarded.filter(({ file }) => file === name).map((each) => each.lines);
      const marked = (mark: string) => hunks.filter((line) => line.startsWith(mark)).length;
      return {
        name,
        blocks: markBlocks(lines, ranges),
        length: lines.length,
        added: marked('+'),
        removed: marked('-'),
        isUnexercised: unexercised.includes(name),
      };
    });
}
