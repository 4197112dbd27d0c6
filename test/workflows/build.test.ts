import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, gate, inTurn, long, submit, task, understood, write } from '../support/script.js';
import { optionsOf, states, test, until } from '../support/world.js';

describe.concurrent('a build', () => {
  test('takes a small goal to one verified commit, with no planner', async ({ world }) => {
    const { id, end, model, repo } = await world.run({ files: { ...PROJECT, 'AGENTS.md': 'Always use tabs.' } });

    const commit = repo.git('rev-parse', `nightyard/${id}`);
    expect(end).toMatchObject({
      state: 'done',
      verified: true,
      branch: `nightyard/${id}`,
      base: repo.git('rev-parse', 'main'),
      cards: [],
    });
    expect(end.tasks).toEqual([
      {
        id: 'T1',
        title: 'The app has a new file.',
        state: 'landed',
        attempts: 1,
        commit,
        reviews: [{ kind: 'fast', verdict: 'pass' }],
      },
    ]);
    expect(repo.git('log', '--format=%an <%ae>|%cn|%B', `main..${commit}`)).toBe(
      `Repo Owner <owner@example.invalid>|Repo Owner|Do the work\n\nIt is done.\n\nNightyard-Build: ${id}\nNightyard-Task: T1`,
    );
    expect(repo.changed(end)).toEqual(['src/T1.txt']);
    expect(
      model.requests.map(({ role, task, body, limit, tools }) => [role, task, body.model, limit, tools.join()]),
    ).toEqual([
      ['intake', undefined, 'gpt-6-luna', 16384, 'read,bash,submit'],
      ['implementer', 'T1', 'gpt-6.2-sol', 16384, 'read,write,edit,bash,submit'],
      ['reviewer', 'T1', 'gpt-6-luna', 16384, 'read,bash,submit'],
      ['verifier', undefined, 'gpt-6-luna', 16384, 'read,bash,submit'],
    ]);
    for (const { headers, text } of model.requests) {
      expect(headers['x-nightyard-build']).toBe(id);
      expect(text).toContain('Always use tabs.');
    }
  });

  test("leaves the user's files, index, stash, HEAD and config as they were", async ({ world }) => {
    const repo = world.repo();
    repo.write({ 'README.md': 'stashed' });
    repo.git('stash');
    repo.write({ 'src/app.txt': 'staged' });
    repo.git('add', '.');
    repo.write({ 'src/app.txt': 'unstaged', 'notes.txt': 'untracked' });
    const snapshot = () => [
      repo.git('status', '--porcelain=2', '--branch'),
      repo.git('stash', 'list'),
      ...['src/app.txt', 'notes.txt', '.git/config'].map((name) => repo.read(name)),
    ];
    const before = snapshot();
    const implementer = [
      bash(`git reset --hard; git clean -fdx; git stash clear; rm -rf ${repo.path}`),
      ...change({ 'src/new.txt': long() }),
    ];

    const { end } = await world.run({ repo, script: { implementer } });

    expect(snapshot()).toEqual(before);
    expect(repo.git('for-each-ref', '--format=%(refname)').split('\n')).toEqual([
      'refs/heads/main',
      `refs/heads/${end.branch}`,
      'refs/stash',
    ]);
    expect(repo.show(end, 'src/app.txt')).toBe('one\ntwo\nthree');
    expect(world.said.join()).toContain('uncommitted changes');
  });

  test('has a medium goal planned, and sends a bad plan back as an invalid result', async ({ world }) => {
    const planner = inTurn(
      submit({ tasks: [task('A', { dependsOn: ['B'] }), task('B', { dependsOn: ['A'] })] }),
      submit({ tasks: [task('A', { acceptance: [] })] }),
      submit({ tasks: [task('B', { dependsOn: ['A'], tier: 'premium' }), task('A', { tier: 'economy' })] }),
    );
    const { end, model, repo } = await world.run({ script: { intake: understood({ size: 'medium' }), planner } });

    expect(model.of('planner')[1].news).toContain('cycle: A → B → A');
    expect(model.of('planner')[2].news).toContain('at least one criterion');
    expect(repo.landed(end)).toEqual(['A', 'B']);
    const models = ['planner', 'implementer', 'verifier'].flatMap((role) => [
      ...new Set(model.of(role).map(({ body }) => body.model)),
    ]);
    expect(models).toEqual(['gpt-6.2-sol', 'gpt-6-luna', 'gpt-6.3-astra', 'gpt-6.2-sol']);
  });
});

