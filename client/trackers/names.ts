import { resolve } from 'node:path';
import { Checkout } from '../../core/git/checkout.js';
import type { GitHubSite } from '../../core/ledger/tracking.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { RepositoryLocation } from '../start/repository.js';

const REPO = String.raw`[\w-]+\/\.?[\w-][\w.-]*?`;

const hostOf = (url: string) => new URL(url).hostname.replace(/^www\./, '');
const isOf = ({ api, server }: GitHubSite, host: string) => [hostOf(server), hostOf(api)].includes(host);

/** Parses `--issue`. A URL must be on the configured server, so that it cannot decide where a token goes. */
export function readIssueName(
  text: string,
  sites: { github(): GitHubSite; jira(): string | undefined },
): { tracker: 'github' | 'jira'; key: string } {
  const given = text.trim().replace(/^<(.*)>$/, '$1');
  const address = /^[\w-]+(\.[\w-]+)+\//.test(given) ? `https://${given}` : given;
  const url = /^https?:/i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  const refuse = (reason: string) =>
    new InputError(`--issue ${url ? url.origin + url.pathname : truncate(given, 120)}: ${reason}`);

  const ticket = url ? (url.searchParams.get('selectedIssue') ?? /\/browse\/([^/]+)/.exec(url.pathname)?.[1]) : given;
  if (ticket && /^[A-Z]\w*-\d+$/i.test(ticket)) {
    const site = sites.jira();
    if (!site)
      throw refuse('that is a Jira ticket, and Jira is not set up. Set JIRA_BASE_URL, JIRA_EMAIL and JIRA_API_TOKEN.');
    if (url && hostOf(site) !== hostOf(address) && !site.includes('/ex/jira/'))
      throw refuse(`Jira is set up for ${site}. Set JIRA_BASE_URL to use another site.`);
    return { tracker: 'jira', key: ticket.toUpperCase() };
  }
  const form = url ? String.raw`^\/(${REPO})\/(?:issues|pull)\/(\d+)(?:\/|$)` : String.raw`^(${REPO})#(\d+)$`;
  const [, repo, number] = new RegExp(form).exec(url?.pathname ?? given) ?? [];
  if (!repo) throw refuse('give the URL of a GitHub issue, or the key of a Jira ticket, such as SHOP-12.');
  if (url && !isOf(sites.github(), hostOf(address)))
    throw refuse(`GitHub is set up for ${sites.github().server}. Set GITHUB_SERVER_URL to use another server.`);
  return { tracker: 'github', key: `${repo}#${Number(number)}` };
}

/**
 * Finds the GitHub repository that a location belongs to, and the URL to push to. If the remote's URL holds no
 * repository name, as with a mirror on disk, the name `likely` is used.
 */
export async function findOrigin(
  { location, remote, vacant }: RepositoryLocation,
  gitEnv: Record<string, string>,
  site: GitHubSite,
  likely: string | undefined,
  neededBy = '--deliver pr',
): Promise<{ repo: string; pushUrl: string }> {
  const origin = remote
    ? { written: location, resolved: location }
    : !vacant && (await new Checkout(location, gitEnv).origin());
  if (!origin)
    throw new InputError(
      `${neededBy} needs a repository on GitHub, and ${location} has no remote "origin". Add it, or give its URL as --repo.`,
    );
  const withoutLogin = (url: string) => url.replace(/^(https?:\/\/)[^/]*@/i, '$1');
  const remoteUrl = new RegExp(
    String.raw`^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+\/|[:/])\/?(${REPO})(?:\.git)?\/*$`,
  );
  const [, host = '', named] = (origin.written.includes(':') && remoteUrl.exec(origin.written)) || [];
  // An SSH URL may name a separate host, or an alias from the user's SSH configuration.
  const isSsh = !/^https?:/i.test(origin.written);
  const isThere =
    isOf(site, host.replace(/^(www|ssh)\./, '')) ||
    (isSsh && (!host.includes('.') || host.startsWith(hostOf(site.server))));
  const repo = named === undefined ? likely : isThere ? named : undefined;
  if (!repo || !new RegExp(`^(${REPO})$`).test(repo))
    throw new InputError(
      `${neededBy} needs a repository on ${site.server}, and ${withoutLogin(origin.written)} is not one. For another server, set GITHUB_SERVER_URL.`,
    );
  return {
    repo,
    pushUrl: /^[^/]+:/.test(origin.resolved) ? withoutLogin(origin.resolved) : resolve(location, origin.resolved),
  };
}
