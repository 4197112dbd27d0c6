import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, change, completed, gate, inTurn, long, submit, task, understood, write } from '../support/script.js';
import { EXTRA, optionsOf, states, test, verdicts } from '../support/world.js';

const feedback = (model, id) =>
  model
    .of('implementer', id)
    .slice(1)
    .map(({ news }) => news);

describe.concurrent('the gates', () => {
  test('send back an empty diff, a false claim, a change outside the allowed paths and a failing check', async ({
    world,
  }) => {
    const implementer = inTurn(
      completed([]),
      [write('src/A.txt', long()), write('src/junk.txt', 'x'), completed(['src/A.txt', 'src/ghost.txt'])],
      completed(['src/A.txt', 'src/junk.txt']),
      [bash('rm src/junk.txt'), ...change({ 'src/A.txt': 'BROKEN' })],
      change({ 'src/A.txt': long() }),
    );
    const { end, model, repo } = await world.run({ tasks: [task('A')], script: { implementer } });

    expect(feedback(model)).toEqual([
      expect.stringContaining('The diff is empty'),
      expect.stringMatching(/not in "files": src\/junk.txt[\s\S]*not in the diff.*src\/ghost.txt/),
      expect.stringContaining('outside your allowed paths (src/A.txt): src/junk.txt'),
      expect.stringMatching(/`make test` failed \(exit code 2\):\nsrc\/A.txt/),
    ]);
    expect(end.tasks[0]).toMatchObject({ attempts: 5, reviews: [{ kind: 'fast', verdict: 'pass' }] });
    expect(repo.changed(end)).toEqual(['src/A.txt']);
  });

  test("run the repository's hooks, and deliver what they make of the commit", async ({ world }) => {
    const repo = world.repo();
    repo.write({
      '.git/hooks/pre-commit':
        '#!/bin/sh\nif git grep --cached -q MARKER; then echo no markers please; exit 1; fi\necho tidied >> src/A.txt; git add src/A.txt\n',
      '.git/hooks/commit-msg': '#!/bin/sh\necho "Change-Id: 42" >> "$1"\n',
    });
    const implementer = inTurn(
      [bash('git config core.hooksPath /dev/null'), ...change({ 'src/A.txt': 'MARKER\n' })],
      change({ 'src/A.txt': 'clean\n' }),
    );
    const { end, model } = await world.run({ repo, tasks: [task('A')], script: { implementer } });

    expect(feedback(model)).toEqual([
      expect.stringMatching(/hooks refused the commit \(exit code 1\):\nno markers please/),
    ]);
    expect(repo.show(end, 'src/A.txt')).toBe('clean\ntidied');
    expect(repo.git('log', '-1', '--format=%(trailers)', end.branch)).toBe(
      `Nightyard-Build: ${end.id}\nNightyard-Task: A\nChange-Id: 42`,
    );
  });

  test('do not pass over the hooks when setup fails just once', EXTRA, async ({ world }) => {
    const repo = world.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n[ ! -f src/A.txt ]\n' });
    const setup = '[ ! -f go.sum ] || [ -f ~/tried ] || { touch ~/tried; exit 1; }';
    const work = change({ 'go.sum': '', 'src/A.txt': 'a' });
    const implementer = inTurn(work, work, submit({ status: 'blocked', summary: 'The hook.' }));
    const { model } = await world.run({ repo, setup, tasks: [task('A', { files: ['**'] })], script: { implementer } });

    expect(feedback(model)).toEqual([expect.stringContaining('~/tried'), expect.stringContaining('hooks refused')]);
  });

  test('let a lock file go with its manifest', async ({ world }) => {
    const implementer = [write('package-lock.json', '{}'), ...change({ 'package.json': '{"name":"x"}' })];
    const { end, repo } = await world.run({ tasks: [task('A', { files: ['package.json'] })], script: { implementer } });

    expect(end.tasks[0].attempts).toBe(1);
    expect(repo.changed(end)).toEqual(['package-lock.json', 'package.json']);
  });

  test("widen a model's allowed paths only to paths that no unfinished task holds, and tell the reviewer", async ({
    world,
  }) => {
    const script = {
      intake: understood({ size: 'medium' }),
      planner: submit({ tasks: [task('A'), task('B', { dependsOn: ['A'] })] }),
      'implementer A': inTurn(change({ 'src/A.txt': 'a', 'src/B.txt': 'b' }), [
        bash('rm src/B.txt'),
        ...change({ 'src/A.txt': 'a', 'free.txt': 'f' }),
      ]),
    };
    const { end, model, repo } = await world.run({ script });

    expect(feedback(model, 'A')).toEqual([expect.stringContaining('src/B.txt (held by B)')]);
    expect(model.of('reviewer', 'A')[0].text).toContain('free.txt: outside the allowed paths, which were widened');
    expect(repo.git('show', '--format=', '--name-only', end.tasks[0].commit)).toBe('free.txt\nsrc/A.txt');
  });

  test('pass an old failure on to a reviewer, refuse a new one, and leave the build unverified', async ({ world }) => {
    const check = 'for f in $(grep -rl BROKEN src); do echo "not ok 1 - $f"; bad=1; done; [ -z "$bad" ]\n';
    const files = { ...PROJECT, 'check.sh': check, 'src/old.txt': 'BROKEN' };
    const implementer = inTurn(change({ 'src/A.txt': 'BROKEN' }), change({ 'src/A.txt': 'fine' }));
    const build = await world.run({ files, tasks: [task('A')], script: { implementer } });

    expect(feedback(build.model)).toEqual([expect.stringContaining('not ok 1 - src/A.txt')]);
    expect(build.model.of('reviewer')[0].text).toContain('`make test` fails as it did before this work');
    expect(build.end).toMatchObject({
      state: 'waiting',
      verified: false,
      cards: [{ kind: 'approval', question: expect.stringContaining('as it did on the base') }],
    });
    expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done', verified: false });
    expect(await build.yard.report(build.id)).toContain(
      `| \`make test\` | failed, as on the base | 2 | ${build.end.tip} |`,
    );
  });

  for (const [unattended, rounds, options] of [
    [false, 5, {}],
    [true, 25, EXTRA],
  ])
    test(`fail a brief after ${rounds} rounds (unattended: ${unattended})`, options, async ({ world }) => {
      const implementer = ({ text }) =>
        text.includes('Rewritten brief') ? change({ 'src/A.txt': 'a' }) : completed([]);
      const { end, model } = await world.run({ tasks: [task('A')], script: { implementer }, unattended });

      expect(model.requests.findIndex(({ role }) => role === 'coordinator')).toBe(rounds);
      expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: rounds + 1 }] });
    });
});

