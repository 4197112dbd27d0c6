import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../../core/models/adapters.js';
import { NOTE, withChanges } from '../../core/models/changes.js';
import { originOf } from '../../core/models/conversation.js';
import { classify } from '../../core/models/failures.js';
import { afterCompaction, afterFailure, afterProbe, FIRST_TRY } from '../../core/models/ladder.js';

const error = (status, message, headers = {}) =>
  Object.assign(new Error(`${status} ${message}`), { status, error: { message }, headers: new Headers(headers) });
const NO = error(400, 'No.');

/**
 * Follows the ladder against an endpoint, which is a function that returns an error or nothing. The state goes through
 * JSON between moves, as it does through the ledger.
 */
function follow(endpoint, { model: given = {}, canCompact = true, isProven = false, moves = 200 } = {}) {
  const model = { model: 'm', endpoint: 'http://127.0.0.1/v1', api: 'chat', reasoningEffort: 'low', ...given };
  const raw = { origin: originOf(model), body: { message: { reasoning: 'Hm.' }, calls: [] } };
  const turn = [
    { role: 'assistant', text: '', calls: [{ id: 'call_1', name: 'bash', arguments: '{}' }], raw },
    { role: 'tool', callId: 'call_1', text: 'ok' },
  ];
  const messages = [{ role: 'user', text: 'Go.' }, ...(canCompact ? turn : [])];
  const request = { model, conversation: { messages, tools: [] }, outputLimit: 16_384 };
  const trail = [];
  let ladder = FIRST_TRY;
  while (trail.length < moves) {
    const { move, changes, compactions, wait } = ladder;
    trail.push({ to: move.to, after: wait?.ms });
    if (move.to === 'card') return { card: move, trail };
    if (move.to === 'compact') {
      ladder = afterCompaction(ladder);
      continue;
    }
    const sent = withChanges(request, changes);
    const body = ADAPTERS[sent.model.api].body(sent);
    const isProbe = move.to === 'probe';
    const failed = endpoint({ body, text: JSON.stringify(body), isProbe, compactions, n: trail.length });
    if (!failed && !isProbe) return { changes, trail };
    const situation = { request, canCompact, isProven };
    ladder = JSON.parse(
      JSON.stringify(failed ? afterFailure(ladder, classify(failed, model), situation) : afterProbe(ladder)),
    );
  }
  return { trail };
}

const count = ({ trail }, move) => trail.filter(({ to }) => to === move).length;

describe('a refusal that explains nothing', () => {
  test.for([
    ['passes by itself', ({ n }) => n === 1, {}],
    ['is about old reasoning', ({ text }) => text.includes('Hm.'), { dropsReasoning: true }],
    ['is about call ids', ({ text }) => text.includes('call_1'), { shortCallIds: true }],
    ['is about the effort', ({ body }) => body.reasoning_effort, { omitsEffort: true }],
    ['is about the output limit', ({ body }) => (body.max_tokens ?? 1e9) > 8192, { maxOutput: 8192 }],
    ["is about the limit's field", ({ body }) => body.max_tokens, { limitField: 'max_completion_tokens' }],
    ['is about usage', ({ body }) => body.stream_options, { omitsStreamUsage: true }],
  ])('and %s gets that one change, and no compaction', ([, isRefused, changes]) => {
    const end = follow((request) => isRefused(request) && NO);
    expect([end.changes, count(end, 'compact'), count(end, 'probe')]).toEqual([changes, 0, 0]);
  });

  test('and is about two things gets the plainest request', () => {
    const end = follow(({ body }) => (body.stream_options || body.reasoning_effort) && NO);
    expect(end.changes).toMatchObject({ omitsEffort: true, omitsStreamUsage: true });
  });

  test("and is about the length ends in a compaction, as LM Studio's does", () => {
    const words = 'Trying to keep the first 9000 tokens when context the overflows.';
    const end = follow(({ compactions, isProbe }) => !isProbe && compactions === 0 && error(400, words));
    expect([end.changes, count(end, 'compact')]).toEqual([{}, 1]);
  });

  test('and lasts ends in a card that quotes the first refusal, after a bounded number of tries', () => {
    const end = follow(
      ({ body, isProbe }) => !isProbe && error(400, body.max_tokens ? 'The moon is full.' : 'Due to a guess.'),
    );
    expect(end.card.text).toContain('refused a request for m: 400 The moon is full.');
    expect([count(end, 'send'), count(end, 'compact')]).toEqual([13, 2]);
  });

  test('and meets a tiny request too, as for a retired model, ends in a card with no compaction', () => {
    const end = follow(() => error(404, 'model: m'));
    expect([end.card.text, count(end, 'compact')]).toEqual([expect.stringContaining('404 model: m'), 0]);
  });

  test('is still compacted if the tiny request is refused only for a field that we can change', () => {
    const field = error(400, "Unsupported parameter: 'max_tokens'.");
    const end = follow(({ isProbe, compactions }) => (isProbe ? field : compactions === 0 && NO));
    expect([end.card, count(end, 'compact')]).toEqual([undefined, 1]);
  });

  describe.for(['first', 'last'])('and meets a field that the endpoint refuses by name, and checks %s', (order) => {
    const field = error(400, "Unsupported parameter: 'max_tokens'.");
    const withField = (refusal) => (request) => {
      const refusals = [request.body.max_tokens && field, !request.isProbe && refusal(request)];
      return (order === 'first' ? refusals : refusals.toReversed()).find(Boolean);
    };

    test.for([
      ['a compaction', ({ compactions }) => compactions === 0 && NO, {}],
      ['a late guess', ({ text }) => !text.includes(NOTE) && NO, { addsNote: true }],
      ['a compaction, despite its words', ({ compactions }) => compactions === 0 && error(400, 'Thinking failed.'), {}],
    ])('is still cured by %s', ([, refusal, changes]) => {
      expect(follow(withField(refusal)).changes).toEqual({ limitField: 'max_completion_tokens', ...changes });
    });
  });

  test('is bounded even if each refusal names something to change', () => {
    const end = follow(({ body }) => error(400, `max_tokens is not supported: ${body.max_tokens} stream_options`));
    expect(end.card).toBeDefined();
    expect(count(end, 'send')).toBeLessThan(50);
  });
});

