import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, removeTree } from '../system/files.js';
import { hash } from '../system/hash.js';
import { copyCaches, scratchOf } from './build-caches.js';
import type { WorkspaceContext } from './context.js';

// The caches that a repository's builds start from. A shared set never changes, and no command can see it: a build gets a
// copy, and a newer set replaces it whole. So builds need no lock.

/** Each set grows out of the one before it, so after this long they start again from nothing. */
export const CACHE_LIFE_MS = 30 * 24 * 3600_000;

const GREP_TIMEOUT_MS = 10 * 60_000;

/** A set's name holds when it was shared, and when the first set that it grew out of was. */
const timesOf = (name: string) => {
  const [shared = 0, begun = 0] = /^(\d+)-(\d+)-/.exec(name)?.slice(1).map(Number) ?? [];
  return { shared, begun };
};

/** The name of the set in this folder that builds start from, if there is one. */
export function newestSet(folder: string): string | undefined {
  const usable = namesIn(folder).filter((name) => Date.now() - timesOf(name).begun < CACHE_LIFE_MS);
  return usable.sort().at(-1);
}

/** What was downloaded with an allowance reaches only the builds that have the same one. */
function folderOf({ services, repository, settings }: WorkspaceContext): string {
  const kind = hash(JSON.stringify([repository.subdir, settings.sandbox, settings.allow]));
  return join(services.home.shared(repository.location).caches, kind);
}

export const hasSharedCaches = (build: WorkspaceContext): boolean => newestSet(folderOf(build)) !== undefined;

export interface CopiedCaches {
  path: string;
  /** When the first set that these grew out of was begun. */
  begun: number;
}

/** Makes a new set of caches in the build's folder: a copy of the shared one, or failing that an empty one. */
export async function copySharedCaches(build: WorkspaceContext): Promise<CopiedCaches> {
  mkdirSync(scratchOf(build), { recursive: true });
  const path = mkdtempSync(join(scratchOf(build), 'caches-'));
  const folder = folderOf(build);
  for (let name = newestSet(folder); name; name = newestSet(folder)) {
    const isCopied = await copyCaches(build, join(folder, name), path);
    // A set is renamed before it is removed, so one that is still there was whole throughout.
    const isThere = existsSync(join(folder, name));
    if (isCopied && isThere) return { path, begun: timesOf(name).begun };
    await removeTree(path);
    if (isThere) break;
  }
  mkdirSync(join(path, 'cache'), { recursive: true });
  return { path, begun: Date.now() };
}

/** Makes a copy of these caches the set that later builds start from. Only the user's own commands may have written them. */
export async function shareCaches(build: WorkspaceContext, { path, begun }: CopiedCaches): Promise<void> {
  if (await holdsSecret(build, path)) return;
  const { home } = build.services;
  const folder = folderOf(build);
  const draft = mkdtempSync(join(home.folder('builds'), '_draft-'));
  try {
    if (!(await copyCaches(build, path, draft))) return;
    mkdirSync(folder, { recursive: true });
    const name = `${Date.now()}-${begun}-${randomBytes(4).toString('hex')}`;
    renameSync(draft, join(folder, name));
    await Promise.all(namesIn(folder).map((other) => other < name && home.discard(join(folder, other))));
  } finally {
    await removeTree(draft);
  }
}

/** A tool may have logged a value that `--allow` gave it. The values go by a descriptor, not on the command line. */
async function holdsSecret({ secrets, mask, services, settings, signal }: WorkspaceContext, folder: string) {
  const values = [...Object.values(secrets.variables), ...secrets.masked].filter((value) => mask(value) !== value);
  if (values.length === 0) return false;
  const command = {
    program: 'bash',
    args: ['-c', `tr -d '\\0' <&4 | grep -rqF -f - -- "$0"`, folder],
    cwd: '/',
    env: { PATH: settings.user.path, LC_ALL: 'C' },
    stdinScript: values.flatMap((value) => value.split('\n').filter(Boolean)).join('\n'),
  };
  return (await services.launcher.runCommand(command, { timeoutMs: GREP_TIMEOUT_MS, signal })).exitCode !== 1;
}
