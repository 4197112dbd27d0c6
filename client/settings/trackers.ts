import { z } from 'zod';
import { isLoopback } from '../../core/system/network.js';
import { endpoint, word, words } from '../input/values.js';

/** People paste the bare host, or the address of a page. */
const site = z.preprocess(
  (given) => (typeof given === 'string' && /^\s*[\w.-]+(\/|\s*$)/.test(given) ? `https://${given.trim()}` : given),
  endpoint.refine(
    (url) => !/^http:/i.test(url) || isLoopback(new URL(url).hostname),
    'must start with https://, since a token is sent there',
  ),
);

export const githubShape = z.strictObject({ apiUrl: site, serverUrl: site }).partial();

export const jiraShape = z
  .strictObject({
    url: site.transform((url) => url.replace(/(?<=\w)\/(rest\/api|browse|jira\/(software|core))(\/.*)?$/, '')),
    email: word,
    /** Whose label starts a build of a watched ticket, by account id or email address. */
    team: words,
    project: word.toUpperCase().regex(/^[A-Z]\w*$/, 'must be the key of a project, such as SHOP'),
    statuses: z.strictObject({ backlog: word, todo: word, inProgress: word, inReview: word, done: word }).partial(),
    types: z.strictObject({ epic: word, task: word, bug: word }).partial(),
    links: z.strictObject({ blocks: word, relates: word }).partial(),
  })
  .partial();