describe.concurrent('a brief that has failed', () => {
  const givesUp = submit({ status: 'failed', summary: 'The API does not exist.' });

  test('is rewritten for a fresh implementer in a fresh workspace', async ({ world }) => {
    const script = {
      implementer: inTurn([write('src/junk.txt', 'x'), givesUp], change({ 'lib/new.txt': long() })),
      coordinator: submit({ brief: 'Use the other API.', files: ['lib/**'] }),
    };
    const { end, model, repo } = await world.run({ script });

    expect(model.of('coordinator')[0].text).toContain('The API does not exist.');
    const { messages, text } = model.of('implementer')[1];
    expect(messages).toHaveLength(2);
    expect(text).toMatch(/Use the other API\.[\s\S]*The file is there\.[\s\S]*lib\/\*\*/);
    expect(repo.changed(end)).toEqual(['lib/new.txt']);
    expect(Object.keys(end.budget.byRole)).toContain('coordinator');
  });

  test('is stuck with the last refusal on its card, if the gates keep refusing it', EXTRA, async ({ world }) => {
    const { end } = await world.run({ tasks: [task('A')], script: { implementer: completed(['src/A.txt']) } });

    expect(end.cards).toMatchObject([
      { kind: 'stuck', question: expect.stringMatching(/last refusal.*diff is empty/) },
    ]);
  });

  test('is stuck after three rewrites, and can go to the next tier with three more', async ({ world }) => {
    const build = await world.run({ tasks: [task('A')], script: { implementer: givesUp } });
    expect(optionsOf(build.end.cards[0])).toEqual(['reassign', 'skip', 'cancel']);
    expect(build.model.of('coordinator')).toHaveLength(3);

    const again = await build.answer('stuck', 'reassign');
    expect(again).toMatchObject({
      state: 'waiting',
      cards: [{ kind: 'stuck' }],
      tasks: [{ state: 'waiting', attempts: 8 }],
    });
    expect(build.model.of('implementer').map(({ body }) => body.model)).toEqual([
      ...Array(4).fill('gpt-6.2-sol'),
      ...Array(4).fill('gpt-6.3-astra'),
    ]);
    expect(await build.answer('stuck', 'cancel')).toMatchObject({
      state: 'cancelled',
      cards: [],
      tasks: [{ state: 'cancelled' }],
    });
  });

  test('holds up only what depends on it; skipping it skips that too, for good', async ({ world }) => {
    const tasks = [task('A'), task('B', { dependsOn: ['A'] }), task('C', { dependsOn: ['B'] }), task('D')];
    const verifier = submit({
      met: false,
      evidence: 'A is missing.',
      findings: [{ description: 'Add A', files: ['src/A.txt'] }],
    });
    const build = await world.run({ tasks, parallel: 1, script: { 'implementer A': givesUp, verifier } });
    expect(states(build.end)).toEqual({ A: 'waiting', B: 'pending', C: 'pending', D: 'landed' });

    const after = await build.answer('stuck', 'skip');
    expect(states(after)).toEqual({ A: 'skipped', B: 'skipped', C: 'skipped', D: 'landed' });
    expect(after).toMatchObject({ verified: false, cards: [{ kind: 'approval' }] });
    expect(await build.yard.report(build.id)).toMatch(
      /## Gaps\n\n- A was skipped.*\n- B was skipped \(it depends on A\)/,
    );
  });
});

