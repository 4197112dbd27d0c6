import { z } from 'zod';
import { JIRA_STAGES, type JiraSite, type JiraStage } from '../../ledger/tracking.js';
import { isRefusal, MAX_PAGES, TrackerApi } from '../http.js';
import { type AdfSection, documentOf, node, textOf } from './adf.js';

/** A name that was copied from a page may hold spaces of another kind. */
const plain = (name: string) => name.replace(/\s+/g, ' ').toLowerCase();
export const isSameName = (a: string, b: string): boolean => plain(a) === plain(b);

export const accountShape = z.object({
  accountId: z.string().default(''),
  displayName: z.string().default('Someone'),
  emailAddress: z.string().nullish(),
});
export type Account = z.output<typeof accountShape>;

/** People choose their own display names, so only an id or an address counts. Jira may hide the address. */
export const isListed = (account: Account | null | undefined, team: string[]): boolean =>
  team.some((member) => [account?.accountId, account?.emailAddress].some((name) => name && isSameName(name, member)));

export const statusShape = z.object({ name: z.string(), statusCategory: z.object({ key: z.string() }).optional() });

const issueStatusShape = z.object({ fields: z.object({ status: statusShape }) });

const foundShape = z
  .object({
    key: z.string(),
    fields: z.object({
      summary: z.string(),
      labels: z.array(z.string()).default([]),
      status: statusShape,
      issuetype: z.object({ name: z.string() }),
      parent: z.object({ key: z.string() }).nullish(),
      updated: z.string().optional(),
    }),
  })
  .transform(({ key, fields }) => ({ key, ...fields }));
export type FoundIssue = z.output<typeof foundShape>;

const commentShape = z.object({
  id: z.string().default(''),
  body: node,
  created: z.string().default(''),
  updated: z.string().optional(),
  author: accountShape.optional(),
});
const commentsShape = z
  .object({ total: z.number(), comments: z.array(commentShape) })
  .transform(({ total, comments }) => ({ total, values: comments }));

export interface NewIssue {
  type: keyof JiraSite['types'];
  summary: string;
  description: AdfSection[];
  labels: string[];
  priority?: string;
  parent?: string | undefined;
}

/** Jira's REST API, version 3. All writes but `create` are safe to repeat. */
export class JiraApi extends TrackerApi {
  constructor(
    readonly site: JiraSite,
    login: string | undefined,
    signal?: AbortSignal,
  ) {
    const authorization = `Basic ${Buffer.from(login ?? '').toString('base64')}`;
    super('Jira', `${site.api}/rest/api/3`, { accept: 'application/json', authorization }, signal);
  }

  /** With a bad login Jira may treat us as anonymous: a search finds nothing, and an issue is missing. */
  async logIn(): Promise<void> {
    await this.get('/myself', z.object({}));
  }

  async urlOf(key: string): Promise<string> {
    // A scoped token goes through a gateway, where no page is served.
    const isGateway = this.site.api.includes('/ex/jira/');
    const site = isGateway ? (await this.get('/serverInfo', z.object({ baseUrl: z.string() }))).baseUrl : this.site.api;
    return `${site}/browse/${key}`;
  }

  isDone({ status }: Pick<FoundIssue, 'status'>): boolean {
    return status.statusCategory?.key === 'done' || isSameName(status.name, this.site.statuses.done);
  }

  /** The project's issues that meet a condition, oldest first. What was written a moment ago may be missing. */
  async search(condition: string): Promise<FoundIssue[]> {
    const jql = `project = "${this.site.project}" AND ${condition} ORDER BY created ASC`;
    const shape = z.object({ issues: z.array(foundShape), nextPageToken: z.string().nullish() });
    const [found, tokens] = [[] as FoundIssue[], [] as string[]];
    for (;;) {
      const query = { jql, fields: ['summary', 'labels', 'status', 'issuetype', 'parent', 'updated'], maxResults: 100 };
      const page = await this.send('POST', '/search/jql', { ...query, nextPageToken: tokens.at(-1) }, shape);
      found.push(...page.issues);
      if (!page.nextPageToken || tokens.includes(page.nextPageToken) || tokens.length >= MAX_PAGES) return found;
      tokens.push(page.nextPageToken);
    }
  }

