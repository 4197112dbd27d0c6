import { readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../errors.js';
import { megabytes, NotTextError, readText } from './text.js';

const MAX_FILES = 100;
const MAX_FILE_BYTES = 2 ** 20;
const MAX_BYTES = 8 * 2 ** 20;

/** Hidden files stay out, since that is where keys are kept; so do links, which could lead anywhere. */
function* filesBelow(folder: string, below = ''): Generator<string> {
  const entries = readdirSync(join(folder, below), { withFileTypes: true });
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) yield* filesBelow(folder, join(below, entry.name));
    else if (entry.isFile()) yield join(below, entry.name);
  }
}

/** Reads the text files that `--context` names, and those in the folders that it names. Returns them by name. */
export async function readAttachments(paths: string[], onProgress: (line: string) => void) {
  const attached = new Map<string, string>();
  let bytes = 0;
  const add = (name: string, text: string) => {
    let unique = name;
    for (let copy = 2; attached.has(unique); copy++) unique = `${copy}/${name}`;
    attached.set(unique, text);
    bytes += Buffer.byteLength(text);
    if (attached.size > MAX_FILES || bytes > MAX_BYTES)
      throw new InputError(
        `--context is over the limit of ${MAX_FILES} files and ${megabytes(MAX_BYTES)}. Name only the files that matter.`,
      );
  };
  for (const path of new Set(paths)) {
    if (!path.trim()) throw new InputError('--context needs the path of a file or a folder.');
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      const text = await readText(path, MAX_FILE_BYTES).catch((error: Error) => {
        const hint = error instanceof NotTextError ? ' Only text can be attached.' : '';
        throw new InputError(`--context: ${error.message}${hint}`);
      });
      add(path === '-' ? 'stdin' : basename(path), text);
      continue;
    }
    const before = attached.size;
    for (const file of filesBelow(path)) {
      const text = await readText(join(path, file), MAX_FILE_BYTES).catch((error: Error) =>
        onProgress(`--context leaves a file out: ${error.message}`),
      );
      if (text) add(join(basename(resolve(path)), file), text);
    }
    if (attached.size === before) throw new InputError(`--context: ${path} holds no text file. Name one that does.`);
  }
  return attached;
}
