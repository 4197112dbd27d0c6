import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { Repository } from '../../core/config/settings.js';
import { MANIFESTS } from '../../core/ecosystems/detect.js';
import { Checkout } from '../../core/git/checkout.js';
import { Clone, EMPTY_TREE } from '../../core/git/clone.js';
import { GitError } from '../../core/git/git.js';
import { ObjectStore } from '../../core/git/object-store.js';
import { isOwnCommit, isOwnRef } from '../../core/git/own-history.js';
import { rootOf } from '../../core/git/target.js';
import { quoteIfNeeded } from '../../core/system/command.js';
import { BlockedError, messageOf } from '../../core/system/errors.js';
import { isVacant } from '../../core/system/files.js';
import { pick, realPath } from '../../worker/installation.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { copySubmodules } from './contents.js';
import { readGitSetup } from './git-setup.js';

/** Where a build works, before anything has been read from there. */
export interface RepositoryLocation {
  location: string;
  remote: boolean;
  /** The path of the named folder, relative to the repository's root. */
  prefix: string;
  /** The folder is empty or missing, and no repository yet. */
  vacant: boolean;
}

export const IDENTITY_VARIABLES = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/;
export const IDENTITY_FIX =
  'Git has no identity to commit with. Set one:\n  git config --global user.name "Your Name"\n  git config --global user.email you@example.com';

/** Git treats a colon before any slash as a URL, as in `host:path`, unless such a folder exists. */
export const isUrl = (repo: string) => /^[^/]+:/.test(repo) && !existsSync(repo);

export async function locate(repo: string, gitEnv: Record<string, string>): Promise<RepositoryLocation> {
  if (isUrl(repo)) {
    if (/^https?:\/\/[^/]*@/i.test(repo))
      throw new InputError(
        'The URL of --repo holds a login, which would be stored. Leave it out, and let a git credential helper supply it.',
      );
    return { location: repo, remote: true, prefix: '', vacant: false };
  }
  const path = realPath(repo);
  if (!existsSync(path)) assertCanMake(path);
  if (existsSync(path) && !statSync(path).isDirectory())
    throw new InputError(`--repo ${repo} is a file. Name a folder, or a URL.`);
  if (isVacant(path)) return { location: path, remote: false, prefix: '', vacant: true };
  const found = await new Checkout(path, gitEnv).locate();
  if ('root' in found) return { location: found.root, remote: false, prefix: found.prefix, vacant: false };
  if (!/not a git repository/.test(found.problem)) throw new InputError(`Git cannot open ${path}: ${found.problem}`);
  throw new InputError(
    `${path} has files but is not a git repository. Run \`git init ${quoteIfNeeded(path)}\` and commit them, or name an empty folder for a new project.`,
  );
}

function assertCanMake(path: string): void {
  let parent = dirname(path);
  while (!existsSync(parent)) parent = dirname(parent);
  try {
    accessSync(`${parent}/.`, constants.W_OK);
  } catch {
    throw new InputError(`${path} does not exist, and cannot be made: ${parent} is not a folder that you may write.`);
  }
}

export interface OpenRepositoryOptions {
  place: RepositoryLocation;
  id: string;
  base: string | undefined;
  /** An earlier build's clone and tip, to begin at in place of a ref. */
  from?: { clone: string; ref: string; repository: Repository } | undefined;
  /** The branch of a pull request to continue instead of a ref, and the branch that it will be merged into. */
  resume?: { source: string; ref: string; target: string } | undefined;
  /** Where to make the clone. */
  clonePath: string;
  gitEnv: Record<string, string>;
  /** No commit will be delivered, so none needs the user's identity, a signature or a branch. */
  onlyReads?: boolean;
  /** The base may be a model's work although it is on a branch of the user's, so nothing of it is shared. */
  isUnmerged?: boolean;
}

const STAND_IN_IDENTITY = Object.fromEntries(
  ['author', 'committer'].flatMap((who) => [
    [`${who}.name`, 'Nightyard'],
    [`${who}.email`, 'nightyard@localhost'],
  ]),
);

/**
 * Clones the base, and resolves identity, signing and hooks. It changes nothing in the user's repository. `unborn`
 * means that the repository has no commit yet, so the base is a first commit that only the clone has.
 */
