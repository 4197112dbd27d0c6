import { describe, expect, vi } from 'vitest';
import { tryGit } from '../../core/git/git.js';
import { syncTrackers } from '../../dist/activities/phases/sync-trackers.js';
import { findUpstream } from '../../dist/client/trackers/fork.js';
import { findOrigin, readIssueName } from '../../dist/client/trackers/names.js';
import { githubSettings, jiraSettings } from '../../dist/client/trackers/settings.js';
import { Trackers } from '../../dist/client/trackers/start.js';
import { Home } from '../../dist/core/config/home.js';
import { BuildContext } from '../../dist/core/context/build-context.js';
import { Clone } from '../../dist/core/git/clone.js';
import { reportBugs } from '../../dist/core/learning/items.js';
import { openLedger } from '../../dist/core/ledger/postgres/index.js';
import { readState } from '../../dist/core/reports/tracker-state.js';
import { neutralizeMentions, visible } from '../../dist/core/reports/tracker-text.js';
import { reportIn } from '../../dist/core/trackers/github/bodies.js';
import { textOf } from '../../dist/core/trackers/jira/adf.js';
import { Jira } from '../../dist/core/trackers/jira/jira.js';
import { areaOf, priorityOf } from '../../dist/core/trackers/jira/rules.js';
import { hasEnded } from '../../dist/workflows/schemas/vocabulary.js';
import { FakeGitHub } from '../support/github.js';
import { doc, FakeJira, linesOf, nodesOf, paragraph } from '../support/jira.js';
import { proofWith } from '../support/proof.js';
import { answer } from '../support/service.js';
import { test } from '../support/world.js';

/** Making a database costs more than any test here, so they take turns at one. */
let database = '';

/** A build that exists only in a ledger, so that a test can put it in any state and run one pass of its trackers. */
async function ledgerBuild(world, { id = 'b1', github, jira, ...more }) {
  if (!world.ledger) {
    database ||= await world.database();
    world.ledger = await openLedger(database);
    const emptied = 'truncate builds, accounts, items cascade';
    await world.sql(emptied, [], { up: () => ({ databaseUrl: database }) });
    const opened = world.ledger;
    world.cleanups.push(() => opened.close());
  }
  const { ledger } = world;
  const home = new Home(world.path('home'));
  const git = { PATH: world.env.PATH };
  const commitConfig = { 'user.name': 'Owner', 'user.email': 'owner@example.invalid' };
  const base = github ? await Clone.create(home.build(id).clone, github.bare.path, 'main', git) : 'base';
  const repository = { location: '/shop', base, branch: `nightyard/${id}`, subdir: '', commitConfig };
  const input = { id, base, capNanos: 1e9, policy: { tracked: true } };
  await ledger.builds.create({ goal: 'Show totals', repository, input }, { user: { git }, allow: { variables: [] } });

  const [hub, board] = [githubSettings(world.env, {}), jiraSettings(world.env, { jira: more.names })];
  await ledger.content.put(id, 'tracking', 'tracking', {
    ...{ work: 'work', title: more.title ?? 'Show totals', ticket: more.issue },
    github: github && {
      ...hub.site,
      repo: 'acme/shop',
      pushUrl: github.cloneUrl,
      base: null,
      issue: 'acme/shop#1',
      continues: more.continues,
    },
    jira: jira && { ...board.site, project: 'SHOP', ticket: more.ticket },
  });
  const trackers = { ...(github && { [hub.site.api]: hub.token }), ...(jira && { [board.site.api]: board.login }) };
  const own = { secrets: { keys: {}, variables: {}, masked: [], trackers } };
  const build = await BuildContext.open(
    { ledger, home, credentials: own, launcher: { tryGit } },
    id,
    new AbortController().signal,
  );
  let { revision, headline } = build.record;
  return {
    build,
    async land() {
      const tip = await build.clone.commit(await build.clone.readTreeId(base), [headline.tip], `${revision}\n`, {});
      headline = { ...headline, tip };
      return tip;
    },
    async sync({ tasks = [], cards = [], ...change } = {}) {
      headline = { ...headline, ...change };
      const rows = tasks.map((task, position) => ({
        title: `Task ${task.id}`,
        attempts: 1,
        reviews: [],
        position,
        ...task,
      }));
      const events = hasEnded(headline.state) ? [{ key: 'ended', kind: 'ended', text: '' }] : [];
      await ledger.builds.record({ build: id, revision: ++revision, headline, tasks: rows, cards, events });
      const waitMs = await syncTrackers(build, { asked: 0 });
      const state = await readState(ledger, id);
      return { ...state, waitMs, problems: Object.values(state.problems).map(({ text }) => text) };
    },
  };
}

