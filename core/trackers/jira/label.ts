import { z } from 'zod';
import type { Act, IssueHistory, WatchSource } from '../../ledger/watches.js';
import { hash } from '../../system/hash.js';
import { isRefusal } from '../http.js';
import { DELETED, type IssueComment, type LabelSource } from '../watch/source.js';
import { type AdfSection, documentOf, textOf } from './adf.js';
import { type Account, accountShape, isListed, JiraApi, statusShape } from './api.js';
import { OWN_LABEL } from './writer.js';

const MARK = '(Nightyard keeps this comment up to date.)';
/** Nightyard labels the issues that it files. Were that the watched label, each build would start more. */
const FILED_BY_US = new RegExp(`^${OWN_LABEL}-[0-9a-f]{10}$`);

const ticketShape = z.object({
  fields: z.object({
    summary: z.string(),
    labels: z.array(z.string()),
    status: statusShape,
    creator: accountShape.nullish(),
    created: z.string(),
  }),
});

// An object that lacks the field `toString` still has the method.
const words = z.unknown().transform((value) => (typeof value === 'string' ? value.split(' ') : []));
const changesShape = z.object({
  total: z.number(),
  values: z.array(
    z.object({
      id: z.string(),
      author: accountShape.nullish(),
      created: z.string(),
      items: z.array(z.object({ field: z.string(), fromString: words.optional(), toString: words })),
    }),
  ),
});

/** A project's tickets that have a label. */
export class JiraLabel implements LabelSource {
  private readonly api: JiraApi;

  constructor(
    private readonly source: Extract<WatchSource, { tracker: 'Jira' }>,
    login: string | undefined,
    signal?: AbortSignal,
  ) {
    this.api = new JiraApi(source.site, login, signal);
  }

  /** Jira has no conditional search. The time of each ticket's last change tells which of them to read. */
  async list() {
    await this.api.logIn();
    const found = await this.api.search(`labels = "${this.source.label}" AND statusCategory != Done`);
    const theirs = found.filter(({ labels }) => !labels.some((label) => FILED_BY_US.test(label)));
    return { issues: theirs.map((issue) => ({ key: issue.key, version: hash(JSON.stringify(issue)) })) };
  }

  async history(key: string): Promise<IssueHistory> {
    const path = `/issue/${key}?fields=summary,labels,status,creator,created`;
    const ticket = await this.api.get(path, ticketShape).catch(async (error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      await this.api.logIn();
    });
    if (!ticket) return DELETED;
    const { summary, labels, creator, created } = ticket.fields;
    const hasLabel = (names: string[] = []) =>
      names.some((name) => name.toLowerCase() === this.source.label.toLowerCase());
    const facts = { url: await this.api.urlOf(key), title: summary, edits: [] };
    if (this.api.isDone(ticket.fields)) return { ...facts, state: 'closed' };
    if (!hasLabel(labels)) return { ...facts, state: 'unlabelled' };

    // The oldest change comes first.
    const changes = await this.api.pages(`/issue/${key}/changelog`, changesShape);
    const last = changes.findLast(({ items }) =>
      items.some((item) => item.field === 'labels' && hasLabel(item.toString) && !hasLabel(item.fromString)),
    );
    // A label that the ticket was created with is in no change.
    const labelling = last
      ? { id: last.id, ...this.act(last.created, last.author) }
      : { id: 'created', ...this.act(created, creator) };
    const edits = changes
      .filter(({ items }) => items.some(({ field }) => field === 'summary' || field === 'description'))
      .map((change) => this.act(change.created, change.author));
    return { ...facts, state: 'labelled', labelling, edits };
  }

  private act(at: string, account: Account | null | undefined): Act {
    const by = account ? `${account.displayName} (${account.accountId})` : 'Someone';
    return { at, by, isTeam: isListed(account, this.source.team) };
  }

  async show(key: string, { paragraphs, questions, link }: IssueComment): Promise<void> {
    const { accountId } = await this.api.get('/myself', accountShape);
    const own = (await this.api.comments(key)).find(
      ({ author, body }) => author?.accountId === accountId && textOf(body).endsWith(MARK),
    );
    const sections = [...paragraphs, questions, link, MARK].map((content): AdfSection => ['', content]);
    const comment = { body: documentOf(sections) };
    if (own) await this.api.write('PUT', `/issue/${key}/comment/${own.id}`, comment);
    else await this.api.write('POST', `/issue/${key}/comment`, comment);
  }
}
