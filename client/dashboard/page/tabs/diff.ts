import type { Gaps } from '../../reads.js';

/** Lines of a diff that follow each other, and are either all changed or all not. */
export interface Block {
  lines: string[];
  /** The number of each line of code: after the change or, if it was removed, before it. */
  numbers: (number | undefined)[];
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
  let [passed, passedOld] = [0, 0];
  return splitBlocks(lines).map((block) => {
    const before = passed;
    const numbers = block.map((line) => {
      const [, oldStart, start] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
      if (start) [passed, passedOld] = [Math.max(0, Number(start) - 1), Math.max(0, Number(oldStart) - 1)];
      if (/^[- ]/.test(line)) passedOld++;
      return /^[+ ]/.test(line) ? ++passed : line.startsWith('-') ? passedOld : undefined;
    });
    const first = passed > before ? before + 1 : Math.max(before, 1);
    const isUnguarded =
      isChange(block[0]) && ranges.some(([from, to]) => from <= Math.max(first, passed) && to >= first);
    return { lines: block, numbers, ...(isUnguarded && { note: describeUndoing(before + 1, passed) }) };
  });
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Git writes a name as a C string if it holds a quote, a backslash or a control character. */
const unquote = (text: string) =>
  text.replace(/"((?:\\.|[^"\\])*)"/g, (_, inner: string) =>
    inner.replace(/\\([0-7]{3}|.)/g, (_, mark: string) =>
      mark.length === 3 ? String.fromCharCode(Number.parseInt(mark, 8)) : (ESCAPES[mark] ?? mark),
    ),
  );

export function filesOf(diff: string, { unexercised, unguarded }: Gaps): FileChange[] {
  return diff
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map((part) => {
      const [title = '', ...rest] = part.replace(/\n$/, '').split('\n');
      const firstHunk = rest.findIndex((line) => line.startsWith('@@'));
      const [head, hunks] = firstHunk < 0 ? [rest, []] : [rest.slice(0, firstHunk), rest.slice(firstHunk)];
      const renamed = head.find((line) => line.startsWith('rename to '))?.slice('rename to '.length);
      // The title is "a/NAME b/NAME", and a name may hold spaces.
      const name = unquote(renamed ?? title.slice((title.length + 1) / 2).replace('b/', ''));
      const facts = head.filter((line) => !/^(index|---|\+\+\+) /.test(line));
      const lines = [...facts.map(unquote), ...hunks];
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
