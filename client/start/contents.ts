import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import type { Submodule } from '../../core/config/settings.js';
import type { Clone } from '../../core/git/clone.js';
import { quoteIfNeeded } from '../../core/system/command.js';
import { InputError } from '../errors.js';

/**
 * Copies each submodule's pinned commit into the clone, from the user's own checkout of it. The URLs in .gitmodules are
 * never followed, since whoever can commit to the repository chooses them.
 */
export async function copySubmodules(
  clone: Clone,
  commit: string,
  repository: { location: string; sourceOf(path: string): string | null },
  prefix = '',
): Promise<Submodule[]> {
  if (!(await clone.list(commit)).includes('.gitmodules')) return [];
  const taken: Submodule[] = [];
  for (const entry of (await clone.run(['ls-tree', '-r', '-z', commit])).split('\0')) {
    const [, pinned, name] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (!pinned || !name) continue;
    const path = posix.join(prefix, name);
    const source = repository.sourceOf(path);
    if (source === null)
      throw new InputError(
        `The repository has a submodule, ${path}. Clone it with --recurse-submodules, and give that folder as --repo.`,
      );
    if (!existsSync(source) || !(await clone.fetchCommit(source, pinned))) {
      throw new InputError(
        `The submodule ${path} is not checked out at ${pinned.slice(0, 7)}. Run: cd ${quoteIfNeeded(repository.location)} && git submodule update --init --recursive`,
      );
    }
    taken.push({ path, commit: pinned }, ...(await copySubmodules(clone, pinned, repository, path)));
  }
  return taken;
}
