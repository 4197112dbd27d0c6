import { z } from 'zod';
import type { GitHubSite, PullTarget, Ticket } from '../../ledger/tracking.js';
import { isSince } from '../../queue/labels.js';
import { visible } from '../../reports/tracker-text.js';
import { followPull } from '../follow/follow.js';
import { PollingApi } from '../follow/polling-api.js';
import { syncRound } from '../follow/round.js';
import { isRefusal, TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import type { Tracker } from '../tracker.js';
import {
  commentShape,
  GitHubApi,
  type GitHubComment,
  isPullFor,
  issuePath,
  labelsShape,
  type Pull,
  pullShape,
  readMark,
  repoOf,
  text,
} from './api.js';
import { isTeamAssociation } from './authors.js';
import { syncPull } from './pull.js';

const issueShape = z.object({
  title: z.string(),
  body: text,
  html_url: z.string(),
  user: z.object({ login: z.string() }).nullish(),
  labels: labelsShape.default([]),
  pull_request: z.unknown().optional(),
});

const repoShape = z.object({
  full_name: z.string(),
  archived: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

/** An app's token, as in Actions, or a fine-grained one. GitHub does not say what these may do. */
const OPAQUE_TOKEN = /^(ghs_|ghu_|github_pat_)/;

const TOKEN_ADVICE =
  'The token needs write access to contents, pull requests and issues. In Actions, grant these under `permissions`, and let Actions create pull requests in the settings of the repository.';

export class GitHub implements Tracker {
  readonly name = 'GitHub';
  private readonly api: GitHubApi;
  private readonly writers = new Map<string, boolean>();

  /** With only a site it can read issues, and has nothing to check or to write. */
  constructor(
    private readonly site: GitHubSite | PullTarget,
    private readonly token: string | undefined,
    signal?: AbortSignal,
    /** When the team labelled the issue. Its author counts for no more than any stranger from then on. */
    private readonly labelledAt?: string,
  ) {
    this.api = new ('repo' in site && site.follow ? PollingApi : GitHubApi)(site, token, signal);
  }

  async read(key: string): Promise<Ticket> {
    const issue = await this.api.get(issuePath(key), issueShape);
    if (issue.pull_request) throw new TrackerError(`${key} is a pull request. Name the issue that it is for.`);
    const comments = await this.api.list(`${issuePath(key)}/comments`, commentShape);
    return {
      key,
      url: issue.html_url,
      title: issue.title,
      author: issue.user?.login,
      body: visible(issue.body),
      kind: issue.labels.some((label) => /^bug$/i.test(label)) ? 'bug' : 'other',
      ...(await this.trustedComments(repoOf(key), comments, issue.user?.login)),
    };
  }

  /** The open pull request that an earlier build of this work has left, and people's comments on it. */
  async findPull(
    { repo, fork = repo }: Pick<PullTarget, 'repo' | 'fork'>,
    work: string,
    reporter?: string,
  ): Promise<(Pick<Ticket, 'comments' | 'omitted'> & { pull: Pull }) | null> {
    const pull = (await this.api.list(`/repos/${repo}/pulls`, pullShape, { state: 'open' })).find((each) =>
      isPullFor(each, work, fork),
    );
    if (!pull) return null;
    const written: GitHubComment[] = [];
    for (const path of ['issues/N/comments', 'pulls/N/reviews', 'pulls/N/comments'])
      written.push(...(await this.api.list(`/repos/${repo}/${path.replace('N', `${pull.number}`)}`, commentShape)));
    return { pull, ...(await this.trustedComments(repo, written, reporter)) };
  }

  /** Keeps only the comments of the team and the issue's author, because anyone may comment and comments steer agents. */
  private async trustedComments(repo: string, all: GitHubComment[], reporter?: string) {
    const written = all.filter(({ body }) => body.trim());
    const comments: Ticket['comments'] = [];
    for (const comment of written) {
      const { user, author_association: association, body, path, line, created_at, submitted_at } = comment;
      const isLate = this.labelledAt && isSince(comment.updated_at || created_at || submitted_at, this.labelledAt);
      const author = user?.login ?? 'ghost';
      const isOurs = readMark(body) !== undefined;
      const isTeam = isTeamAssociation(association) || (author === reporter && !isLate);
      if (!isTeam && !(user?.type === 'Bot' ? isOurs : await this.mayWrite(repo, author))) continue;
      const place = path && `On ${path}${line ? `:${line}` : ''}: `;
      comments.push({
        author: isOurs ? 'Nightyard' : author,
        at: created_at || submitted_at,
        text: place + visible(body),
      });
    }
    return { comments, omitted: written.length - comments.length };
  }

  /** To an app's token, someone whose membership is private looks like a stranger. */
  private async mayWrite(repo: string, login: string): Promise<boolean> {
    if (!this.token) return false;
    if (!this.writers.has(login)) {
      const may = await this.api.hasWriteAccess(repo, login).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        return false;
      });
      this.writers.set(login, may);
    }
    return this.writers.get(login) === true;
  }

  async check(): Promise<string[]> {
    if (!('repo' in this.site)) return [];
    const { repo, fork, issue, base } = this.site;
    const { body, headers } = await this.api.exchange('GET', `/repos/${repo}`, undefined, repoShape);
    if (body.archived) throw new TrackerError(`${repo} is archived, so no pull request can be opened there.`);
    if (body.full_name.toLowerCase() !== repo.toLowerCase())
      throw new TrackerError(`${repo} has moved to ${body.full_name}. Point the remote there.`);
    if (OPAQUE_TOKEN.test(this.token ?? '')) {
      // Both requests are invalid on purpose. GitHub checks the token's rights before it validates a request.
      await this.probe(`/repos/${repo}/pulls`, { title: 'Check of rights', head: base ?? '', base: base ?? '' });
      if (issue) await this.probe(`${issuePath(issue)}/comments`, {});
      return [];
    }
    const scopes = headers.get('x-oauth-scopes');
    // Anyone may open a pull request from a fork, and git has tried the push to that.
    if ((!fork && body.permissions?.push === false) || (scopes !== null && !/\b(public_)?repo(,|$)/.test(scopes)))
      throw new TrackerError(
        `The token may not write to ${repo}. Give its user write access, and give the token the scope "repo".`,
      );
    return [];
  }

  private async probe(path: string, body: object): Promise<void> {
    await this.api.write('POST', path, body).catch((error: unknown) => {
      if (!isRefusal(error, 422)) throw isRefusal(error) ? new TrackerError(`${error.message} ${TOKEN_ADVICE}`) : error;
    });
  }

  async sync(sync: SyncContext): Promise<void> {
    if (!('repo' in this.site)) return;
    if (!this.token) throw new TrackerError('The worker has no token for GitHub. Set GITHUB_TOKEN.');
    const job = { api: this.api, target: this.site, token: this.token, sync };
    if (this.site.round) return syncRound(job, this.site.round);
    await syncPull(job);
    if (this.site.follow) await followPull(job);
  }
}
