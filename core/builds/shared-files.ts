import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasEnded } from '../../workflows/schemas/vocabulary.js';
import { type Home, sharedFiles } from '../config/home.js';
import { Clone } from '../git/clone.js';
import { GitError } from '../git/git.js';
import { ObjectStore } from '../git/object-store.js';
import { isOwnCommit } from '../git/own-history.js';
import { rootOf } from '../git/target.js';
import type { BuildRecord } from '../ledger/store.js';
import { ageOf, namesIn, readIfPresent } from '../system/files.js';
import { CACHE_LIFE_MS, newestSet } from '../workspace/shared-caches.js';
import { withDraftClone } from './create.js';

type Env = Record<string, string>;

/** Gives back the space of what each repository's builds share. With `all`, that includes the caches that are in use. */
export async function collectSharedFiles(
  home: Home,
  builds: Pick<BuildRecord, 'id' | 'repository' | 'headline'>[],
  { all, gitEnv }: { all: boolean; gitEnv: Env },
): Promise<void> {
  for (const build of builds.filter(({ headline }) => hasEnded(headline.state)))
    await thinClone(home, build, gitEnv).catch((error: unknown) => {
      // A damaged clone stays as it is, and must not keep all other space from being given back.
      if (!(error instanceof GitError)) throw error;
    });
  for (const key of namesIn(home.folder('repositories'))) {
    const files = sharedFiles(join(home.folder('repositories'), key));
    const location = readIfPresent(files.used) ?? '';
    const isUnwanted = all || (location.startsWith('/') && !existsSync(location));
    for (const kind of namesIn(files.caches).map((name) => join(files.caches, name))) {
      const names = namesIn(kind);
      const kept = isUnwanted ? undefined : newestSet(kind);
      for (const name of names) if (name !== kept) await home.discard(join(kind, name));
    }
    for (const file of namesIn(files.results).map((name) => join(files.results, name)))
      if (isUnwanted || ageOf(file) > CACHE_LIFE_MS) await home.discard(file);

    const store = new ObjectStore(files.objects);
    const isBorrowed = () =>
      namesIn(home.folder('builds')).some((id) =>
        // A clone has a longer name while it is being made.
        namesIn(home.build(id).root).some((name) => store.isLentTo(join(home.build(id).root, name))),
      );
    // Only `init` leaves a store that no clone borrows. A start marks the repository as used before it borrows.
    if (!isBorrowed() && ageOf(files.used) > (isUnwanted ? 60_000 : CACHE_LIFE_MS)) await home.discard(files.objects);
    else await store.compact(gitEnv);
  }
}

/** A clone of release 0.1.0 holds the whole history, and so does one whose base was not yet on a branch of the user's. */
async function thinClone(home: Home, { id, repository }: Pick<BuildRecord, 'id' | 'repository'>, env: Env) {
  const { clone } = home.build(id);
  const { location, remote, ownBase } = repository;
  const store = new ObjectStore(home.shared(location).objects);
  if (!existsSync(clone) || (store.isLentTo(clone) && ownBase)) return;
  if (store.isLentTo(clone) && namesIn(join(clone, 'objects/pack')).length === 0) return;
  const root = rootOf(repository);
  home.useRepository(location);
  if (!remote && existsSync(location) && (await isOwnCommit(location, env, root)))
    await withDraftClone(home, (draft) => Clone.create(draft, clone, root, env, { store, isOwn: true }));
  store.lendTo(clone);
  // Git drops a clone's loose object only if the store has it in a pack.
  await store.compact(env);
  await new Clone(clone, repository, env).run(['repack', '-q', '-a', '-d', '-n', '--local', '--keep-unreachable']);
}
