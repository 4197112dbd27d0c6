import { symlinkSync, writeFileSync } from 'node:fs';
import { DesignContext } from 'nightyard';
import { expect } from 'vitest';
import { FakeGitHub } from '../github.js';
import { decision, designed, designedTask, finding, judged, LARGE } from '../large.js';
import { ACP_AGENT, outsideAgent } from '../outside.js';
import { PROJECT } from '../repo.js';
import {
  background,
  bash,
  change,
  completed,
  DEFAULT_SCRIPT,
  edit,
  fail,
  gate,
  inTurn,
  long,
  met,
  pass,
  refuse,
  submit,
  task,
  understood,
  unmet,
  write,
} from '../script.js';
import { answer, Service } from '../service.js';
import { contract } from '../site.js';
import { DOUBLING, DOUBLING_TEST, TESTED } from '../tested-project.js';
import { outsideStack, workerProcess } from '../workers.js';
import { states, until } from '../world.js';

// Scripted builds that run to their end. Together they pass through every workflow type, activity, task stage and phase.
// Each scenario gets a world of its own, and may return the ids of workflows that are not builds, to have them recorded.

const lines = (count) => 'line\n'.repeat(count);
const small = ({ task: id }) => change({ [`src/${id}.txt`]: 'done' });
const asks = (summary) => submit({ status: 'blocked', summary, options: ['Tabs', 'Spaces'] });
const start = (world, id, { files, ...options }) => world.start({ id, repo: world.repo(files, id), ...options });

/** Answers each card with the arguments that `choose` returns for it, until the build has ended. */
async function answerCards(build, choose) {
  for (;;) {
    const status = await build.wait();
    const [card] = status.cards;
    if (!card) return status;
    const choice = choose(card);
    if (!choice)
      throw new Error(`The build ${build.id} opened a card that its scenario does not expect: ${card.question}`);
    await build.yard.answer(build.id, card.id, ...choice);
  }
}

/** Takes the large path under supervision. Its limit on history is so low that it continues as new several times. */
async function large(world) {
  const webhook = await new Service().listen(world);
  webhook.fail(/POST/, answer(404, {}), Infinity);
  const targets = { size: { command: 'cat src/size.txt', atMost: 10, files: ['src/size.txt'] } };
  const departs = (id, chosen_approach) =>
    change(
      { [`src/${id}.txt`]: 'done' },
      { departures: [decision({ decision: 'How is money held?', chosen_approach, rejected_alternatives: [] })] },
    );
  const build = await start(world, 'large', {
    files: { ...PROJECT, 'src/size.txt': '50 kB' },
    profile: 'supervised',
    historyEvents: 300,
    webhook: webhook.url,
    script: {
      ...LARGE,
      architect: designed({ targets, decisions: [decision()] }),
      planner: submit({ tasks: [designedTask('A', 'catalogue'), designedTask('B', 'checkout', { dependsOn: ['A'] })] }),
      'implementer A': departs('A', 'In cents'),
      'implementer B': inTurn(departs('B', 'In dollars'), completed(['src/B.txt'], { departures: [] })),
      'implementer Q1': change({ 'src/size.txt': '90 kB' }),
      'implementer Q2': change({ 'src/size.txt': '10 kB' }),
      judge: ({ call }) => (call.includes('judge-security-1') ? judged(finding('Orders can be forged.')) : judged()),
    },
  });
  expect(
    await answerCards(build, ({ kind }) => ({ approval: ['approve'], decision: ['option-1'] })[kind]),
  ).toMatchObject({
    state: 'done',
    verified: true,
  });
}

