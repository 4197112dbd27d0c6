import http from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect } from 'vitest';
import { bash, change, gate, inTurn, submit, task, understood } from '../support/script.js';
import { bundleWith, outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, states, test, until } from '../support/world.js';

const tasks = [task('A')];
const vague = { intake: inTurn(understood({ criteria: [] }), understood()) };
const timersOf = async (handle) =>
  (await handle.fetchHistory()).events
    .flatMap((event) => event.timerStartedEventAttributes ?? [])
    .map((timer) => Number(timer.startToFireTimeout.seconds));

describe.concurrent('a card', () => {
  test('waits on one timer of 24 hours, and takes a signal; a bad one is noted and changes nothing', async ({
    world,
  }) => {
    const build = await world.run({ script: vague });
    const handle = (await world.temporal()).workflow.getHandle(build.id);
    expect((await timersOf(handle)).map((seconds) => Math.round(seconds / 60))).toEqual([24 * 60]);

    for (const bad of [
      'c1 answer',
      { card: 'c9', option: 'answer' },
      { card: 'c1', option: 'nope' },
      { card: 'c1', option: 'answer' },
    ])
      await handle.signal('decide', bad);
    await until(async () => (await build.events('bad-signal')).length === 4);
    const { ui, budget, ...fromLedger } = await build.status();
    expect(fromLedger).toMatchObject({ state: 'waiting', cards: build.end.cards });
    expect(await handle.query('status')).toEqual({
      ...fromLedger,
      budget: { ...budget, burnUsdPerMinute: expect.any(Number) },
    });

    await handle.signal('decide', { card: 'c1', option: 'answer', note: 'It must print hello.' });
    expect(await handle.result()).toMatchObject({ state: 'done' });
    await expect(build.yard.answer(build.id, 'c1', 'answer', { note: 'x' })).rejects.toThrow('has ended');
  });

  test('makes the build stale after 24 hours; an answer revives it, and 30 days more cancel it', async ({ world }) => {
    await outsideStack(world);
    await workerProcess(world, { bundle: await bundleWith(world, 'timers-short.js') });
    const build = await world.start({ script: vague, profile: 'supervised' });

    expect(await build.until(({ state }) => state === 'stale')).toMatchObject({ cards: [{ kind: 'clarification' }] });
    expect(build.model.requests).toHaveLength(1);
    await build.answer('clarification', 'answer', { note: 'It must print hello.' });

    const end = await build.until(({ state }) => state === 'cancelled');
    expect(end).toMatchObject({ cards: [], outcome: 'Cancelled after 30 days without an answer.' });
    expect(await build.events('stale')).toHaveLength(2);
    expect(build.repo.landed(end)).toEqual(['T1']);

    // The card of the daily cap needs no answer: it is withdrawn when the day is over.
    await build.yard.dailyCap(0.0001);
    const capped = await world.start({ script: vague });
    expect((await capped.card('blocked')).question).toContain('daily cap');
    expect(capped.model.requests).toEqual([]);
    await build.yard.dailyCap('off');
    await until(() => capped.model.requests.length > 0);
    expect(await capped.events('card-answered')).toEqual([]);
  });

  test('that has expired leaves the build running while other work can move', async ({ world }) => {
    const slow = gate();
    const script = {
      'implementer A': submit({ status: 'blocked', summary: 'Help.' }),
      'implementer B': slow.after(change({ 'src/B.txt': 'b' })),
    };
    const build = await world.start({ tasks: [task('A'), task('B')], timeout: 0, script });

    await build.card('blocked');
    expect((await build.status()).state).toBe('running');
    slow.open();
    expect(await build.wait()).toMatchObject({ state: 'stale', tasks: [{ state: 'waiting' }, { state: 'landed' }] });

    await build.yard.pause(build.id);
    expect((await build.status()).state).toBe('paused');
    await build.yard.resume(build.id);
    expect((await build.status()).state).toBe('stale');
  });

  test('is posted to the webhook, which may fail at first', async ({ world }) => {
    const posts = [];
    const server = http.createServer(async (request, response) =>
      response.writeHead(posts.push(await json(request)) === 1 ? 500 : 204).end(),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    world.cleanups.push(() => server.close());
    const build = await world.run({
      script: vague,
      env: { NIGHTYARD_WEBHOOK: `http://127.0.0.1:${server.address().port}/secret-path` },
    });

    await until(() => posts.length === 2);
    expect(posts[1]).toMatchObject({ event: 'card', build: build.id, card: build.end.cards[0] });
    expect(JSON.stringify(await world.sql('select body from settings where build = $1', [build.id]))).not.toContain(
      'secret-path',
    );
  });
});

describe.concurrent('control', () => {
  test('a pause lets the call in flight settle, and steering reaches the agent on the next turn', async ({ world }) => {
    const held = gate();
    const build = await world.start({
      tasks,
      script: { implementer: inTurn(held.after(bash('echo hi')), change({ 'src/A.txt': 'a' })) },
    });
    await until(() => build.model.requests.length === 1);
    await build.yard.pause(build.id);
    held.open();

    const paused = await build.until((status) => states(status).A === 'pending');
    expect(paused).toMatchObject({
      state: 'paused',
      budget: { unconfirmedUsd: 0, byRole: { implementer: expect.any(Number) } },
    });
    expect(build.model.requests).toHaveLength(1);
    await build.yard.steer(build.id, 'Prefer short names.');
    await build.yard.resume(build.id);

    expect((await build.wait()).state).toBe('done');
    expect(build.model.of('implementer')[1].news).toMatch(/^hi\n.*Prefer short names\.$/);
    expect(build.model.of('verifier')[0].text).toContain('Prefer short names.');
  });

  test.for(['cancel', 'cancel in Temporal', 'terminate in Temporal'])(
    '%s ends the build as cancelled, and keeps its branch',
    async (how, { world }) => {
      const build = await world.start({
        tasks: [task('A'), task('B', { dependsOn: ['A'] })],
        script: { 'implementer B': gate().after([]) },
      });
      await until(() => build.model.of('implementer', 'B').length > 0);
      const handle = (await world.temporal()).workflow.getHandle(build.id);

      await {
        cancel: () => build.yard.cancel(build.id),
        'cancel in Temporal': () => handle.cancel(),
        'terminate in Temporal': () => handle.terminate(),
      }[how]();

      const end = await build.wait();
      expect(end).toMatchObject({ state: 'cancelled', tasks: [{ state: 'landed' }, { state: 'cancelled' }] });
      expect(end.budget.unconfirmedUsd).toBeGreaterThan(0);
      expect(build.repo.landed(end)).toEqual(['A']);
      await expect(build.yard.pause(build.id)).rejects.toThrow('has ended');
    },
  );
});

describe.concurrent("Temporal's Web UI", () => {
  test('gets no search attributes in a namespace that has not registered them', EXTRA, async ({ world }) => {
    const { connection } = await world.temporal();
    await connection.workflowService.registerNamespace({
      namespace: 'bare',
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
    // A new namespace takes a moment to reach every part of the server.
    await until(() => connection.workflowService.listWorkflowExecutions({ namespace: 'bare' }).catch(() => null), 250);
    await outsideStack(world);
    world.env.TEMPORAL_NAMESPACE = 'bare';
    await workerProcess(world);
    const { id, end } = await world.run({ tasks });

    const { workflowExecutionInfo } = await connection.workflowService.describeWorkflowExecution({
      namespace: 'bare',
      execution: { workflowId: id },
    });
    expect(end.state).toBe('done');
    expect(workflowExecutionInfo.searchAttributes?.indexedFields ?? {}).not.toHaveProperty('NightyardState');
  });

  test('is given a story, search attributes, and details with the signal to paste', async ({ world }) => {
    const build = await world.run({
      tasks: [task('T2', { title: 'A <img src=x> | [link](http://example.invalid)' })],
      profile: 'supervised',
    });
    const client = await world.temporal();
    const handle = client.workflow.getHandle(build.id);

    const { events } = await client.workflow.getHandle(`${build.id} · T2`).fetchHistory();
    const summaries = events.flatMap(({ userMetadata }) =>
      userMetadata?.summary ? JSON.parse(Buffer.from(userMetadata.summary.data).toString()) : [],
    );
    expect(summaries).toEqual(
      expect.arrayContaining(['T2 · attempt 1 · turn 1', 'T2 · gates 1', 'T2 · review 1 · turn 1']),
    );
    expect((await handle.describe()).searchAttributes).toMatchObject({
      NightyardPhase: ['deliver'],
      NightyardState: ['waiting'],
    });

    const { currentDetails } = await handle.query('__temporal_workflow_metadata');
    expect(currentDetails).toMatch(/budget: `\$0\.\d+ of \$2\.00/);
    expect(currentDetails).toContain(
      '| T2 | A \\<img src=x\\> \\| \\[link\\](http:\u2060//example.invalid) | landed | 1 | fast pass |',
    );
    await handle.signal('decide', JSON.parse(/`(\{[^`]*"approve"\})`/.exec(currentDetails)[1]));
    expect(await handle.result()).toMatchObject({ state: 'done' });
  });
});
