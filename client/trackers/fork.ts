import { z } from 'zod';
import { Checkout } from '../../core/git/checkout.js';
import type { GitHubSite } from '../../core/ledger/tracking.js';
import { GitHubApi } from '../../core/trackers/github/api.js';
import type { RepositoryLocation } from '../start/repository.js';

const forkShape = z.object({ parent: z.object({ full_name: z.string() }).nullish() });

/**
 * Returns the repository that `origin` is a fork of, if the work is meant for that: the issue is there, or the checkout
 * has it as the remote `upstream`. Without either sign, the fork may well be a project of its own.
 */
export async function findUpstream(
  { site, token }: { site: GitHubSite; token: string | undefined },
  { place, gitEnv }: { place: RepositoryLocation; gitEnv: Record<string, string> },
  origin: string,
  ofIssue: string | undefined,
): Promise<string | undefined> {
  const remote = place.remote
    ? undefined
    : await new Checkout(place.location, gitEnv).tryRun(['config', '--get', 'remote.upstream.url']);
  const ofRemote = /([^/:]+\/[^/]+?)(?:\.git)?\/*$/.exec(remote?.stdout.trim() ?? '')?.[1];
  const named = [ofIssue, ofRemote].flatMap((name) => name?.toLowerCase() ?? []);
  if (named.every((name) => name === origin.toLowerCase())) return undefined;
  const { parent } = await new GitHubApi(site, token).get(`/repos/${origin}`, forkShape);
  return parent && named.includes(parent.full_name.toLowerCase()) ? parent.full_name : undefined;
}
