import { answer, Service } from './service.js';

const PAGE = 2;

const refusal = (status, message) => answer(status, { errorMessages: [message], errors: {} });
const badField = (name, message) => answer(400, { errorMessages: [], errors: { [name]: message } });

export const paragraph = (...content) => ({
  type: 'paragraph',
  content: content.map((each) => (typeof each === 'string' ? { type: 'text', text: each } : each)),
});
export const doc = (...content) => ({ type: 'doc', version: 1, content });

export const nodesOf = (node) => [node, ...(node.content ?? []).flatMap(nodesOf)];
export const linesOf = (document) =>
  nodesOf(document)
    .flatMap(({ text }) => text ?? [])
    .join('\n');

const isDocument = (given) =>
  given?.type === 'doc' &&
  given.version === 1 &&
  JSON.stringify(given).length <= 32_767 &&
  nodesOf(given).every(({ type, text, content }) => (type === 'text' ? text : content?.length > 0));

const BOT = 'bot';
const accountOf = (id) => ({
  accountId: id,
  displayName: id,
  ...(id === BOT && { emailAddress: 'bot@example.invalid' }),
});

/** Jira Cloud's REST API, version 3, with the one project SHOP. Its workflow moves an issue only to a neighbouring status. */
export class FakeJira extends Service {
  root = '/rest/api/3';
  token = 'ATATT0nlyForTheseTests';
  statuses = ['Backlog', 'To Do', 'In Progress', 'In Review', 'Done'];
  types = ['Epic', 'Task', 'Bug'];
  linkTypes = ['Blocks', 'Relates'];
  hasPriorities = true;
  lacks = [];
  /** While set, the search does not show new issues. */
  isLagging = false;
  issues = [];
  links = [];
  /** Who wrote each comment and when, by its document. */
  signatures = new Map();
  seconds = 0;

  static async start(world) {
    const jira = await new FakeJira().listen(world);
    Object.assign(world.env, {
      JIRA_BASE_URL: jira.url,
      JIRA_EMAIL: 'bot@example.invalid',
      JIRA_API_TOKEN: jira.token,
    });
    return jira;
  }

  add(summary, { type = 'Task', status = this.statuses[1], ...rest } = {}) {
    const key = `SHOP-${this.issues.length + 1}`;
    const blank = { labels: [], description: null, comments: [], pages: {}, isIndexed: !this.isLagging };
    const origin = { creator: BOT, created: this.now(), changes: [] };
    this.issues.push({ key, summary, type, status, history: [], ...blank, ...origin, ...rest });
    return this.issues.at(-1);
  }

  /** Each act is a second later than the one before. */
  now() {
    return new Date(Date.UTC(2026, 0, 2, 0, 0, ++this.seconds)).toJSON().replace('Z', '+0000');
  }

  /** Someone changes an issue's fields, which its changelog records. */
  change(issue, by, fields) {
    const text = (value) => (Array.isArray(value) ? value.join(' ') : value?.type ? linesOf(value) : value);
    const items = Object.entries(fields).map(([field, to]) => ({
      field,
      fromString: text(issue[field]),
      toString: text(to),
    }));
    const created = this.now();
    issue.changes.push({ id: `${this.seconds}`, author: accountOf(by), created, items });
    Object.assign(issue, fields);
  }

  say(issue, by, words) {
    const body = typeof words === 'string' ? doc(paragraph(words)) : words;
    this.signatures.set(body, { author: accountOf(by), created: this.now() });
    return issue.comments.push(body);
  }

  /** The one issue whose summary holds the text. */
  find(text) {
    const found = this.issues.filter(({ summary }) => summary.includes(text));
    if (found.length > 1) throw new Error(`${found.length} issues say "${text}".`);
    return found[0];
  }

  statusOf = (name) => ({ name, statusCategory: { key: name === this.statuses.at(-1) ? 'done' : 'indeterminate' } });

  show({ key, summary, description, labels, type, status, parent, creator, created, changes }, wanted = []) {
    const all = {
      summary,
      description,
      labels,
      issuetype: { name: type },
      status: this.statusOf(status),
      parent: parent && { key: parent },
      creator: accountOf(creator),
      created,
      updated: changes.at(-1)?.created ?? created,
    };
    return wanted.length > 0
      ? { id: key, key, fields: Object.fromEntries(wanted.map((name) => [name, all[name]])) }
      : { id: key };
  }

  refuse({ line, headers }) {
    if (headers.authorization === `Basic ${btoa(`bot@example.invalid:${this.token}`)}`) return undefined;
    if (line.endsWith('/search/jql')) return { issues: [], isLast: true };
    return line.endsWith('/myself')
      ? refusal(401, 'Client must be authenticated')
      : refusal(404, 'Issue does not exist');
  }

  search({ jql, fields, nextPageToken = 'page 0' }) {
    const forms = {
      'project = "(\\w+)"': (_, key) => key === 'SHOP',
      'labels = "([\\w-]+)"': (issue, label) => issue.labels.includes(label),
      'parent = "([\\w-]+)"': (issue, key) => issue.parent === key,
      'statusCategory != Done': (issue) => issue.status !== this.statuses.at(-1),
      'summary ~ "([\\p{L}\\p{N} ]+)"': (issue, words) =>
        words.split(' ').every((word) => issue.summary.toLowerCase().includes(word)),
    };
    let found = this.issues.filter(({ isIndexed, isDeleted }) => !isDeleted && (isIndexed || !this.isLagging));
    for (const clause of jql.replace(/ ORDER BY created ASC$/, '').split(' AND ')) {
      const form = Object.keys(forms).find((each) => new RegExp(`^${each}$`, 'u').test(clause));
      if (!form) return refusal(400, `Error in the JQL Query: ${clause}`);
      found = found.filter((issue) => forms[form](issue, new RegExp(form, 'u').exec(clause)[1]));
    }
    const start = Number(nextPageToken.split(' ')[1]);
    const isLast = start + PAGE >= found.length;
    const issues = found.slice(start, start + PAGE).map((issue) => this.show(issue, fields));
    return { issues, isLast, ...(!isLast && { nextPageToken: `page ${start + PAGE}` }) };
  }

