import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { isAbsolute, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from './errors.js';

/** The file's text, or null if there is no such file. */
export function readIfPresent(path: string | URL): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'ESRCH'].includes(codeOf(error) ?? '')) return null;
    throw error;
  }
}

/** The content of a JSON file that we wrote ourselves, or null if there is no such file. */
export const readJson = <T>(path: string): T | null => JSON.parse(readIfPresent(path) ?? 'null');

/** A reader sees the old content or the new, whenever the writer dies. `durable` makes that hold through a power cut. */
export function writeAtomically(path: string, content: string | Buffer, mode?: number, durable = false): void {
  const draft = `${path}.${randomBytes(4).toString('hex')}.nightyard-tmp`;
  try {
    const descriptor = openSync(draft, 'wx', mode);
    try {
      writeFileSync(descriptor, content);
      // By now, a command may have put a link in the draft's place.
      if (mode !== undefined) fchmodSync(descriptor, mode);
      if (durable) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** Removes a folder, even one with read-only folders in it, as Go's module cache has. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path]).catch(() => {});
    await remove();
  });
}

/** The file at a path of the user's, or all files below it, through links. */
export function* filesBelow(source: string, path = ''): Generator<{ path: string; content: Buffer; mode: number }> {
  const stats = statSync(join(source, path), { throwIfNoEntry: false });
  if (stats?.isFile()) yield { path, content: readFileSync(join(source, path)), mode: stats.mode & 0o777 };
  if (!stats?.isDirectory()) return;
  for (const name of readdirSync(join(source, path))) yield* filesBelow(source, join(path, name));
}

/** Whether a folder is missing, or has nothing in it that a person put there. */
export const isVacant = (folder: string): boolean =>
  !existsSync(folder) || readdirSync(folder).every((name) => name === '.DS_Store');

/** The names in a folder. There are none if it is missing, or is a file. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

/** How long ago a file or folder last changed, in milliseconds. One that is missing is infinitely old. */
export const ageOf = (path: string): number =>
  Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.NEGATIVE_INFINITY);
