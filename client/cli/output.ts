import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';

export const paint = picocolors.createColors(
  Boolean(process.stdout.isTTY && process.stderr.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
);

/** Text from a model or a repository, with nothing left in it that a terminal would obey. */
export const safe = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');

export const oneLine = (text: string): string => safe(text).replace(/\s+/g, ' ').trim();

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);

/** Progress goes to stderr, so that stdout holds only the result. */
export const printProgress = (line: string): void => void process.stderr.write(`${safe(line)}\n`);

/** Prints a command's result: as one JSON document, or as text for a person. */
export function print(json: boolean, value: unknown, text: () => string): void {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const output = json ? JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, escaped) : text();
  if (output) process.stdout.write(output.endsWith('\n') ? output : `${output}\n`);
}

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