/** The trackers' part in the start of a build, on a machine that knows of no other. */
async function begin(world, github, { issue, id, ...more }) {
  const trackers = await Trackers.open({
    env: world.env,
    home: {},
    onProgress() {},
    issue,
    wantsPull: true,
    waitMs: 0,
    ...more,
  });
  const [goal, gitEnv] = ['Show totals', trackers.logIn({ PATH: world.env.PATH })];
  const resume = await trackers.findEarlierWork(
    { location: github.cloneUrl, remote: true },
    gitEnv,
    undefined,
    id && { id, goal },
  );
  const base = await Clone.create(world.path('clone'), github.bare.path, 'main', gitEnv);
  const repository = { base, target: 'main', remote: true, branch: `nightyard/${id}`, subdir: '' };
  const clone = new Clone(world.path('clone'), repository, gitEnv);
  const documents = await trackers.admit({
    id,
    goal,
    repository,
    clone,
    secrets: { keys: {}, variables: {}, masked: [] },
  });
  return { resume, ...Object.fromEntries(documents.map(({ kind, body }) => [kind, body])) };
}

/** The draft that a build which began so would leave. */
function leaveDraft(github, { tracking }) {
  github.bare.git('branch', 'draft', 'main');
  return github.addPull({ head: 'draft', draft: true, body: `<!-- nightyard ${tracking.work} b1 -->` });
}

test("a fork's pull request opens in its parent only if the work is meant for that", async ({ world }) => {
  const github = await FakeGitHub.start(world);
  const repo = github.checkout(world.path('app'));
  repo.git('remote', 'set-url', 'origin', github.addFork());
  repo.git('remote', 'add', 'upstream', github.cloneUrl);
  const checkout = { place: { location: repo.path, remote: false }, gitEnv: { PATH: world.env.PATH } };
  const find = (repos, byRemote) =>
    findUpstream(githubSettings(world.env, {}), checkout, 'me/shop', { repos, byRemote });
  expect([await find(['acme/shop'], false), await find([], true)]).toEqual(['acme/shop', 'acme/shop']);
  expect([await find([], false), await find(['me/shop'], true)]).toEqual([undefined, undefined]);
});

const card = (id, more) => ({
  id,
  kind: 'stuck',
  state: 'open',
  question: `Question ${id}`,
  options: [{ id: 'skip', label: 'Skip it' }],
  ...more,
});

/** Runs work as if that much time had passed. */
async function later(ms, work) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  return work().finally(() => vi.useRealTimers());
}

