import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../config/settings.js';
import { Clone } from '../git/clone.js';
import { GitError } from '../git/git.js';
import type { Lease } from '../ledger/hosts.js';
import type { LedgerStore } from '../ledger/store.js';
import { assertHeld } from './lease.js';

// A build's clone can be made anywhere: its base comes from the repository, and all the rest from packs in the ledger.

/** A new commit has its parent and most of its files among the last few. To miss them costs only bytes. */
const RECENT = 20;

export const rootOf = ({ root, base }: Repository): string => root ?? base;

/** Puts a commit where any host can get it. */
export async function shareCommit(
  ledger: LedgerStore,
  lease: Lease,
  { clone, repository }: { clone: Clone; repository: Repository },
  commit: string,
): Promise<void> {
  const shared = await ledger.hosts.commits(lease.build);
  const pack = shared.includes(commit) ? null : await clone.pack(commit, [repository.base, ...shared.slice(-RECENT)]);
  await ledger.transaction(async (within) => {
    await assertHeld(within, lease);
    if (pack) await within.hosts.addPack(lease.build, commit, pack);
  });
}

/** Makes the clone if it is missing, and adds the commits that other hosts have kept. */
export async function syncClone(
  ledger: LedgerStore,
  build: string,
  clone: Clone,
  repository: Repository,
): Promise<void> {
  const { location, submodules } = repository;
  if (!existsSync(clone.path)) await Clone.create(clone.path, location, rootOf(repository), clone.env);
  const kept = await clone.pinnedCommits();
  for (const { path, commit } of submodules) {
    if (!kept.has(commit) && !(await clone.fetchCommit(join(location, path, '.git'), commit)))
      throw new GitError(`the submodule ${path} lacks the commit ${commit}`);
  }
  for (const commit of await ledger.hosts.commits(build)) {
    if (kept.has(commit)) continue;
    await clone.receive(await ledger.hosts.pack(build, commit), { trusted: true });
    await clone.pinCommit(commit);
  }
}
