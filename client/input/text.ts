import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { codeOf, messageOf } from '../../core/system/errors.js';
import { InputError } from '../errors.js';

/** The file holds something other than text in an encoding that Nightyard reads. */
export class NotTextError extends InputError {}

/** Text as an editor saved it: UTF-8 or UTF-16, with or without a byte-order mark, with any line ends. */
function decodeText(bytes: Buffer, name: string): string {
  const start = bytes.subarray(0, 2).toString('hex');
  const zerosAt = (parity: number) => bytes.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const mostlyZeroAt = (parity: number) =>
    zerosAt(parity) > bytes.length / 4 && zerosAt(1 - parity) < bytes.length / 16;
  const encoding =
    start === 'fffe' || mostlyZeroAt(1) ? 'utf-16le' : start === 'feff' || mostlyZeroAt(0) ? 'utf-16be' : 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  if (text.includes('\0')) throw new NotTextError(`${name} is not a text file.`);
  if (encoding === 'utf-8' && !isUtf8(bytes)) {
    const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
    throw new NotTextError(`${name}:${line}: this is neither UTF-8 nor UTF-16. Save the file as UTF-8.`);
  }
  return text.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n');
}

export const megabytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toFixed(1))} MB`;

/** Reads a file, or stdin for `-`, and stops as soon as it passes the limit. */
export async function readText(path: string, maxBytes: number): Promise<string> {
  const name = path === '-' ? 'stdin' : path;
  const tooLarge = new InputError(`${name} is over the limit of ${megabytes(maxBytes)}. Shorten or split it.`);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      // The limit is on the text, which UTF-16 with CRLF can store in up to four times the bytes.
      if (size > 4 * maxBytes + 2) throw tooLarge;
      chunks.push(chunk);
    }
  } catch (error) {
    if (error === tooLarge) throw error;
    const causes: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a folder',
      EACCES: 'permission denied',
    };
    throw new InputError(`${name} cannot be read: ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  }
  const text = decodeText(Buffer.concat(chunks), name);
  if (Buffer.byteLength(text) > maxBytes) throw tooLarge;
  return text;
}
