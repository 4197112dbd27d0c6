/** What people do to the stand-in's issues. Each act is a second later than the one before. */
export class IssueActs {
  events = [];
  seconds = 0;

  constructor(github) {
    this.github = github;
  }

  now() {
    return new Date(Date.UTC(2026, 0, 1, 0, 0, ++this.seconds)).toJSON();
  }

  /** Returns the new issue's number. */
  open(title, body = '', more = {}) {
    const url = this.github.addIssue(title, body, { state: 'open', updated_at: this.now(), _edits: [], ...more });
    return Number(url.split('/').at(-1));
  }

  change(number, by, event, change, more) {
    const at = this.now();
    Object.assign(this.github.issues[number], change, { updated_at: at });
    this.events.push({ on: number, id: this.events.length + 1, event, actor: { login: by }, created_at: at, ...more });
  }

  label(number, by = 'owner', name = 'night') {
    const labels = [...this.github.issues[number].labels, { name }];
    this.change(number, by, 'labeled', { labels }, { label: { name, color: 'ffffff' } });
    return number;
  }

  unlabel(number, by = 'owner', name = 'night') {
    const labels = this.github.issues[number].labels.filter((label) => label.name !== name);
    this.change(number, by, 'unlabeled', { labels }, { label: { name, color: 'ffffff' } });
    return number;
  }

  close(number, by = 'owner') {
    this.change(number, by, 'closed', { state: 'closed' });
  }

  rename(number, by, title) {
    this.change(number, by, 'renamed', { title }, { rename: { from: this.github.issues[number].title, to: title } });
  }

  /** As on GitHub, an edit of the text is no event. Only the GraphQL API knows of it. */
  edit(number, by, body) {
    const issue = Object.assign(this.github.issues[number], { body, updated_at: this.now() });
    issue._edits.unshift({ editedAt: issue.updated_at, editor: { login: by } });
  }

  comment(number, by, body) {
    const at = this.now();
    return this.github.say(`issues/${number}/comments`, by, body, { created_at: at, updated_at: at });
  }

  /** The comments that Nightyard has written on an issue. */
  ours(number) {
    const isOurs = ({ on, user }) => on === `issues/${number}/comments` && user.login === this.github.login;
    return this.github.comments.filter(isOurs).map(({ body }) => body);
  }

  /** The answer to a GraphQL query for an issue's edits. */
  edits(number) {
    const nodes = this.github.issues[number]._edits;
    const issue = {
      lastEditedAt: nodes[0]?.editedAt ?? null,
      editor: nodes[0]?.editor ?? null,
      userContentEdits: { nodes },
    };
    return { data: { repository: { issue } } };
  }
}

/** The routes by which labelled issues are found. */
export const issueRoutes = (github, repo) => ({
  [`GET ${repo}/issues`]: (request) => {
    const { labels, state = 'open', sort } = request.query;
    const wanted = Object.values(github.issues).filter(
      (issue) => issue.state === state && issue.labels.some(({ name }) => name === labels),
    );
    const order = (a, b) => (sort === 'updated' ? b.updated_at.localeCompare(a.updated_at) : b.number - a.number);
    return github.page(request, wanted.sort(order));
  },
  [`GET ${repo}/issues/(\\d+)/events`]: (request, number) =>
    github.page(
      request,
      github.acts.events.filter(({ on }) => on === Number(number)),
    ),
});
