import { z } from 'zod';
import type { Act, IssueHistory, IssuePage, WatchSource } from '../../ledger/watches.js';
import { isSince } from '../../queue/labels.js';
import { bullets, prose } from '../../reports/markdown.js';
import { neutralizeMentions } from '../../reports/tracker-text.js';
import { hash } from '../../system/hash.js';
import { isRefusal, MAX_PAGES } from '../http.js';
import { DELETED, type IssueComment, type LabelSource } from '../watch/source.js';
import {
  commentShape,
  GitHubApi,
  issuePath,
  labelsShape,
  markOf,
  nextPageOf,
  PAGE_SIZE,
  readMark,
  text,
  WATCH,
} from './api.js';
import { findOurs } from './authors.js';

const login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login);

const issueShape = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: text,
  state: z.string(),
  updated_at: text,
  labels: labelsShape,
  pull_request: z.unknown().optional(),
});

const eventShape = z.object({
  id: z.number(),
  event: z.string(),
  actor: login,
  created_at: z.string(),
  label: z.object({ name: text }).optional(),
});

// The REST API tells who renamed an issue, but not who edited its text. The edits come newest first.
const EDITS = `query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  issue(number: $number) { lastEditedAt editor { login } userContentEdits(first: 100) { nodes { editedAt editor { login } } } } } }`;

const editShape = z.object({ editedAt: z.string(), editor: login });
const editsShape = z.object({
  repository: z.object({
    issue: z.object({
      lastEditedAt: z.string().nullish(),
      editor: login,
      userContentEdits: z.object({ nodes: z.array(editShape.nullable()) }).nullish(),
    }),
  }),
});

/** A repository's issues that have a label. */
export class GitHubLabel implements LabelSource {
  private readonly api: GitHubApi;
  private readonly writers = new Map<string, boolean>();

  constructor(
    private readonly source: Extract<WatchSource, { tracker: 'GitHub' }>,
    token: string | undefined,
    signal?: AbortSignal,
  ) {
    this.api = new GitHubApi(source.site, token, signal);
  }

  /** The latest change comes first. So any change alters the first page, and an unchanged last page is still the last. */
  async list(known: IssuePage[]) {
    const { name, label } = this.source;
    const query = new URLSearchParams({ labels: label, state: 'open', sort: 'updated', per_page: `${PAGE_SIZE}` });
    const pages: IssuePage[] = [];
    for (let url: string | undefined = `/repos/${name}/issues?${query}`; url && pages.length < MAX_PAGES; ) {
      const before = known.find((page) => page.url === url);
      const page: IssuePage = await this.readPage(url, before?.etag).catch((error: unknown) => {
        if (before && isRefusal(error, 304)) return before;
        throw error;
      });
      pages.push(page);
      url = page.next;
    }
    return { pages, issues: pages.flatMap(({ issues }) => issues) };
  }

  private async readPage(url: string, etag: string | null | undefined): Promise<IssuePage> {
    const condition = etag ? { 'if-none-match': etag } : undefined;
    const { body, headers } = await this.api.exchange('GET', url, undefined, z.array(issueShape), condition);
    const issues = body
      .filter((issue) => !issue.pull_request)
      .map((issue) => ({ key: `${this.source.name}#${issue.number}`, version: hash(JSON.stringify(issue)) }));
    return { url, issues, etag: headers.get('etag'), next: nextPageOf(headers) };
  }

  async history(key: string): Promise<IssueHistory> {
    const issue = await this.api.get(issuePath(key), issueShape).catch((error: unknown) => {
      if (!isRefusal(error, 404, 410)) throw error;
    });
    // An issue that was moved to another repository answers from there.
    if (!issue || !key.endsWith(`#${issue.number}`)) return DELETED;
    const isLabel = (name = '') => name.toLowerCase() === this.source.label.toLowerCase();
    const facts = { url: issue.html_url, title: issue.title, edits: [] };
    if (issue.state !== 'open') return { ...facts, state: 'closed' };
    if (!issue.labels.some((name) => isLabel(name))) return { ...facts, state: 'unlabelled' };

    const events = (await this.api.list(`${issuePath(key)}/events`, eventShape)).sort((a, b) => a.id - b.id);
    const last = events.findLast(({ event, label }) => event === 'labeled' && isLabel(label?.name));
    if (!last) return { ...facts, state: 'labelled' };
    const labelling = { id: `${last.id}`, ...(await this.act(last.created_at, last.actor)) };
    const renames = events.filter(({ event }) => event === 'renamed');
    const changes = [
      ...renames.map(({ created_at, actor }) => ({ editedAt: created_at, editor: actor })),
      ...(labelling.isTeam ? await this.editsOfText(issue.number) : []),
    ];
    const edits: Act[] = [];
    for (const { editedAt, editor } of changes)
      if (isSince(editedAt, labelling.at)) edits.push(await this.act(editedAt, editor));
    return { ...facts, state: 'labelled', labelling, edits };
  }

  private async editsOfText(number: number): Promise<z.output<typeof editShape>[]> {
    const [owner, name] = this.source.name.split('/');
    const { issue } = (
      await this.api.query('to list the edits of an issue', EDITS, { owner, name, number }, editsShape)
    ).repository;
    const { lastEditedAt, editor, userContentEdits } = issue;
    return [
      ...(userContentEdits?.nodes.filter((node) => node !== null) ?? []),
      ...(lastEditedAt ? [{ editedAt: lastEditedAt, editor }] : []),
    ];
  }

  private async act(at: string, by: string | undefined): Promise<Act> {
    return { at, by: by ?? 'A deleted account', isTeam: by !== undefined && (await this.mayWrite(by)) };
  }

  /** A token that may not ask is a problem to show. Taking it for a "no" would cancel the team's builds. */
  private async mayWrite(user: string): Promise<boolean> {
    if (!this.writers.has(user)) {
      const may = await this.api.hasWriteAccess(this.source.name, user).catch((error: unknown) => {
        if (!isRefusal(error, 404)) throw error;
        return false;
      });
      this.writers.set(user, may);
    }
    return this.writers.get(user) === true;
  }

  /** It takes over the comment of an earlier build of the issue, so that the issue has only one. */
  async show(key: string, { paragraphs, questions, link }: IssueComment): Promise<void> {
    const work = hash(key.toLowerCase());
    const words = neutralizeMentions([...paragraphs.map(prose), bullets(questions).join('\n')].join('\n\n')).trim();
    const body = [markOf(work, WATCH), words, link].filter(Boolean).join('\n\n');
    const path = `${issuePath(key)}/comments`;
    const marked = (await this.api.list(path, commentShape)).filter((each) => readMark(each.body)?.work === work);
    await this.api.putComment(key, await findOurs(this.api, this.source.name, marked.reverse()), body);
  }
}