describe('an error that names a field', () => {
  test.for([
    ['max_tokens is too large: 16384. gpt-4o-2024-08-06 supports at most 8,000.', { maxOutput: 8000 }],
    ['max_tokens is too high.', { maxOutput: 8192 }],
    ["Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", { limitField: 'max_completion_tokens' }],
    ['Invalid `signature` in `thinking` block', { dropsReasoning: true }],
    ['Tool call id must be a-z, A-Z, 0-9, with a length of 9.', { shortCallIds: true }],
    ['Function tools with reasoning_effort are not supported. Use /v1/responses.', { api: 'responses' }],
  ])('is answered at once: %s', ([words, changes]) => {
    expect(follow(({ n }) => n === 1 && error(400, words)).changes).toEqual(changes);
  });

  test('a 402 is tried with the output limit that it names, and is a card if that is too little', () => {
    const affording =
      (most) =>
      ({ body }) =>
        body.max_tokens > most &&
        error(402, `You requested up to ${body.max_tokens} tokens, but can only afford ${most}.`);
    expect(follow(affording(3100)).changes).toEqual({ maxOutput: 3100 });
    expect(follow(affording(90)).card.text).toContain('quota or credit');
  });
});

describe('the API', () => {
  const gpt = { model: 'gpt-6.2-sol' };

  test('becomes Responses for a model that needs it, unless the user has set it', () => {
    const endpoint = ({ body }) => body.messages && NO;
    expect(follow(endpoint, { model: gpt, canCompact: false }).changes).toEqual({ api: 'responses' });
    expect(follow(endpoint, { model: { ...gpt, apiIsSet: true }, canCompact: false }).card).toBeDefined();
    expect(follow(endpoint, { canCompact: false }).card).toBeDefined();
  });

  test.for([error(404, 'Not found.'), error(403, 'Forbidden.'), new Error('other side closed')])(
    'stays if the gateway does not serve the other: %s',
    (unserved) => {
      const endpoint = ({ body }) =>
        body.input ? unserved : body.reasoning_effort && error(400, 'No tools with reasoning_effort.');
      expect(follow(endpoint, { model: gpt, canCompact: false }).changes).toEqual({ omitsEffort: true });
    },
  );
});

