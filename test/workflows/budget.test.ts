import { describe, expect } from 'vitest';
import { bash, change, gate, inTurn, long, met, task } from '../support/script.js';
import { EXTRA, optionsOf, states, test, until } from '../support/world.js';

// At this price a token of output costs a hundredth of a cent, and input is free.
const priced = { model: 'm', price: '0,100' };
const costing = (usd, reply) => ({ calls: [reply].flat(), usage: { input: 5000, output: Math.round(usd * 10_000) } });
// A reply with exactly as many tokens as the limit counts as cut off, so these tests keep the two apart.
const limit = (tokens) => ({ NIGHTYARD_OUTPUT_LIMIT: `${tokens}` });

describe.concurrent('the budget', () => {
  test("counts every role's calls exactly, with cached input at its own rate", async ({ world }) => {
    const verifier = { calls: [met()], usage: { input: 1000, cached: 600, output: 10 } };
    const { end, model } = await world.run({ model: 'm', price: '3,15,0.5', script: { verifier } });

    const { spentUsd, unconfirmedUsd, tokens, byRole, burnUsdPerMinute, alerts } = end.budget;
    expect(spentUsd).toBeCloseTo(model.tally(3, 15) - 600 * 2.5e-6, 9);
    expect(tokens).toBe(model.billed.reduce((sum, { input, output }) => sum + input + output, 0));
    expect(Object.keys(byRole)).toEqual(['intake', 'implementer', 'reviewer', 'verifier']);
    expect(byRole.verifier).toBe((400 * 3 + 600 * 0.5 + 10 * 15) / 1e6);
    expect(burnUsdPerMinute).toBeGreaterThan(0);
    expect({ unconfirmedUsd, alerts }).toEqual({ unconfirmedUsd: 0, alerts: [] });
  });

  test('warns at 50%, asks at 80% while work goes on, stops at the cap, and resumes when raised', async ({ world }) => {
    const held = gate();
    const step = ({ n }) => costing(0.1, bash(`echo ${n}`));
    const implementer = (request) =>
      request.n === 9 ? held.after(step)(request) : request.n <= 10 ? step(request) : change({ 'src/A.txt': 'a' });
    const build = await world.start({
      ...priced,
      budget: 1,
      tasks: [task('A')],
      env: limit(999),
      script: { implementer },
    });

    const nearCap = await build.card('budget');
    await until(() => build.model.requests.length === 9);
    expect(optionsOf(nearCap)).toEqual(['raise', 'continue', 'cancel']);
    expect(await build.status()).toMatchObject({ state: 'running', budget: { spentUsd: 0.8, alerts: [50, 80] } });
    held.open();

    const stopped = await build.wait();
    expect(stopped).toMatchObject({
      state: 'waiting',
      budget: { spentUsd: 1, alerts: [50, 80, 100] },
      tasks: [{ state: 'waiting' }],
    });
    expect(stopped.cards.map(optionsOf)).toEqual([['raise', 'cancel']]);
    expect(await build.events('budget-alert')).toHaveLength(2);
    await expect(build.yard.answer(build.id, nearCap.id, 'continue')).rejects.toThrow('already withdrawn');
    await expect(build.yard.answer(build.id, stopped.cards[0].id, 'raise', { budget: 1 })).rejects.toThrow(
      'above $1.00',
    );

    const end = await build.answer('budget', 'raise', { budget: '$1.90' });
    expect(end).toMatchObject({ state: 'done', budget: { capUsd: 1.9, alerts: [50] } });
    expect(build.model.of('implementer').map(({ turn }) => turn)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  });

  test('does not ask again under the same cap after `continue`', EXTRA, async ({ world }) => {
    const held = gate();
    const script = { implementer: inTurn(costing(8.5, bash('true')), held.after(change({ 'src/A.txt': 'a' }))) };
    const build = await world.start({ ...priced, budget: 10, tasks: [task('A')], script, env: limit(90_000) });
    await build.yard.answer(build.id, (await build.card('budget')).id, 'continue');
    held.open();

    expect(await build.wait()).toMatchObject({ state: 'done', budget: { capUsd: 10, alerts: [50, 80] } });
    expect(await world.sql('select id, state from cards where build = $1', [build.id])).toEqual([
      { id: 'c1', state: 'answered' },
    ]);
  });

  test('withdraws the 80% card when the build ends', async ({ world }) => {
    const script = { implementer: inTurn(costing(8.5, bash('true')), change({ 'src/A.txt': 'a' })) };
    const { id, end } = await world.run({ ...priced, budget: 10, tasks: [task('A')], script, env: limit(90_000) });

    expect(end).toMatchObject({ state: 'done', cards: [], budget: { alerts: [50, 80] } });
    expect(await world.sql('select id, state from cards where build = $1', [id])).toEqual([
      { id: 'c1', state: 'withdrawn' },
    ]);
  });

  test('lowers the output limit to what fits, but not below 2,048', async ({ world }) => {
    const script = { implementer: ({ n }) => costing(0.25, bash(`echo ${n}`)) };
    const { end, model } = await world.run({ ...priced, budget: 0.7, tasks: [task('A')], script });

    expect(model.requests.map((request) => request.limit)).toEqual([7000, 4500]);
    expect(end.budget).toMatchObject({ spentUsd: 0.5, alerts: [50, 80, 100] });
  });

  test('holds with parallel tasks that each want most of it, and keeps their work', async ({ world }) => {
    const tasks = [...'ABCD'].map((id) => task(id));
    const implementer = ({ task: id, limit: most }) =>
      costing(Math.min(0.8, most / 10_000), change({ [`src/${id}.txt`]: id }));
    const build = await world.run({ ...priced, budget: 1, tasks, env: limit(8001), script: { implementer } });

    expect(build.model.tally(0, 100)).toBe(0.8);
    expect(Object.values(states(build.end)).sort()).toEqual(['landed', 'waiting', 'waiting', 'waiting']);
    expect(build.end.cards).toHaveLength(1);
    expect(await build.yard.report(build.id)).toContain('$0.80 of a $1.00 cap');

    expect(build.repo.landed(await build.answer('budget', 'raise', { budget: 20 })).sort()).toEqual([...'ABCD']);
  });

  test('makes a call wait for open reservations before it is lowered or refused', async ({ world }) => {
    const { end, model } = await world.run({
      ...priced,
      budget: 2,
      tasks: [task('A'), task('B'), task('C')],
      script: { implementer: ({ task: id }) => change({ [`src/${id}.txt`]: long() }) },
    });

    expect(end.state).toBe('done');
    expect(new Set(model.requests.map((request) => request.limit))).toEqual(new Set([16384]));
  });
});
