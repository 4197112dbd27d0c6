import { tryGit } from './git.js';

// A build's branch holds a model's work until the user merges it, and anyone can open a pull request.

/** Whether a commit of a checkout is on a branch or tag of the user's. */
export async function isOwnCommit(cwd: string, env: Record<string, string>, commit: string): Promise<boolean> {
  const own = ['--exclude=nightyard/*', '--branches', '--exclude=*/nightyard/*', '--remotes', '--tags'];
  const { ok, stdout } = await tryGit(['rev-list', '--max-count=1', commit, '--not', ...own], { cwd, env });
  return ok && stdout === '';
}

/** Whether a ref of a remote repository names a branch or tag of the user's. A bare commit could be anyone's. */
export const isOwnRef = (ref: string): boolean =>
  !/(^|\/)nightyard\/|^[0-9a-f]{40}$|^refs\/(?!heads\/|tags\/)|^(pull|merge-requests)\//.test(ref);
