import { describe, expect, onTestFinished, test } from 'vitest';
import { coerce } from '../../activities/agent/coerce.js';
import { flagLayer } from '../../client/settings/layers.js';
import { resolveModels } from '../../client/settings/models.js';
import { ADAPTERS } from '../../core/models/adapters.js';
import { chargeOf, statedCharge } from '../../core/models/charge.js';
import { originOf, sanitizeToolCall } from '../../core/models/conversation.js';
import { withEffort } from '../../core/models/effort.js';
import { classify } from '../../core/models/failures.js';
import { billableUsage, measure } from '../../core/models/measure.js';
import { lookUpModel } from '../../core/models/prices.js';
import { faultOf } from '../../core/models/replies.js';
import { messagesOf } from '../../core/models/transcript.js';
import { ScriptedModel, sendEvents } from '../support/model.js';
import { write } from '../support/script.js';

const GATEWAY = 'http://127.0.0.1/v1';
const APIS = ['chat', 'responses', 'messages'];
const modelOf = (model, api = 'chat') => ({ model, api, endpoint: GATEWAY, contextWindow: 200_000 });
const user = (text) => ({ role: 'user', text });
const turn = (id, model, body, more) => [
  {
    role: 'assistant',
    text: '',
    calls: [{ id, name: 'bash', arguments: '{}' }],
    raw: { origin: originOf(model), body },
    ...more,
  },
  { role: 'tool', callId: id, text: 'ok' },
];
const encode = (messages, model) => ADAPTERS[model.api].encode({ messages, tools: [] }, model);
const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
const streams = (...events) => ({ raw: (response) => [sendEvents(response, events), response.end()] });

async function exchange(api, answer, text = 'Hi') {
  const server = await ScriptedModel.start({ vendor: answer });
  onTestFinished(() => server.close());
  const model = { ...modelOf('m', api), endpoint: server.url };
  const request = { model, conversation: { messages: [user(text)], tools: [] }, outputLimit: 500 };
  const headers = { 'X-Nightyard-Role': 'vendor', 'X-Nightyard-Call': 'b/1' };
  return ADAPTERS[api].send({ ...request, headers, idleMs: 60_000, signal: new AbortController().signal }).then(
    (reply) => ({ reply, fault: faultOf(request, reply), seen: server.requests[0] }),
    (error) => ({ failure: classify(error, model) }),
  );
}

describe('reasoning', () => {
  const claude = modelOf('claude-sonnet-5-5', 'messages');
  const signed = (id, more) => turn(id, claude, [{ type: 'thinking', thinking: 'Hm.', signature: `sig-${id}` }], more);
  const signaturesIn = (messages, model = claude) =>
    JSON.stringify(encode(messagesOf(messages.map((message, key) => ({ key: `${key}`, message }))), model)).match(
      /sig-\w/g,
    );

  test('is not sent from before a summary, from before it was dropped, or to another model', () => {
    const summary = { role: 'summary', text: 'So far.', keepFrom: '3' };
    const start = [user('Go.'), ...signed('a'), ...signed('b')];
    expect(signaturesIn(start)).toEqual(['sig-a', 'sig-b']);
    expect(signaturesIn([...start, summary, ...signed('c')])).toEqual(['sig-c']);
    expect(signaturesIn([...start, ...signed('c', { dropsReasoning: true }), ...signed('d')])).toEqual([
      'sig-c',
      'sig-d',
    ]);
    expect(signaturesIn(start, { ...claude, model: 'claude-opus-5-5' })).toBeNull();
  });

  test('that is left out gets the stand-in that Gemini or DeepSeek demands', () => {
    const [gemini, deepseek] = ['gemini-3.5-flash', 'deepseek-v4-pro'].map(
      (name) => encode(signed('a'), modelOf(name)).messages[0],
    );
    expect(gemini.tool_calls[0].extra_content.google.thought_signature).toBe('skip_thought_signature_validator');
    expect(deepseek.reasoning_content).toBe('');
  });

  test('that is streamed in fragments is merged by index', async () => {
    const piece = (index, more, type = 'reasoning.text') => chunk({ reasoning_details: [{ type, index, ...more }] });
    const { reply } = await exchange(
      'chat',
      streams(
        piece(0, { text: 'First, ', signature: null }),
        piece(0, { text: 'think.' }),
        piece(0, { text: '', signature: 'sig' }),
        piece(0, { data: 'sealed' }, 'reasoning.encrypted'),
        piece(1, { text: 'Again.' }),
        chunk({ content: 'Hi' }, 'stop'),
      ),
    );
    expect(reply.raw.message.reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'First, think.', signature: 'sig' },
      { type: 'reasoning.encrypted', index: 0, data: 'sealed' },
      { type: 'reasoning.text', index: 1, text: 'Again.' },
    ]);
  });

  test.for([
    ['gpt-6.2-sol', 'planner', {}, {}, 'high'],
    ['anthropic/claude-sonnet-5.5', 'implementer', {}, {}, 'medium'],
    ['claude-haiku-5-5', 'summarizer', {}, {}, 'low'],
    ['claude-haiku-4-5', 'planner', {}, {}, undefined],
    ['gpt-4o', 'planner', {}, { planner: 'low' }, undefined],
    ['gpt-5-chat-latest', 'planner', {}, {}, undefined],
    ['qwen3', 'planner', { reasoningEffort: 'low' }, {}, 'low'],
    ['gpt-6-luna', 'planner', { reasoningEffort: 'low' }, { planner: 'xhigh' }, 'xhigh'],
    ['gpt-6-luna', 'planner', { reasoningEffort: 'default' }, {}, undefined],
  ])('effort of %s as the %s, with %o and %o, is %s', ([model, role, settings, ofRoles, effort]) => {
    const { roleEfforts } = flagLayer({ roleEfforts: ofRoles });
    expect(withEffort({ model, ...settings }, role, roleEfforts).reasoningEffort).toBe(effort);
  });
});

