import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import type { Repository } from '../config/settings.js';
import { fetchBranches } from '../git/branches.js';
import { Clone } from '../git/clone.js';
import { GitError } from '../git/git.js';
import { ObjectStore } from '../git/object-store.js';
import { rootOf } from '../git/target.js';
import type { LedgerStore } from '../ledger/store.js';

// A build's clone can be made anywhere: its base comes from the repository, and all the rest from packs in the ledger.

/** The client makes a build's clone, but on its own machine, which need not be this one. */
export async function ensureClone(home: Home, clone: Clone, repository: Repository): Promise<void> {
  if (existsSync(clone.path)) return;
  const { location, ownBase = false } = repository;
  const store = new ObjectStore(home.useRepository(location));
  await Clone.create(clone.path, location, rootOf(repository), clone.env, { store, isOwn: ownBase });
  await fetchBranches(clone, repository);
}

/** Makes the clone if it is missing, and adds the commits that other hosts have pinned. */
export async function syncClone(
  { home, ledger }: { home: Home; ledger: LedgerStore },
  build: string,
  clone: Clone,
  repository: Repository,
): Promise<void> {
  const { location, submodules } = repository;
  await ensureClone(home, clone, repository);
  const pinned = await clone.pinnedCommits();
  for (const { path, commit } of submodules) {
    if (!pinned.has(commit) && !(await clone.fetchCommit(join(location, path, '.git'), commit)))
      throw new GitError(`the submodule ${path} lacks the commit ${commit}`);
  }
  for (const commit of await ledger.hosts.commits(build)) {
    if (pinned.has(commit)) continue;
    await clone.receive(await ledger.hosts.pack(build, commit), { trusted: true });
    await clone.pinCommit(commit);
  }
}
