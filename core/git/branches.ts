import type { Branches } from '../config/settings.js';
import type { Clone } from './clone.js';

// Checks and hooks often compare with `main` or `origin/main`, so a workspace has the refs that they are likely to name.

/** A ref of the user's repository. `symref` and `upstream` are full names of other refs, or empty. */
export interface ListedRef {
  name: string;
  commit: string;
  symref: string;
  upstream: string;
}

const HEADS = 'refs/heads/';
const ORIGIN = 'refs/remotes/origin/';
const FETCH_TIMEOUT_MS = 5 * 60_000;

/**
 * Picks the base's branch and the default branch, with their remote-tracking refs. One that `origin` lacks is made up from
 * the local branch, as a clone would do. `named` is what the user gave as the base.
 */
export function chooseBranches(
  listed: ListedRef[],
  { base, target, named }: { base: string; target: string | null; named: string },
): Branches {
  const refs = new Map(listed.map((ref) => [ref.name, ref]));
  const exists = (branch: string) => refs.has(HEADS + branch) || refs.has(ORIGIN + branch);
  const pointedAt = refs.get(`${ORIGIN}HEAD`)?.symref.slice(ORIGIN.length);
  const main = [pointedAt, 'main', 'master'].find((branch) => branch && exists(branch)) ?? target;
  const commits: Record<string, string> = {};
  const upstreams: Record<string, string> = {};
  const keep = (name: string) => {
    const ref = refs.get(name);
    if (ref && !ref.symref) commits[name] = ref.commit;
  };
  for (const branch of new Set([target, main].flatMap((each) => each ?? []))) {
    const local = refs.get(HEADS + branch);
    const commit = local?.commit ?? (branch === target ? base : undefined);
    const tracked =
      local?.upstream.startsWith('refs/remotes/') && refs.has(local.upstream) ? local.upstream : undefined;
    if (commit) commits[HEADS + branch] = commit;
    if (commit) upstreams[branch] = tracked ?? ORIGIN + branch;
    commits[ORIGIN + branch] = refs.get(ORIGIN + branch)?.commit ?? commit ?? base;
    if (tracked) keep(tracked);
  }
  keep(`refs/remotes/${named}`);
  return { commits, upstreams, main };
}

/** The default branch of a URL and one other, under the names that a clone would give them. */
export async function listRemoteRefs(clone: Clone, url: string, branch: string | null): Promise<ListedRef[]> {
  const { stdout } = await clone.tryRun([
    'ls-remote',
    '--symref',
    '--',
    url,
    'HEAD',
    ...(branch ? [HEADS + branch] : []),
  ]);
  const main = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout)?.[1];
  return [...stdout.matchAll(/^([0-9a-f]+)\t(?:HEAD|refs\/heads\/(\S+))$/gm)].flatMap(([, commit = '', name]) => {
    const ref = { commit, symref: '', upstream: '' };
    if (name) return [{ ...ref, name: ORIGIN + name }];
    if (!main) return [];
    return [
      { ...ref, name: ORIGIN + main },
      { ...ref, name: `${ORIGIN}HEAD`, symref: ORIGIN + main },
    ];
  });
}

/**
 * Copies the branches that are not at the base to the clone. If that fails, as it does if a partial clone lacks their
 * files, they are put at the base. A check that compares with one then sees just the build's change.
 */
export async function fetchBranches(
  clone: Clone,
  { location, base, branches }: { location: string; base: string; branches?: Branches },
): Promise<void> {
  const wanted = Object.entries(branches?.commits ?? {}).filter(([, id]) => id !== base);
  if (wanted.length === 0) return;
  const flags = ['--quiet', '--no-write-fetch-head', '--update-shallow'];
  const refspecs = wanted.map(([name, id]) => `+${id}:${name}`);
  if ((await clone.tryRun(['fetch', ...flags, '--', location, ...refspecs], { timeoutMs: FETCH_TIMEOUT_MS })).ok)
    return;
  for (const [name] of wanted) await clone.tryRun(['update-ref', name, base]);
}