  async create(issue: NewIssue): Promise<string> {
    const { type, summary, description, labels, priority, parent } = issue;
    const fields = {
      project: { key: this.site.project },
      issuetype: { name: this.site.types[type] },
      summary,
      labels,
      description: documentOf(description),
      parent: parent && { key: parent },
      priority: priority ? { name: priority } : undefined,
    };
    try {
      return (await this.send('POST', '/issue', { fields }, z.object({ key: z.string() }))).key;
    } catch (error) {
      // Not every project has priorities by these names, or a type for bugs.
      if (!isRefusal(error, 400)) throw error;
      const rejected = error.facts.fields ?? [];
      if (priority && rejected.includes('priority')) return this.create({ ...issue, priority: undefined });
      if (type === 'bug' && rejected.includes('issuetype'))
        return this.create({ ...issue, type: 'task', labels: [...labels, 'bug'] });
      throw error;
    }
  }

  setParent(key: string, parent: string): Promise<void> {
    return this.write('PUT', `/issue/${key}`, { fields: { parent: { key: parent } } });
  }

  /** Takes the issue to a stage, through others if the project's workflow wants that. False if there is no way. */
  async move(key: string, stage: JiraStage): Promise<boolean> {
    const indexOf = (name: string) => JIRA_STAGES.findIndex((each) => isSameName(this.site.statuses[each], name));
    const wanted = this.site.statuses[stage];
    const distance = (name: string) => {
      if (isSameName(name, wanted)) return 0;
      return indexOf(name) < 0 ? JIRA_STAGES.length : Math.abs(indexOf(name) - JIRA_STAGES.indexOf(stage));
    };
    // Each step must come nearer, and none may close the issue on the way.
    const isOnTheWay = (name: string) => distance(name) === 0 || !isSameName(name, this.site.statuses.done);
    const shape = z.object({ transitions: z.array(z.object({ id: z.string(), to: statusShape })) });
    const issue = await this.get(`/issue/${key}?fields=status`, issueStatusShape);
    for (let at = issue.fields.status.name; distance(at) > 0; ) {
      const [next] = (await this.get(`/issue/${key}/transitions`, shape)).transitions
        .filter(({ to }) => distance(to.name) < distance(at) && isOnTheWay(to.name))
        .sort((a, b) => distance(a.to.name) - distance(b.to.name));
      if (!next) return false;
      await this.write('POST', `/issue/${key}/transitions`, { transition: { id: next.id } });
      at = next.to.name;
    }
    return true;
  }

  /** Every page of a list that is paged by position. */
  async pages<T>(path: string, shape: z.ZodType<{ total: number; values: T[] }>): Promise<T[]> {
    const found: T[] = [];
    for (let page = 0; page < MAX_PAGES; page++) {
      const { values, total } = await this.get(`${path}?startAt=${found.length}&maxResults=100`, shape);
      found.push(...values);
      if (values.length === 0 || found.length >= total) break;
    }
    return found;
  }

  comments(key: string) {
    return this.pages(`/issue/${key}/comment`, commentsShape);
  }

  /** Adds a comment, unless one ends with the mark already. */
  async comment(key: string, mark: string, sections: AdfSection[]): Promise<void> {
    if ((await this.comments(key)).some(({ body }) => textOf(body).endsWith(mark))) return;
    await this.write('POST', `/issue/${key}/comment`, { body: documentOf([...sections, ['', mark]]) });
  }

  /** Jira makes no second link of the same kind. Despite the names, it is `inwardIssue` that blocks. */
  async link(kind: keyof JiraSite['links'], from: string, to: string): Promise<void> {
    const link = { type: { name: this.site.links[kind] }, inwardIssue: { key: from }, outwardIssue: { key: to } };
    await this.write('POST', '/issueLink', link);
  }

  async linkToPage(key: string, url: string, title: string): Promise<void> {
    await this.write('POST', `/issue/${key}/remotelink`, { globalId: url, object: { url, title } });
  }
}
