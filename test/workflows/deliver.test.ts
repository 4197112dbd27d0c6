import { existsSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { PROJECT, Repo } from '../support/repo.js';
import {
  bash,
  change,
  completed,
  gate,
  inTurn,
  long,
  met,
  submit,
  task,
  understood,
  unmet,
  write,
} from '../support/script.js';
import { EXTRA, optionsOf, states, test, until } from '../support/world.js';

const tasks = [task('A')];

describe.concurrent('verification', () => {
  test("gives a fresh verifier the user's words, and makes fix tasks of its findings for two rounds", async ({
    world,
  }) => {
    const verifier = inTurn(bash('cat src/A.txt; touch src/mine'), ({ n }) =>
      unmet(`Finding ${n}`, [`src/F${n - 1}.txt`]),
    );
    const { end, model, repo } = await world.run({ goal: 'The very words of the user', tasks, script: { verifier } });

    expect(model.of('verifier')[0].text).toContain('The very words of the user');
    expect(model.of('verifier')[1].news).toContain('A try 1 0');
    expect(model.of('implementer', 'F1')[0].text).toContain('Finding 2');
    expect(repo.changed(end)).toEqual(['src/A.txt', 'src/F1.txt', 'src/F2.txt']);
    expect(end).toMatchObject({
      state: 'waiting',
      verified: false,
      cards: [{ kind: 'approval', question: expect.stringContaining('Finding 4') }],
    });
  });

  test('does not trust a pass that leaned on an ignored file', async ({ world }) => {
    const files = {
      ...PROJECT,
      '.gitignore': 'crutch\n',
      'check.sh': '[ ! -f src/A.txt ] || [ -f crutch ] || [ -f src/F1.txt ]\n',
    };
    const { end, model } = await world.run({
      files,
      tasks,
      script: { 'implementer A': [write('crutch', ''), ...change({ 'src/A.txt': 'a' })] },
    });

    expect(model.of('implementer', 'F1')[0].text).toContain('Make `make test` pass in a fresh checkout');
    expect(end).toMatchObject({ state: 'done', verified: true });
  });

  test(
    'fixes a setup that landed work has broken, and cancels a second fix for the same defect',
    EXTRA,
    async ({ world }) => {
      const script = {
        'implementer A': change({ 'prep.sh': 'exit 1' }),
        'implementer F1': change({ 'prep.sh': 'true # fixed' }),
        'implementer F2': completed([]),
        verifier: inTurn(unmet('Setup fails', ['prep.sh']), met()),
      };
      const { end } = await world.run({
        files: { ...PROJECT, 'prep.sh': 'true' },
        setup: 'sh prep.sh',
        tasks: [task('A', { files: ['prep.sh'] })],
        script,
      });

      expect([end.verified, states(end)]).toEqual([true, { A: 'landed', F1: 'landed', F2: 'cancelled' }]);
    },
  );

  test('reuses a pass from a fresh workspace', EXTRA, async ({ world }) => {
    const { id, end, repo } = await world.run({ tasks: [task('A'), task('B')] });

    const runs = await world.sql('select fresh from check_runs where build = $1 and tree = $2', [
      id,
      repo.git('rev-parse', `${end.branch}^{tree}`),
    ]);
    expect(runs).toEqual([{ fresh: true }]);
    expect(end.verified).toBe(true);
  });

  test('is never true without checks', async ({ world }) => {
    const { end } = await world.run({ files: { 'README.md': 'x' }, tasks });

    expect(end).toMatchObject({
      verified: false,
      cards: [{ kind: 'approval', question: expect.stringContaining('no checks') }],
    });
  });
});

describe.concurrent('a supervised build', () => {
  test('asks for approval, makes one fix task of a revision, and verifies again', async ({ world }) => {
    const build = await world.run({ tasks, profile: undefined });
    expect(build.end).toMatchObject({ state: 'waiting', phase: 'deliver', verified: true, budget: { capUsd: 2 } });
    expect(optionsOf(build.end.cards[0])).toEqual(['approve', 'revise', 'reject']);

    const revised = await build.answer('approval', 'revise', { note: 'Make it blue' });
    expect(states(revised)).toEqual({ A: 'landed', F1: 'landed' });
    for (const role of ['implementer', 'verifier']) expect(build.model.of(role)[1].text).toContain('Make it blue');
    expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done', verified: true });
  });

  test('keeps its branch when rejected, and merges nothing', async ({ world }) => {
    const build = await world.run({ tasks, profile: 'supervised', deliver: 'merge' });

    const end = await build.answer('approval', 'reject');
    expect(end.state).toBe('rejected');
    expect(build.repo.landed(end)).toEqual(['A']);
    expect(build.repo.git('rev-parse', 'main')).toBe(end.base);
  });
});

describe.concurrent('delivery by merge', () => {
  /** Runs a build during which the user does something. */
  async function meanwhile(world, act, script = {}, files = PROJECT) {
    const late = gate();
    const build = await world.start({
      files,
      tasks: [task('A', { files: ['src/**'] })],
      deliver: 'merge',
      script: { verifier: late.after(met()), ...script },
    });
    await until(() => build.model.of('verifier').length > 0);
    const acted = act(build.repo);
    late.open();
    return { ...build, acted, end: await build.wait() };
  }

  test('fast-forwards with hooks off, around unrelated edits', async ({ world }) => {
    const hook = '#!/bin/sh\ntouch "$(git rev-parse --git-dir)/hook-ran"\n';
    const { end, repo } = await meanwhile(world, (user) =>
      user.write({ 'README.md': 'edited', '.git/hooks/post-merge': hook, '.git/hooks/reference-transaction': hook }),
    );

    expect(end).toMatchObject({ state: 'done', delivered: 'merge' });
    expect(repo.git('rev-parse', 'main')).toBe(end.tasks[0].commit);
    expect(repo.git('status', '--porcelain')).toBe(' M README.md');
    expect(existsSync(`${repo.path}/.git/hook-ran`)).toBe(false);
  });

  test('merges and checks first if the target has moved', async ({ world }) => {
    const { id, end, repo, acted } = await meanwhile(world, (user) => user.commit({ 'src/other.txt': 'theirs' }));

    expect(repo.git('log', '-1', '--format=%H %P', 'main')).toBe(`${end.tip} ${end.tasks[0].commit} ${acted}`);
    expect(
      await world.sql('select outcome from check_runs where build = $1 and tree = $2', [
        id,
        repo.git('rev-parse', 'main^{tree}'),
      ]),
    ).toEqual([{ outcome: 'passed' }]);
    expect(end).toMatchObject({ state: 'done', verified: true });
  });

  test('makes a fix task of a conflict', async ({ world }) => {
    const fixer = inTurn(
      [write('src/note.txt', 'x'), completed(['src/note.txt'])],
      [bash('rm src/note.txt'), ...change({ 'src/A.txt': 'both\n' })],
    );
    const { end, repo, model, acted } = await meanwhile(
      world,
      (user) => user.commit({ 'src/A.txt': 'theirs\n', 'b.txt': 'b' }),
      { 'implementer F1': fixer },
    );

    expect(model.of('implementer', 'F1')[1].news).toContain('still hold conflict markers: src/A.txt');
    expect(end).toMatchObject({ state: 'done', delivered: 'merge', verified: true });
    expect([repo.read('src/A.txt'), repo.read('b.txt')]).toEqual(['both\n', 'b']);
    expect(repo.git('log', '-1', '--format=%P', 'main')).toBe(`${end.tasks[0].commit} ${acted}`);
  });

  test('makes a fix task of a check that the merge breaks', EXTRA, async ({ world }) => {
    const { end, repo } = await meanwhile(world, (user) => user.commit({ 'src/b.txt': 'BROKEN' }), {
      'implementer F1': change({ 'src/b.txt': 'fixed' }),
    });

    expect(end).toMatchObject({ state: 'done', delivered: 'merge' });
    expect(repo.read('src/b.txt')).toBe('fixed');
  });

  test('delivers the branch and the command if local edits are in the way', async ({ world }) => {
    const { end, repo } = await meanwhile(world, (user) => user.write({ 'src/A.txt': 'mine' }));

    expect(end).toMatchObject({
      state: 'done',
      delivered: 'branch',
      outcome: expect.stringContaining(`merge ${end.branch}`),
    });
    expect([repo.read('src/A.txt'), repo.git('rev-parse', 'main')]).toEqual(['mine', end.base]);
  });
});

describe.concurrent('the branch', () => {
  test('may be checked out while work goes on; delivery asks only because it lacks the tip', async ({ world }) => {
    const late = gate();
    const build = await world.start({
      tasks: [task('A'), task('B')],
      script: { 'implementer B': late.after(change({ 'src/B.txt': 'b' })) },
    });
    await until(() => build.repo.git('branch', '--list', 'nightyard/*'));
    build.repo.git('checkout', '--quiet', `nightyard/${build.id}`);
    late.open();

    const held = await build.wait();
    expect(held).toMatchObject({
      phase: 'deliver',
      verified: true,
      cards: [{ kind: 'blocked', question: expect.stringContaining('checked out') }],
    });
    expect(build.repo.landed(held)).toEqual(['A']);
    build.repo.git('checkout', '--quiet', 'main');
    expect(build.repo.landed(await build.answer('blocked', 'retry'))).toEqual(['A', 'B']);
  });

  test('reaches a URL only once it is approved', async ({ world }) => {
    const source = world.repo();
    source.git('clone', '--quiet', '--bare', '.', world.path('remote.git'));
    const remote = new Repo(world.path('remote.git'), world.env);
    const build = await world.run({ repo: `file://${remote.path}`, tasks, profile: 'supervised' });
    expect(remote.git('branch', '--list', 'nightyard/*')).toBe('');

    const end = await build.answer('approval', 'approve');
    expect(remote.landed(end)).toEqual(['A']);
    expect(remote.git('log', '-1', '--format=%an', end.branch)).toBe('Global User');
  });

  test('begins at --base; and --from goes on from its tip, with its settings and its report', async ({ world }) => {
    const repo = world.repo();
    const old = repo.git('rev-parse', 'HEAD');
    repo.commit({ 'later.txt': 'x' });
    const first = await world.run({
      repo,
      base: 'HEAD~1',
      goal: 'The first goal',
      tasks,
      model: 'tiny',
      price: '1,2',
      budget: 7,
    });
    expect(first.end.base).toBe(old);

    const { id } = await first.yard.start({ from: first.id, goal: 'The second goal' });
    const second = await first.yard.wait(id);
    expect(second).toMatchObject({ state: 'done', base: first.end.tip, repo: repo.path, budget: { capUsd: 7 } });
    expect(first.model.of('intake')[0]).toMatchObject({
      body: { model: 'tiny' },
      text: expect.stringMatching(/The first goal[\s\S]*## Tasks[\s\S]*The second goal/),
    });
  });
});

describe.concurrent('a new project', () => {
  test('runs its first task alone, takes its checks from that, and is merged', async ({ world }) => {
    const scaffold = gate();
    const script = {
      intake: understood({ size: 'medium' }),
      planner: submit({
        tasks: [task('A', { files: Object.keys(PROJECT) }), task('B', { files: ['src/B.txt', 'go.mod'] })],
      }),
      'implementer A': scaffold.after(inTurn(change({ ...PROJECT, 'src/app.txt': 'BROKEN' }), change(PROJECT))),
      'implementer B': change({ 'src/B.txt': long(), 'go.mod': 'not a module' }),
    };
    const build = await world.start({ repo: world.path('new/app'), script, setup: '' });
    await until(() => build.model.of('implementer').length > 0);
    expect(states(await build.status())).toEqual({ A: 'running', B: 'pending' });
    scaffold.open();

    const end = await build.wait();
    const project = new Repo(world.path('new/app'), world.env);
    expect(build.model.of('implementer', 'A').map(({ news }) => news)).toEqual([
      expect.stringContaining('a real test'),
      expect.stringContaining('`make test` failed'),
    ]);
    expect(end).toMatchObject({ state: 'done', verified: true, delivered: 'merge' });
    expect((await build.yard.checks(build.id)).map(({ command }) => command)).toEqual(['make test']);
    expect([project.read('src/B.txt'), project.git('status', '--porcelain'), project.git('rev-parse', 'main')]).toEqual(
      [long(), '', end.tip],
    );
  });
});
