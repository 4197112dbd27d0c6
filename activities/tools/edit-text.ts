export type Edited = { text: string; places?: number } | { error: string };

interface Line {
  /** The line's text, without its line ending. */
  text: string;
  start: number;
}

const BOM = '\ufeff';
const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';

const plainPunctuation = (line: string) =>
  line
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, ' ');

/** Ways to compare whole lines, from strict to loose. */
const PASSES: ((line: string) => string)[] = [
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) => plainPunctuation(line).trim(),
];

const endingOf = (text: string) => /\r?\n/.exec(text)?.[0] ?? '\n';

/** Gives new content for a file the old one's byte-order mark and line endings. */
export function inStyleOf(original: string, content: string): string {
  const body = endingOf(original) === '\r\n' ? content.replace(/\r?\n/g, '\r\n') : content;
  return original.startsWith(BOM) && !body.startsWith(BOM) ? BOM + body : body;
}

const split = (text: string) => text.replace(BOM, '').split(/\r?\n/);

/** A line that is replaced keeps its own ending, and a line that is added takes the usual one. */
function joinLike(replaced: string, lines: string[], usual: string): string {
  const endings = replaced.match(/\r?\n/g) ?? [];
  return lines.map((line, index) => (index === 0 ? '' : (endings[index - 1] ?? usual)) + line).join('');
}

/** The position that lies `length` characters after `from`, where a CRLF counts as one character. */
function advance(text: string, from: number, length: number): number {
  let position = from;
  for (let seen = 0; seen < length; seen++) position += text.startsWith('\r\n', position) ? 2 : 1;
  return position;
}

/** Replaces every place where `old` stands exactly. A near miss is forgiven only if there is just one. */
export function editAll(original: string, old: string, replacement: string): Edited {
  const [wanted, newLines, usual] = [split(old).join('\n'), split(replacement), endingOf(original)];
  const between = original.replaceAll('\r\n', '\n').split(wanted);
  if (wanted === '' || old === replacement || between.length === 1) return editText(original, old, replacement);
  let position = 0;
  const take = (plain: string) => {
    const start = position;
    position = advance(original, start, plain.length);
    return original.slice(start, position);
  };
  const parts = between.map((kept, index) => (index === 0 ? '' : joinLike(take(wanted), newLines, usual)) + take(kept));
  return { text: parts.join(''), places: between.length - 1 };
}

/** Replaces the one place where `old` stands. Every byte outside that place stays as it was. */
export function editText(original: string, old: string, replacement: string): Edited {
  if (old === '') return { error: '"old" is empty. To make a whole file, use write.' };
  if (old === replacement) return { error: '"old" and "new" are the same, so nothing would change.' };
  const splice = (start: number, end: number, lines: string[]): Edited => ({
    text:
      original.slice(0, start) + joinLike(original.slice(start, end), lines, endingOf(original)) + original.slice(end),
  });
  const [oldLines, newLines] = [split(old), split(replacement)];

  const exact = exactHits(original, oldLines.join('\n'));
  if (exact.length > 1) return ambiguous(exact.length, ', or set "all"');
  if (exact[0]) return splice(...exact[0], newLines);

  if (oldLines.length > 1 && oldLines.at(-1) === '') {
    oldLines.pop();
    if (newLines.at(-1) === '') newLines.pop();
  }
  const lines = linesOf(original);
  for (const normalise of PASSES) {
    const [have, want] = [lines.map(({ text }) => normalise(text)), oldLines.map(normalise)];
    const hits = [...have.keys()].filter((at) => want.every((line, offset) => have[at + offset] === line));
    if (hits.length > 1) return ambiguous(hits.length);
    const found = hits[0] === undefined ? [] : lines.slice(hits[0], hits[0] + oldLines.length);
    const [first, last] = [found[0], found.at(-1)];
    if (!first || !last) continue;
    const indented = reindent(found, oldLines, newLines);
    if (!indented) return miss(lines, oldLines, 'The text is there, but its indentation differs.');
    const lineEnd = last.start + last.text.length;
    const ending = indented.length === 0 ? (/^\r?\n/.exec(original.slice(lineEnd))?.[0].length ?? 0) : 0;
    return splice(first.start, lineEnd + ending, indented);
  }
  return miss(lines, oldLines, '"old" was not found.');
}

