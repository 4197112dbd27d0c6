import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

/** How to call this program again, as the user did. */
export const COMMAND = process.env.NIGHTYARD_COMMAND ?? 'nightyard';

const SLOW_MS = 1500;

/** False if any output goes to a file or a pipe. */
export const isOnTerminal = Boolean(process.stdout.isTTY && process.stderr.isTTY);

export const paint = picocolors.createColors(isOnTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb');

/** Text from a model or a repository, with nothing left in it that a terminal would obey. */
export const safe = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

export const oneLine = (text: string): string => safe(text).replace(/\s+/g, ' ').trim();

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);

/** Progress goes to stderr, so that stdout holds only the result. */
export const printProgress = (line: string): void => void process.stderr.write(`${safe(line)}\n`);

/** Says what is going on, if the work does not end at once. */
export function sayIfSlow<T>(line: string, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => printProgress(line), SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}

/** Whether the user gave `--json`. `main` sets this before any command runs. */
export const format = { json: false };

/** Prints a command's result as one JSON document, or as the text that `view` makes of it. */
export function print<T>(value: T, view: (value: T) => string): void {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const output = format.json ? JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, escaped) : view(value);
  if (output) process.stdout.write(output.endsWith('\n') ? output : `${output}\n`);
}

/** Prints a hint after the result. With `--json` it goes to stderr, so that stdout stays one document. */
export const printHint = (text: string): void => (format.json ? printProgress : console.log)(`\n${safe(text)}`);

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** Rows of cells, each column as wide as its widest cell. */
export function columns(rows: string[][]): string[] {
  const width = (cell = '') => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => width(row[column]))));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - width(cell)))
      .join('  ')
      .trimEnd(),
  );
}

/** Rows under a heading, or the text `none` if there are no rows. */
export const table = (head: string[], rows: string[][], none: string): string =>
  rows.length > 0 ? columns([head.map(paint.dim), ...rows]).join('\n') : none;
