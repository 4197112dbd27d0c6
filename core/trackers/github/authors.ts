import { z } from 'zod';
import { isRefusal } from '../http.js';
import type { GitHubApi, GitHubComment } from './api.js';

/** Whether GitHub's label on a comment says that its author is on the team. */
export const isTeamAssociation = (association: string): boolean => /^(OWNER|MEMBER|COLLABORATOR)$/.test(association);

/** Only those who may write can ask who else may. So for a pull request from a fork, GitHub's label has to do. */
export async function mayWrite(api: GitHubApi, repo: string, login: string, association: string): Promise<boolean> {
  try {
    return await api.hasWriteAccess(repo, login);
  } catch (error) {
    if (!isRefusal(error, 403, 404)) throw error;
    return isTeamAssociation(association);
  }
}

/**
 * The first of these comments, which bear our mark, that we can have written. Anyone can copy the mark, and could then rewrite
 * what seems to be our comment, or keep us from writing one. An app's token comments as a bot. `self` is our login, if known.
 */
export async function findOurs(api: GitHubApi, repo: string, marked: GitHubComment[], self?: string) {
  const readSelf = () =>
    api.get('/user', z.object({ login: z.string() })).catch((error: unknown) => {
      if (!isRefusal(error, 403, 404)) throw error;
    });
  for (const comment of marked) {
    const { user, author_association } = comment;
    if (!user) continue;
    if (user.login === self || user.type === 'Bot') return comment;
    if (await mayWrite(api, repo, user.login, author_association)) return comment;
    if ((await readSelf())?.login === user.login) return comment;
  }
  return undefined;
}