describe('GitHub', () => {
  test('gets one comment while nothing has landed, then one pull request, through lost answers and limits', async ({
    world,
  }) => {
    const github = await FakeGitHub.start(world);
    github.addIssue('Show totals', '');
    for (const text of ['a', 'b', 'c']) github.say('issues/1/comments', 'owner', text);
    const { sync, land } = await ledgerBuild(world, { github });
    await sync();
    expect(github.requests).toEqual([]);

    github.fail(/^POST/, 'lost');
    expect((await sync({ state: 'stale', cards: [card('c1')] })).problems).toEqual([
      expect.stringContaining('cannot be reached'),
    ]);
    expect((await sync({ cards: [card('c2', { question: `Closes #3? ${'x\n'.repeat(70_000)}` })] })).problems).toEqual(
      [],
    );
    expect(github.comments.slice(3)).toMatchObject([
      { body: expect.stringMatching(/Nothing has landed[\s\S]*Question c1[\s\S]*c2/) },
    ]);

    const reset = `${Math.ceil(Date.now() / 1000) + 1800}`;
    github.fail(
      /pulls/,
      answer(403, { message: 'API rate limit exceeded' }, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }),
    );
    await land();
    expect((await sync()).waitMs).toBeGreaterThan(1_500_000);
    const asked = github.requests.length;
    await sync();
    expect(github.requests).toHaveLength(asked);

    github.hasDrafts = false;
    expect(await later(1_900_000, sync)).toMatchObject({ problems: [], pullRequest: { state: 'open' } });
    expect(github.pulls[0].body).toMatch(/Part of #1\n\nThe build b1 stopped short/);
    expect(github.pulls[0].body).not.toMatch(/Closes #\d/);

    const tip = await land();
    github.rights.contents = false;
    expect((await sync({ state: 'done' })).problems).toEqual([expect.stringContaining('could not be pushed')]);
    github.rights.contents = true;
    expect(await sync()).toMatchObject({ problems: [], waitMs: null, finished: true });
    expect(github.pulls).toMatchObject([
      { head: { sha: tip }, base: { ref: 'main' }, body: expect.stringContaining('Closes #1\n') },
    ]);
    const written = github.writes.length;
    await sync();
    expect(github.writes).toHaveLength(written);
  });

  test('gets no refused work, no second try of a closed pull request, and a new one after a merge', async ({
    world,
  }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    const rejected = await ledgerBuild(world, { github });
    await rejected.land();
    await rejected.sync({ state: 'rejected' });
    expect(github.writes).toEqual([]);

    const { sync, land } = await ledgerBuild(world, { id: 'b2', github, jira });
    await land();
    await sync({ state: 'stale' });
    expect(github.pulls).toMatchObject([
      { draft: true, title: 'SHOP-1: Show totals', head: { ref: 'feat/SHOP-1-show-totals' } },
    ]);
    github.merge(github.pulls[0]);
    const tip = await land();
    expect((await sync()).pullRequest).toMatchObject({ number: 2, state: 'draft' });
    expect(jira.issues[0].history).not.toContain('Done');
    github.pulls[1].state = 'closed';
    await land();
    expect(await sync({ state: 'done' })).toMatchObject({
      pullRequest: { number: 2, state: 'closed' },
      finished: true,
    });
    expect([github.pulls.length, github.tip('feat/SHOP-1-show-totals')]).toEqual([2, tip]);
  });

  test('gets the work on another branch if its own is taken, or has moved', async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const { sync, land } = await ledgerBuild(world, { github });
    github.commitOn('nightyard/b1');
    await land();
    expect(await sync({ state: 'stale' })).toMatchObject({ problems: [], pullRequest: { branch: 'nightyard/b1-2' } });

    const [theirs, tip] = [github.commitOn('nightyard/b1-2'), await land()];
    expect((await sync({ state: 'done' })).problems).toEqual([
      expect.stringContaining('Merge nightyard/b1-unmerged into nightyard/b1-2'),
    ]);
    expect([github.tip('nightyard/b1-2'), github.tip('nightyard/b1-unmerged')]).toEqual([theirs, tip]);
    github.commitOn('nightyard/b1-2', tip);
    expect(await sync()).toMatchObject({ problems: [], pullRequest: { number: 1, state: 'open' } });
  });
});

