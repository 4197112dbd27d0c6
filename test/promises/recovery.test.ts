import { describe, expect } from 'vitest';
import { NOTE } from '../../core/models/changes.js';
import { sendEvents } from '../support/model.js';
import { bash, change, completed, inTurn, read, refuse, task, write } from '../support/script.js';
import { EXTRA, test } from '../support/world.js';

// The rules are tested in core/ladder.test.ts and core/models.test.ts. These builds show that they are wired up.

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });
const priced = { tasks, model: 'm', price: '2,10' };
const SOON = { 'retry-after-ms': '10' };
const FREE = { input: 0, output: 0 };
const streams = (...events) => ({ raw: (response) => [sendEvents(response, events), response.end()], usage: FREE });
const isProbe = ({ tools }) => tools.length === 0;

describe.concurrent('a build', () => {
  test('gets past an overload in a stream and a 500 for one request, and pays only for replies', async ({ world }) => {
    const overloaded = streams({ error: { type: 'overloaded_error', message: 'Overloaded' } });
    const implementer = (request) => {
      if (request.n <= 3) return overloaded;
      if (isProbe(request)) return { text: 'OK' };
      if (!request.text.includes(NOTE)) return refuse(500, { message: 'Failed to parse the tool call.' }, SOON);
      return request.turn === 1 ? bash('true') : done;
    };
    const { end, model } = await world.run({ ...priced, script: { implementer } });

    expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }], budget: { unconfirmedUsd: 0 } });
    expect(end.budget.spentUsd).toBeCloseTo(model.tally(2, 10), 9);
    const requests = model.of('implementer');
    expect(requests.filter(isProbe)).toMatchObject([{ limit: 16, task: 'A', call: requests[0].call }]);
    expect(requests.at(-1).turn).toBe(2);
  });

  test('whose request is always refused compacts twice, and quotes the endpoint on a card', async ({ world }) => {
    let isMended = false;
    const implementer = ({ turn, ...request }) => {
      if (isProbe(request)) return { text: 'OK' };
      if (turn <= 14) return bash(`seq ${turn}00 ${turn}99`);
      return isMended ? done : refuse(400, { message: 'The moon is full.' });
    };
    const build = await world.run({ ...priced, script: { implementer } });
    const quoted = { cards: [{ kind: 'blocked', question: expect.stringContaining('400 The moon is full.') }] };
    expect(build.end).toMatchObject(quoted);
    expect(build.model.of('summarizer')).toHaveLength(2);

    // A retry that comes too early costs neither money nor more of the conversation.
    expect(await build.answer('blocked', 'retry')).toMatchObject(quoted);
    expect((await build.status()).budget.spentUsd).toBe(build.end.budget.spentUsd);

    isMended = true;
    const end = await build.answer('blocked', 'retry');
    expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }], budget: { unconfirmedUsd: 0 } });
    expect(end.budget.spentUsd).toBeCloseTo(build.model.tally(2, 10), 9);
  });

  test('reads replies that are mislabelled, quoted or miscounted', async ({ world }) => {
    const implementer = inTurn(
      ({ limit }) => ({ calls: [write('src/half.txt', 'hal')], usage: { input: 2000, output: limit } }),
      { calls: [write('src/A.txt', 'one\ntwo\n')], usage: { input: 900_000, output: 10 } },
      [read('src/A.txt', { limit: '1' }), bash('ls src')],
      completed('["src/A.txt"]'),
    );
    const build = await world.run({ ...priced, script: { implementer } });

    expect(build.end).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
    const requests = build.model.of('implementer');
    expect(requests).toHaveLength(4);
    const [lines, files] = requests[3].results;
    expect([lines.includes('one'), lines.includes('two'), files.includes('half')]).toEqual([true, false, false]);
    expect(build.model.of('summarizer')).toEqual([]);
    expect(build.end.budget.spentUsd).toBeLessThan(0.25);
    expect(await build.events('warning')).toContainEqual(expect.stringContaining('reported 900000 input'));
  });

  test('shows a refusal after one call, and tool calls that come as text after two', EXTRA, async ({ world }) => {
    const filtered = streams({ choices: [{ index: 0, delta: {}, finish_reason: 'content_filter' }] });
    const asText = { text: '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>' };
    const build = await world.run({ ...priced, script: { implementer: inTurn(filtered, asText, asText, done) } });
    const asks = (words) => ({ cards: [{ kind: 'blocked', question: expect.stringMatching(words) }] });

    expect(build.end).toMatchObject(asks(/declined a request.*content_filter/));
    expect(build.model.of('implementer')).toHaveLength(1);
    expect(await build.answer('blocked', 'retry')).toMatchObject(asks(/cannot call tools/));
    expect(build.model.of('implementer')).toHaveLength(3);
    expect(await build.answer('blocked', 'retry')).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }] });
  });

  test("moves GPT-6 to a gateway's Responses API once, and gives each role its effort", EXTRA, async ({ world }) => {
    const gateway = (reply) => (request) => (request.body.messages ? refuse(400, { message: 'No.' }) : reply);
    const implementer = (request) => gateway(request.turn === 1 ? bash('true') : done)(request);
    const { end, model } = await world.run({
      tasks,
      model: 'gpt-6.2-sol',
      roleEfforts: { verifier: 'xhigh' },
      script: { implementer },
    });

    expect(end.state).toBe('done');
    const sent = (role) => model.of(role).map(({ body }) => body.reasoning?.effort ?? 'chat');
    expect([sent('implementer'), sent('verifier')]).toEqual([['chat', 'chat', 'medium', 'medium'], ['xhigh']]);
  });

  test("books a provider's charge beside a gateway's fee, and then reserves by it", EXTRA, async ({ world }) => {
    // The price makes this $0.25, a quarter of what is charged.
    const usage = { prompt_tokens: 100, completion_tokens: 2500, is_byok: true, cost: 0.05 };
    const dear = streams({
      choices: [{ index: 0, delta: { content: 'Let me see.' }, finish_reason: 'stop' }],
      usage: { ...usage, cost_details: { upstream_inference_cost: 0.95 } },
    });
    const build = await world.run({
      ...priced,
      price: '0,100',
      budget: 2,
      script: { implementer: inTurn(dear, done) },
    });

    expect(build.end.budget.spentUsd).toBeCloseTo(1 + build.model.tally(0, 100), 9);
    expect(build.model.of('implementer').map(({ limit }) => limit)).toEqual([16_384, 2500]);
    expect(await build.events('warning')).toContainEqual(expect.stringContaining('charges more for m'));
  });

  test('counts a probe against the cap', EXTRA, async ({ world }) => {
    // The least request fits under this cap only until the probe has been paid for.
    const implementer = (request) =>
      isProbe(request) ? { text: 'OK', usage: { input: 9, output: 16 } } : refuse(500, { message: 'No.' }, SOON);
    const { end, model } = await world.run({ ...priced, price: '0,100', budget: 0.205, script: { implementer } });

    expect(end).toMatchObject({ cards: [{ kind: 'budget' }], budget: { spentUsd: 0.0016 } });
    expect(model.of('implementer').map(isProbe)).toEqual([false, false, false, false, true]);
  });
});
