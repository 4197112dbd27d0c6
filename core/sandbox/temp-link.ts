import { execFileSync } from 'node:child_process';
import { lstatSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BlockedError, codeOf, orNull } from '../system/errors.js';
import { namesIn, removeTree } from '../system/files.js';
import { hash } from '../system/hash.js';

// A socket's path may have only about 100 bytes, and a workspace's temp folder alone takes most of them. Where that folder
// cannot be mounted at /tmp, commands know it by a short link.

export interface TempPlaces {
  /** The folder in which the link is made. */
  links: string;
  /** Folders in which a workspace may have a folder that is named like its link, and that goes when the link does. */
  beside: string[];
}

/** macOS gives each user three folders under /var/folders: for temporary files, for caches and for other data. */
function macUserFolders(): string[] {
  const data = execFileSync('/usr/bin/getconf', ['DARWIN_USER_DIR'], { encoding: 'utf8', env: {} }).trim();
  return ['T', 'C', '0'].map((name) => join(dirname(data), name));
}

let usual: TempPlaces | undefined;

export function tempPlaces(): TempPlaces {
  usual ??= { links: '/tmp', beside: process.platform === 'darwin' ? macUserFolders() : [] };
  return usual;
}

const LINK_NAME = /^ny-[0-9a-f]{10}$/;

/** A workspace that is made anew gets a new name, and so nothing that the last one left. */
function nameFor(temp: string): string {
  const { ino, birthtimeMs } = statSync(temp);
  return `ny-${hash(`${temp} ${ino} ${birthtimeMs}`).slice(0, 10)}`;
}

/** Where a link leads, if it is this user's. Every user can make files in /tmp. */
const targetOf = (link: string): string | null =>
  orNull(() => (lstatSync(link).uid === process.getuid?.() ? readlinkSync(link) : null));

/** Returns the link to a temp folder. It is looked for each time, since systems clear old files out of /tmp. */
export function linkTemp(temp: string, places: TempPlaces): string {
  const link = join(places.links, nameFor(temp));
  try {
    symlinkSync(temp, link);
    void removeStaleLinks(places).catch(() => {});
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    if (targetOf(link) !== temp)
      throw new BlockedError(`${link} is in the way of a workspace's temp folder. Remove it, then retry.`);
  }
  return link;
}

/** Removes the links of workspaces that have gone, and the folders beside them. */
export async function removeStaleLinks({ links, beside }: TempPlaces): Promise<void> {
  for (const name of namesIn(links).filter((each) => LINK_NAME.test(each))) {
    const target = targetOf(join(links, name));
    if (target === null || orNull(() => nameFor(target)) === name) continue;
    await Promise.all(beside.map((folder) => removeTree(join(folder, name))));
    rmSync(join(links, name), { force: true });
  }
}
