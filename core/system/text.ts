import { isUtf8 } from 'node:buffer';

// The encodings of text files, and the places at which a long text can be cut.

export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

const MARKS: Record<string, Encoding> = { fffe: 'utf16le', feff: 'utf16be' };

/** UTF-16 is known by its byte-order mark. Any other file that is not UTF-8 is taken byte for byte, so that none is lost. */
export function encodingOf(bytes: Buffer): Encoding {
  const marked = bytes.length % 2 === 0 ? MARKS[bytes.toString('hex', 0, 2)] : undefined;
  return marked ?? (isUtf8(bytes) ? 'utf8' : 'latin1');
}

/** A file's text. A byte-order mark stays in it, so that `encode` gives the same bytes again. */
export function decode(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  return encoding === 'utf16be' ? Buffer.from(bytes).swap16().toString('utf16le') : bytes.toString(encoding);
}

export const encode = (text: string, encoding: Encoding): Buffer =>
  encoding === 'utf16be' ? Buffer.from(text, 'utf16le').swap16() : Buffer.from(text, encoding);

export const canEncode = (text: string, encoding: Encoding): boolean =>
  encoding !== 'latin1' || !/[^\0-\xff]/.test(text);

/**
 * The start and the end of a text that is longer than `limit`. They are whole lines, unless a line is so long that most of
 * the room would stay empty.
 */
export function endsOf(text: string, limit: number): { head: string; tail: string } {
  const half = Math.floor(limit / 2);
  const from = text.length - half;
  const [headEnd, tailStart] = [text.lastIndexOf('\n', half), text.indexOf('\n', from - 1)];
  return {
    head: headEnd >= half / 2 ? text.slice(0, headEnd + 1) : text.slice(0, half).replace(/[\ud800-\udbff]$/, ''),
    tail:
      tailStart >= 0 && tailStart < from + half / 2
        ? text.slice(tailStart + 1)
        : text.slice(from).replace(/^[\udc00-\udfff]/, ''),
  };
}

/** A text, cut after the last sentence that fits. If that would leave little, it is cut after a word. */
export function firstSentences(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = text.slice(0, limit);
  const sentences = /^.*([.!?](?=\s)|。)/s.exec(start)?.[0] ?? '';
  if (sentences.length >= limit / 4) return sentences;
  return `${/^.*\S(?=\s)/s.exec(start)?.[0] ?? start.slice(0, -1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export const lastLines = (text: string, count: number): string => text.trim().split('\n').slice(-count).join('\n');

/** A pattern that matches exactly this text. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
