import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { change, fail, gate, inTurn, long, pass, refuse, submit, task, understood } from '../support/script.js';
import { test } from '../support/world.js';

describe.concurrent('a repository', () => {
  test('learns from a failed review that was fixed, tells the next build, and keeps what is left open', async ({
    world,
  }) => {
    const repo = world.repo();
    const text = 'Prices are whole cents, since the till has no fractions.';
    const bugs = ['The README names no licence.'];
    const minor = (description) =>
      pass({ issues: [{ severity: 'minor', description }], bugs: ['the readme names no licence'] });
    const first = await world.run({
      repo,
      tasks: [task('A'), task('B'), task('C')],
      script: {
        'implementer B': change({ 'src/B.txt': long() }, { bugs }),
        'reviewer A': inTurn(fail('It holds a price as a float.'), minor('The names are too short.')),
        'reviewer B': minor('Names are too short'),
        'reviewer C': minor('The names are much too short.'),
        learner: submit({ lessons: [{ text, category: 'convention', severity: 'medium', event: 1 }] }),
      },
    });
    const { yard } = first;
    expect(first.end).toMatchObject({
      state: 'done',
      phase: 'learn',
      budget: { byRole: { learner: expect.any(Number) } },
    });
    expect(first.model.of('learner')[0].text).toContain(
      '1. "Task A" failed its review:\n- major: It holds a price as a float.',
    );
    expect(await yard.report(first.id)).toMatch(
      /- First-pass rate: 67%, of 3 reviewed tasks.\n- Recurring issues: .*too short.* \(3 times\).\n- Escalations: none.\n$/,
    );
    const { json: stats } = await world.cli(['stats', '--repo', repo.path, '--json']);
    expect(stats).toMatchObject({
      firstPassRate: 2 / 3,
      retrySuccessRate: 1,
      suggestions: [{ figure: 'firstPassRate' }],
      trend: [{ build: first.id }],
    });

    const tasks = yard.tasks(repo.path);
    const { json: added } = await world.cli([
      'tasks',
      'add',
      'Show the price of a basket',
      '--repo',
      repo.path,
      '--json',
    ]);
    const open = await tasks.list();
    expect(open.map(({ kind }) => kind)).toEqual(['bug', 'follow-up', 'backlog']);
    await yard.lessons(repo.path).add('Deploys go through the staging cluster.');

    const held = gate();
    const second = await world.start({
      ...{ repo, task: added.id, goal: undefined },
      script: {
        intake: understood({ outcome: 'A basket shows its price.' }),
        implementer: held.after(change({ 'src/T1.txt': 'x' })),
      },
    });
    await second.until((status) => status.tasks[0]?.state === 'running');
    expect((await tasks.list())[0]).toMatchObject({ id: `${second.id}/T1`, kind: 'in-flight' });
    held.open();
    await second.wait();

    expect(second.model.of('intake')[0].text).toMatch(
      /<goal>\nShow the price of a basket[\s\S]*<open_work>[\s\S]*names no licence/,
    );
    expect(second.model.of('implementer')[0].text).toContain(text);
    expect(second.model.of('verifier')[0].text).toMatch(/<known_bugs>[^<]*names no licence/i);
    expect(second.model.of('implementer')[0].text).not.toContain('staging');
    expect(second.model.of('learner')).toEqual([]);
    expect((await yard.lessons(repo.path).list())[0]).toMatchObject({
      text,
      citations: 1,
      source: { kind: 'review', build: first.id, task: 'A' },
    });
    await tasks.close(open[1].id, 'We like them short.');
    expect((await tasks.list({ closed: true })).map(({ closed }) => closed.reason)).toEqual([
      `Built by ${second.id}.`,
      'We like them short.',
    ]);
    expect(await tasks.list()).toEqual([open[0]]);
    expect(await yard.start({ repo: repo.path, task: added.id, id: second.id })).toMatchObject({ attached: true });
    await expect(yard.start({ repo: repo.path, task: added.id })).rejects.toThrow('is closed: Built by');
  });

  test('cites a rediscovery, keeps lessons to itself unless promoted, and merges those that graduate', async ({
    world,
  }) => {
    const repo = world.repo({ ...PROJECT, 'nightyard.json': '{"lessonFiles": {"testing": "docs/testing.md"}}' });
    const model = await world.model({ learner: refuse(400, { message: 'No.' }) });
    const yard = world.yard();
    const [lessons, elsewhere] = [repo, world.repo()].map(({ path }) => yard.lessons(path));
    expect(await lessons.merge()).toBeNull();

    const old = await lessons.add('Run the tests with TZ=UTC.', { category: 'testing' });
    const stale = await lessons.add('Use yarn for scripts.');
    for (const text of ['use yarn for the scripts', 'Use yarn for scripts!', 'Always use yarn for scripts'])
      await lessons.add(text);
    const rival = await lessons.add('Never use yarn for scripts.', { severity: 'high' });
    await world.sql(`update lessons set created_at = now() - interval '100 days' where id = $1`, [old.id.slice(1)]);
    expect(
      (await lessons.list()).map(({ citations, candidate, graduates }) => [citations, candidate, graduates]),
    ).toEqual([
      [0, ['over 60 days old'], true],
      [3, ['cited 3 times'], true],
      [0, ['of high severity'], false],
    ]);
    expect((await yard.suggestions()).filter((line) => line.includes(repo.path))).toEqual([
      expect.stringContaining('three months'),
    ]);

    const rule = `- Run the tests with TZ=UTC. <!-- lesson ${old.id} -->\n`;
    Object.assign(model.script, {
      implementer: ({ n }) => change({ 'docs/testing.md': rule.repeat(n === 1 ? 2 : 1) }),
      reviewer: inTurn(fail('It is there twice.'), pass()),
    });
    const { code, json: end } = await world.cli([
      'lessons',
      'merge',
      '--repo',
      repo.path,
      '--profile',
      'bounded',
      '--json',
    ]);
    expect([code, end.state, repo.changed(end)]).toEqual([0, 'done', ['docs/testing.md']]);
    expect(model.of('implementer')[0].text).toMatch(
      new RegExp(`${stale.id} and ${rival.id} [\\s\\S]*AGENTS.md has this as a rule marked ${stale.id}`),
    );
    expect(await yard.report(end.id)).toContain('No lessons were drawn');
    expect((await lessons.list({ archived: true })).map(({ archived }) => archived)).toEqual([
      { at: expect.stringMatching(/Z$/), target: 'docs/testing.md' },
      { at: expect.any(String), target: null },
      null,
    ]);

    const own = async () =>
      (await elsewhere.list()).filter(({ repository }) => repository === repo.path).map(({ id }) => id);
    expect(await lessons.add(stale.text)).toMatchObject({ id: stale.id, archived: null });
    expect(await own()).toEqual([]);
    await lessons.promote(rival.id);
    expect(await own()).toEqual([rival.id]);
    await lessons.archive(rival.id);
    await expect(lessons.archive('L0')).rejects.toThrow('has no lesson "L0"');
  });
});
