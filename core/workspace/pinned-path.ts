import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../system/errors.js';

const { O_DIRECTORY, O_NOFOLLOW } = constants;

export interface PinOptions {
  /** Folders that are missing on the way are made. */
  makesFolders?: boolean;
}

/**
 * Calls `use` with a path to `file` that stays below `top`, even if a running command puts a link in place of a folder on
 * the way. `use` must not follow a link at the path's last name. Only Linux can name a file by its folder's descriptor, so
 * other systems get the path as it is.
 */
export function withPinnedPath<T>(top: string, file: string, use: (path: string) => T, options: PinOptions = {}): T {
  if (process.platform !== 'linux') {
    if (options.makesFolders) mkdirSync(dirname(file), { recursive: true });
    return use(file);
  }
  const descend = (path: string, [name, ...rest]: string[]): T => {
    if (name === undefined) return use(path);
    if (options.makesFolders) makeFolder(path);
    const folder = openSync(path, O_DIRECTORY | O_NOFOLLOW);
    try {
      return descend(`/proc/self/fd/${folder}/${name}`, rest);
    } finally {
      closeSync(folder);
    }
  };
  return descend(top, file.slice(top.length).split('/').filter(Boolean));
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