  create({ project, summary, issuetype, description, labels, priority, parent }) {
    if (project.key !== 'SHOP') return badField('project', 'Specify a valid project ID or key');
    if (!this.types.includes(issuetype.name)) return badField('issuetype', 'Specify a valid issue type');
    if (summary.length > 255 || summary.includes('\n'))
      return badField('summary', 'It is too long, or has a line break');
    if (!isDocument(description)) return badField('description', 'It must be an Atlassian Document');
    if (labels.some((label) => /\s/.test(label))) return badField('labels', 'A label cannot have spaces');
    if (priority && !this.hasPriorities) return badField('priority', "Field 'priority' cannot be set.");
    const { key } = this.add(summary, {
      type: issuetype.name,
      description,
      labels,
      priority: priority?.name,
      parent: parent?.key,
    });
    return answer(201, { id: key, key });
  }

  transitionsOf = ({ status }) =>
    this.statuses.flatMap((name, at) =>
      Math.abs(at - this.statuses.indexOf(status)) === 1
        ? { id: `${at}1`, name: `Move ${at}`, to: this.statusOf(name) }
        : [],
    );

  ofIssue = (handle) => (request, key) => {
    const issue = this.issues.find((each) => each.key === key && !each.isDeleted);
    return issue
      ? handle(issue, request)
      : refusal(404, 'Issue does not exist or you do not have permission to see it.');
  };

  routes = {
    'GET /myself': () => accountOf(BOT),
    'GET /mypermissions': ({ query: { projectKey, permissions } }) =>
      projectKey === 'SHOP'
        ? {
            permissions: Object.fromEntries(
              permissions.split(',').map((key) => [key, { havePermission: !this.lacks.includes(key) }]),
            ),
          }
        : refusal(404, `Could not find project with key ${projectKey}`),
    'GET /project/SHOP/statuses': () =>
      this.types.map((name) => ({ name, statuses: this.statuses.map(this.statusOf) })),
    'POST /search/jql': ({ body }) => this.search(body),
    'POST /issue': ({ body }) => this.create(body.fields),
    'GET /issueLinkType': () => ({ issueLinkTypes: this.linkTypes.map((name) => ({ name })) }),
    'POST /issueLink': ({ body: { type, inwardIssue, outwardIssue } }) => {
      if (!this.linkTypes.includes(type.name))
        return refusal(404, `No issue link type with name '${type.name}' found.`);
      this.links = [...new Set([...this.links, `${inwardIssue.key} ${type.name} ${outwardIssue.key}`])];
      return answer(201);
    },
    'GET /issue/([\\w-]+)': this.ofIssue((issue, { query }) => this.show(issue, query.fields.split(','))),
    'PUT /issue/([\\w-]+)': this.ofIssue((issue, { body }) => {
      issue.parent = body.fields.parent.key;
      return answer(204);
    }),
    'GET /issue/([\\w-]+)/transitions': this.ofIssue((issue) => ({ transitions: this.transitionsOf(issue) })),
    'POST /issue/([\\w-]+)/transitions': this.ofIssue((issue, { body }) => {
      const chosen = this.transitionsOf(issue).find(({ id }) => id === body.transition.id);
      if (!chosen) return refusal(400, 'The transition is not valid for this issue.');
      issue.status = chosen.to.name;
      issue.history.push(issue.status);
      return answer(204);
    }),
    'GET /issue/([\\w-]+)/comment': this.ofIssue(({ comments }, { query }) => ({
      total: comments.length,
      comments: comments
        .map((body, at) => ({
          id: `${at + 1}`,
          body,
          author: { displayName: 'A teammate' },
          created: `2026-01-01T00:00:0${at}.000+0000`,
          ...this.signatures.get(body),
        }))
        .slice(query.startAt, Number(query.startAt) + PAGE),
    })),
    'POST /issue/([\\w-]+)/comment': this.ofIssue((issue, { body }) =>
      isDocument(body.body)
        ? answer(201, { id: `${this.say(issue, BOT, body.body)}` })
        : badField('comment', 'INVALID_INPUT'),
    ),
    'PUT /issue/([\\w-]+)/comment/\\d+': this.ofIssue(({ comments }, { body, line }) => {
      if (!isDocument(body.body)) return badField('comment', 'INVALID_INPUT');
      const at = Number(line.split('/').at(-1)) - 1;
      this.signatures.set(body.body, { ...this.signatures.get(comments[at]), updated: this.now() });
      comments[at] = body.body;
      return { id: `${at + 1}` };
    }),
    'GET /issue/([\\w-]+)/changelog': this.ofIssue(({ changes }, { query }) => ({
      total: changes.length,
      values: changes.slice(query.startAt, Number(query.startAt) + PAGE),
    })),
    'POST /issue/([\\w-]+)/remotelink': this.ofIssue(({ pages }, { body }) => {
      pages[body.globalId] = body.object.url;
      return answer(201, { id: 1 });
    }),
  };
}