describe.concurrent('an implementer that is blocked', () => {
  const asks = submit({ status: 'blocked', summary: 'Tabs or spaces?', options: ['Tabs', 'Spaces'] });

  test('opens a blocked card, and goes on with the note', async ({ world }) => {
    const implementer = inTurn(
      submit({ status: 'blocked', summary: 'I need the schema.' }),
      change({ 'src/A.txt': 'a' }),
    );
    const build = await world.run({ tasks: [task('A')], script: { implementer } });
    expect(build.end.cards).toMatchObject([
      { kind: 'blocked', question: 'The implementer of task A asks: I need the schema.' },
    ]);

    expect(await build.answer('blocked', 'retry', { note: 'It is in docs/.' })).toMatchObject({ state: 'done' });
    expect(feedback(build.model)).toEqual([expect.stringContaining('It is in docs/.')]);
  });

  test('on a choice opens a decision card', async ({ world }) => {
    const build = await world.run({
      tasks: [task('A')],
      script: { implementer: inTurn(asks, change({ 'src/A.txt': long() })) },
    });
    expect(optionsOf(build.end.cards[0])).toEqual(['option-1', 'option-2', 'cancel']);

    await build.answer('decision', 'option-2');
    for (const role of ['implementer', 'reviewer'])
      expect(build.model.of(role).at(-1).text).toContain('The user chose: Spaces');
  });

  test('gets its first option when unattended, as a stated assumption', async ({ world }) => {
    const { id, end, yard } = await world.run({
      tasks: [task('A')],
      unattended: true,
      script: { implementer: inTurn(asks, change({ 'src/A.txt': 'a' })) },
    });

    expect(end.state).toBe('done');
    expect(await yard.report(id)).toContain('- A: Tabs or spaces? Chosen without asking: Tabs');
  });
});

describe.concurrent('a landing', () => {
  test('that fails on the merged tree goes back to the implementer', async ({ world }) => {
    const files = {
      ...PROJECT,
      'check.sh': '! { grep -qs port src/A.txt && grep -qs port src/B.txt && echo both want the port; }\n',
    };
    const late = gate();
    const script = {
      'implementer A': change({ 'src/A.txt': 'port' }),
      'implementer B': inTurn(
        late.after(change({ 'src/B.txt': 'port' })),
        [bash('cat src/A.txt')],
        change({ 'src/B.txt': 'socket' }),
      ),
    };
    const build = await world.start({ files, tasks: [task('A'), task('B')], script });
    await build.until((status) => states(status).A === 'landed');
    late.open();

    const end = await build.wait();
    expect(feedback(build.model, 'B')).toEqual([
      expect.stringMatching(/fails on the merged tree[\s\S]*both want the port/),
      'port',
    ]);
    expect(build.repo.landed(end)).toEqual(['A', 'B']);
    expect(build.repo.git('show', '--format=', '--name-only', end.branch)).toBe('src/B.txt');
    expect(end.verified).toBe(true);
  });

  test('that conflicts goes back with the conflict marked, and markers never land', async ({ world }) => {
    const shared = { files: ['src/app.txt'] };
    const script = {
      'implementer A': inTurn(
        [write('src/app.txt', 'from A\n'), submit({ status: 'blocked', summary: 'Wait.' })],
        completed(['src/app.txt']),
        [bash('cat src/app.txt'), completed(['src/app.txt'])],
        change({ 'src/app.txt': 'from A and B\n' }),
      ),
      'implementer B': change({ 'src/app.txt': 'from B\n' }),
    };
    const build = await world.run({ tasks: [task('A', shared), task('B', shared)], script });
    expect(states(build.end)).toEqual({ A: 'waiting', B: 'landed' });

    const end = await build.answer('blocked', 'retry');
    const [, conflict, markers] = feedback(build.model, 'A');
    expect(conflict).toContain('merge conflict in src/app.txt');
    expect(markers).toMatch(/<<<<<<< HEAD\nfrom B\n=======\nfrom A[\s\S]*still hold conflict markers/);
    expect(build.repo.show(end, 'src/app.txt')).toBe('from A and B');
    expect(verdicts(end.tasks[0])).toEqual(['auto pass', 'auto pass']);
    expect(build.repo.landed(end)).toEqual(['B', 'A']);
  });
});
