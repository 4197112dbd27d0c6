import { constants } from 'node:fs';
import { lstat, open, realpath } from 'node:fs/promises';
import { join } from 'node:path';

const LARGEST_FILE_BYTES = 16 * 2 ** 20;
const MOST_BYTES = 128 * 2 ** 20;

/** Reports in these folders are a dependency's, or samples that the project's own tests use. */
const IGNORED = ['**/{node_modules,test-classes}/**', '**/build/resources/**'];

/** Files by their paths, each with a stamp that changes whenever the file is written. */
export type Listing = Map<string, string>;

/** The files in `folder` that match. The project's own code may have put anything there, so links and pipes are left out. */
export async function listFiles(folder: string, patterns: string[]): Promise<Listing> {
  const { glob } = await import('tinyglobby');
  const cwd = await realpath(folder);
  const found = await glob(patterns, { cwd, ignore: IGNORED, followSymbolicLinks: false, expandDirectories: false });
  const listing: Listing = new Map();
  for (const name of found.filter((each) => !each.startsWith('../')).sort()) {
    const path = join(cwd, name);
    const stats = await lstat(path, { bigint: true });
    if (stats.isFile() && (await realpath(path)) === path) listing.set(path, `${stats.ino} ${stats.ctimeNs}`);
  }
  return listing;
}

/** Yields the text of each matching file that is not as it was `before`. Throws if the files are too large. */
export async function* readFiles(folder: string, patterns: string[], before?: Listing): AsyncGenerator<string> {
  let bytes = 0;
  for (const [path, stamp] of await listFiles(folder, patterns)) {
    if (before?.get(path) === stamp) continue;
    const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const { size } = await file.stat();
      bytes += size;
      if (size > LARGEST_FILE_BYTES || bytes > MOST_BYTES) throw new Error(`${path} is too large to be read.`);
      const { buffer, bytesRead } = await file.read(Buffer.alloc(size), 0, size);
      yield buffer.toString('utf8', 0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
