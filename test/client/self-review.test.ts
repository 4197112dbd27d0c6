import { readFileSync, rmSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { itemOf } from '../../core/learning/items.js';
import { classify } from '../../core/learning/proposal-rules.js';
import { repeatedSequences } from '../../core/learning/sequences.js';
import { PROJECT } from '../support/repo.js';
import { bash, change, fail, long, pass, refuse, submit, task } from '../support/script.js';
import { test, until } from '../support/world.js';

test.for([
  ['Explain the tests.', ['AGENTS.md'], 'SAFE'],
  ['Fold two helpers into one.', ['core/system/files.ts', 'test/files.test.ts'], 'SAFE'],
  ['Fold two helpers into one.', ['src/**'], 'RISKY'],
  ['Make a check reliable.', [], 'RISKY'],
  ['Tidy up.', ['package.json'], 'RISKY'],
  ['Tidy up.', ['db/001.sql'], 'RISKY'],
  ['Tidy up.', ['src/App.tsx'], 'RISKY'],
  ['Say where the password is kept.', ['AGENTS.md'], 'RISKY'],
  ['Tidy up.', ['workflows/phases/plan.ts'], 'DECISION'],
  ['Shorten it.', ['core/git/checkout.ts'], 'RISKY'],
  ['Shorten it.', ['core/ecosystems/records/node.ts'], 'RISKY'],
  ['Shorten it.', ['core/learning/proposal-rules.ts'], 'RISKY'],
  ['Tidy up.', ['bun.lockb'], 'RISKY'],
  ['Say: bun add left-pad', ['AGENTS.md'], 'RISKY'],
  ['Say: npm install left-pad', ['AGENTS.md'], 'RISKY'],
  ['Fold it into the implementer.', ['activities/roles/cleaner/role.ts'], 'DECISION'],
])('"%s" in %j is %s', ([text, files, level]) => expect(classify(text, files).class).toBe(level));

test('a sequence is the longest that three agents went through', () => {
  const runs = [
    ['ls', 'make gen && make fmt', 'make test'],
    ['make gen', 'cat x', 'make fmt', 'make test'],
    ['make gen', 'make fmt', 'make test', 'a', 'b'],
    ['a', 'b'],
  ];
  expect(repeatedSequences(runs)).toEqual([{ steps: ['make gen', 'make fmt', 'make test'], times: 3 }]);
});

describe.concurrent('a self-review', () => {
  test('on a Schedule queues what code finds; a deep one applies and pushes what stays SAFE', async ({ world }) => {
    const [repo, remote] = [world.repo(), world.path('remote.git')];
    repo.git('clone', '--bare', '--quiet', '.', remote);
    repo.git('remote', 'add', 'origin', remote);
    const script = {
      implementer: ({ task: id, n }) => [
        ...(n === 1 ? [bash('true && make test')] : []),
        ...change({ [`src/${id}.txt`]: long(`${n}`) }),
      ],
      reviewer: ({ task: id, n }) => (n === 1 && id !== 'C' ? fail('Lines must end in a full stop.') : pass()),
    };
    const { yard, model } = await world.run({ repo, tasks: ['A', 'B', 'C'].map((id) => task(id)), script });
    const reviews = yard.selfReview(repo.path);
    const calls = model.requests.length;
    expect(
      (await reviews.run({ mode: 'deep', dryRun: true })).proposals.map(({ proposal }) => proposal.origin),
    ).toEqual(['sequence', 'correction']);
    expect(await reviews.status()).toMatchObject({ installed: false, queue: [], reviews: [] });

    const { json: installed } = await world.cli([
      'self-review',
      'install',
      '--repo',
      repo.path,
      '--autonomy',
      'apply_push',
      '--json',
    ]);
    world.cleanups.push(() => reviews.uninstall());
    const { schedule: schedules } = await world.temporal();
    const [light, weekly] = installed.schedules.map(({ scheduleId }) => schedules.getHandle(scheduleId));
    expect((await weekly.describe()).spec.calendars).toMatchObject([
      { hour: [{ start: 3 }], dayOfWeek: [{ start: 'SUNDAY', end: 'SUNDAY' }] },
    ]);
    expect((await light.describe()).spec.calendars).toMatchObject([{ hour: [{ start: 9 }] }]);
    // Its own clock fires it, once.
    await light.update((schedule) => ({
      ...schedule,
      spec: { intervals: [{ every: '1s' }] },
      state: { remainingActions: 1 },
    }));
    const {
      queue,
      reviews: [first],
    } = await until(async () => [await reviews.status()].find((status) => status.reviews.length > 0), 500);
    expect(first).toMatchObject({
      mode: 'light',
      days: 7,
      applied: [],
      digest: expect.stringContaining('true && make test'),
    });
    expect(model.requests).toHaveLength(calls);

    const [sequence, correction] = queue.map(({ id }) => id);
    const keyless = await world.yard({ OPENAI_BASE_URL: undefined }).selfReview(repo.path).run({ mode: 'deep' });
    expect(keyless).toMatchObject({
      queued: [sequence, correction],
      digest: expect.stringContaining('the queue is kept. There is no key'),
    });

    model.script.triager = refuse(400, { message: 'No.' });
    expect(await reviews.run({ mode: 'deep' })).toMatchObject({ applied: [], queued: [sequence, correction] });

    Object.assign(model.script, {
      triager: submit({ stricter: [{ id: sequence, class: 'RISKY', reason: 'It hides a step.' }] }),
      'implementer T1': change({ 'AGENTS.md': 'End lines in a full stop.\n' }),
      reviewer: pass(),
    });
    const deep = await reviews.run({ mode: 'deep' });
    expect(deep).toMatchObject({
      days: 30,
      applied: [correction],
      queued: [sequence],
      undone: [],
      pushed: [correction],
    });
    expect(readFileSync(deep.file, 'utf8')).toMatch(
      /## Applied[\s\S]*## Queued\n\n.*\(RISKY\).*It hides a step.\n\n## Undone\n\nNothing.\n\n## Pushed\n\n.*\n$/,
    );
    expect(repo.git('--git-dir', remote, 'show', 'main:AGENTS.md')).toBe(repo.read('AGENTS.md').trim());
    const proposals = async (includeProposals) =>
      (await yard.tasks(repo.path).list({ includeProposals })).map(({ id }) => id);
    expect([await proposals(false), await proposals(true)]).toEqual([[], [sequence]]);
    expect((await reviews.install({ light: 'disabled', deep: 'daily' })).schedules).toMatchObject([
      { mode: 'deep', cadence: 'daily' },
    ]);
    expect(await reviews.uninstall()).toMatchObject({ installed: false, queue: [{ id: sequence }] });
  });

  test('finds waste, queues ten at a time when light, and builds nothing past its budget', async ({ world }) => {
    const { repo, yard, id, model } = await world.run({
      tasks: [task('A')],
      script: { triager: submit({ stricter: [] }) },
    });
    const { ledger } = await yard.session();
    const events = [
      ...Array.from({ length: 11 }, (_, n) => ({ kind: 'flaky', text: `\`make test-${n}\` passed on a second run.` })),
      ...Array(3).fill({ kind: 'gate-failed', text: 'The generated files were out of date.' }),
    ];
    await ledger.content.addEvents(
      id,
      events.map((event, n) => ({ key: `waste/${n}`, ...event })),
    );
    const reviews = yard.selfReview(repo.path);

    const { proposals } = await reviews.run({ mode: 'light', id: `${id}-light` });
    expect(proposals.map(({ proposal }) => proposal.class)).toEqual(['SAFE', ...Array(9).fill('RISKY')]);
    expect((await reviews.run({ mode: 'light', id: `${id}-light` })).proposals).toEqual(proposals);
    const deep = await reviews.run({ mode: 'deep', autonomy: 'apply_local', budget: 0.05 });
    expect([deep.proposals.length, deep.queued.length, model.of('triager').length]).toEqual([2, 12, 1]);
    expect(model.of('implementer', 'T1')).toEqual([]);
    rmSync(repo.path, { recursive: true });
    expect(await reviews.uninstall()).toMatchObject({ installed: false });
  });

  test("of Nightyard's own source changes it under guard, undoes a failure, and audits again", async ({ world }) => {
    const repo = world.repo({ ...PROJECT, 'package.json': '{"name": "nightyard"}', 'workflows/build.ts': '' });
    const proposal = (text, file, structural = false) => ({ change: text, files: [file], structural });
    const model = await world.model({
      simplifier: submit({
        proposals: [
          proposal('Shorten the app.', 'src/app.txt'),
          proposal('Halve the readme.', 'README.md'),
          proposal('Fold two steps.', 'src/a.txt', true),
        ],
      }),
      triager: submit({ stricter: [{ id: itemOf('proposal', 'Fold two steps.').id, class: 'SAFE', reason: 'Fine.' }] }),
      'implementer F1': change({ 'src/other.txt': 'x' }),
      'implementer T1': ({ text }) =>
        change(text.includes('Shorten the app') ? { 'src/app.txt': 'one\n' } : { 'README.md': `#${Math.random()}\n` }),
      adversary: fail('Line two had a use.'),
    });
    model.script.verifier = ({ text }) => {
      const met = !text.includes('Halve') || text.includes('other.txt');
      return submit({ met, evidence: 'I looked.', findings: [{ description: 'More.', files: ['src/other.txt'] }] });
    };
    const yard = world.yard();
    const reviews = yard.selfReview(repo.path);
    const first = await reviews.run({ mode: 'deep', autonomy: 'apply_push' });

    const [shorten, halve, fold] = first.proposals;
    expect(first).toMatchObject({ applied: [shorten.id], undone: [halve.id], queued: [fold.id], pushed: [] });
    expect(first.digest).toMatch(
      /The push was refused[\s\S]*Review: pass. Adversary: fail. - major: Line two[\s\S]*\(DECISION\)/,
    );
    expect(halve.proposal.failure).toContain('not classed for: src/other.txt');
    expect([repo.read('src/app.txt'), repo.read('README.md')]).toEqual(['one\n', PROJECT['README.md']]);
    expect(readFileSync(`${world.env.NIGHTYARD_HOME}/stack/changes-itself`, 'utf8')).toBe('');
    const [build] = shorten.proposal.builds;
    expect(await yard.report(build)).toMatch(/\| T1: Shorten the app. \| pass \| fail/);
    const bundle = first.file.replace(/[^/]+$/, `${build}.bundle`);
    expect(repo.git('bundle', 'list-heads', bundle)).toContain(`${repo.git('rev-parse', 'main^')} refs/heads/main`);

    model.script.simplifier = submit({
      proposals: [],
      audits: [{ id: shorten.id, holds: false, remark: 'Two is missed.' }],
    });
    const second = await reviews.run({ mode: 'deep', autonomy: 'apply_local' });
    expect(second).toMatchObject({
      applied: [],
      undone: [],
      proposals: [{ proposal: { origin: 'audit', class: 'DECISION' } }],
    });
    expect(model.of('implementer')).toHaveLength(3);
    await expect(yard.start({ repo: repo.path, task: halve.id })).rejects.toThrow('Give your diagnosis');
    expect(await reviews.diagnose(halve.id, 'Keep the title.')).toMatchObject({ proposal: { state: 'queued' } });
  });
});