/** Has a task for each way in which work can need advice, a ruling or a person. */
async function stages(world) {
  const button = (id, kind) => [
    write(`src/${id}.txt`, `<button class="btn-${kind}">Save</button>`),
    completed([`src/${id}.txt`], { attestations: [{ point: 1, kept: true, file: `src/${id}.txt`, element: 'Save' }] }),
  ];
  const fixed = [{ aspect: 'prominence', element: 'the Save button', value: 'primary', essential: true }];
  const parts = ['x', 'y'].map((id) => task(id, { files: [`src/splits/${id}.txt`] }));
  const sources = [
    { file: 'STYLE.md', quote: 'with spaces' },
    { file: 'goal', quote: 'Add a file' },
  ];
  const build = await start(world, 'stages', {
    files: { ...PROJECT, 'STYLE.md': 'Indent with spaces.\n' },
    audit: true,
    cleanup: true,
    tasks: [
      ...['cleaned', 'audited', 'ruled', 'asks', 'stuck', 'disputed', 'compacted'].map((id) => task(id)),
      task('contradicts', { fixed }),
      task('unchecked', { fixed: [{ aspect: 'tone', element: 'the Save button', value: 'Warm' }] }),
      task('splits', { files: ['src/splits'] }),
    ],
    script: {
      implementer: small,
      auditor: submit({ verdict: 'approve', advice: 'It is sound.' }),
      'implementer cleaned': change({ 'src/cleaned.txt': lines(100) }, { bugs: ['The README names no licence.'] }),
      cleaner: [write('src/cleaned.txt', long()), submit({ summary: 'Less of it.' })],
      'implementer audited': inTurn(
        change({ 'src/audited.txt': lines(20) }),
        completed(['src/audited.txt'], { auditResponse: 'A table is slower.' }),
      ),
      'auditor audited': submit({ verdict: 'new-approach', advice: 'Use a table.' }),
      'implementer ruled': inTurn(asks('Tabs or spaces?'), asks('Tabs or spaces?'), small),
      'evaluator ruled': submit({ option: 1, reason: 'Both say so.', sources }),
      'implementer asks': inTurn(asks('And in YAML?'), small),
      'implementer stuck': submit({ status: 'failed', summary: 'It cannot be done.' }),
      // Its first run fails while a background command of its own is running.
      'coordinator stuck': inTurn(background('sleep 600'), ...Array(4).fill(submit({})), DEFAULT_SCRIPT.coordinator),
      'implementer disputed': ({ n }) => change({ 'src/disputed.txt': long(`try ${n}`) }),
      'reviewer disputed': fail('It holds a price as a float.'),
      'panelist disputed': fail('It leaks.'),
      'implementer compacted': inTurn(
        // The first command is too slow for a local activity, so an ordinary activity finishes it.
        bash('sleep 1'),
        bash('echo 2'),
        refuse(400, { code: 'context_length_exceeded', message: 'Too long.' }),
        small,
      ),
      'implementer contradicts': button('contradicts', 'secondary'),
      'implementer unchecked': button('unchecked', 'primary'),
      'implementer splits': submit({ status: 'split', summary: 'It is two things.', subtasks: parts }),
      'implementer splits.1': inTurn(change({ 'src/splits/x.txt': 'BROKEN' }), change({ 'src/splits/x.txt': 'x' })),
      'implementer splits.2': change({ 'src/splits/y.txt': 'y' }),
      learner: submit({
        lessons: [{ text: 'Prices are whole cents.', category: 'convention', severity: 'medium', event: 1 }],
      }),
    },
  });
  const choices = {
    audited: 'keep',
    asks: 'option-1',
    stuck: 'skip',
    disputed: 'accept',
    contradicts: 'accept',
  };
  const end = await answerCards(build, (card) => [card.task ? choices[card.task] : 'approve']);
  expect(end.state).toBe('done');
}

/** Is clarified, planned, steered, paused, fixed and revised, and is merged into a branch that has moved meanwhile. */
async function medium(world) {
  const later = gate();
  const surfaces = [contract('src/List.tsx', { states: [{ state: 'empty', shows: 'An invitation' }] })];
  const findings = ['It is too short.', 'It says too little.'].map((description) => ({
    description,
    files: ['src/A.txt'],
  }));
  const build = await start(world, 'medium', {
    // Tasks A and B each pass this check alone. Together they fail it, so the second to land must be rebased.
    files: { ...PROJECT, 'check.sh': '[ ! -f src/A.txt ] || ! grep -s alone src/B.txt\n' },
    profile: 'supervised',
    deliver: 'merge',
    script: {
      intake: inTurn(understood({ criteria: [] }), understood({ size: 'medium' })),
      planner: submit({ tasks: [task('A'), task('B'), task('page', { files: ['src/List.tsx'], surfaces })] }),
      'implementer A': change({ 'src/A.txt': 'a', 'src/unplanned.txt': 'a' }),
      'implementer B': inTurn(later.after(change({ 'src/B.txt': 'alone' })), change({ 'src/B.txt': 'together' })),
      'implementer page': change({ 'src/List.tsx': '<img src="a.png" />\n'.repeat(12) }),
      critic: submit({ warnings: ['The empty list says nothing.'] }),
      verifier: inTurn(submit({ met: false, evidence: 'I ran it.', findings }), met()),
      'implementer F1': change({ 'src/A.txt': 'a longer text' }),
      'implementer F2': completed([]),
    },
  });
  const { id, yard } = build;
  await yard.answer(id, (await build.card('clarification')).id, 'answer', { note: 'It must print hello.' });
  await build.until((status) => states(status).A === 'landed');
  await yard.steer(id, 'Keep it short.');
  await yard.pause(id);
  await yard.resume(id);
  await (await world.temporal()).workflow.getHandle(id).signal('decide', { card: 'none', option: 'approve' });
  later.open();
  await build.answer('approval', 'revise', { note: 'Make it blue.' });
  build.repo.commit({ 'src/other.txt': 'theirs' });
  expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done', delivered: 'merge' });
}