export async function openRepository({ installation, onProgress }: ClientContext, options: OpenRepositoryOptions) {
  const { place, id, from, resume, clonePath, gitEnv, onlyReads } = options;
  const { location, remote, vacant } = place;
  const branch = `nightyard/${id}`;
  // A project that does not exist yet, or is remote, has only the user's global git settings.
  const checkout = new Checkout(remote || vacant ? makeStandInFolder(clonePath) : location, gitEnv);
  if (remote || vacant) await checkout.init();
  const commitConfig = onlyReads
    ? STAND_IN_IDENTITY
    : await checkout.commitConfig(pick(installation.env, IDENTITY_VARIABLES));
  if (!commitConfig) throw new InputError(IDENTITY_FIX);

  const ref = resume?.ref ?? options.base ?? 'HEAD';
  const isElsewhere = remote || from || resume;
  const local = isElsewhere ? null : await checkout.resolveCommit(ref);
  const unborn = !isElsewhere && local === null && ref === 'HEAD';
  if (!isElsewhere && local === null && !unborn) throw new InputError(`--base ${ref} names no commit in ${location}.`);
  for (const taken of onlyReads ? [] : [branch, 'nightyard']) {
    if (await checkout.resolveCommit(`refs/heads/${taken}`))
      throw new InputError(
        `${location} already has a branch ${taken}, which is in the way of ${branch}. Rename it${taken === branch ? ', or choose another --id' : ''}.`,
      );
  }

  const source = from?.clone ?? resume?.source ?? location;
  const start = unborn ? null : (from?.ref ?? local ?? ref);
  const isOnOwnRef = local ? await isOwnCommit(location, gitEnv, local) : remote && !from && !resume && isOwnRef(ref);
  const ownBase = isOnOwnRef && !options.isUnmerged;
  const store = new ObjectStore(installation.home.useRepository(location));
  const cloned = await Clone.create(clonePath, source, start, gitEnv, { store, isOwn: ownBase }).catch(
    async (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      if (local && (await checkout.isPartial())) throw new InputError(describePartialClone(location, ref, local));
      throw new InputError(`${ref} of ${location} could not be fetched: ${error.message}`);
    },
  );
  const atRoot = new Clone(clonePath, { subdir: '', commitConfig }, gitEnv);
  // This is the first commit of a new project. For any other it only proves, before anything is spent, that signing works.
  const first = unborn || commitConfig['commit.gpgsign'] === 'true' ? await firstCommit(atRoot) : '';
  const base = unborn ? first : cloned;

  const target = from
    ? from.repository.target
    : (resume?.target ?? (await (remote ? atRoot.remoteBranch(location, ref) : checkout.resolveBranch(ref))));
  const subdir = from?.repository.subdir ?? (await projectFolder(atRoot, base, place.prefix));
  const submoduleSource = (path: string) => from?.clone ?? (remote ? null : join(location, path, '.git'));
  const repository: Repository = {
    submodules: await copySubmodules(atRoot, base, { location, sourceOf: submoduleSource }),
    ...(await readGitSetup(checkout, atRoot, { location, remote, base, target }, ref, onProgress)),
    location,
    remote,
    subdir,
    base,
    ...(from && { root: rootOf(from.repository) }),
    ownBase,
    branch,
    target,
    // The base is a pull request's branch, which the target has never held.
    ...(resume && { targetHeld: [] }),
    commitConfig,
    hooks: remote || vacant ? null : await checkout.hooks(),
  };
  // Submodules and the default branch have been fetched since the clone was made.
  if (ownBase) store.takeFrom(clonePath);
  if (!remote && !vacant && !from && !onlyReads && (await checkout.isDirty()))
    onProgress('Your checkout has uncommitted changes. The build does not include them, and will not touch them.');
  const newProject = (await atRoot.readTreeId(base)) === EMPTY_TREE;
  return { repository, clone: new Clone(clonePath, repository, gitEnv), newProject, unborn };
}

/** Comparing a commit with the empty tree makes git download all its files in one request, and check none of them out. */
const describePartialClone = (location: string, ref: string, commit: string) =>
  `${location} is a partial clone, and lacks some of the files of ${ref}. This downloads them, and leaves your checkout as it is:\n` +
  `  git -C ${quoteIfNeeded(location)} diff --shortstat ${EMPTY_TREE} ${commit}`;

function makeStandInFolder(clonePath: string): string {
  const folder = join(dirname(clonePath), 'stand-in');
  mkdirSync(folder, { recursive: true });
  return folder;
}

async function firstCommit(clone: Clone): Promise<string> {
  try {
    await clone.run(['hash-object', '-w', '-t', 'tree', '/dev/null']);
    return await clone.pinCommit(await clone.commit(EMPTY_TREE, [], 'Start the project\n', { deliverable: true }));
  } catch (error) {
    throw error instanceof BlockedError ? new InputError(messageOf(error)) : error;
  }
}

/** The nearest folder with a manifest, from the one that was named up to the root. */
async function projectFolder(clone: Clone, base: string, prefix: string): Promise<string> {
  for (let folder = prefix.replace(/\/$/, ''); folder && folder !== '.'; folder = posix.dirname(folder)) {
    if ((await clone.list(base, folder)).some((name) => MANIFESTS.includes(name))) return `${folder}/`;
  }
  return '';
}