/** Where `old`, written with LF, stands in a text that may have any line endings. */
function exactHits(original: string, old: string): [number, number][] {
  const plain = original.replaceAll('\r\n', '\n');
  const inOriginal = (index: number) => advance(original, 0, index);
  const starts: number[] = [];
  for (let at = plain.indexOf(old); at >= 0 && old !== ''; at = plain.indexOf(old, at + 1)) starts.push(at);
  return starts.map((at) => (starts.length > 1 ? [at, at] : [inOriginal(at), inOriginal(at + old.length)]));
}

function linesOf(original: string): Line[] {
  let start = original.startsWith(BOM) ? 1 : 0;
  return original
    .slice(start)
    .split('\n')
    .map((raw) => {
      const line = { text: raw.replace(/\r$/, ''), start };
      start += raw.length + 1;
      return line;
    });
}

/** Gives the new lines the file's indentation, if each of their indents can be told from the matched lines. */
function reindent(found: Line[], oldLines: string[], newLines: string[]): string[] | null {
  const actual = new Map<string, string>();
  for (const [index, line] of oldLines.entries()) {
    if (line.trim() === '') continue;
    const [given, real] = [indentOf(line), indentOf(found[index]?.text ?? '')];
    // Tabs are never taken for spaces: in a Makefile that would change the meaning.
    if ((actual.get(given) ?? real) !== real || (given !== '' && given.includes('\t') !== real.includes('\t')))
      return null;
    actual.set(given, real);
  }
  if ([...actual].every(([given, real]) => given === real)) return newLines;
  const shifts = new Set(
    [...actual].map(([given, real]) => (real.endsWith(given) ? real.slice(0, real.length - given.length) : null)),
  );
  const shift = shifts.size === 1 ? [...shifts][0] : null;
  const result: string[] = [];
  for (const line of newLines) {
    const indent = line.trim() === '' ? '' : (actual.get(indentOf(line)) ?? (shift ? shift + indentOf(line) : null));
    if (indent === null) return null;
    result.push(indent + line.slice(indentOf(line).length));
  }
  return result;
}

const ambiguous = (count: number, otherwise = ''): Edited => ({
  error: `"old" stands in ${count} places. Add lines around it, so that it stands in only one${otherwise}.`,
});

/** Shows the lines that are most like `old`, and names a difference in white space. */
function miss(lines: Line[], oldLines: string[], cause: string): Edited {
  const wordsOf = (line: string) => new Set(line.match(/\w+|[^\w\s]+/g));
  const wanted = oldLines.slice(0, 20).map(wordsOf);
  const have = lines.map(({ text }) => wordsOf(text));
  const likeness = (at: number) =>
    wanted.reduce((sum, words, offset) => {
      const there = have[at + offset] ?? new Set();
      return sum + [...words].filter((word) => there.has(word)).length / Math.max(words.size, there.size, 1);
    }, 0);
  const scores = lines.map((_, at) => likeness(at));
  const best = scores.reduce((leader, score, at) => (score > (scores[leader] ?? 0) ? at : leader), 0);
  if (!scores[best]) return { error: `${cause} Nothing in the file is like it; read the file again.` };
  const nearest = lines
    .slice(best, best + wanted.length)
    .map(({ text }) => text.slice(0, 500))
    .join('\n');
  const [fileTabs, givenTabs] = [nearest, oldLines.join('\n')].map((text) => /^ *\t/m.test(text));
  const hint =
    fileTabs === givenTabs ? '' : `\nThe file indents with ${fileTabs ? 'tabs' : 'spaces'} here, and "old" does not.`;
  return { error: `${cause} The nearest text, from line ${best + 1}:\n${nearest}${hint}` };
}
