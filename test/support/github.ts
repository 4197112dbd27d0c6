import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { checkReply, checkRequest } from './github/description.js';
import { IssueActs, issueRoutes } from './github/issues.js';
import { reviewRoutes, storageRoutes } from './github/reviews.js';
import { Repo } from './repo.js';
import { answer, Service } from './service.js';

const PAGE = 2;
const NAME = 'acme/shop';
const FORK = 'me/shop';
const REPO = `/repos/${NAME}`;

const invalid = (message) =>
  answer(422, { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', message }] });

/** Leaves out the fields that only the stand-in has: `on`, and any whose name begins with an underscore. */
const shown = (body) =>
  JSON.parse(JSON.stringify(body, (name, value) => (/^(on$|_(?!links))/.test(name) ? undefined : value)));

/**
 * GitHub with one private repository: git over HTTP, and the REST and GraphQL calls for issues and pull requests. Every
 * REST request and reply is held against GitHub's published description, and a departure from it fails the test.
 * Further routes go in a file of `github/`, and are added to `routes`.
 */
export class FakeGitHub extends Service {
  root = '/api/v3';
  token = 'ghs_0nlyForTheseTests';
  rights = { contents: true, pulls: true, issues: true };
  scopes = undefined;
  hasDrafts = true;
  writers = [];
  issues = {};
  pulls = [];
  comments = [];
  checks = [];
  statuses = [];
  /** Whose token it is. */
  login = 'github-actions[bot]';
  /** How many conditional requests were answered with 304. */
  unchanged = 0;
  departures = [];
  acts = new IssueActs(this);

  static async start(world) {
    const github = await new FakeGitHub().listen(world);
    // The recorder's scenarios share one folder.
    github.folder = mkdtempSync(world.path('github-'));
    world.repo().git('clone', '--quiet', '--bare', '.', `${github.folder}/${NAME}.git`);
    github.bare = new Repo(`${github.folder}/${NAME}.git`, world.env);
    github.cloneUrl = `${github.url}/${NAME}.git`;
    Object.assign(world.env, { GITHUB_SERVER_URL: github.url, GITHUB_TOKEN: github.token });
    github.storage = await Object.assign(new Service(), { root: '', routes: storageRoutes(github) }).listen(world);
    // The first in the list runs last, so all else is cleaned up before this can throw.
    world.cleanups.unshift(() => {
      if (github.departures.length > 0) throw new Error(`Not as GitHub describes it:\n${github.departures.join('\n')}`);
    });
    return github;
  }

  respond(request) {
    const { line, url, query, headers } = request;
    if (line.includes('.git/') || line === 'POST /api/graphql') return super.respond(request);
    const body = Buffer.isBuffer(request.body) ? undefined : request.body;
    const call = { method: line.split(' ')[0], path: url.pathname.replace(this.root, ''), query, body };
    const depart = (faults) => this.departures.push(...faults.map((fault) => `${line}: ${fault}`));
    // Nightyard tests a token's right to comment with an empty body, which is invalid on purpose.
    if (!(line.endsWith('/comments') && JSON.stringify(body) === '{}')) depart(checkRequest(call));
    const given = super.respond(request);
    const reply = given?.isAnswer ? given : answer(200, given);
    const checked = checkReply(call, { ...reply, body: reply.body && shown(reply.body) });
    depart(checked.faults);
    if (call.method !== 'GET' || reply.status !== 200) return { ...reply, body: checked.body };
    const etag = `W/"${createHash('sha1').update(JSON.stringify(reply)).digest('hex')}"`;
    if (headers['if-none-match'] !== etag) return answer(200, checked.body, { ...reply.headers, etag });
    this.unchanged++;
    return answer(304, undefined, { etag });
  }

  /** Makes the user's own fork, to which alone the token may then push. Returns its URL. */
  addFork() {
    this.bare.git('clone', '--quiet', '--bare', this.bare.path, `${this.folder}/${FORK}.git`);
    this.fork = new Repo(`${this.folder}/${FORK}.git`, this.bare.env);
    this.login = 'me';
    return `${this.url}/${FORK}.git`;
  }

  /** A finished job of Actions on a commit. `more` may hold its `log`. */
  addCheck(sha, name, conclusion, more = {}) {
    const run = { id: this.checks.length + 1, head_sha: sha, status: 'completed', app: { slug: 'github-actions' } };
    this.checks.push({ sha, name, conclusion, ...run, ...more });
    return this.checks.at(-1);
  }

  addStatus(sha, context, state, more = {}) {
    this.statuses.push({ sha, context, state, id: this.statuses.length + 1, ...more });
  }

  /** A checkout of one commit, as Actions makes it. */
  checkout(path) {
    this.bare.git('clone', '--quiet', '--depth=1', `file://${this.bare.path}`, path);
    const repo = new Repo(path, this.bare.env);
    repo.git('remote', 'set-url', 'origin', this.cloneUrl);
    return repo;
  }

  get nextNumber() {
    return Object.keys(this.issues).length + this.pulls.length + 1;
  }

  addIssue(title, body, more = {}) {
    const number = this.nextNumber;
    const html_url = `${this.url}/${NAME}/issues/${number}`;
    this.issues[number] = { number, title, body, html_url, labels: [], user: { login: 'reporter' }, ...more };
    return html_url;
  }

  /** `on` is the path of the list, such as `issues/1/comments`. */
  say(on, login, body, more = {}) {
    const id = this.comments.length + 1;
    const user = { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
    const author_association = login === 'owner' ? 'OWNER' : 'NONE';
    const time = { [on.endsWith('reviews') ? 'submitted_at' : 'created_at']: new Date(id * 1000).toJSON() };
    const html_url = `${this.url}/${NAME}/${on}/${id}`;
    this.comments.push({ on, id, user, body, author_association, html_url, ...time, ...more });
    return this.comments.at(-1);
  }

  addPull({ head, base = 'main', from = NAME, ...rest }) {
    const number = this.nextNumber;
    const names = { number, node_id: `PR_${number}`, html_url: `${this.url}/${NAME}/pull/${number}` };
    const ends = { head: { ref: head, sha: this.tip(head, from), repo: { full_name: from } }, base: { ref: base } };
    rest.user ??= { login: this.login };
    this.pulls.push({ ...names, ...ends, state: 'open', draft: false, merged_at: null, body: null, ...rest });
    return this.pulls.at(-1);
  }

  merge(pull) {
    Object.assign(pull, { state: 'closed', merged_at: new Date().toJSON() });
  }

  /** Someone else's commit on a branch, which may be new. */
  commitOn(branch, ...merged) {
    const parents = [this.tip(branch) || 'main', ...merged].flatMap((parent) => ['-p', parent]);
    const identity = ['-c', 'user.name=Teammate', '-c', 'user.email=teammate@example.invalid'];
    const commit = this.bare.git(...identity, 'commit-tree', 'main^{tree}', ...parents, '-m', 'By hand');
    this.bare.git('update-ref', `refs/heads/${branch}`, commit);
    return commit;
  }

  /** Someone else's commit of these files on a branch. */
  commitFiles(branch, files) {
    const path = mkdtempSync(`${this.folder}/edit-`);
    this.bare.git('clone', '--quiet', '--branch', branch, this.bare.path, path);
    const repo = new Repo(path, this.bare.env);
    repo.write(files);
    repo.git('add', '--all');
    repo.git('-c', 'user.name=Teammate', '-c', 'user.email=teammate@example.invalid', 'commit', '-qm', 'By hand');
    repo.git('push', '--quiet');
    return this.tip(branch);
  }

  /** A pull request as it is when read alone: with its latest commit, and whether it can be merged. */
  readPull(pull) {
    if (pull.state !== 'open') return pull;
    const { ref, repo } = pull.head;
    pull.head.sha = this.tip(ref, repo.full_name);
    if (repo.full_name === FORK) this.bare.git('fetch', '--quiet', this.fork.path, ref);
    const merge = ['merge-tree', '--write-tree', pull.base.ref, pull.head.sha];
    return { ...pull, mergeable: spawnSync('git', merge, { cwd: this.bare.path, env: this.bare.env }).status !== 1 };
  }

  tip(branch, repo = NAME) {
    return (repo === FORK ? this.fork : this.bare).git(
      'for-each-ref',
      '--format=%(objectname)',
      `refs/heads/${branch}`,
    );
  }

  refuse({ line, url, headers, body }) {
    if (line.includes('.git/')) {
      if (headers.authorization !== `Basic ${btoa(`x-access-token:${this.token}`)}`)
        return answer(401, {}, { 'www-authenticate': 'Basic realm="GitHub"' });
      const mayPush = this.rights.contents && (!this.fork || line.includes(FORK));
      return url.href.includes('receive-pack') && !mayPush ? answer(403) : undefined;
    }
    if (!headers.authorization) return answer(404, { message: 'Not Found' });
    if (headers.authorization !== `Bearer ${this.token}`) return answer(401, { message: 'Bad credentials' });
    if (
      !headers['user-agent'] ||
      (!line.startsWith('GET') && !this.rights[line.includes('/issues/') ? 'issues' : 'pulls'])
    )
      return answer(403, { message: 'Resource not accessible by integration' });
    return body.body?.length > 65_536 || body.title?.length > 256 ? invalid('It is too long') : undefined;
  }

  page({ url, query }, all) {
    const page = Number(query.page ?? 1);
    url.searchParams.set('page', `${page + 1}`);
    return answer(
      200,
      all.slice((page - 1) * PAGE, page * PAGE),
      all.length > page * PAGE ? { link: `<${url}>; rel="next"` } : {},
    );
  }

  git({ line, url, headers, body }) {
    const env = {
      ...{ ...this.bare.env, GIT_PROJECT_ROOT: this.folder, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'token' },
      ...{ REQUEST_METHOD: line.split(' ')[0], PATH_INFO: url.pathname, QUERY_STRING: url.search.slice(1) },
      ...{ CONTENT_TYPE: headers['content-type'], HTTP_CONTENT_ENCODING: headers['content-encoding'] },
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: body });
    for (const pull of line.endsWith('receive-pack') ? this.pulls : [])
      if (pull.state === 'open') pull.head.sha = this.tip(pull.head.ref, pull.head.repo.full_name);
    const type = /Content-Type: (.*)/.exec(`${stdout}`)[1];
    return answer(200, stdout.subarray(stdout.indexOf('\r\n\r\n') + 4), { 'content-type': type });
  }

  openPull({ title, body, head: label, base, draft = false }) {
    const [head, from] = [label.replace(/.*:/, ''), label.startsWith('me:') ? FORK : NAME];
    if (!this.tip(head, from) || !this.tip(base) || this.tip(head, from) === this.tip(base))
      return invalid(`No commits between ${base} and ${head}`);
    if (this.pulls.some((pull) => pull.state === 'open' && pull.head.ref === head))
      return invalid(`A pull request already exists for acme:${head}.`);
    if (draft && !this.hasDrafts) return invalid('Draft pull requests are not supported in this repository.');
    return answer(201, this.addPull({ title, body, head, from, base, draft }));
  }

  pull = (number) => this.pulls.find((pull) => pull.number === Number(number));

  routes = {
    ...reviewRoutes(this, REPO),
    ...issueRoutes(this, REPO),
    [`\\w+ /(?:${NAME}|${FORK}).git/.*`]: (request) => this.git(request),
    [`GET /repos/${FORK}`]: () => ({
      ...{ full_name: FORK, fork: true, parent: { full_name: NAME } },
      permissions: { push: true },
    }),
    // An app's token has no user.
    'GET /user': () => answer(403, { message: 'Resource not accessible by integration' }),
    [`GET ${REPO}`]: () => {
      // An app's token is shown no rights, whatever it has.
      const permissions = { push: this.rights.contents && !this.fork && !this.token.startsWith('ghs_') };
      const scopes = this.scopes === undefined ? {} : { 'x-oauth-scopes': this.scopes };
      return answer(200, { full_name: NAME, default_branch: 'main', archived: false, permissions }, scopes);
    },
    [`GET ${REPO}/collaborators/(.*)/permission`]: (_, login) => ({
      permission: [...this.writers, 'owner'].includes(login) ? 'write' : 'read',
    }),
    [`GET ${REPO}/issues/(\\d+)`]: (_, number) =>
      this.issues[number] ??
      (this.pull(number)
        ? { number: Number(number), title: 'A pull request', pull_request: {} }
        : answer(404, { message: 'Not Found' })),
    [`GET ${REPO}/(\\w+/\\d+/(?:comments|reviews))`]: (request, on) =>
      this.page(
        request,
        this.comments.filter((comment) => comment.on === on),
      ),
    [`POST ${REPO}/(issues/\\d+/comments)`]: ({ body }, on) =>
      body.body ? answer(201, this.say(on, this.login, body.body)) : invalid('"body" is missing'),
    [`PATCH ${REPO}/issues/comments/(\\d+)`]: ({ body }, id) => Object.assign(this.comments[id - 1], body),
    [`GET ${REPO}/pulls`]: (request) => {
      const { state = 'open', head } = request.query;
      const labelOf = ({ repo, ref }) => `${repo.full_name.split('/')[0]}:${ref}`;
      const isWanted = (pull) => ['all', pull.state].includes(state) && (!head || head === labelOf(pull.head));
      return this.page(request, this.pulls.filter(isWanted).reverse());
    },
    [`POST ${REPO}/pulls`]: ({ body }) => this.openPull(body),
    [`GET ${REPO}/pulls/(\\d+)`]: (_, number) => this.readPull(this.pull(number)),
    [`PATCH ${REPO}/pulls/(\\d+)`]: ({ body: { draft: _, ...change } }, number) =>
      Object.assign(this.pull(number), change),
    'POST /api/graphql': ({ body: { query, variables } }) => {
      if (query.includes('userContentEdits')) return this.acts.edits(variables.number);
      const draft = query.includes('convertPullRequestToDraft');
      if (draft && !this.hasDrafts)
        return { errors: [{ type: 'UNPROCESSABLE', message: 'Drafts are not supported.' }] };
      this.pulls.find(({ node_id }) => node_id === variables.id).draft = draft;
      return { data: {} };
    },
  };
}