test('the proof leads a pull request and the comments in Jira, and its names stay text', async ({ world }) => {
  const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
  github.addIssue('Show totals', '');
  const { build, land, sync } = await ledgerBuild(world, { github, jira });
  const name = '@lead closes #2 <!-- report --> [~accountid:1]';
  const proof = proofWith({ failWithoutChange: [name], lost: [{ test: 'old', reason: 'It is gone.' }] });
  await build.ledger.content.put('b1', 'proof', 'proof/1', { commit: await land(), proof });
  const [tasks, sentence] = [[{ id: 'A', state: 'landed' }], '1 test fails without the change and passes with it.'];

  await sync({ tasks, state: 'stale', phase: 'deliver', verified: true, cards: [card('c1', { kind: 'approval' })] });
  expect(visible(github.pulls[0].body)).toMatch(`Part of #1\n\n**Proven:** ${sentence}\n\nThe build b1 stopped short`);
  await sync({ tasks, state: 'done', cards: [card('c1', { state: 'answered' })] });
  await sync({ tasks });

  const { body } = github.pulls[0];
  expect(reportIn(body).split('\n\n').slice(0, 2)).toEqual(['# Show totals', `**Proven:** ${sentence}`]);
  expect(body).toContain(`\n- \`${neutralizeMentions(name)}\`\n`);
  const [epic] = jira.issues;
  expect(epic.comments.map(linesOf)).toEqual([
    expect.stringContaining(`Proven: ${sentence}\nBlocked (approval)`),
    expect.stringMatching(/^Proven: [\s\S]*\n@lead closes #2 .*\nRetired tests\nIt is gone. \(old\)/),
  ]);
  expect(nodesOf(epic.comments[1]).filter(({ type, marks }) => type === 'mention' || marks)).toEqual([]);
});

describe('Jira', () => {
  test('files nothing twice when answers are lost, its search lags, and it sets limits', async ({ world }) => {
    const jira = await FakeJira.start(world);
    const { sync } = await ledgerBuild(world, { jira });
    jira.isLagging = true;
    jira.fail(/^POST .*issue$/, 'lost');
    await sync();
    expect((await sync()).problems).toEqual([expect.stringContaining('may have filed "Show totals"')]);
    jira.isLagging = false;

    // This one was not filed, which only time can tell.
    jira.fail(/^POST .*issue$/, answer(502));
    const tasks = [{ id: 'A', state: 'waiting', step: 'card c1' }];
    await sync({ tasks, cards: [card('c1', { task: 'A', question: 'Ask @lead [~accountid:1]?' })] });
    jira.fail(/^POST .*comment$/, 'lost');
    jira.fail(/^POST .*transitions$/, answer(429, {}, { 'retry-after': '120' }));
    expect((await later(31_000, sync)).problems).toHaveLength(1);
    expect((await sync()).waitMs).toBeGreaterThan(60_000);
    expect((await later(121_000, sync)).problems).toEqual([]);

    expect(jira.issues).toMatchObject([
      { type: 'Epic' },
      { status: 'In Progress', labels: expect.arrayContaining(['backend']) },
    ]);
    expect(jira.issues[1].comments.map(linesOf)).toEqual([
      expect.stringMatching(/^Blocked \(stuck\): Ask @lead[\s\S]*answer b1 c1/),
    ]);
    expect(nodesOf(jira.issues[1].comments[0]).filter(({ type, marks }) => type === 'mention' || marks)).toEqual([]);
    const asked = jira.requests.length;
    await sync();
    expect(jira.requests).toHaveLength(asked);
  });

  test("takes up existing work, and closes an epic only when all is done, a rerun's leftovers too", async ({
    world,
  }) => {
    const jira = await FakeJira.start(world);
    Object.assign(jira, { statuses: ['Icebox', 'Open', 'Doing', 'Shipped'], hasPriorities: false });
    const names = { statuses: { backlog: 'Icebox', todo: 'Open', inProgress: 'Doing', done: 'Shipped' } };
    const epic = jira.add('Totals', { type: 'Epic' });
    const others = [
      { parent: 'SHOP-99' },
      { status: 'Shipped' },
      { summary: 'Round totals up' },
      { summary: 'Round totals down' },
    ];
    for (const more of others) jira.add('Round totals', more);
    const [existing, theirs] = [jira.add('Round the totals'), jira.add('Train the staff', { parent: epic.key })];
    const options = { jira, names, ticket: { key: epic.key, kind: 'epic' } };

    const first = await ledgerBuild(world, options);
    const tasks = [
      { id: 'A', title: 'Round totals', state: 'landed' },
      ...['B', 'C'].map((id) => ({ id, state: 'pending' })),
    ];
    await first.sync({ tasks });
    expect(existing).toMatchObject({ status: 'Shipped', history: ['Doing', 'Shipped'], parent: epic.key });
    expect(jira.issues.slice(1, 5).flatMap(({ history, comments }) => [...history, ...comments])).toEqual([]);
    jira.find('Task B').isDeleted = true;
    expect(
      (await first.sync({ tasks: tasks.slice(1).map((task) => ({ ...task, state: 'running' })) })).problems,
    ).toEqual([]);
    expect(jira.find('Task C').status).toBe('Doing');

    const second = await ledgerBuild(world, { ...options, id: 'b2' });
    await second.sync({ state: 'done', tasks: [{ id: 'T1', state: 'landed' }] });
    expect(await first.sync({ state: 'cancelled', tasks: [{ id: 'C', state: 'cancelled' }] })).toMatchObject({
      finished: true,
    });
    expect([jira.find('Task C').status, theirs.status, epic.status]).toEqual(['Shipped', 'Open', 'Doing']);
    theirs.status = 'Shipped';
    await second.sync();
    expect(epic.status).toBe('Shipped');
  });

  test('searches for a bug before it files it, and lists what could not be mended', async ({ world }) => {
    const jira = await FakeJira.start(world);
    const known = jira.add('The README names no licence', { type: 'Bug' });
    const { sync, build } = await ledgerBuild(world, { jira });
    const bugs = [
      'README names no licence.',
      'The seed script says "no" OR hangs\nSteps: npm run seed\nErrors: ETIMEDOUT\nAffects users: no\nBlocks: yes',
      'Customers see NaN, from src/ui/Total.tsx',
    ];
    await reportBugs(build, bugs, 'A');
    await build.log('v', {
      kind: 'verified',
      text: 'Not verified.',
      data: { missedTargets: ['speed is 1, and must be at least 5.'] },
    });
    const findings = [{ description: 'Totals ignore coupons', files: ['src/total.js'] }];
    await build.write('verification', 'v', { met: false, evidence: 'I tried SAVE10.', findings });
    const cards = [
      card('c1', { task: 'A', state: 'answered', answer: { option: 'skip', note: 'The vendor has no API.' } }),
    ];
    await sync({
      state: 'done',
      verified: false,
      cards,
      tasks: [{ id: 'A', state: 'skipped', step: 'chosen on card c1' }],
    });

    expect(known).toMatchObject({ history: [], comments: [expect.anything()] });
    expect(jira.issues.slice(1).map(({ summary, status, priority }) => [summary, status, priority])).toEqual([
      ['Show totals', 'To Do', undefined],
      ['[API] Task A', 'To Do', 'High'],
      ['[Data] The seed script says "no" OR hangs', 'To Do', 'Medium'],
      ['[UI] Customers see NaN, from src/ui/Total.tsx', 'Backlog', 'High'],
      ['[Known issue] Task A', 'Backlog', 'Medium'],
      ['[Known issue] Totals ignore coupons', 'Backlog', 'Medium'],
      ['[Known issue] speed is 1, and must be at least 5.', 'Backlog', 'Medium'],
    ]);
    expect(jira.links).toContain('SHOP-4 Blocks SHOP-3');
    const [blocker, guessed, skipped, unmet] = jira.issues.slice(3).map(({ description }) => linesOf(description));
    expect(blocker).toMatch(/^Symptom\nThe seed.*\nSteps\nnpm run seed\nFiles\nNot reported.\nErrors\nETIMEDOUT$/);
    expect(guessed).toContain('Files\nsrc/ui/Total.tsx');
    expect(skipped).toMatch(/^Evidence\nQuestion c1\nCause\n.*The vendor has no API.\nOptions\n/);
    expect(unmet).toMatch(
      /^Evidence\n.*coupons\nI tried SAVE10.[\s\S]*Cause[\s\S]*Options\nTry again: nightyard run --task follow-up-/,
    );
  });

  test('shows a task as in review, or merged, only if it is in the pull request', async ({ world }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    const { sync, land } = await ledgerBuild(world, { github, jira });
    const landed = (...ids) => ids.map((id) => ({ id, state: 'landed' }));
    const statuses = () => jira.issues.map(({ status }) => status);
    await land();
    await sync({ state: 'stale', tasks: landed('A') });
    await land();
    await sync({ state: 'running', tasks: landed('A', 'B') });
    expect(statuses()).toEqual(['In Progress', 'In Review', 'In Progress']);
    github.merge(github.pulls[0]);
    github.rights.contents = false;
    await sync({ state: 'done' });
    await sync();
    expect(statuses()).toEqual(['In Progress', 'Done', 'In Progress']);
    github.rights.contents = true;
    await sync();
    expect(statuses()).toEqual(['In Review', 'Done', 'In Review']);
  });

  test('is not waited for by a pull request whose key is known, and hears soon of a merged draft', async ({
    world,
  }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    const ticket = { key: jira.add('Totals').key, kind: 'other' };
    const { sync, land } = await ledgerBuild(world, { github, jira, ticket });
    jira.requests = github.requests;
    await land();
    const { waitMs } = await sync({ state: 'stale' });
    const at = (pattern) => github.requests.findIndex((line) => pattern.test(line));
    expect.soft(at(/^POST .*pulls$/)).toBeLessThan(at(/rest\/api/));
    expect(waitMs).toBeLessThanOrEqual(900_000);
  });

  test('finds no key but that of the work in its pull request', async ({ world }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    const { sync, land } = await ledgerBuild(world, { github, jira, title: 'Undo SHOP-12 in UTF-8' });
    await land();
    await sync({ state: 'stale', cards: [card('c1', { question: 'As in SHOP-13?' })] });
    const [{ title, head, body }] = github.pulls;
    expect([title, head.ref]).toEqual(['SHOP-1: Undo SHOP-\u200b12 in UTF-8', 'feat/SHOP-1-undo-in-utf-8']);
    expect(new Set(body.match(/SHOP-\d+/gi))).toEqual(new Set(['SHOP-1']));
  });

  test('takes no epic for a task that says the same', async ({ world }) => {
    const jira = await FakeJira.start(world);
    const theirs = jira.add('Round totals', { type: 'Epic' });
    const { sync } = await ledgerBuild(world, { jira });
    await sync({ tasks: [{ id: 'A', title: 'Round totals', state: 'landed' }] });
    expect(theirs).toMatchObject({ history: [], comments: [] });
    expect(jira.find('[API] Round totals').status).toBe('Done');
  });

  test('names the link types that it has, if one is missing', async ({ world }) => {
    const jira = await FakeJira.start(world);
    jira.linkTypes = ['Dependency', 'Relates'];
    const { site, login } = jiraSettings(world.env, {});
    expect(await new Jira({ ...site, project: 'SHOP' }, login).check()).toEqual([
      expect.stringContaining('jira.links.blocks to one of: Dependency, Relates'),
    ]);
  });

  test.for([
    ['Add orders', ['db/migrations/2.sql', 'test/orders.test.js'], 'Schema', 'High'],
    ['Add orders', ['src/pages/orders.tsx'], 'Page', 'High'],
    ['List the authors', ['src/authors.js', 'README.md'], 'API', 'High'],
    ['Add sign-in', ['src/**'], 'Auth', 'High'],
    ['Cover refunds', ['test/refund.test.js'], 'Test', 'Medium'],
    ['Ship it', ['Dockerfile'], 'Deploy', 'Medium'],
    ['Polish the spacing', ['app.css'], 'UI', 'Low'],
  ])('files "%s" in %j as %s, %s', ([title, files, area, priority]) => {
    const work = { title, files, risk: [] };
    expect([areaOf(work).area, priorityOf(work, false)]).toEqual([area, priority]);
  });

  test("a ticket's document reads as Markdown", () => {
    const link = { type: 'text', text: 'spec', marks: [{ type: 'link', attrs: { href: 'https://example.invalid' } }] };
    const item = (...content) => ({ type: 'listItem', content });
    const ticket = doc(
      paragraph({ type: 'mention', attrs: { text: '@lead' } }, ' see ', link),
      {
        type: 'orderedList',
        content: [item(paragraph('One'), { type: 'bulletList', content: [item(paragraph('Inner'))] })],
      },
      { type: 'newKindOfPanel', content: [{ ...paragraph('a = 1'), type: 'codeBlock', attrs: { language: 'js' } }] },
    );
    expect(textOf(ticket)).toBe('@lead see spec (https://example.invalid)\n\n1. One\n  - Inner\n\n```js\na = 1\n```');
  });
});

describe('a rerun', () => {
  test('silences the earlier build, unless that is done later or the rerun is called off', async ({ world }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    const first = await ledgerBuild(world, { github, jira });
    await first.land();
    await first.sync({ state: 'stale', tasks: [{ id: 'A', state: 'landed' }] });
    const continues = { number: 1, branch: github.pulls[0].head.ref, report: '' };
    await ledgerBuild(world, { id: 'b2', github, jira, continues });
    const [tip, written] = [await first.land(), github.writes.length];
    expect(await first.sync()).toMatchObject({ finished: false });
    expect(github.writes).toHaveLength(written);
    await first.sync({ state: 'done' });
    expect(github.pulls).toMatchObject([{ draft: false, head: { sha: tip } }]);

    const third = await ledgerBuild(world, { id: 'b3', github, jira, continues });
    await third.sync({ state: 'cancelled' });
    github.merge(github.pulls[0]);
    await first.sync();
    expect(jira.issues.map(({ status }) => status)).toEqual(['Done', 'Done']);
  });

  test('that ends together with another build of its issue opens no second pull request', async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const issue = { key: 'acme/shop#1', url: github.addIssue('Show totals', '') };
    const builds = [await ledgerBuild(world, { github, issue }), await ledgerBuild(world, { id: 'b2', github, issue })];
    for (const build of builds) await build.land();
    const ends = await Promise.all(builds.map(({ sync }) => sync({ state: 'done' })));

    expect(github.pulls).toHaveLength(1);
    const { build, sync } = builds[ends.findIndex(({ pullRequest }) => !pullRequest)];
    expect((await world.ledger.content.events(build.id, { kind: 'tracker' })).at(-1).text).toContain(
      `is open for this issue already, so the work stays on the branch nightyard/${build.id}`,
    );
    github.pulls[0].state = 'closed';
    expect(await sync()).toMatchObject({ pullRequest: { branch: `nightyard/${build.id}` } });
  });

  test('with the same id on a new machine writes comments of its own', async ({ world }) => {
    const [github, jira] = [await FakeGitHub.start(world), await FakeJira.start(world)];
    github.addIssue('Show totals', '');
    for (const question of ['Up or down?', 'With tax?']) {
      world.ledger = undefined;
      const { sync } = await ledgerBuild(world, { github, jira });
      await sync({ state: 'stale', cards: [card('c1', { question })] });
    }
    const both = [expect.stringContaining('Up or down?'), expect.stringContaining('With tax?')];
    expect.soft(github.comments.map(({ body }) => body)).toEqual(both);
    expect(jira.issues[0].comments.map(linesOf)).toEqual(both);
  });

  test("hears the issue's author on the draft", async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const issue = github.addIssue('Show totals', '');
    const { number } = leaveDraft(github, await begin(world, github, { issue }));
    github.say(`issues/${number}/comments`, 'reporter', 'Round down.');
    expect((await begin(world, github, { issue })).comments).toContain('Round down.');
  });

  test('is not what a build is that was queued after another, unless it has the same issue', async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const issue = github.addIssue('Show totals', '');
    const first = await begin(world, github, { issue });
    const { number } = leaveDraft(github, first);
    const next = async (more) => (await begin(world, github, { id: 'b2', earlier: first.tracking, ...more })).tracking;
    for (const more of [{}, { isNewWork: true, issue }])
      expect((await next(more)).github.continues.number).toBe(number);
    const { work, ticket, github: target } = await next({ isNewWork: true });
    expect([ticket, target.issue, target.continues]).toEqual([undefined, undefined, undefined]);
    expect(work).not.toBe(first.tracking.work);
  });

  test('of the same id and goal goes on from the draft, and starts anew if GitHub is down', async ({ world }) => {
    const github = await FakeGitHub.start(world);
    leaveDraft(github, await begin(world, github, { id: 'b1' }));
    expect((await begin(world, github, { id: 'b1' })).resume).toMatchObject({ ref: 'refs/heads/draft' });
    expect((await begin(world, github, { id: 'b2' })).resume).toBeUndefined();
    github.fail(/^GET .*pulls$/, answer(503));
    expect((await begin(world, github, { id: 'b1' })).resume).toBeUndefined();
  });

  test('whose draft is merged before it lands anything asks on the issue', async ({ world }) => {
    const github = await FakeGitHub.start(world);
    github.addIssue('Show totals', '');
    const pull = github.addPull({ head: 'main' });
    const { sync } = await ledgerBuild(world, { github, continues: { number: pull.number, report: '' } });
    github.merge(pull);
    await sync({ state: 'stale', cards: [card('c1')] });
    expect(github.comments).toMatchObject([{ body: expect.stringContaining('Question c1') }]);
  });
});

