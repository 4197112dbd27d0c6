import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Repository } from '../config/settings.js';
import { BlockedError } from '../system/errors.js';
import { readIfPresent } from '../system/files.js';

type Place = Pick<Repository, 'location' | 'remote'>;

export const describeMissing = (path: string): string =>
  `The repository ${path} is no longer there. Move it back to that path, or clone it there again.`;

/**
 * Says what is wrong and how to fix it, if a local repository has been moved or deleted. Git cannot be asked, because in
 * a folder that has lost its `.git` it would find any repository above.
 */
export function describeIfMissing({ location, remote }: Place): string | undefined {
  if (remote) return undefined;
  const linked = /^gitdir: (.*)/.exec(readIfPresent(join(location, '.git')) ?? '')?.[1];
  if (linked && !existsSync(resolve(location, linked)))
    return `${location} keeps its history in ${linked}, which is no longer there. Move that back, or run \`git worktree repair\` in its new place.`;
  if (['.git', 'HEAD'].some((name) => existsSync(join(location, name)))) return undefined;
  return describeMissing(location);
}

/** Opens a card if a step needs the user's repository, and that has been moved or deleted. */
export function assertPresent(repository: Place): void {
  const problem = describeIfMissing(repository);
  if (problem) throw new BlockedError(`${problem} Then retry.`);
}
