import { describe, expect } from 'vitest';
import { accountOf } from '../../dist/core/ledger/money.js';
import { openLedger } from '../../dist/core/ledger/postgres/index.js';
import { KEY, listen, PRICE, startMeter, TOKEN } from '../support/meter.js';
import { sendEvents } from '../support/model.js';
import { WIRES } from '../support/wires.js';
import { test as base, until } from '../support/world.js';

const test = base.extend({
  async start({ world }, use) {
    const ledger = await openLedger(await world.database());
    world.cleanups.push(() => ledger.close());
    const place = { ledger, folder: world.path('home'), cleanups: world.cleanups };
    await use(async (answer, options) => ({ ...(await startMeter(place, answer, options)), ledger }));
  },
});

const [MESSAGES, RESPONSES, CHAT] = ['/v1/messages', '/v1/responses', '/v1/chat/completions'];
const hello = [{ role: 'user', content: 'Hello. '.repeat(200) }];
const BODIES = {
  [MESSAGES]: { model: 'own', messages: hello, max_tokens: 64_000, stream: true },
  [RESPONSES]: { model: 'own', input: hello, stream: true },
  [CHAT]: { model: 'own', messages: hello, stream: true },
};
const USAGE = { input: 300, cached: 100, output: 50 };
/** 200 plain tokens at $1 a million, 100 cached ones at $0.10 and 50 of output at $10. */
const COST = 710_000;
const WHOLE = {
  [MESSAGES]: {
    type: 'message',
    content: [{ type: 'text', text: 'Hi.' }],
    stop_reason: 'end_turn',
    usage: { input_tokens: 200, cache_read_input_tokens: 100, output_tokens: 50 },
  },
  [RESPONSES]: {
    status: 'completed',
    error: null,
    output: [],
    usage: { input_tokens: 300, input_tokens_details: { cached_tokens: 100 }, output_tokens: 50 },
  },
  [CHAT]: {
    choices: [{ message: { content: 'Hi.' } }],
    usage: { prompt_tokens: 300, prompt_tokens_details: { cached_tokens: 100 }, completion_tokens: 50 },
  },
};