describe('a server error', () => {
  const unparsed = error(500, 'Failed to parse tool call: {"command": "grep rate_limit content_filter');

  test('of one request is told from an outage by a probe, and the model is told', () => {
    const end = follow(({ text, isProbe }) => !isProbe && !text.includes(NOTE) && unparsed);
    expect(end.trail.map(({ to }) => to).join(' ')).toBe('send send send send probe send send');
    expect(end.changes).toEqual({ addsNote: true });
  });

  const inStream = (message) => Object.assign(new Error(message), { error: { code: 500, message } });

  test.for([
    unparsed,
    inStream('Failed to parse tool call: {"command": "grep rate_limit'),
    inStream('Failed to parse tool call: {"command": "grep billing_ content_filter'),
    error(500, 'Failed to parse tool call: {"command": "grep max_tokens include_usage: unexpected end of input'),
  ])('of one request that lasts ends in a card, with a probe before each costly move: %s', (failure) => {
    const end = follow(({ body, isProbe }) => {
      expect(body).toMatchObject({ max_tokens: expect.any(Number), stream_options: { include_usage: true } });
      return !isProbe && failure;
    });
    expect(end.card).toEqual({ to: 'card', text: expect.stringContaining('Failed to parse tool call') });
    expect(end.trail.map(({ to }) => to).join(' ')).toMatch(/(probe compact send ){2}probe card$/);
  });

  test.for([
    ['503', error(503, 'Busy.'), 0],
    ['529', error(529, 'Overloaded'), 0],
    ['429', error(429, 'Slow down.'), 0],
    ['no connection', Object.assign(new Error('refused'), { code: 'ECONNREFUSED' }), 0],
    ['502', error(502, 'Bad gateway'), 98],
  ])('in an outage is waited out without end: %s', ([, outage, probes]) => {
    const end = follow(() => outage);
    expect([end.card, count(end, 'compact'), count(end, 'probe')]).toEqual([undefined, 0, probes]);
    expect(end.trail.at(-1).after).toBe(60_000);
  });

  test('is never probed straight after a 429, nor before Retry-After', () => {
    const { trail } = follow(
      ({ n }) => (n % 7 === 0 ? error(429, 'Slow.') : error(502, 'Later.', { 'retry-after': '90' })),
      { moves: 50 },
    );
    const probes = [...trail.entries()].filter(([, { to }]) => to === 'probe');
    expect(probes.length).toBeGreaterThan(5);
    expect(probes.filter(([failed, { after }]) => failed % 7 === 0 || after !== 90_000)).toEqual([]);
  });

  test('that turns into an outage causes no compaction', () => {
    const end = follow(({ isProbe, n }) => !(isProbe && n === 5) && error(502, 'Bad gateway'));
    expect([end.card, count(end, 'compact')]).toEqual([undefined, 0]);
  });

  test("of 500 for every request, as Ollama's for memory, is a card that passes by itself", () => {
    const memory = () => error(500, 'model requires more system memory (9 GiB) than is available (4 GiB)');
    const minutes = ({ trail }) => Math.round(trail.reduce((sum, { after = 0 }) => sum + after, 0) / 60_000);
    const [unproven, proven] = [follow(memory), follow(memory, { isProven: true })];
    expect(unproven.card).toMatchObject({ isOutage: true, text: expect.stringContaining('more system memory') });
    expect([minutes(unproven), minutes(proven)]).toEqual([2, 16]);
  });

  test('of 500 that asks for short waits is given as long as any other', () => {
    expect(follow(() => error(500, 'Oops.', { 'retry-after-ms': '10' }), { moves: 100 }).card).toBeUndefined();
  });
});

test.for([
  [error(400, 'The response was filtered by the content policy.'), 'declined a request'],
  [error(403, 'model_not_found: the project has no access.'), 'does not know the model m'],
  [error(403, 'Forbidden.'), 'refused the key'],
])('what only a person can fix is a card at once: %s', ([failure, words]) => {
  const end = follow(() => failure);
  expect([count(end, 'send'), end.card.text]).toEqual([1, expect.stringContaining(words)]);
});

test('a task that is too long by itself is a card that quotes the endpoint', () => {
  const end = follow(() => error(400, 'The context length is 512.'), { canCompact: false });
  expect([count(end, 'send'), end.card.text]).toEqual([2, expect.stringMatching(/length is 512.\nThe task alone/)]);
});

test('an endpoint that keeps saying "Retry-After: 0" is soon called only once a second', () => {
  const { trail } = follow(() => error(429, 'Slow down.', { 'retry-after': '0' }), { moves: 30 });
  expect(trail.at(-1)).toEqual({ to: 'send', after: 1000 });
});
