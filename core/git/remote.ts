import type { Clone } from './clone.js';
import { fetchTarget } from './target.js';

const TIMEOUT_MS = 10 * 60_000;

/** An environment in which git sends a token to one server, and to no other. No command line holds it. */
export function withLogin(env: Record<string, string>, server: string, token: string): Record<string, string> {
  const count = Number(env.GIT_CONFIG_COUNT ?? 0);
  const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
  // The empty value drops any header of the user's own, since a server refuses two.
  const settings = ['', header].flatMap((value, index) => [
    [`GIT_CONFIG_KEY_${count + index}`, `http.${server}/.extraHeader`],
    [`GIT_CONFIG_VALUE_${count + index}`, value],
  ]);
  return { ...env, ...Object.fromEntries(settings), GIT_CONFIG_COUNT: `${count + 2}` };
}

export interface RemoteFailure {
  reason: string;
  /** The server could not be reached, or has an error of its own. */
  isOutage: boolean;
}

const failureOf = (reason: string): RemoteFailure => ({
  reason,
  isOutage:
    /error: (5\d\d|429)|HTTP (5\d\d|429)|resolve host|to connect|connect to host|timed out|no answer|reset by peer|Empty reply|hung up/i.test(
      reason,
    ),
});

/**
 * Pushes a commit to a branch, never over other commits. `dryRun` only asks whether the server would take a push. With
 * `from`, which must be an ancestor of the commit, the branch must still be exactly there.
 */
export async function pushBranch(
  clone: Clone,
  {
    url,
    commit,
    branch,
    dryRun,
    from,
  }: { url: string; commit: string; branch: string; dryRun?: boolean; from?: string | undefined },
): Promise<RemoteFailure | null> {
  const lease = from ? [`--force-with-lease=refs/heads/${branch}:${from}`] : [];
  const flags = ['--quiet', '--no-follow-tags', ...lease, ...(dryRun ? ['--dry-run'] : [])];
  const options = { timeoutMs: dryRun ? 60_000 : TIMEOUT_MS, config: { 'advice.pushUpdateRejected': 'false' } };
  const { ok, stderr } = await clone.tryRun(['push', ...flags, '--', url, `${commit}:refs/heads/${branch}`], options);
  return ok ? null : failureOf(stderr);
}

/** Whether a push was refused because the branch has commits that ours lacks. */
export const isBehind = ({ reason }: RemoteFailure): boolean => /\((fetch first|non-fast-forward)\)/.test(reason);

/** Copies a remote repository's branch to the clone, and returns its commit. */
export async function fetchBranch(clone: Clone, url: string, branch: string): Promise<string | RemoteFailure> {
  const fetched = await fetchTarget(clone, url, branch, TIMEOUT_MS);
  return 'commit' in fetched ? fetched.commit : failureOf(fetched.problem);
}

/** The commits of those of a remote repository's branches that match the patterns, by name. */
export async function remoteBranches(
  clone: Clone,
  url: string,
  patterns: string[],
): Promise<Map<string, string> | RemoteFailure> {
  const args = ['ls-remote', '--', url, ...patterns.map((pattern) => `refs/heads/${pattern}`)];
  const { ok, stdout, stderr } = await clone.tryRun(args, { timeoutMs: 60_000 });
  const found = [...stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
  return ok ? new Map(found.map(([, commit = '', name = '']) => [name, commit])) : failureOf(stderr);
}
