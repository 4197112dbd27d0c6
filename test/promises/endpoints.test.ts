import { describe, expect } from 'vitest';
import { ScriptedModel, sendEvents } from '../support/model.js';
import { PROJECT } from '../support/repo.js';
import { bash, change, gate, inTurn, read, refuse, task } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });
const chunk = (delta, more) => ({ choices: [{ index: 0, delta, ...more }] });

describe.concurrent('an endpoint', () => {
  test('that is down, limits the rate or fails is waited out, at no cost in money or attempts', async ({ world }) => {
    const gone = await ScriptedModel.start();
    gone.close();
    const build = await world.start({ tasks, env: { OPENAI_BASE_URL: gone.url } });
    expect(await build.until(({ waitingFor }) => waitingFor)).toMatchObject({
      state: 'running',
      waitingFor: expect.stringContaining('a connection to'),
      waitingSince: expect.stringMatching(/^\d{4}-.*Z$/),
    });

    const held = gate();
    const soon = { 'retry-after-ms': '10' };
    const failures = [
      ...Array(6).fill(refuse(503, { message: 'Busy.' }, soon)),
      refuse(429, { code: 'rate_limit_exceeded', message: 'Slow down.' }, { 'retry-after': '1' }),
    ];
    const model = await world.model(
      { implementer: inTurn(...failures, held.after(done)) },
      Number(new URL(gone.url).port),
    );
    await until(() => model.requests.length === 8);
    expect((await build.status()).waitingFor).toMatch(/a rate limit .*Slow down/);
    expect((await world.cli(['morning'])).stdout).toMatch(/^Held up, .*: Waiting for /m);
    held.open();

    const end = await build.wait();
    expect(end).toMatchObject({
      state: 'done',
      tasks: [{ attempts: 1 }],
      budget: { unconfirmedUsd: 0, tokens: model.tally(1e6, 1e6) },
    });
    expect(end.waitingFor).toBeUndefined();
    expect(new Set(model.of('implementer').map(({ call }) => call)).size).toBe(1);
  });

  test('that asks for an hour is given an hour, by a timer that Temporal keeps', async ({ world }) => {
    const build = await world.start({
      tasks,
      script: { implementer: refuse(429, { message: 'Later.' }, { 'retry-after': '3600' }) },
    });
    await build.until(({ waitingFor }) => waitingFor);
    const child = (await world.temporal()).workflow.getHandle(`${build.id} · A`);

    const next = await until(async () => (await child.describe()).raw.pendingActivities[0]?.nextAttemptScheduleTime);
    expect(Number(next.seconds) - Date.now() / 1000).toBeGreaterThan(3000);
    await build.yard.cancel(build.id);
    expect((await build.status()).state).toBe('cancelled');
  });

  test('that refuses the key, the model or the quota is one blocked card each, fixed from the answering shell', async ({
    world,
  }) => {
    let hasCredit = false;
    const implementer = ({ headers, body, task: id }) => {
      if (headers.authorization !== 'Bearer sk-the-right-key')
        return refuse(401, { message: `Incorrect API key: ${headers.authorization}` });
      if (body.model === 'wrong') return refuse(404, { code: 'model_not_found', message: 'No such model.' });
      return hasCredit
        ? change({ [`src/${id}.txt`]: id })
        : refuse(429, { type: 'insufficient_quota', message: 'You are out.' });
    };
    const build = await world.run({
      tasks: [task('A'), task('B')],
      model: 'wrong',
      price: '1,1',
      env: { OPENAI_API_KEY: 'sk-the-wrong-key' },
      script: { implementer },
    });
    expect(build.end.cards).toMatchObject([
      { kind: 'blocked', question: expect.stringMatching(/refused the key.*Bearer \[masked\]/) },
    ]);

    await world.yard({ OPENAI_API_KEY: 'sk-the-right-key' }).answer(build.id, 'c1', 'retry');
    expect((await build.wait()).cards).toMatchObject([
      { question: expect.stringContaining('does not know the model wrong') },
    ]);
    await world
      .yard({ OPENAI_BASE_URL: undefined, OPENAI_API_KEY: 'sk-of-another-endpoint' })
      .answer(build.id, 'c2', 'retry', { model: 'right' });
    expect(await build.wait()).toMatchObject({
      cards: [{ question: expect.stringContaining('quota or credit') }],
      budget: { spentUsd: 0 },
    });

    hasCredit = true;
    await world.yard().answer(build.id, 'c3', 'retry', { model: 'gpt-6.3-astra' });
    expect(await build.wait()).toMatchObject({ state: 'done', tasks: [{ attempts: 1 }, { attempts: 1 }] });
    expect((await build.status()).budget.spentUsd).toBeCloseTo(build.model.tally(8, 40), 9);
  });

  test('that loses a call three times is a blocked card, and each loss counts as spent', async ({ world }) => {
    const silent = { raw: (response) => sendEvents(response, [chunk({ content: 'Let me' })]) };
    const broken = { raw: (response) => [sendEvents(response, [chunk({ content: 'Let me' })]), response.end()] };
    const timedOut = { raw: (response) => response.writeHead(504).end() };
    const env = { NIGHTYARD_IDLE_TIMEOUT: '4s', NIGHTYARD_OUTPUT_LIMIT: '10000' };
    const build = await world.run({
      tasks,
      env,
      model: 'm',
      price: '0,10',
      script: { implementer: inTurn(silent, broken, timedOut, broken, done) },
    });
    expect(build.end).toMatchObject({
      cards: [{ question: expect.stringContaining('lost the same call in flight 3 times') }],
      budget: { spentUsd: 0.3, unconfirmedUsd: 0.3 },
    });

    expect(await build.answer('blocked', 'retry')).toMatchObject({ state: 'done', budget: { unconfirmedUsd: 0.4 } });
  });

  test('that trickles on past the deadline of a call has lost it', EXTRA, async ({ world }) => {
    const trickle = {
      raw(response) {
        const timer = setInterval(() => sendEvents(response, [chunk({ content: '.' })]), 100);
        response.on('close', () => clearInterval(timer));
      },
    };
    const { end } = await world.run({
      tasks,
      env: { NIGHTYARD_CALL_TIMEOUT: '4s' },
      script: { implementer: inTurn(trickle, done) },
    });

    expect(end.state).toBe('done');
    expect(end.budget.unconfirmedUsd).toBeGreaterThan(0);
  });

  test('that reports no usage is charged the worst case, as unconfirmed', async ({ world }) => {
    const { end, model } = await world.run({
      tasks,
      model: 'm',
      price: '1,10',
      script: { implementer: { calls: done, usage: null } },
    });

    expect(end.state).toBe('done');
    expect(end.budget.unconfirmedUsd).toBeGreaterThan(0.16384);
    expect(model.of('implementer')).toHaveLength(1);
  });

  test('that refuses a parameter is adapted to once, and always gets an output limit', EXTRA, async ({ world }) => {
    const picky =
      (reply) =>
      ({ body }) => {
        if (body.max_tokens)
          return refuse(400, {
            message:
              "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
          });
        if (body.stream_options)
          return refuse(400, { message: 'Unrecognized request argument supplied: stream_options' });
        if (body.max_completion_tokens > 8192)
          return refuse(400, {
            message: 'max_completion_tokens is too large: 16384. This model supports at most 8192.',
          });
        return reply;
      };
    const implementer = (request) => picky(request.turn === 1 ? bash('true') : done)(request);
    const { end, model } = await world.run({ tasks, model: 'picky', price: '1,1', script: { implementer } });

    expect(end.state).toBe('done');
    expect(model.of('implementer').map(({ turn, limit }) => [turn, limit])).toEqual([
      [1, 16384],
      [1, 16384],
      [1, 16384],
      [1, 8192],
      [2, 8192],
    ]);
  });

  test('that silently cuts the prompt is a blocked card that names the fix', async ({ world }) => {
    let window = 2048;
    const cutting =
      (reply) =>
      ({ body }) => ({
        calls: [reply].flat(),
        usage: { input: Math.min(window, Math.ceil(JSON.stringify(body).length / 4)), output: 10 },
      });
    const files = { ...PROJECT, 'big.txt': 'a few plain words on each line\n'.repeat(1000) };
    const build = await world.run({
      files,
      tasks,
      script: { implementer: inTurn(cutting(read('big.txt')), cutting(done)) },
    });
    expect(build.end).toMatchObject({
      cards: [{ kind: 'blocked', question: expect.stringContaining('OLLAMA_CONTEXT_LENGTH') }],
      tasks: [{ attempts: 0 }],
    });

    window = 32_768;
    expect((await build.answer('blocked', 'retry')).state).toBe('done');
  });

  test("of each tier gets its own key and no other; Anthropic's is spoken to with caching", async ({ world }) => {
    const implementer = inTurn(
      { text: 'Looking.', calls: [bash('echo hi')] },
      { calls: done, usage: { input: 1000, cached: 600, written: 300, output: 10 } },
    );
    const anthropic = await world.model({ implementer });
    const models = { standard: { endpoint: anthropic.url, api: 'messages', keyVariable: 'WORK_KEY' } };
    const { id, end, model } = await world.run({
      models,
      env: { OPENAI_API_KEY: 'sk-usual-key', WORK_KEY: 'sk-work-key' },
    });

    expect(end.state).toBe('done');
    expect(new Set(model.requests.map(({ role, headers }) => `${role} ${headers.authorization}`))).toEqual(
      new Set(['intake Bearer sk-usual-key', 'verifier Bearer sk-usual-key']),
    );
    const { headers, body, path } = anthropic.requests[1];
    expect([path, headers['x-api-key'], headers.authorization, body.model]).toEqual([
      '/v1/messages',
      'sk-work-key',
      undefined,
      'claude-sonnet-5-5',
    ]);
    expect(body.system[0].cache_control).toEqual({ type: 'ephemeral' });
    expect(body.messages.slice(1)).toEqual([
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: 'Hmm.', signature: 'signed call1' },
          { type: 'text', text: 'Looking.' },
          { type: 'tool_use', id: 'call1_0', name: 'bash', input: { command: 'echo hi' } },
        ],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'call1_0', content: 'hi', cache_control: { type: 'ephemeral' } }],
      },
    ]);
    const [{ amount }] = await world.sql(
      `select amount::float from calls where build = $1 and step = 'T1/implementer-1/2'`,
      [id],
    );
    expect(amount).toBe((100 * 2 + 600 * 0.1 + 300 * 2.5 + 10 * 10) * 1000);
  });
});
