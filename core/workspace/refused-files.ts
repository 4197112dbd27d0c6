import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { listFirst } from '../../workflows/rules/proof.js';
import { findFilterFaults } from '../git/filters.js';
import { GitError } from '../git/git.js';
import { orNull } from '../system/errors.js';
import type { WorkspaceContext } from './context.js';

/** Files that may not leave the workspace. The message tells an implementer which, and what to do. */
export class RefusedFilesError extends GitError {}

const DEFAULT_MAX_FILE_MEGABYTES = 100;
/** A change passes through memory as a whole, so many files just below the limit are too much as well. */
const TOTAL_FACTOR = 3;
const MEGABYTE = 1_000_000;
const MAX_NAMED = 30;

const named = (names: string[]) => listFirst(names, MAX_NAMED, String).join(', ');

/** Throws if these files, by their paths from `root`, are too large to commit. It reads none of them. */
export function assertSmallEnough({ settings, clone }: WorkspaceContext, root: string, paths: string[]): void {
  const limit = settings.maxFileMegabytes ?? DEFAULT_MAX_FILE_MEGABYTES;
  const files = paths
    .map((path) => ({ path, megabytes: (orNull(() => lstatSync(join(root, path)).size) ?? 0) / MEGABYTE }))
    .sort((a, b) => b.megabytes - a.megabytes);
  const refuse = (problem: string, chosen: typeof files) => {
    const sizes = chosen.map(({ path, megabytes }) => `${clone.fromRoot(path)} (${Number(megabytes.toFixed(1))} MB)`);
    return new RefusedFilesError(
      `${problem}: ${named(sizes)}. Remove them, or have git ignore them. Only the user can raise the limit, with the setting maxFileMegabytes.`,
    );
  };
  const huge = files.filter(({ megabytes }) => megabytes >= limit);
  if (huge.length > 0) throw refuse(`Files of ${limit} MB or more are too large to commit`, huge);
  if (files.reduce((sum, { megabytes }) => sum + megabytes, 0) >= TOTAL_FACTOR * limit)
    throw refuse(`Files of ${TOTAL_FACTOR * limit} MB or more in all are too large to commit together`, files);
}

/** Says why `tree` cannot be committed on `start`, if that would bypass one of the user's git filters. */
export async function describeFilterFaults(
  { clone, repository }: WorkspaceContext,
  start: string,
  tree: string,
): Promise<string | null> {
  const { written, reassigned } = await findFilterFaults(clone, repository, { start, tree });
  const describe = (files: Map<string, string>, sentence: (filters: string) => string) => {
    const filters = [...new Set(files.values())].map((name) =>
      name === 'lfs' ? 'Git LFS' : `the git filter "${name}"`,
    );
    return files.size > 0
      ? [`${sentence(filters.join(' or '))}: ${named([...files.keys()].map(clone.fromRoot))}.`]
      : [];
  };
  const faults = [
    ...describe(
      written,
      (filters) => `These files go through ${filters}, which Nightyard does not run, so they cannot be changed here`,
    ),
    ...describe(
      reassigned,
      (filters) => `The change to .gitattributes turns ${filters} on or off for files that Nightyard cannot convert`,
    ),
  ];
  return faults.join('\n') || null;
}

export const UNDO_FILTERED =
  'Undo those changes, and do not put their content elsewhere, since it may be secret. If the task needs them, submit as blocked.';