/** Spends its share and then its cap, has the cap raised, and is cancelled. Each call costs ten cents. */
async function budget(world) {
  const costly = (calls) => ({ calls, usage: { input: 1, output: 1000 } });
  const build = await start(world, 'budget', {
    ...{ profile: 'autonomous', unattended: true, parallel: 1 },
    ...{ budget: 1, model: 'm', price: '0,100', outputLimit: 999 },
    tasks: [task('A'), task('B')],
    script: {
      'implementer A': ({ n }) => costly([write('src/A.txt', `${n}`)]),
      'implementer B': inTurn(costly([asks('Tabs or spaces?')]), (request) => costly(small(request))),
      evaluator: refuse(400, { message: 'No.' }),
    },
  });
  await build.wait();
  await build.answer('budget', 'raise', { budget: 1.2 });
  await build.yard.cancel(build.id);
  await build.until(({ state }) => state === 'cancelled');
}

/** Is started without the name of its host, so it asks for one. It has a flaky and a failing check, and goes stale. */
async function hostless(world) {
  await world.model({ verifier: inTurn(unmet('It is empty.', ['src/F1.txt']), met()) });
  const yard = world.yard();
  // A client leaves the host out when it has no worker beside it.
  Object.defineProperty(yard.installation, 'hasWorker', { value: false });
  const flaky = '[ ! -f src/T1.txt ] || [ -f tried ] || { touch tried; false; }';
  const repo = world.repo({ ...PROJECT, '.gitignore': 'tried\n' }, 'hostless');
  await yard.start({ id: 'hostless', goal: 'Add a file', repo: repo.path, checks: [flaky, 'false'], timeout: '1s' });
  const build = world.attach({ id: 'hostless', yard: world.yard() });
  await build.until(({ state }) => state === 'stale');
  expect(await answerCards(build, ({ kind }) => kind === 'approval' && ['reject'])).toMatchObject({
    state: 'rejected',
  });
}

/** Builds a GitHub issue, and delivers a pull request that is then merged. */
async function tracked(world) {
  const github = await FakeGitHub.start(world);
  const issue = github.addIssue('Show totals', 'Baskets need one.');
  const repo = github.checkout(world.path('tracked'));
  const { end, yard } = await world.run({ id: 'tracked', repo, issue, goal: undefined, deliver: 'pr' });
  expect(end).toMatchObject({ state: 'done', delivered: 'pr' });
  github.merge(github.pulls[0]);
  await yard.sync('tracked');
  return ['tracked · trackers'];
}

/** Follows a pull request through one round, which ends a conflict and answers a comment. */
async function followed(world) {
  const github = await FakeGitHub.start(world);
  const options = { id: 'followed', repo: github.cloneUrl, deliver: 'pr', follow: true, followWait: 0 };
  const script = { 'implementer F1': change({ 'src/A.txt': 'both\n' }) };
  const { yard } = await world.run({ ...options, tasks: [task('A')], script });
  github.commitFiles('main', { 'src/A.txt': 'theirs\n' });
  github.say('issues/1/comments', 'owner', 'Add another file.');
  await until(() => github.comments.some(({ body }) => body.includes('To owner')), 500);
  github.merge(github.pulls[0]);
  await yard.sync('followed');
  return ['followed · trackers'];
}

/** Runs a deep self-review of a repository that passes for Nightyard's own, and then a light one from a Schedule. */
async function selfReview(world) {
  const repo = world.repo({ ...PROJECT, 'package.json': '{"name": "nightyard"}', 'workflows/build.ts': '' }, 'itself');
  await world.model({
    simplifier: submit({ proposals: [{ change: 'Shorten the app.', files: ['src/app.txt'], structural: false }] }),
    triager: submit({ stricter: [] }),
    implementer: change({ 'src/app.txt': 'one\n' }),
    adversary: pass(),
  });
  const reviews = world.yard().selfReview(repo.path);
  expect((await reviews.run({ mode: 'deep', autonomy: 'apply_local' })).applied).toHaveLength(1);

  const { schedules } = await reviews.install({ light: 'daily', deep: 'disabled' });
  const temporal = await world.temporal();
  const schedule = temporal.schedule.getHandle(schedules[0].scheduleId);
  await schedule.trigger();
  const { workflowId } = await until(async () => (await schedule.describe()).info.recentActions[0]?.action.workflow);
  await temporal.workflow.getHandle(workflowId).result();
  await reviews.uninstall();
  return [workflowId];
}