describe('a request', () => {
  const messages = [{ role: 'system', text: 'S' }, user('A'), user('B'), ...turn('call_1', {}), user('Fix it.')];

  test("never has a user's message after a tool's or another user's, and has Mistral's ids for Mistral", () => {
    const sent = encode(messages, modelOf('devstral-2')).messages;
    expect(sent.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
    expect(sent[1].content).toBe('A\n\nB');
    expect(sent[3].tool_call_id).toMatch(/^[a-z\d]{9}$/);
    expect(sent[2].tool_calls[0].id).toBe(sent[3].tool_call_id);
  });

  test('asks for caching of Claude over Chat Completions, and of no other model', () => {
    const marked = (name) =>
      encode(messages, modelOf(name)).messages.flatMap(({ content }) =>
        content?.[0].cache_control ? content[0].text : [],
      );
    expect([marked('anthropic/claude-sonnet-5.5'), marked('gpt-6-luna')]).toEqual([['S', 'Fix it.'], []]);
  });

  test.for(APIS)('holds no half character over %s', async (api) => {
    const { seen } = await exchange(api, { text: 'Hi' }, `${'😀'.slice(0, 1)} 😀 \\ud83d \\${'😀'.slice(1)}`);
    expect(seen.text).toBe('\ufffd 😀 \\ud83d \\\ufffd');
  });

  test.for([
    ['https://corp.openai.azure.com/openai/v1', 'gpt-6.2-sol', 'responses'],
    ['https://corp.services.ai.azure.com/openai/v1', 'mistral-large', 'chat'],
    [GATEWAY, 'gpt-6.2-sol', 'chat'],
  ])('to %s for %s begins with the API %s', async ([endpoint, model, api]) => {
    const { tiers } = await resolveModels([flagLayer({ endpoint, model, price: 0 })], { OPENAI_API_KEY: 'k' }, {});
    expect(tiers.standard.api).toBe(api);
  });
});

describe('an error inside a stream', () => {
  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  const start = { type: 'message_start', message: { usage: { input_tokens: 9 } } };
  const thinking = { type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: '' } };
  const failed = (code) => ({ type: 'response.failed', response: { error: { code, message: 'No.' } } });
  const upstream = { error: { code: 502, message: 'Upstream.' } };

  test.for([
    ['messages', [start, overloaded], 'wait', false],
    ['messages', [start, thinking, overloaded], 'lost', true],
    ['chat', [chunk({ role: 'assistant', content: '' }), upstream], 'wait', false],
    ['chat', [chunk({ reasoning: 'Hm' }), upstream], 'lost', true],
    ['chat', [{ error: 'out of memory' }], 'wait', false],
    ['responses', [{ type: 'response.created' }, failed('server_error')], 'wait', false],
    ['responses', [failed('invalid_prompt')], 'blocked', false],
    ['responses', [{ type: 'response.output_item.added' }, failed('bio_policy')], 'blocked', true],
  ])('over %s is billed only after output: %#', async ([api, events, kind, billed]) => {
    expect((await exchange(api, streams(...events))).failure).toMatchObject({ kind, billed });
  });
});