const eventsFor = (path, reply = {}) => WIRES[path].events({ text: 'Hi.', calls: [], usage: USAGE, id: 'r', ...reply });
const stream = (response, events) => {
  sendEvents(response, events);
  response.end();
};
const sendJson = (response, status, body, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
const reply = (response, { path, body }) =>
  body.stream ? stream(response, eventsFor(path)) : sendJson(response, 200, WHOLE[path]);
const failing = (status, message, headers) => (response) => sendJson(response, status, { error: { message } }, headers);
const inTurn =
  (...answers) =>
  (response, request) =>
    (answers[request.n - 1] ?? reply)(response, request);
const dataOf = (text) =>
  [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => (data === '[DONE]' ? data : JSON.parse(data)));
const ask = async ({ post }, path = MESSAGES, fields = {}) => {
  const response = await post(path, { ...BODIES[path], ...fields });
  return { status: response.status, text: await response.text() };
};

/** An endpoint that sends the start of each reply at once, and the rest when the test lets it. */
function slowEndpoint() {
  const held = [];
  const answer = (response, { path }) => {
    sendEvents(response, eventsFor(path).slice(0, -2));
    held.push(() => stream(response, eventsFor(path).slice(-2)));
  };
  return { answer, held, release: async () => (await until(() => held.shift()))() };
}

describe.concurrent('the meter', () => {
  test('forwards each format with the key and a limit, streamed or not, and books what the endpoint reports', async ({
    start,
  }) => {
    const run = await start(reply);
    for (const path of [MESSAGES, RESPONSES, CHAT]) {
      const streamed = await ask(run, path, { stream_options: { include_usage: true } });
      expect(dataOf(streamed.text)).toEqual(eventsFor(path));
      expect(JSON.parse((await ask(run, path, { stream: false })).text)).toEqual(WHOLE[path]);
    }

    expect((await run.calls()).map(({ state, amount, task, role }) => [state, amount, task, role])).toEqual(
      Array(6).fill(['settled', COST, 'T1', 'implementer']),
    );
    expect(await run.ledger.money.balance(accountOf(run.id))).toMatchObject({ spent: 6 * COST });
    for (const { path, headers, body } of run.requests) {
      expect(WIRES[path].limit(body)).toBe(16_384);
      expect([headers['x-api-key'], headers.authorization]).toEqual(
        path === MESSAGES ? [KEY, undefined] : [undefined, `Bearer ${KEY}`],
      );
      expect(headers).toMatchObject({
        'x-nightyard-build': run.id,
        'x-nightyard-role': 'implementer',
        'x-nightyard-task': 'T1',
      });
    }
    expect(new Set(run.requests.map(({ headers }) => headers['x-nightyard-call'])).size).toBe(6);
    expect([run.halts, run.waits, await run.warnings()]).toEqual([[], [], []]);
  });

  test('passes on only harmless headers, and asks for usage that it does not show to an agent that did not', async ({
    start,
  }) => {
    const run = await start(reply);
    const headers = {
      'x-api-key': TOKEN,
      'user-agent': 'agent/1',
      'x-openai-internal-codex-responses-lite': 'true',
      cookie: 'a',
      'x-nightyard-build': 'other',
      'anthropic-beta': 'fast-mode-2026-02-01,claude-code-20250219',
    };
    await (await run.post(`${MESSAGES}?beta=true`, BODIES[MESSAGES], { headers })).text();
    const chat = await ask(run, CHAT);

    expect(run.requests[0].headers).toMatchObject({
      'user-agent': 'agent/1',
      'x-openai-internal-codex-responses-lite': 'true',
      'x-nightyard-build': run.id,
      'anthropic-beta': 'claude-code-20250219',
    });
    expect(JSON.stringify(run.requests)).not.toMatch(new RegExp(`cookie|${TOKEN}`));
    expect(dataOf(chat.text)).toEqual(eventsFor(CHAT).filter((event) => !event.usage));
    expect([run.requests[1].body.stream_options, await run.states()]).toEqual([
      { include_usage: true },
      ['settled', 'settled'],
    ]);
  });

  test('answers probes itself, and refuses other requests with one line in the log, without ending the run', async ({
    start,
  }) => {
    const run = await start(reply);
    const get = (path, method = 'GET') => fetch(run.url + path, { method, headers: { 'x-api-key': TOKEN } });
    expect((await fetch(run.url, { method: 'HEAD' })).status).toBe(200);
    expect((await (await get('/v1/models')).json()).data).toMatchObject([{ id: 'own' }]);
    expect((await (await run.post(`${MESSAGES}/count_tokens`, BODIES[MESSAGES])).json()).input_tokens).toBeGreaterThan(
      350,
    );

    const refused = [
      await run.post(CHAT, BODIES[CHAT], { headers: {} }),
      await run.post(CHAT, BODIES[CHAT], { headers: { 'x-api-key': `${TOKEN}x` } }),
      await run.post('/v1/messages/batches', {}),
      await get(RESPONSES),
      await run.post(CHAT, 'not JSON'),
      await run.post(CHAT, 'x'.repeat(2 ** 25 + 1)),
      await run.post(CHAT, { ...BODIES[CHAT], model: 'unheard-of' }),
      await run.post(CHAT, { ...BODIES[CHAT], model: 'unheard-of' }),
    ];
    expect(refused.map(({ status }) => status)).toEqual([401, 401, 404, 404, 400, 413, 400, 400]);
    const { error } = await refused.at(-1).json();
    expect(error).toMatchObject({
      type: 'invalid_request_error',
      message: expect.stringMatching(/"unheard-of".*no known price/),
    });
    expect(await run.warnings()).toHaveLength(6);
    expect(await run.warnings()).toContain(error.message);
    expect([run.requests, run.halts, await run.calls()]).toEqual([[], [], []]);
    expect((await ask(run)).status).toBe(200);
  });

  test('prices a side call by its own model, and input that is cached for an hour at twice the rate', async ({
    start,
  }) => {
    const written = (split) => (response) =>
      sendJson(response, 200, {
        ...WHOLE[MESSAGES],
        usage: { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 300, cache_creation: split },
      });
    const run = await start(inTurn(reply, written({ ephemeral_1h_input_tokens: 100 }), written(null)));
    await ask(run, RESPONSES, { model: 'gpt-6-luna' });
    for (const _ of [1, 2])
      await ask(run, MESSAGES, { stream: false, cache_control: { type: 'ephemeral', ttl: '1h' } });

    expect((await run.calls()).map(({ model, amount }) => [model, amount])).toEqual([
      ['gpt-6-luna', 200 * 100 + 100 * 10 + 50 * 500],
      ['own', 100 * 2000 + 200 * 1250],
      ['own', 300 * 2000],
    ]);
    expect(await run.warnings()).toEqual([]);
  });

  test('reserves more after a stated charge above the price, and doubles its limit after a reply that it cut off', async ({
    start,
  }) => {
    const dear = (response) =>
      sendJson(response, 200, { ...WHOLE[CHAT], usage: { ...WHOLE[CHAT].usage, cost: 0.00875 } });
    const cutOff = (response) => stream(response, eventsFor(CHAT, { cutOff: true }));
    const unreported = (response) => stream(response, eventsFor(CHAT, { usage: null }));
    const run = await start(inTurn(dear, cutOff, unreported), { outputLimit: 1000 });
    for (const _ of [1, 2, 3]) await ask(run, CHAT);

    expect(run.requests.map(({ body }) => body.max_tokens)).toEqual([1000, 1000, 2000]);
    const [first, , last] = await run.calls();
    expect([first.amount, last.state]).toEqual([8_750_000, 'unconfirmed']);
    expect(last.amount).toBeGreaterThan(10 * 2000 * 10_000);
    expect(await run.warnings()).toEqual([expect.stringContaining('charges more for own')]);
  });

  test('changes what it has added if the endpoint refuses that, and keeps the change', async ({ start }) => {
    const picky = (response, request) => {
      const { max_tokens, max_completion_tokens, stream_options, user } = request.body;
      const fault =
        (max_tokens && 'Unsupported parameter: max_tokens') ||
        (max_completion_tokens > 8192 && 'max_completion_tokens must be at most 8192') ||
        (stream_options && 'Unknown field: stream_options') ||
        (user && 'Unsupported parameter: max_completion_tokens');
      (fault ? failing(400, fault) : reply)(response, request);
    };
    const run = await start(picky);

    expect([(await ask(run, CHAT)).status, (await ask(run, CHAT)).status]).toEqual([200, 200]);
    expect(await run.states()).toEqual(['released', 'released', 'released', 'settled', 'settled']);
    expect(run.requests.at(-1).body.max_completion_tokens).toBe(8192);
    expect([(await ask(run, CHAT, { user: 'never served' })).status, run.requests.length]).toEqual([400, 10]);
  });

  test('never lets requests at once pass the cap, and then halts once', async ({ start }) => {
    let tally = 0;
    const run = await start(
      (response, { body }) => {
        tally += 300 * 1000 + body.max_tokens * 10_000;
        stream(response, eventsFor(CHAT, { usage: { input: 300, output: body.max_tokens } }));
      },
      { capUsd: 0.4 },
    );
    const answers = await Promise.all(Array.from({ length: 8 }, () => ask(run, CHAT, { max_tokens: 16_384 })));

    expect(answers.filter(({ status }) => status === 200)).toHaveLength(3);
    expect(run.requests.map(({ body }) => body.max_tokens < 16_384)).toEqual([false, false, true]);
    expect([run.halts, (await ask(run)).status]).toEqual([[{ why: 'budget', capNanos: 4e8 }], 400]);
    expect((await run.ledger.money.balance(accountOf(run.id))).spent).toBe(tally);
    expect(tally).toBeLessThanOrEqual(4e8);
  });

  test('streams a reply as it comes, and holds a request for money or for a slot until another has settled', async ({
    start,
  }) => {
    for (const [options, waits] of [
      [{ capUsd: 0.2 }, [expect.stringContaining('to settle'), null]],
      [{ slots: 1 }, []],
    ]) {
      const endpoint = slowEndpoint();
      const run = await start(endpoint.answer, options);
      const first = await run.post(MESSAGES, BODIES[MESSAGES]);
      const second = ask(run);
      await until(() => run.meter.inFlight() === 2 && run.waits.length >= waits.length / 2);
      expect([first.status, await run.states()]).toEqual([200, ['reserved']]);
      await endpoint.release();
      await endpoint.release();

      expect([(await second).status, await run.states(), run.waits]).toEqual([200, ['settled', 'settled'], waits]);
    }
  });

  test('halts for a pause and for the daily cap', async ({ start }) => {
    const [paused, daily] = [await start(reply), await start(reply)];
    const { headline } = await paused.ledger.builds.find(paused.id);
    await paused.ledger.builds.record({
      build: paused.id,
      revision: 1,
      headline: { ...headline, state: 'paused' },
      tasks: [],
      cards: [],
      events: [],
    });
    await daily.ledger.money.setDailyCap(1000);

    expect([(await ask(paused)).status, (await ask(daily)).status]).toEqual([400, 400]);
    expect([paused.halts, daily.halts]).toMatchObject([
      [{ why: 'paused' }],
      [{ why: 'blocked', trouble: expect.stringContaining('daily cap'), passesAt: expect.any(String) }],
    ]);
    expect([paused.requests, daily.requests]).toEqual([[], []]);
  });

  test('halts once the task has spent its share', async ({ start }) => {
    const costly = (response) => stream(response, eventsFor(MESSAGES, { usage: { input: 300, output: 16_000 } }));
    const run = await start(costly, { capUsd: 0.3, withinShare: true });
    const { headline } = await run.ledger.builds.find(run.id);
    const tasks = ['T1', 'T2'].map((id, position) => ({ id, position, state: 'running' }));
    await run.ledger.builds.record({ build: run.id, revision: 1, headline, tasks, cards: [], events: [] });

    expect([(await ask(run)).status, (await ask(run)).status, run.halts]).toEqual([200, 400, [{ why: 'share' }]]);
  });

  test('pays for nothing new on a worker that is stopping, and opens no card for that', async ({ start }) => {
    const run = await start(failing(503, 'Busy', { 'retry-after-ms': '1' }));
    const held = ask(run);
    await until(() => run.waits[0]);
    run.drain.abort();
    await until(() => run.waits.at(-1)?.includes('another worker'));
    await run.meter.close();

    expect([(await held).status, run.halts]).toEqual([400, []]);
  });

  test('waits out an outage unseen by the agent, and shows the wait only while it lasts', async ({ start }) => {
    const now = { 'retry-after-ms': '1' };
    const overloaded = (response) =>
      stream(response, [
        eventsFor(MESSAGES)[0],
        { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
      ]);
    const shown = [];
    const look = async (response, request) => {
      shown.push((await run.ledger.money.pendingProblem(run.id))?.problem);
      reply(response, request);
    };
    const run = await start(
      inTurn(
        overloaded,
        failing(500, 'Oops', now),
        failing(529, 'Busy', now),
        failing(429, `Slow down, ${KEY}`, now),
        look,
      ),
    );
    const { status, text } = await ask(run);

    expect([status, dataOf(text), run.halts]).toEqual([200, eventsFor(MESSAGES), []]);
    expect(await run.states()).toEqual([...Array(4).fill('released'), 'settled']);
    expect(shown).toEqual([expect.stringMatching(/^a rate limit at .*Slow down, \[masked]/)]);
    expect(run.waits.slice(-2)).toEqual([...shown, null]);
    expect(await run.ledger.money.pendingProblem(run.id)).toBeUndefined();
    expect(new Set(run.requests.map(({ headers }) => headers['x-nightyard-call'])).size).toBe(1);
  });

  test('waits for an endpoint that refuses connections', async ({ start, world }) => {
    const run = await start(reply);
    await run.endpoint.close();
    const answer = ask(run);
    await until(() => run.waits[0]);
    await listen(world.cleanups, run.serve, run.endpoint.port);

    expect([(await answer).status, run.waits[0]]).toEqual([200, expect.stringMatching(/^a connection to /)]);
    expect((await run.ledger.money.balance(accountOf(run.id))).spent).toBe(COST);
  });

  test('drops a request that it is holding when the agent goes away, and when it is closed', async ({ start }) => {
    const run = await start(failing(429, 'Slow down', { 'retry-after': '3600' }));
    const leave = new AbortController();
    const left = run.post(CHAT, BODIES[CHAT], { signal: leave.signal }).catch(({ name }) => name);
    await until(() => run.waits.length === 1);
    expect(run.seenByAgent()).toEqual(['held']);
    leave.abort();
    await until(() => run.meter.inFlight() === 0);
    const held = ask(run);
    await until(() => run.waits.length === 3);
    await run.meter.close();

    expect([await left, (await held).status, run.halts, await run.states()]).toEqual([
      'AbortError',
      400,
      [],
      ['released', 'released'],
    ]);
  });

  test('halts with the words of an endpoint that refuses the key, has no credit, or lacks the model or the format', async ({
    start,
  }) => {
    for (const [answer, model, trouble] of [
      [failing(401, `Bad key ${KEY}`), 'gpt-6-luna', /refused the key: 401 Bad key \[masked]/],
      [failing(429, 'insufficient_quota'), 'own', /quota or credit .* used up: 429 insufficient_quota/],
      [failing(404, 'model_not_found'), 'own', /does not know the model own/],
      [
        (response) => response.writeHead(404).end('No route'),
        'own',
        /speaks Anthropic's Messages API, and .* does not: 404 No route/,
      ],
      [(response) => response.writeHead(307, { location: '/v1/messages' }).end(), 'own', /does not: 307/],
    ]) {
      const run = await start(answer);
      const { status, text } = await ask(run, MESSAGES, { model });
      expect([status, run.halts, await run.states()]).toEqual([
        400,
        [{ why: 'blocked', trouble: expect.stringMatching(trouble) }],
        ['released'],
      ]);
      expect(text).not.toContain(KEY);
    }
  });

  test('passes other errors to the agent as they came, without the key, and releases their money', async ({
    start,
  }) => {
    const error = { code: 'context_length_exceeded', message: `Too long for ${KEY}` };
    const failed = (response) =>
      stream(response, [{ type: 'response.created' }, { type: 'response.failed', response: { error } }]);
    const run = await start(
      inTurn(failing(400, `prompt is too long, ${KEY}`), failed, failing(404, 'model_not_found')),
    );

    expect(await ask(run)).toEqual({ status: 400, text: '{"error":{"message":"prompt is too long, [masked]"}}' });
    expect(dataOf((await ask(run, RESPONSES)).text)[1].response.error).toEqual({
      ...error,
      message: 'Too long for [masked]',
    });
    expect((await ask(run, RESPONSES, { model: 'gpt-6-luna' })).status).toBe(404);
    expect([run.halts, await run.states()]).toEqual([[], Array(3).fill('released')]);
    expect(run.seenByAgent()).toEqual(Array(3).fill('failed'));
  });

  test('books a broken stream as unconfirmed, unless its usage had come', async ({ start }) => {
    const breakAfter = (count) => (response) => {
      sendEvents(response, eventsFor(MESSAGES).slice(0, count));
      response.socket.end();
    };
    const erring = (response) =>
      stream(response, [
        ...eventsFor(MESSAGES).slice(0, 3),
        { type: 'error', error: { type: 'overloaded_error', message: KEY } },
      ]);
    const run = await start(inTurn(breakAfter(4), erring, breakAfter(-1), breakAfter(1)));

    await expect(ask(run)).rejects.toThrow('terminated');
    expect(dataOf((await ask(run)).text).at(-1)).toEqual({
      type: 'error',
      error: { type: 'overloaded_error', message: '[masked]' },
    });
    expect((await ask(run)).status).toBe(200);
    // Before any output, the meter can try again by itself.
    expect(dataOf((await ask(run)).text)).toEqual(eventsFor(MESSAGES));
    expect([run.halts, await run.states()]).toEqual([
      [],
      ['unconfirmed', 'unconfirmed', 'settled', 'unconfirmed', 'settled'],
    ]);
    expect(run.seenByAgent()).toEqual(['failed', 'failed', 'answered', 'answered']);
  });

  test('settles a call whose agent has gone before it closes, but gives one up when the step is cancelled', async ({
    start,
  }) => {
    for (const [end, state] of [
      [(_, endpoint) => endpoint.release(), 'settled'],
      [(run) => run.cancel.abort(), 'unconfirmed'],
    ]) {
      const endpoint = slowEndpoint();
      const run = await start(endpoint.answer);
      await (await run.post(MESSAGES, BODIES[MESSAGES])).body.cancel();
      expect(run.seenByAgent()).toEqual(['answered']);
      const closed = run.meter.close();
      await end(run, endpoint);
      await closed;

      expect([await run.states(), run.halts, run.meter.inFlight()]).toEqual([[state], [], 0]);
    }
  });

  test('gives up the reservations of a killed attempt, so that no request waits on them', async ({ start }) => {
    const before = ({ build, agent }) =>
      build.ledger.money.reserve(
        { build: build.id, step: 'step', round: 0, agent, model: 'own', price: PRICE, accounts: [accountOf(build.id)] },
        () => ({ amount: 1e8, outputLimit: 1 }),
      );
    const run = await start(reply, { capUsd: 0.2, before });

    expect([(await ask(run)).status, await run.states()]).toEqual([200, ['unconfirmed', 'settled']]);
  });
});