describe.concurrent('intake', () => {
  test('blocks on one card for all failed dimensions, and runs again with the answer', async ({ world }) => {
    const vague = understood({
      scope: [],
      needs: ['sh', 'no-such-program'],
      questions: [{ dimension: 'goal', question: 'Which colour?' }],
    });
    const build = await world.run({
      script: { intake: inTurn(vague, understood({ assumptions: ['Dark mode is left alone.'] })) },
    });

    const [card] = build.end.cards;
    expect(build.end).toMatchObject({ state: 'waiting', phase: 'intake', tasks: [] });
    expect(card.question).toBe(
      'Nightyard needs more from you before it can start to build:\n- goal: Which colour?\n- scope: It is not clear which files should change.\n- capabilities: The program "no-such-program" is not on the PATH. Install it.',
    );
    expect(optionsOf(card)).toEqual(['answer', 'cancel']);
    await expect(build.yard.answer(build.id, card.id, 'answer')).rejects.toThrow('needs a note');

    expect(await build.answer('clarification', 'answer', { note: 'Make it teal' })).toMatchObject({ state: 'done' });
    for (const request of [build.model.of('intake')[1], build.model.of('verifier')[0]])
      expect(request.text).toContain('Make it teal');
    expect(await build.yard.report(build.id)).toMatch(
      /^# .*\n\n\*\*Passing:.*\n\n## Assumptions\n\n- Dark mode is left alone\./,
    );
  });

  test('cannot change the repository that it reads', async ({ world }) => {
    const intake = inTurn([write('x.txt', 'x'), bash('touch y.txt; ls')], understood());
    const { model } = await world.run({ script: { intake } });

    const [written, touched] = model.of('intake')[1].results;
    expect(written).toContain('There is no tool "write"');
    expect(touched).toMatch(/Read-only file system\nMakefile\nREADME.md\ncheck.sh\nsrc$/);
  });

  test('takes its own recommendation in place of a question when unattended', async ({ world }) => {
    const intake = understood({ questions: [{ dimension: 'goal', question: 'Which colour?', recommended: 'Teal.' }] });
    const { id, end, yard } = await world.run({ script: { intake }, unattended: true, profile: undefined });

    expect(end).toMatchObject({ state: 'done', budget: { capUsd: 10 } });
    expect(await yard.report(id)).toContain('Which colour? Assumed: Teal.');
  });

  test("passes a small goal's risk to its task", async ({ world }) => {
    const { model } = await world.run({ script: { intake: understood({ risk: ['data'] }) } });

    expect(model.of('panelist')).toHaveLength(3);
  });
});

describe.concurrent('the task graph', () => {
  test('starts a task once its own dependencies have landed, and never beside an overlapping one', async ({
    world,
  }) => {
    const slow = gate();
    const tasks = [
      task('A', { files: ['src/A.txt', 'docs/**'] }),
      task('B'),
      task('C', { dependsOn: ['B'] }),
      task('D', { files: ['src/D.txt', 'docs/x.md'] }),
    ];
    const build = await world.start({
      tasks,
      script: { 'implementer A': slow.after(change({ 'src/A.txt': long() })) },
    });

    const during = await build.until((status) => states(status).C === 'landed');
    expect(states(during)).toEqual({ A: 'running', B: 'landed', C: 'landed', D: 'pending' });
    expect(build.repo.landed(during)[0]).toBe('B');
    slow.open();

    expect(build.repo.landed(await build.wait())).toEqual(['B', 'C', 'A', 'D']);
    expect(build.model.of('intake').concat(build.model.of('planner'))).toEqual([]);
  });

  test('starts eight tasks together, and no more than --parallel', async ({ world }) => {
    const all = gate();
    const tasks = [...'ABCDEFGHI'].map((id) => task(id));
    const build = await world.start({
      tasks,
      parallel: 8,
      script: { implementer: all.after(({ task: id }) => change({ [`src/${id}.txt`]: id })) },
    });

    await until(() => build.model.requests.length === 8);
    expect(Object.values(states(await build.status()))).toEqual([...Array(8).fill('running'), 'pending']);
    all.open();

    const end = await build.wait();
    expect(build.repo.landed(end).sort().join('')).toBe('ABCDEFGHI');
    expect(build.repo.git('branch', '--format=%(refname:short)').split('\n')).toEqual(['main', end.branch]);
  });
});