describe('a reply', () => {
  test.for(APIS)('with as many tokens as the limit is cut off, whatever it says, over %s', async (api) => {
    const cutOffAt = async (output) =>
      (await exchange(api, { calls: [write('a', 'hal')], usage: { input: 9, output } })).reply.cutOff;
    expect([await cutOffAt(500), await cutOffAt(499)]).toEqual([true, false]);
  });

  const incomplete = { status: 'incomplete', incomplete_details: { reason: 'content_filter' }, output: [] };
  test.for([
    [
      'messages',
      { type: 'message_delta', delta: { stop_reason: 'refusal', stop_details: { explanation: 'Cyber.' } } },
      'Cyber.',
    ],
    ['responses', { type: 'response.incomplete', response: incomplete }, 'content_filter'],
    ['chat', chunk({}, 'content_filter'), 'content_filter'],
  ])('that is a refusal shows its reason, over %s', async ([api, event, reason]) => {
    const { reply, fault } = await exchange(api, streams(event));
    expect([reply.cutOff, fault]).toEqual([false, expect.stringMatching(`declined a request: .*${reason}`)]);
  });

  test.for([
    ['<tool_call>{"name": "bash", "arguments": {}}</tool_call>', true],
    ['```json\n{"name": "bash", "parameters": {"command": "ls"}}\n```', true],
    ['<function=bash>\n<parameter=command>ls</parameter>', true],
    ['[TOOL_CALLS]bash[ARGS]{"command": "ls"}', true],
    ['[bash(command="ls")]', true],
    ['I will use bash (the shell) next.', false],
  ])('that has a call as text, after a reminder, is a card: %s', ([text, isCard]) => {
    const model = modelOf('m');
    const [called] = turn('a', model, {});
    const after = (...messages) =>
      faultOf({ model, conversation: { messages, tools: [{ name: 'bash' }] } }, { text, calls: [] });
    const talked = { ...called, calls: [] };
    expect(after(talked)).toEqual(isCard ? expect.stringContaining('cannot call tools') : null);
    expect([after(), after(called, talked)]).toEqual([null, null]);
  });

  test('has its values read from strings, where that is unambiguous', () => {
    const text = { type: 'string' };
    const properties = {
      files: { type: 'array', items: text },
      limit: { type: 'integer' },
      met: { type: 'boolean' },
      content: text,
      either: { anyOf: [text, { type: 'number' }] },
      issues: { type: 'array', items: { type: 'object', properties: { line: { type: 'number' } } } },
    };
    const shape = { type: 'object', properties };
    const untouched = { content: '["a"]', either: '5', other: '5' };
    expect(
      coerce({ files: '["a.js"]', limit: '5', met: 'False', issues: '[{"line":"7"}]', ...untouched }, shape),
    ).toEqual({
      ...{ files: ['a.js'], limit: 5, met: false, issues: [{ line: 7 }] },
      ...untouched,
    });
    const unclear = { files: 'a.js, b.js', limit: '', met: '1' };
    expect(coerce(unclear, shape)).toEqual(unclear);
    expect(sanitizeToolCall('a', 'read', JSON.stringify('{"path":"a"}')).arguments).toBe('{"path":"a"}');
  });
});

describe('money', () => {
  const price = { input: 2, cached: 2, cacheWrite: 2, output: 10 };
  const usage = { input: 1e6, cached: 0, cacheWrite: 0, output: 0 };

  test.for([
    [{ cost: 1.5, is_byok: false, cost_details: { upstream_inference_cost: 1.5 } }, 1.5],
    [{ cost: 0.1, is_byok: true, cost_details: { upstream_inference_cost: 2.14 } }, 2.24],
    [{ cost: 0, cost_details: { upstream_inference_cost: 2.14 } }, 2.14],
    [{ cost: 0.1, is_byok: true, cost_details: null }, 2.1],
    [{ cost: 0 }, 2],
  ])('a usage of %j costs $%d', ([stated, usd]) => {
    expect(chargeOf(price, statedCharge(stated), usage) / 1e9).toBeCloseTo(usd, 8);
  });

  test("a price is the dearest of the day, and is found under a gateway's name", async () => {
    const outputAt = async (time) => (await lookUpModel('deepseek-v4-pro', GATEWAY, Date.parse(time))).price.output;
    expect([await outputAt('2026-12-01T02:00Z'), await outputAt('2026-12-01T20:00Z')]).toEqual([3.96, 3.96]);
    for (const endpoint of ['https://openrouter.ai/api/v1', GATEWAY])
      for (const name of ['openai/gpt-6.2-sol', 'anthropic/claude-sonnet-5.5'])
        expect((await lookUpModel(name, endpoint)).price).toMatchObject({ input: 2, cacheWrite: 2.5, output: 10 });
  });

  test("an impossible count causes no compaction, and is booked only if the model's window could hold it", () => {
    const model = modelOf('m');
    const messages = [user('Go.'), ...turn('a', model, { calls: [] }, { request: { tokens: 190_000, bytes: 60 } })];
    const size = measure({ messages, tools: [] }, model);
    expect(size.estimate).toBeLessThan(100);
    expect(size.bound).toBeGreaterThan(190_000);

    const booked = (counts) =>
      billableUsage({ model, outputLimit: 500 }, { bound: 4000, possible: 8000 }, { ...usage, ...counts });
    expect(booked({ input: 900_000, output: 900_000 })).toMatchObject({ input: 4000, output: 500 });
    expect(booked({ input: 50_000, output: 600 })).toMatchObject({ input: 50_000, output: 600 });
  });
});

test.for(APIS)('an image that is new since the last reported count is reserved for, over %s', (api) => {
  const model = modelOf('m', api);
  const shot = (key) => ({ ...user('Look.'), images: [key] });
  const earlier = turn('a', model, api === 'chat' ? { message: {}, calls: [] } : [], {
    request: { tokens: 2000, bytes: 100 },
  });
  const sizeWith = (last) =>
    measure({ messages: [shot('old'), ...earlier, last], tools: [], images: { old: 'AA', new: 'BB' } }, model);
  const [without, withImage] = [sizeWith(user('Look.')), sizeWith(shot('new'))];
  expect(without.bound).toBeLessThan(3000);
  expect([withImage.bound - without.bound, withImage.estimate - without.estimate]).toEqual([40_000, 1500]);
});