/** Applies one edit to a design context, as its page does. */
async function designBatch(world) {
  await world.model({ reconciler: [edit('DESIGN.md', 'Warm', 'Warm. Brisk'), submit({ summary: 'New tone.' })] });
  const repo = world.repo({ ...PROJECT, 'DESIGN.md': '# Tone\n\nWarm\n' }, 'design');
  const yard = world.yard();
  const link = new URL((await new DesignContext(repo.path).open(yard)).url);
  const post = async (action, body = {}) => {
    const url = new URL(`/api/design/${link.searchParams.get('project')}/${action}`, link);
    const headers = { authorization: `Bearer ${link.searchParams.get('token')}`, 'content-type': 'application/json' };
    const reply = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
    expect(reply.status, await reply.text()).toBe(200);
  };
  await post('stage', { field: 'answers.tone', value: 'Brisk' });
  await post('apply');
  const { id } = (await yard.list()).find(({ kind }) => kind === 'design');
  expect(await yard.wait(id)).toMatchObject({ state: 'done' });
}

/** Runs on a team's own servers, where a build can move between hosts. It has a ledger of its own. */
async function movable(world) {
  await outsideStack(world);
  await workerProcess(world);
  writeFileSync(world.path('notes.md'), 'Orders close at noon.\n');
  const build = await start(world, 'movable', {
    context: [world.path('notes.md')],
    script: { reviewer: inTurn(fail(), pass()) },
  });
  expect(await build.wait()).toMatchObject({ state: 'done', verified: true });
}

/** Is sent back for a test, and is then proven, with a search beside its verifier. */
async function proven(world) {
  const implementer = inTurn(change(DOUBLING), change({ ...DOUBLING, ...DOUBLING_TEST }));
  const tasks = [task('A', { files: ['**'], changesBehaviour: true })];
  const build = await start(world, 'proven', { files: TESTED, tasks, script: { implementer } });
  expect(await build.wait()).toMatchObject({ state: 'done', proof: { level: 'proven', complete: true } });
}

/** Has an outside agent. Its first task works until the others have made the build continue as new, which recalls it. */
async function outside(world) {
  // A fixture names no path of this machine, so Node is reached by a link.
  symlinkSync(process.execPath, world.path('node'));
  const build = await start(world, 'outside', {
    ...outsideAgent(),
    agents: { scripted: { command: [world.path('node'), ACP_AGENT] } },
    tasks: ['A', 'B', 'C', 'D'].map((id) => task(id)),
    historyEvents: 100,
    parallel: 2,
    script: {
      'implementer A': (request) =>
        request.text.includes('You were interrupted') ? small(request) : bash(`sleep 0.3; echo ${request.n}`),
      'reviewer B': inTurn(fail(), pass()),
    },
  });
  expect(await build.wait()).toMatchObject({ state: 'done', verified: true });
}

/** Starts one item, holds another whose host is away, and runs dry. */
async function queued(world) {
  await world.model();
  const [queue, repo] = [world.yard().queue(), world.repo().path];
  await queue.pause();
  for (const id of ['away', 'queued']) await queue.add({ id, goal: 'Add a file', repo, profile: 'bounded' });
  await world.sql(`update queue_items set host = 'away' where id = 'away'`);
  await queue.resume();
  await until(async () => (await world.sql('select from queue_items where reported')).length > 0, 500);
  await queue.remove('away');
  const [{ id }] = await world.sql('select id from ledger');
  return [`queue/${id}`];
}

/** Polls a label that no issue has. */
async function watched(world) {
  await world.model();
  const github = await FakeGitHub.start(world);
  const [queue, temporal] = [world.yard().queue(), await world.temporal()];
  const repo = world.repo();
  repo.git('remote', 'add', 'origin', github.cloneUrl);
  await queue.watch({ label: 'night', repo: repo.path });
  const findPoll = async () => {
    for await (const { type, status, workflowId } of temporal.workflow.list())
      if (type === 'watchLabel' && status.name === 'COMPLETED') return workflowId;
  };
  const poll = await until(findPoll, 500);
  await queue.unwatch({ repo: repo.path });
  return [poll];
}

/** The scenarios, by the name of the ledger that they write to. */
export const SCENARIOS = {
  local: [
    large,
    stages,
    medium,
    budget,
    hostless,
    tracked,
    followed,
    selfReview,
    designBatch,
    proven,
    outside,
    queued,
    watched,
  ],
  team: [movable],
};
