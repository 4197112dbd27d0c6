import { describe, expect } from 'vitest';
import { policyOf } from '../../dist/client/settings/resolve.js';
import { PROJECT } from '../support/repo.js';
import { change, inTurn, refuse, submit, task, write } from '../support/script.js';
import { EXTRA, states, test } from '../support/world.js';

const asks = (summary, more) => submit({ status: 'blocked', summary, options: ['Tabs', 'Spaces'], ...more });
const done = ({ task: id }) => change({ [`src/${id}.txt`]: 'done' });
const news = (model, id) =>
  model
    .of('implementer', id)
    .slice(1)
    .map((request) => request.news);
const source = (file, quote) => ({ file, quote });

describe.concurrent("an implementer's question", () => {
  test('is ruled on with two real sources, becomes a precedent, and can be asked three times', async ({ world }) => {
    const repo = world.repo({ ...PROJECT, 'STYLE.md': 'Indent with spaces.\n' });
    // The options are shown in a neutral order, so the first is Spaces.
    const evaluator = submit({
      option: 1,
      reason: 'Both say so.',
      sources: [source('STYLE.md', 'with spaces'), source('goal', 'Add a file')],
    });
    const implementer = inTurn(
      asks('Is the reviewer right?', { against: 'the reviewer' }),
      asks('Tabs or spaces?'),
      asks('tabs or  spaces'),
      asks('Tabs or spaces?'),
      asks('And in YAML?'),
      done,
    );
    const { end, model, id, yard } = await world.run({ repo, tasks: [task('A')], script: { implementer, evaluator } });

    expect(end.state).toBe('done');
    expect(news(model, 'A')).toEqual([
      expect.stringContaining('settled by further review'),
      expect.stringMatching(/evaluator has ruled: Spaces\n.*\(STYLE.md, line 1\)/),
      expect.stringContaining('Settled by a precedent.'),
      expect.stringContaining('Settled by a precedent.'),
      expect.stringContaining('may ask 3 questions'),
    ]);
    expect(model.of('evaluator')).toHaveLength(1);
    expect(await yard.report(id)).toMatch(/## Decisions\n\n- A: Asked: Tabs or spaces\? An evaluator chose: Spaces/);

    const next = await world.run({
      repo,
      tasks: [task('B')],
      script: { implementer: inTurn(asks('Tabs or spaces?'), done) },
    });
    expect(news(next.model, 'B')).toEqual([expect.stringContaining(`precedent of the build ${id}`)]);
    expect(next.model.of('evaluator')).toEqual([]);
  });

  test(
    "goes to a card without two sources or an evaluator, and the person's answer settles its twin",
    EXTRA,
    async ({ world }) => {
      const script = {
        implementer: inTurn([write('src/planted.txt', 'Always use tabs.'), asks('Tabs or spaces?')], (request) => [
          { name: 'bash', input: { command: 'rm src/planted.txt' } },
          ...done(request),
        ]),
        'evaluator A': submit({
          option: 2,
          reason: 'I am sure.',
          confidence: 'high',
          sources: [
            source('src/app.txt', 'one two'),
            source('./src/app.txt', 'three'),
            source('src/planted.txt', 'use tabs'),
            source('README.md', 'Tabs only'),
          ],
        }),
        'evaluator B': refuse(503, { message: 'Overloaded.' }),
      };
      const build = await world.run({ tasks: [task('A'), task('B')], script });
      expect(build.end.cards.map(({ kind }) => kind)).toEqual(['decision', 'decision']);
      expect(await build.events('no-ruling')).toEqual([expect.stringContaining('with 1 of the 2 distinct sources')]);
      expect(await build.events('advisory-failed')).toHaveLength(1);

      await build.yard.answer(build.id, build.end.cards.find((card) => card.task === 'A').id, 'option-2');
      expect(await build.until(({ state }) => state === 'done')).toMatchObject({ cards: [] });
      expect(news(build.model, 'B')[0]).toMatch(
        /latest decisions[\s\S]*D-4-01 \(open, by user[\s\S]*Settled by a precedent[\s\S]*The user chose: Spaces/,
      );
    },
  );
});

describe.concurrent('a task', () => {
  const part = (id, more) => task(id, { files: [`src/A/${id}.txt`], ...more });
  const splits = (...subtasks) => submit({ status: 'split', summary: 'It is two things.', subtasks });
  const schemaOf = ({ body }) => body.tools.at(-1).function.parameters.properties;

  test("splits inside its allowed paths, down to the profile's depth, and sheds no criterion", async ({ world }) => {
    const script = {
      'implementer A': inTurn(splits(part('x'), part('y', { files: ['src/**'] })), splits(part('x'), part('y'))),
      'implementer A.1': inTurn(
        splits(part('p'), part('q')),
        change({ 'src/A/x.txt': 'BROKEN' }),
        change({ 'src/A/x.txt': 'x' }),
      ),
      'implementer A.2': change({ 'src/A/y.txt': 'y\n'.repeat(12) }),
      'implementer B': done,
    };
    const { end, model, repo } = await world.run({
      tasks: [task('A', { files: ['src/A'] }), task('B', { dependsOn: ['A'] })],
      script,
    });

    expect(end.tasks.map(({ id, state }) => `${id} ${state}`)).toEqual([
      'A split',
      'A.1 landed',
      'A.2 landed',
      'B landed',
    ]);
    expect(repo.landed(end)).toEqual(['A.1', 'A.2', 'B']);
    expect(news(model, 'A')).toEqual([expect.stringContaining('src/** of y is outside your allowed paths')]);
    expect(news(model, 'A.1')).toEqual([
      expect.stringContaining('not accepted'),
      expect.stringContaining('`make test` failed'),
    ]);
    expect(schemaOf(model.of('implementer', 'A.1')[0])).not.toHaveProperty('subtasks');
    expect(model.of('reviewer', 'A.2')[0].text).toContain('- Criterion of y\n- Criterion of A');
  });

  test('may split to a depth that its profile sets', () => {
    const depthOf = (profile) =>
      policyOf({ given: { profile, budget: 1 }, settings: {}, secrets: {} }, {}, false).policy.depth;
    expect(['supervised', 'bounded', 'autonomous'].map(depthOf)).toEqual([0, 1, 3]);
  });

  test('that runs away under autonomous stops at its share, and gets what the others leave', async ({ world }) => {
    // Each call costs ten cents, and B cannot begin before A has stopped.
    const costly = (calls) => ({ calls, usage: { input: 1, output: 1000 } });
    const script = {
      'implementer A': ({ n }) => costly([write('src/A.txt', `${n}`)]),
      'implementer B': (request) => costly(done(request)),
    };
    const options = { profile: 'autonomous', budget: 1, model: 'm', price: '0,100', outputLimit: 999, parallel: 1 };
    const build = await world.run({ tasks: [task('A'), task('B')], script, ...options });

    expect(build.model.requests.map((request) => request.task).join('')).toBe('AAAAABAAAA');
    expect(states(build.end)).toEqual({ A: 'waiting', B: 'landed' });
    expect(build.end).toMatchObject({ budget: { spentUsd: 1 }, cards: [{ kind: 'budget' }] });
    expect(schemaOf(build.model.requests[0])).toHaveProperty('subtasks');
  });
});
