import { lstatSync, readlinkSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { orNull } from '../system/errors.js';
import { isWithin } from '../system/files.js';

const MAX_LINKS = 40;

/** A path that leads out of the workspace. */
export class OutsideWorkspaceError extends Error {}

/** The folders that a path may lead to. */
export interface Bounds {
  folders: string[];
  /** Turns an absolute path by which commands know a place into that place on this machine. */
  fromSeen(path: string): string;
}

/** The real place of a path from the folder `from`. Links are followed, and none may lead outside. */
export function resolveWithin({ folders, fromSeen }: Bounds, path: string, from: string): string {
  const isInside = (place: string) => folders.some((folder) => isWithin(folder, place));
  let [current, hops] = ['/', 0];
  const rest = (isAbsolute(path) ? fromSeen(path) : `${from}/${path}`).split('/');
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(current, name);
    if (!isInside(next) || !isLink(next)) current = next;
    else if (++hops > MAX_LINKS) throw new OutsideWorkspaceError(`${path} is a loop of links.`);
    else {
      const target = fromSeen(readlinkSync(next));
      if (isAbsolute(target)) current = '/';
      rest.unshift(...target.split('/'));
    }
  }
  if (!isInside(current)) throw new OutsideWorkspaceError(`${path} is outside the workspace.`);
  return current;
}

export const rebase = (path: string, from: string, to: string): string =>
  `${path}/`.startsWith(`${from}/`) ? to + path.slice(from.length) : path;

const isLink = (path: string) => orNull(() => lstatSync(path).isSymbolicLink());
