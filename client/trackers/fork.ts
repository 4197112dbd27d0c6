import { z } from 'zod';
import { Checkout } from '../../core/git/checkout.js';
import type { GitHubSite } from '../../core/ledger/tracking.js';
import { GitHubApi } from '../../core/trackers/github/api.js';
import type { RepositoryLocation } from '../start/repository.js';

const forkShape = z.object({ parent: z.object({ full_name: z.string() }).nullish() });

/**
 * Returns the repository that `origin` is a fork of, if the work is meant for that. `repos` are those of the issue and of
 * the earlier build's pull request. The remote `upstream` counts only with `byRemote`, because a fork that is a project
 * of its own has one too, and its pull requests must not appear in the parent unasked.
 */
export async function findUpstream(
  { site, token }: { site: GitHubSite; token: string | undefined },
  { place, gitEnv }: { place: RepositoryLocation; gitEnv: Record<string, string> },
  origin: string,
  { repos, byRemote }: { repos: (string | undefined)[]; byRemote: boolean },
): Promise<string | undefined> {
  const remote =
    place.remote || !byRemote
      ? undefined
      : await new Checkout(place.location, gitEnv).tryRun(['config', '--get', 'remote.upstream.url']);
  const ofRemote = /([^/:]+\/[^/]+?)(?:\.git)?\/*$/.exec(remote?.stdout.trim() ?? '')?.[1];
  const named = [...repos, ofRemote].flatMap((name) => name?.toLowerCase() ?? []);
  if (named.length === 0 || named.includes(origin.toLowerCase())) return undefined;
  const { parent } = await new GitHubApi(site, token).get(`/repos/${origin}`, forkShape);
  return parent && named.includes(parent.full_name.toLowerCase()) ? parent.full_name : undefined;
}
