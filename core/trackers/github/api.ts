import { z } from 'zod';
import type { PullRequest } from '../../../workflows/schemas/tracking.js';
import type { GitHubSite } from '../../ledger/tracking.js';
import { MAX_PAGES, TrackerApi, TrackerError } from '../http.js';

export const PAGE_SIZE = 100;

export const text = z
  .string()
  .nullish()
  .transform((given) => given ?? '');

/** The names of an issue's labels. */
export const labelsShape = z.array(z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)]));

export const pullShape = z.object({
  number: z.number(),
  node_id: text,
  html_url: z.string(),
  title: text,
  state: z.string(),
  draft: z.boolean().optional(),
  merged_at: z.string().nullish(),
  /** Null while GitHub is working it out, and absent in a list. */
  mergeable: z.boolean().nullish(),
  user: z.object({ login: z.string() }).nullish(),
  body: text,
  head: z.object({ ref: z.string(), sha: text, repo: z.object({ full_name: z.string() }).nullish() }),
  base: z.object({ ref: z.string() }),
});
export type Pull = z.output<typeof pullShape>;

export const pullRequestOf = ({ number, html_url, head, state, merged_at, draft }: Pull): PullRequest => ({
  number,
  url: html_url,
  branch: head.ref,
  state: merged_at ? 'merged' : state === 'closed' ? 'closed' : draft ? 'draft' : 'open',
});

/** A comment, a review, or a review's remark on a line. */
export const commentShape = z.object({
  id: z.number(),
  body: text,
  user: z.object({ login: z.string(), type: text }).nullish(),
  author_association: text,
  created_at: text,
  updated_at: text,
  submitted_at: text,
  path: text,
  line: z.number().nullish(),
});
export type GitHubComment = z.output<typeof commentShape>;

/** The `owner/name` of `owner/name#12`. */
export const repoOf = (issue: string): string => issue.replace(/#.*/, '');

/** The path of `owner/name#12` in the API. */
export const issuePath = (issue: string): string => `/repos/${issue.replace('#', '/issues/')}`;

/** What marks a pull request or a comment as ours. Readers do not see it. */
export const markOf = (work: string, build: string): string => `<!-- nightyard ${work} ${build} -->`;

export function readMark(body: string): { work: string; build: string } | undefined {
  const [, work, build] = /^<!-- nightyard (\w+) (\S+) -->/.exec(body) ?? [];
  return work && build ? { work, build } : undefined;
}

/** Whether a pull request is ours for this work. Anyone can copy the mark into one from a fork, so `headRepo` must match too. */
export const isPullFor = ({ body, head }: Pull, work: string, headRepo: string): boolean =>
  readMark(body)?.work === work && head.repo?.full_name.toLowerCase() === headRepo.toLowerCase();

/** Stands for the build in the mark of a watch's comment, which serves every build of its issue. No build has this id. */
export const WATCH = '*';

export const nextPageOf = (headers: Headers): string | undefined =>
  /<([^>]+)>;\s*rel="next"/.exec(headers.get('link') ?? '')?.[1];

export class GitHubApi extends TrackerApi {
  private readonly graphqlUrl: string;

  constructor({ api }: GitHubSite, token: string | undefined, signal?: AbortSignal) {
    const headers = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };
    super('GitHub', api, { ...headers, ...(token && { authorization: `Bearer ${token}` }) }, signal);
    this.graphqlUrl = `${api.replace(/\/v3$/, '')}/graphql`;
  }

  /** Every page of a list. */
  list<T>(path: string, shape: z.ZodType<T>, query: Record<string, string> = {}): Promise<T[]> {
    return this.pages(path, z.array(shape), query);
  }

  /** The text of a file. GitHub redirects to another origin for it, where `fetch` does not send the token. */
  async download(path: string): Promise<string> {
    return (await super.exchange('GET', path, undefined, z.unknown())).text;
  }

  /** Like `list`, where `shape` picks the items out of each page. */
  async pages<T>(path: string, shape: z.ZodType<T[]>, query: Record<string, string> = {}): Promise<T[]> {
    const found: T[] = [];
    let next: string | undefined = `${path}?${new URLSearchParams({ ...query, per_page: `${PAGE_SIZE}` })}`;
    for (let page = 0; next && page < MAX_PAGES; page++) {
      const reply = await this.exchange('GET', next, undefined, shape);
      found.push(...reply.body);
      next = nextPageOf(reply.headers);
    }
    return found;
  }

  /** Whether a user has write access. GitHub refuses to say unless the token has it too. */
  async hasWriteAccess(repo: string, login: string): Promise<boolean> {
    const path = `/repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
    return /^(admin|maintain|write)$/.test((await this.get(path, z.object({ permission: z.string() }))).permission);
  }

  /** Adds a comment to `owner/name#12`, which is an issue or a pull request, or else rewrites `existing` if it differs. */
  async putComment(issue: string, existing: GitHubComment | undefined, body: string): Promise<void> {
    if (!existing) await this.write('POST', `${issuePath(issue)}/comments`, { body });
    else if (existing.body !== body)
      await this.write('PATCH', `/repos/${repoOf(issue)}/issues/comments/${existing.id}`, { body });
  }

  /** Uses GraphQL, because the REST API cannot change whether a pull request is a draft. */
  async setDraft({ node_id: id }: Pull, draft: boolean): Promise<void> {
    const mutation = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
    const query = `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`;
    await this.query(mutation, query, { id }, z.unknown());
  }

  /** Sends a request to the GraphQL API, which answers 200 even when it refuses. `name` is for the error. */
  async query<T>(name: string, query: string, variables: object, shape: z.ZodType<T>): Promise<T> {
    const errors = z.array(z.object({ type: text, message: z.string() })).default([]);
    const reply = await this.send(
      'POST',
      this.graphqlUrl,
      { query, variables },
      z.object({ errors, data: z.unknown().optional() }),
    );
    const [error] = reply.errors;
    const parsed = shape.safeParse(reply.data);
    if (!error && parsed.success) return parsed.data;
    const facts = error?.type === 'RATE_LIMITED' ? { isOutage: true, pauseMs: 60_000 } : {};
    throw new TrackerError(`GitHub refused ${name}: ${error?.message ?? 'Its answer was not as expected.'}`, facts);
  }
}