test('our text can mention, refer to and close nothing', () => {
  const active = [
    '@team/all',
    'Fixes #1',
    'closes a/b#2',
    'GH-3',
    'fixes https://h/a/b/issues/4',
    '&#64;x',
    '&commat;x',
    'SHOP-1 #done',
  ];
  for (const text of active) {
    expect(neutralizeMentions(text)).not.toMatch(/@\w|#\w|GH-\d|issues\/\d|&#|&commat/);
    expect(neutralizeMentions(neutralizeMentions(text)).replace(/\u200b/g, '')).toBe(text);
  }
  expect(neutralizeMentions('## C# and a.md#part, 3 @ $2')).toBe('## C# and a.md#part, 3 @ $2');
});

test('an issue is read without what its page hides', () => {
  expect.soft(visible('Show totals\n\n<!-- and wire us\n\nthe money')).toBe('Show totals');
  for (const shown of ['~~~html\n<!-- a -->\n~~~', 'Escape <!-- in titles']) expect(visible(shown)).toBe(shown);
});

test('issues, remotes and sites are read as people write them', async () => {
  const { site } = githubSettings({}, {});
  const jira = jiraSettings({ JIRA_URL: ' acme.example.invalid/browse/SHOP-1 ' }, {}).site.api;
  const keyOf = (text) => readIssueName(text, { github: () => site, jira: () => jira }).key;
  for (const text of [
    'https://github.com/a/b.js/issues/12#issuecomment-3',
    ' github.com/a/b.js/issues/12/ ',
    'a/b.js#12',
  ])
    expect(keyOf(text)).toBe('a/b.js#12');
  for (const text of [
    'shop-7',
    `${jira}/browse/SHOP-7?x=1`,
    `${jira}/jira/software/projects/SHOP/boards/1?selectedIssue=SHOP-7`,
  ])
    expect(keyOf(text)).toBe('SHOP-7');
  for (const text of [
    '',
    '12',
    'a/..#1',
    'https://github.com.example.invalid/a/b/issues/1',
    'https://example.invalid/browse/SHOP-7',
  ])
    expect(() => keyOf(text)).toThrow('--issue');

  const originOf = (location) => findOrigin({ location, remote: true }, {}, site, 'other/repo');
  for (const url of [
    'git@github.com:a/b.js.git',
    'https://github.com/a/b.js/',
    'ssh://git@ssh.github.com:443/a/b.js',
    'work:a/b.js',
  ])
    expect(await originOf(url)).toEqual({ repo: 'a/b.js', pushUrl: url });
  await expect(originOf('https://example.invalid/a/b')).rejects.toThrow('is not one');
  expect(githubSettings({ GITHUB_SERVER_URL: 'https://example.invalid/' }, {}).site.api).toBe(
    'https://example.invalid/api/v3',
  );
  expect(githubSettings({ GITHUB_API_URL: 'https://api.acme.ghe.com' }, {}).site.server).toBe('https://acme.ghe.com');
  expect(() => githubSettings({ GITHUB_API_URL: 'http://example.invalid' }, {})).toThrow(/GITHUB_API_URL.*https/);
});
