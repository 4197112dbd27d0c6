import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Clone } from './clone.js';
import { git } from './git.js';

/**
 * Copies a checkout's files as they are now to a clone that has its HEAD, and returns their tree. Untracked files are
 * included unless they are ignored. Git gets an index and a folder of objects in the clone, so it writes nothing in the checkout.
 */
export async function copyUncommitted(
  checkout: string,
  clone: Clone,
  head: string,
  excludes: string[],
): Promise<string> {
  const [index, excludesFile] = [join(clone.path, 'uncommitted-index'), join(clone.path, 'uncommitted-excludes')];
  writeFileSync(excludesFile, `${excludes.join('\n')}\n`);
  const options = {
    cwd: checkout,
    env: { ...clone.env, GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(clone.path, 'objects') },
    config: { 'core.excludesFile': excludesFile, 'core.splitIndex': 'false', 'core.safecrlf': 'false' },
  };
  try {
    await git(['read-tree', head], options);
    // A file that the user has added by force counts although it is ignored.
    const listForced = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
    const input = await git(listForced, { ...options, env: clone.env });
    await git(['add', '--all'], options);
    if (input) await git(['update-index', '--add', '--remove', '-z', '--stdin'], { ...options, input });
    return (await git(['write-tree'], options)).trim();
  } finally {
    for (const file of [index, excludesFile]) rmSync(file, { force: true });
  }
}
