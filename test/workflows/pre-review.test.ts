import { describe, expect } from 'vitest';
import { bash, change, completed, gate, inTurn, refuse, submit, task, write } from '../support/script.js';
import { optionsOf, states, test } from '../support/world.js';

const lines = (count, word = 'line') => `${word}\n`.repeat(count);
const news = (model, id) =>
  model
    .of('implementer', id)
    .slice(1)
    .map((request) => request.news);
const verdict = (word, advice = 'Use a table.') => submit({ verdict: word, advice });

describe.concurrent('after the gates', () => {
  test('a change of 100 lines is cleaned up, unless the cleanup strays, fails a gate or cannot be had', async ({
    world,
  }) => {
    const cleaned = (...calls) => [...calls, submit({ summary: 'Less of it.' })];
    const script = {
      implementer: ({ task: id }) => change({ [`src/${id}.txt`]: lines(id === 'small' ? 99 : 100) }),
      'cleaner good': cleaned(write('src/good.txt', 'clean')),
      'cleaner strays': cleaned(write('src/strays.txt', 'clean'), write('README.md', 'Mine.')),
      'cleaner breaks': cleaned(write('src/breaks.txt', 'BROKEN')),
      'cleaner absent': inTurn(write('src/absent.txt', 'half'), refuse(400, { message: 'No such role.' })),
    };
    const ids = ['good', 'strays', 'breaks', 'absent', 'small'];
    const build = await world.run({ tasks: ids.map((id) => task(id)), script, cleanup: true, parallel: 1 });
    const { end, repo, model } = build;

    expect(end).toMatchObject({ state: 'done', verified: true });
    expect(ids.map((id) => repo.show(end, `src/${id}.txt`).split('\n').length)).toEqual([1, 100, 100, 100, 99]);
    expect(repo.changed(end)).not.toContain('README.md');
    expect(model.of('cleaner', 'small')).toEqual([]);
    expect(await build.events('cleanup')).toEqual([
      'Cleaned up: Less of it.',
      expect.stringContaining('dropped: it changed README.md'),
      expect.stringContaining('dropped: it failed a gate'),
    ]);
  });

  test('audits advise, reach the next brief and the report, and two calls for a new approach hold only the dependents', async ({
    world,
  }) => {
    const later = gate();
    const script = {
      'implementer A': inTurn(
        change({ 'src/A.txt': lines(20) }),
        completed(['src/A.txt'], { auditResponse: 'A table is slower.' }),
        change({ 'src/A.txt': 'a table' }),
      ),
      'auditor A': verdict('new-approach'),
      'implementer B': change({ 'src/B.txt': lines(19) }),
      'implementer C': inTurn(
        later.after([bash('rm src/app.txt'), completed(['src/app.txt'])]),
        completed(['src/app.txt']),
      ),
      'auditor C': verdict('rethink', 'Keep a copy.'),
    };
    const tasks = [task('A'), task('B', { dependsOn: ['A'] }), task('C', { files: ['src/app.txt'] })];
    const build = await world.start({ tasks, script, audit: true });
    expect(optionsOf(await build.card('decision'))).toEqual(['keep', 'rework', 'skip', 'cancel']);
    later.open();
    expect(states(await build.wait())).toEqual({ A: 'waiting', B: 'pending', C: 'landed' });
    expect(news(build.model, 'C')).toEqual([expect.stringMatching(/"rethink":\nKeep a copy/)]);

    expect(await build.answer('decision', 'rework')).toMatchObject({ state: 'done' });
    expect(build.model.of('implementer', 'A')[2].text).toMatch(
      /<decisions>\nD-4-01[\s\S]*A: Audit 1: new-approach. Use a table/,
    );
    expect(build.model.of('implementer', 'B')[0].text).toContain('C: Audit 2: rethink. Keep a copy.');
    expect(build.model.of('auditor', 'B')).toEqual([]);
    expect(await build.yard.report(build.id)).toMatch(
      /A: The implementer responds: A table is slower[\s\S]*B: Audit 1: skipped, for a change of 19 lines/,
    );
  });
});

describe.concurrent('what a plan fixes of the interface', () => {
  const page = (id, kind, kept = true) => [
    write(`src/${id}.txt`, `<button class="btn-${kind}">Save</button>`),
    completed([`src/${id}.txt`], { attestations: [{ point: 1, kept, file: `src/${id}.txt`, element: 'Save' }] }),
  ];
  const fixing = (id, more) =>
    task(id, { fixed: [{ aspect: 'prominence', element: 'the Save button', value: 'primary', ...more }] });

  test('is attested and held against the diff; the third contradiction asks, and so does an essential one', async ({
    world,
  }) => {
    const script = {
      'implementer A': inTurn(
        change({ 'src/A.txt': 'Save' }),
        ...Array(3).fill(page('A', 'ghost')),
        page('A', 'primary'),
      ),
      'implementer B': page('B', 'secondary'),
      'implementer C': inTurn(page('C', 'secondary'), page('C', 'secondary'), page('C', 'secondary', false)),
      'implementer D': page('D', 'ghost'),
    };
    const tasks = [
      fixing('A'),
      fixing('B', { essential: true }),
      fixing('C', { essential: true }),
      fixing('D', { aspect: 'tone', value: 'Warm' }),
    ];
    const build = await world.run({ tasks, script });
    const cards = Object.fromEntries(build.end.cards.map((card) => [card.task, card]));

    expect(build.end.tasks.map(({ attempts }) => attempts)).toEqual([3, 1, 1, 1]);
    expect(optionsOf(cards.A)).toEqual(['undo', 'accept', 'correct', 'cancel']);
    expect(news(build.model, 'A')).toEqual([
      expect.stringContaining('has no attestation'),
      ...Array(2).fill(expect.stringContaining('attested as kept, but in src/A.txt it is tertiary')),
    ]);
    for (const [id, option] of Object.entries({ A: 'undo', B: 'accept', C: 'correct' }))
      await build.yard.answer(build.id, cards[id].id, option);

    // C first repeats its false claim.
    await build.answer('decision', 'correct');

    const end = await build.until(({ state }) => state === 'done');
    expect(end.tasks.map(({ attempts }) => attempts)).toEqual([4, 1, 3, 1]);
    expect(['A', 'B', 'C'].map((id) => /btn-(\w+)/.exec(build.repo.show(end, `src/${id}.txt`))[1])).toEqual([
      'primary',
      'secondary',
      'secondary',
    ]);
    expect(await build.yard.report(build.id)).toContain('- D: None of the attestations could be checked');
  });
});
