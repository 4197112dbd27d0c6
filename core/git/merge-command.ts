import { homedir } from 'node:os';
import { posix } from 'node:path';
import type { Repository } from '../config/settings.js';
import { quoteIfNeeded } from '../system/command.js';
import type { Checkout } from './checkout.js';
import type { Clone } from './clone.js';
import { contains, fetchTarget, findDropped, type History, heldByTarget, ownCommits, shortId } from './target.js';

/** A line for the user's shell that puts a build's work on its target. */
export interface MergeCommand {
  command: string;
  /** What it does, as in "merge it into main". */
  effect: string;
}

export interface MergeRequest {
  repository: Repository;
  tip: string;
  /**
   * The folder of the shell that the command is shown in. Without one the command is for the record, and may be run
   * anywhere and much later. It then first makes sure of the facts that it was chosen for.
   */
  cwd?: string;
}

/** A person is waiting for the command, so a slow server is not. */
const REMOTE_TIMEOUT_MS = 10_000;

/** A path as one would type it in a shell. */
function shellPath(path: string): string {
  const home = `${homedir()}/`;
  return path.startsWith(home) ? `~/${quoteIfNeeded(path.slice(home.length))}` : quoteIfNeeded(path);
}

/** The git commands that put the work on the target: a merge, or a copy if a merge would bring back a dropped commit. */
async function chooseSteps(
  history: History,
  { repository, tip, cwd }: MergeRequest,
  { branch, commit, source }: { branch: string | null; commit: string | undefined; source: string },
) {
  const name = branch ?? 'the detached HEAD';
  if (commit && (await contains(history, commit, tip))) return null;
  const held = await heldByTarget(history, repository, tip);
  if (commit && (await findDropped(history, held, commit))) {
    const own = await ownCommits(history, held, tip, commit);
    const effect = `copy only its own commits to ${name}, which lacks a commit that it was built on`;
    return own.length > 0 ? { guards: [], apply: `cherry-pick ${own.join(' ')}`, effect } : null;
  }
  const unsure = commit && cwd !== undefined ? [] : held;
  const guards = unsure.map((each) => `merge-base --is-ancestor ${shortId(each)} ${quoteIfNeeded(branch ?? 'HEAD')}`);
  return { guards, apply: `merge ${source}`, effect: `merge it into ${name}` };
}

/** For a repository on this machine. Null if the target has the work, or the build's branch no longer does. */
export async function localMergeCommand(checkout: Checkout, request: MergeRequest): Promise<MergeCommand | null> {
  const { repository, tip, cwd } = request;
  const { location, branch, target } = repository;
  if (!(await contains(checkout, `refs/heads/${branch}`, tip))) return null;
  const hasTarget = target && (await checkout.resolveCommit(`refs/heads/${target}`));
  const name = hasTarget ? target : await checkout.resolveBranch('HEAD');
  const commit = await checkout.resolveCommit(name ? `refs/heads/${name}` : 'HEAD');
  if (!commit) return null;
  const source = quoteIfNeeded(branch);
  const steps = await chooseSteps(checkout, request, { branch: name, commit, source });
  if (!steps) return null;

  const path = cwd === undefined ? quoteIfNeeded : shellPath;
  const gitIn = (folder: string, ...commands: string[]) =>
    commands.map((command) => `git ${folder === cwd ? '' : `-C ${path(folder)} `}${command}`);
  const offer = (commands: string[]) => ({ command: commands.join(' && '), effect: steps.effect });
  if (!name) return offer(gitIn(location, ...steps.guards, steps.apply));
  const worktree = await checkout.findWorktree(name);
  const switches = cwd === undefined ? [`switch ${quoteIfNeeded(name)}`] : [];
  if (worktree) return offer(gitIn(worktree, ...steps.guards, ...switches, steps.apply));

  // Git merges only in a worktree, and the user's own must stay on its branch. `--force` is for a worktree that had the
  // target and has been deleted, which git still counts.
  const folder = `${location}-${posix.basename(branch)}`;
  const force = worktree === null ? '--force ' : '';
  return offer([
    ...gitIn(location, ...steps.guards, `worktree add ${force}${path(folder)} ${quoteIfNeeded(name)}`),
    ...gitIn(folder, steps.apply),
    ...gitIn(location, `worktree remove ${path(folder)}`),
  ]);
}

/** For a URL. The command is for any clone of it, whatever that calls its remotes, and leaves the push to the user. */
export async function remoteMergeCommand(clone: Clone, request: MergeRequest): Promise<MergeCommand | null> {
  const { location, branch, target } = request.repository;
  const name = target ?? (await clone.remoteBranch(location, 'HEAD', REMOTE_TIMEOUT_MS));
  if (!name) return null;
  const fetched = await fetchTarget(clone, location, name, REMOTE_TIMEOUT_MS);
  const commit = 'commit' in fetched ? fetched.commit : undefined;
  const steps = await chooseSteps(clone, request, { branch: name, commit, source: 'FETCH_HEAD' });
  if (!steps) return null;
  const [url, into, from] = [location, name, branch].map(quoteIfNeeded);
  const commands = [`switch ${into}`, `pull --ff-only ${url} ${into}`, `fetch ${url} ${from}`];
  return {
    command: [...commands, ...steps.guards, steps.apply].map((command) => `git ${command}`).join(' && '),
    effect: `${steps.effect}, in a clone of the repository`,
  };
}
