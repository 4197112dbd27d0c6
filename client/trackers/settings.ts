import type { z } from 'zod';
import type { GitHubSite } from '../../core/ledger/tracking.js';
import type { Environment, Installation } from '../../worker/installation.js';
import { InputError } from '../errors.js';
import { validate } from '../input/data.js';
import { homeLayer, type Layer, mergeLayers } from '../settings/layers.js';
import { githubShape, jiraShape } from '../settings/trackers.js';

// Addresses and tokens come from the environment and the home, and never from a repository or an issue.

export const TRACKER_VARIABLES = /^((GITHUB|GH)_(TOKEN|API_URL|SERVER_URL)|JIRA_\w+)$/;

const GITHUB = { apiUrl: ['GITHUB_API_URL'], serverUrl: ['GITHUB_SERVER_URL'] };
export const JIRA = {
  url: ['JIRA_BASE_URL', 'JIRA_URL'],
  email: ['JIRA_EMAIL', 'JIRA_USER_EMAIL', 'JIRA_USERNAME'],
  project: ['JIRA_PROJECT', 'JIRA_PROJECT_KEY'],
};

function fromVariables<Shape extends z.ZodType>(env: Environment, shape: Shape, names: Record<string, string[]>) {
  const nameOf = (setting: unknown) => names[String(setting)]?.find((name) => env[name]?.trim()) ?? '';
  const value = Object.fromEntries(Object.keys(names).map((setting) => [setting, env[nameOf(setting)]]));
  return validate(shape, { value, where: ([setting]) => nameOf(setting) });
}

function tokenIn(env: Environment, ...names: string[]): string | undefined {
  const name = names.find((each) => env[each]?.trim());
  const token = name && env[name]?.trim();
  if (token && !/^[!-~]+$/.test(token))
    throw new InputError(`${name} holds a blank or a character that no token has. Copy it again.`);
  return token;
}

export function githubSettings(env: Environment, home: Layer): { site: GitHubSite; token: string | undefined } {
  const { apiUrl, serverUrl } = mergeLayers([fromVariables(env, githubShape, GITHUB), home.github ?? {}]);
  // Enterprise Server serves its API under /api/v3, and hosted GitHub serves it on an `api.` subdomain.
  const ofApi = apiUrl?.endsWith('/api/v3') ? apiUrl.slice(0, -'/api/v3'.length) : apiUrl?.replace('://api.', '://');
  const server = serverUrl ?? (ofApi && ofApi !== apiUrl ? ofApi : 'https://github.com');
  const isHosted = /^https:\/\/(github\.com|[\w-]+\.ghe\.com)$/.test(server);
  const api = apiUrl ?? (isHosted ? server.replace('://', '://api.') : `${server}/api/v3`);
  return { site: { api, server }, token: tokenIn(env, 'GITHUB_TOKEN', 'GH_TOKEN') };
}

const STATUSES = { backlog: 'Backlog', todo: 'To Do', inProgress: 'In Progress', inReview: 'In Review', done: 'Done' };

export function jiraSettings(env: Environment, home: Layer) {
  const layers = [fromVariables(env, jiraShape, JIRA), home.jira ?? {}];
  const { url, email, project, statuses, types, links } = mergeLayers(layers);
  if (!url) return undefined;
  const token = tokenIn(env, 'JIRA_API_TOKEN', 'JIRA_TOKEN');
  return {
    project,
    login: email && token && `${email}:${token}`,
    site: {
      api: url,
      statuses: { ...STATUSES, ...statuses },
      types: { epic: 'Epic', task: 'Task', bug: 'Bug', ...types },
      links: { blocks: 'Blocks', relates: 'Relates', ...links },
    },
  };
}

/** Returns this environment's tracker tokens, by the address of each tracker's API. */
export async function trackerTokens({ env, home }: Installation): Promise<Record<string, string>> {
  const layer = await homeLayer(home.config);
  const [github, jira] = [githubSettings(env, layer), jiraSettings(env, layer)];
  return {
    ...(github.token && { [github.site.api]: github.token }),
    ...(jira?.login && { [jira.site.api]: jira.login }),
  };
}
