import type { Repository } from '../config/settings.js';
import type { Clone } from './clone.js';
import { GitError, type GitResult } from './git.js';

// The target is the branch that a build's work is meant for. Its owner may move or rewrite it at any time.

/** A repository that has both the build's commits and the target's: the build's clone, or the user's checkout. */
export interface History {
  tryRun(args: string[]): Promise<GitResult>;
}

const TARGET_REF = 'refs/nightyard/target';
const MAX_REFLOG_ENTRIES = 1000;

/** Copies a branch of the repository to the clone. Returns its commit, or git's reason for failing. */
export async function fetchTarget(
  clone: Clone,
  location: string,
  branch: string,
  timeoutMs?: number,
): Promise<{ commit: string } | { problem: string }> {
  const flags = ['--quiet', '--no-tags', '--update-shallow'];
  const refspec = `+refs/heads/${branch}:${TARGET_REF}`;
  const { ok, stderr } = await clone.tryRun(['fetch', ...flags, '--', location, refspec], { timeoutMs });
  return ok ? { commit: await clone.run(['rev-parse', TARGET_REF]) } : { problem: stderr };
}

export const contains = async (history: History, commit: string, ancestor: string): Promise<boolean> =>
  (await history.tryRun(['merge-base', '--is-ancestor', ancestor, commit])).ok;

/** The newest commit of the base's history that the user's repository is known to have. */
export const rootOf = ({ root, base }: Repository): string => root ?? base;

export const heldAtStart = (repository: Repository): string[] => repository.targetHeld ?? [rootOf(repository)];

async function listCommits(history: History, args: string[]) {
  // A copy of a commit keeps these. To compare the changes instead would need files that a partial clone lacks.
  const mark = '%at %s %(trailers:key=Nightyard-Build,key=Nightyard-Task,separator=%x20)';
  const { ok, stdout, stderr } = await history.tryRun(['rev-list', `--format=%H;%P;${mark}`, ...args, '--']);
  if (!ok) throw new GitError(`git rev-list failed: ${stderr}`);
  return [...stdout.matchAll(/^(\w+);([\w ]*);(.*)$/gm)].map(([, id = '', parents = '', mark = '']) => ({
    id,
    parents: parents.split(' '),
    mark,
  }));
}

const lines = ({ ok, stdout }: GitResult): string[] => (ok ? stdout.split('\n').filter(Boolean) : []);

/** The newest commits of a history that any of the others has too. */
export const sharedWith = async (history: History, commit: string, others: string[]): Promise<string[]> =>
  others.length > 0 ? lines(await history.tryRun(['merge-base', '--all', commit, ...others])) : [];

/** The newest commits of a history that a branch has ever held, as far as its reflog tells. */
export async function everHeld(history: History, branch: string | null, commit: string): Promise<string[]> {
  if (branch === null) return [];
  const reflog = ['rev-list', '--walk-reflogs', `--max-count=${MAX_REFLOG_ENTRIES}`, `refs/heads/${branch}`, '--'];
  return sharedWith(history, commit, lines(await history.tryRun(reflog)));
}

/** The commits of the work's history that the target has held: at the start, or through a merge in either direction. */
export async function heldByTarget(history: History, repository: Repository, tip: string): Promise<string[]> {
  const { target } = repository;
  const merges = await listCommits(history, ['--first-parent', '--merges', tip, `^${rootOf(repository)}`]);
  const mergedIn = merges.flatMap(({ parents }) => parents.slice(1));
  return [...new Set([...heldAtStart(repository), ...mergedIn, ...(await everHeld(history, target, tip))])];
}

/** The first of those commits that the target no longer has. Any merge of the work would bring it back. */
export async function findDropped(history: History, held: string[], target: string): Promise<string | undefined> {
  for (const commit of held) if (!(await contains(history, target, commit))) return commit;
  return undefined;
}

export const describeDropped = (branch: string, commit: string): string =>
  `${branch} has been rewritten, and no longer has the commit ${commit.slice(0, 7)} that this work includes.`;

export const shortId = (commit: string): string => commit.slice(0, 12);

/** The arguments with which `git cherry-pick` copies those of the build's own commits that the target lacks. */
export async function ownCommits(history: History, held: string[], tip: string, target: string): Promise<string[]> {
  const others = [...held, target].map((commit) => `^${commit}`);
  const line = await listCommits(history, ['--first-parent', '--reverse', tip, ...others]);
  const copied = new Set((await listCommits(history, [target, `^${tip}`])).map((each) => each.mark));
  const own = line.filter(({ parents, mark }) => parents.length === 1 && !copied.has(mark));
  const before = own[0]?.parents[0];
  const isRange = before && own.length > 1 && own.length === line.length;
  return isRange ? [`${shortId(before)}..${shortId(tip)}`] : own.map(({ id }) => shortId(id));
}
