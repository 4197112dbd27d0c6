import type { Repository } from '../../core/config/settings.js';
import { listAll } from '../../core/ecosystems/index.js';
import { Checkout } from '../../core/git/checkout.js';
import { type Clone, pinnedRef } from '../../core/git/clone.js';
import { copyUncommitted } from '../../core/git/uncommitted.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { type OpenRepositoryOptions, openRepository } from '../start/repository.js';

type Options = Pick<OpenRepositoryOptions, 'place' | 'id' | 'base' | 'clonePath' | 'gitEnv'> & {
  ref: string | undefined;
};

export interface OpenedChange {
  repository: Repository;
  clone: Clone;
  /** A commit in the clone. */
  tip: string;
  /** The commit of the user's that the tip is, or that its uncommitted changes lie on. */
  head: string;
}

/** Clones the base of a change and its tip. Only the base's objects can reach the store that builds share. */
export const openChange = (context: ClientContext, options: Options): Promise<OpenedChange> =>
  (options.place.remote ? openRemote : openLocal)(context, options);

async function fetchTip(clone: Clone, location: string, ref: string): Promise<string> {
  const name = pinnedRef('tip');
  const fetch = (flag: string) => clone.tryRun(['fetch', '--no-tags', flag, '--', location, `+${ref}:${name}`]);
  // A partial clone lacks the files of older commits, so it can give only its newest.
  const whole = await fetch('--update-shallow');
  if (!whole.ok && !(await fetch('--depth=1')).ok)
    throw new InputError(`${ref} of ${location} could not be fetched: ${whole.stderr}`);
  return clone.run(['rev-parse', `${name}^{commit}`]);
}

async function openRemote(context: ClientContext, options: Options): Promise<OpenedChange> {
  const { place, ref, base } = options;
  if (!ref) throw new InputError('--repo is a URL, which has no uncommitted changes. Name the branch to verify.');
  const isUnmerged = base !== undefined;
  const { repository, clone } = await openRepository(context, { ...options, onlyReads: true, isUnmerged });
  const tip = await fetchTip(clone, place.location, ref);
  const shared = (await clone.tryRun(['merge-base', repository.base, tip])).stdout.trim();
  return { repository: { ...repository, base: shared || repository.base }, clone, tip, head: tip };
}

/** The default branch, both here and on `origin`, since either may be ahead and a CI job has only the second. */
async function findDefaultBranches(checkout: Checkout): Promise<string[]> {
  const named = (await checkout.tryRun(['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD'])).stdout.trim();
  for (const name of [named.replace('refs/remotes/origin/', ''), 'main', 'master', await checkout.defaultBranch()]) {
    const refs = name ? [`refs/heads/${name}`, `refs/remotes/origin/${name}`] : [];
    const commits = (await Promise.all(refs.map((ref) => checkout.resolveCommit(ref)))).flatMap((id) => id ?? []);
    if (commits.length > 0) return commits;
  }
  return [];
}

async function openLocal(context: ClientContext, options: Options): Promise<OpenedChange> {
  const { place, ref, gitEnv } = options;
  const { location } = place;
  const checkout = new Checkout(location, gitEnv);
  const head = await checkout.resolveCommit(ref ?? 'HEAD');
  if (!head && ref !== undefined) throw new InputError(`${ref} names no commit in ${location}.`);
  const named = options.base === undefined ? undefined : await checkout.resolveCommit(options.base);
  if (named === null) throw new InputError(`--base ${options.base} names no commit in ${location}.`);

  const defaults = await findDefaultBranches(checkout);
  const mergeBase = async (commit: string, others: string[]) =>
    (await checkout.tryRun(['merge-base', commit, ...others])).stdout.trim() || undefined;
  const base = (head && (await mergeBase(head, named ? [named] : defaults))) || named;
  if (head && !base)
    throw new InputError(
      `${ref ?? 'HEAD'} shares no history with a default branch of ${location}. Name the commit to compare with in --base. A shallow clone may need \`git fetch --unshallow\` first.`,
    );
  const isUnmerged = base === undefined || (await mergeBase(base, defaults)) !== base;
  const { repository, clone } = await openRepository(context, { ...options, base, onlyReads: true, isUnmerged });

  const committed = head ? await fetchTip(clone, location, head) : repository.base;
  const isBare = (await checkout.tryRun(['rev-parse', '--is-bare-repository'])).stdout.trim() === 'true';
  if (ref !== undefined || isBare) return { repository, clone, tip: committed, head: committed };
  const excludes = [repository.excludes ?? '', ...listAll(({ files }) => files?.litter)];
  const tree = await copyUncommitted(location, clone, committed, excludes);
  const isClean = tree === (await clone.readTreeId(committed));
  const tip = isClean
    ? committed
    : await clone.commit(tree, [committed], 'Uncommitted changes\n', { deliverable: false });
  return { repository, clone, tip, head: committed };
}
