import { describe, expect, test } from 'vitest';
import { chat } from '../../core/meter/chat.js';
import { messages } from '../../core/meter/messages.js';
import { nextAfter } from '../../core/meter/recovery.js';
import { pricedModel, readRequest, wantedOutput } from '../../core/meter/request.js';
import { responses } from '../../core/meter/responses.js';
import { Refusal } from '../../core/meter/wire.js';
import { chargeOf } from '../../core/models/charge.js';

const rates = { input: 1, cached: 0.1, cacheWrite: 1.25, output: 10 };
const own = { model: 'own', endpoint: 'http://127.0.0.1:1/v1', api: 'chat', price: rates, contextWindow: 128_000 };
const read = (wire, fields) => readRequest(wire, JSON.stringify({ model: 'own', ...fields }));
const sent = (wire, fields, limit = 4096, model = own) =>
  JSON.parse(JSON.stringify(wire.prepare(read(wire, fields).body, limit, model)));
const saying = (...content) => ({ messages: [{ role: 'user', content }] });
const inResult = (...content) => saying({ type: 'tool_result', tool_use_id: 'a', content });
const input = (...content) => ({ input: [{ role: 'user', content }] });
const URL = 'https://example.com/a';

describe('the meter refuses', () => {
  test.each(
    [
      [messages, { mcp_servers: [{ url: URL }] }, /mcp_servers.*runs at the provider/],
      [messages, { container: 'c' }, /container/],
      [messages, { thread: { id: 't' } }, /thread.*stored at the provider/],
      [messages, { speed: 'fast' }, /speed "fast".*no known price/],
      [messages, { inference_geo: 'us' }, /inference_geo "us"/],
      [messages, { cache_control: { ttl: '24h' } }, /cache lifetime "24h"/],
      [messages, { tools: [{ type: 'web_search_20250305' }] }, /tool "web_search_20250305"/],
      [messages, { context_management: { edits: [{ type: 'compact_20260112' }] } }, /context edit/],
      [messages, saying({ type: 'image', source: { type: 'url', url: URL } }), /image given by URL/],
      [messages, inResult({ type: 'document', source: { type: 'file', file_id: 'f' } }), /file id/],
      [
        messages,
        inResult({
          type: 'document',
          source: { type: 'content', content: [{ type: 'image', source: { type: 'url' } }] },
        }),
        /by URL/,
      ],
      [messages, saying({ type: 'tool_addition' }), /type "tool_addition"/],
      [messages, { messages: {} }, /messages is not a list/],
      [messages, { max_tokens: -1 }, /max_tokens is -1/],
      [responses, { previous_response_id: 'r' }, /previous_response_id.*stored at the provider/],
      [responses, { conversation: 'c' }, /conversation/],
      [responses, { prompt: { id: 'p' } }, /prompt/],
      [responses, { background: true }, /background/],
      [responses, { service_tier: 'priority' }, /service_tier "priority"/],
      [responses, { reasoning: { mode: 'pro' } }, /reasoning mode "pro"/],
      [responses, { input: [{ type: 'item_reference', id: 'i' }] }, /item reference/],
      [responses, { input: [{ id: 'i' }] }, /item reference/],
      [responses, { input: [{ type: 'mcp_approval_response' }] }, /type "mcp_approval_response"/],
      [responses, { tools: [{ type: 'web_search' }] }, /tool "web_search"/],
      [responses, { tools: [{ type: 'tool_search' }] }, /tool "tool_search"/],
      [responses, { tools: [{ type: 'shell', environment: { type: 'container_auto' } }] }, /tool "shell"/],
      [
        responses,
        { input: [{ type: 'additional_tools', tools: [{ type: 'namespace', tools: [{ type: 'mcp' }] }] }] },
        /tool "mcp"/,
      ],
      [responses, input({ type: 'input_image', file_id: 'f' }), /file id/],
      [responses, input({ type: 'input_file', file_url: URL }), /file given by URL/],
      [
        responses,
        { input: [{ type: 'function_call_output', output: [{ type: 'input_image', image_url: URL }] }] },
        /image given by URL/,
      ],
      [chat, { n: 2 }, /several completions/],
      [chat, { web_search_options: {} }, /web_search_options/],
      [chat, { service_tier: 'flex' }, /service_tier "flex"/],
      [chat, { tools: [{ type: 'openrouter:web_search' }] }, /tool "openrouter:web_search"/],
      [chat, saying({ type: 'image_url', image_url: { url: URL } }), /image given by URL/],
      [chat, saying({ type: 'image_url', image_url: { url: 'data:video/mp4;base64,AAAA' } }), /no image/],
      [chat, saying({ type: 'file', file: { file_id: 'f' } }), /file id/],
      [chat, saying({ type: 'file', file: { file_data: URL } }), /file given by URL/],
      [chat, saying({ type: 'input_audio' }), /type "input_audio"/],
      [chat, { model: 7 }, /names no model/],
    ].map(([wire, fields, message]) => ({ api: wire.api, wire, fields, message })),
  )('$message over $api', ({ wire, fields, message }) => {
    expect(() => read(wire, fields)).toThrow(Refusal);
    expect(() => read(wire, fields)).toThrow(message);
  });
});

describe('a forwarded request', () => {
  test('keeps the tools that the agent runs, whatever their schemas and arguments hold, and loses unknown fields', () => {
    const lookalike = { type: 'image', source: { type: 'url' }, file_id: 'f' };
    const unknown = { client_metadata: { a: 1 }, fallbacks: 'default', models: ['dear'], best_of: 9 };
    const forMessages = {
      ...saying({ type: 'tool_use', input: lookalike }, { type: 'thinking', signature: 's' }),
      tools: [{ name: 'a', input_schema: lookalike }, { type: 'bash_20250124' }],
      context_management: { edits: [{ type: 'clear_thinking_20251015' }] },
    };
    const forResponses = {
      input: [
        { type: 'custom_tool_call_output', output: 'done' },
        { type: 'reasoning', id: 'r', encrypted_content: 'e' },
      ],
      tools: [
        { type: 'namespace', tools: [{ type: 'function', parameters: lookalike }] },
        { type: 'tool_search', execution: 'client' },
      ],
      service_tier: 'default',
    };

    expect(sent(messages, { ...forMessages, ...unknown, mcp_servers: [] })).toEqual({
      model: 'own',
      ...forMessages,
      max_tokens: 4096,
    });
    expect(
      sent(responses, { ...forResponses, ...unknown, store: true, previous_response_id: null, background: false }),
    ).toEqual({ model: 'own', ...forResponses, max_output_tokens: 4096, store: false });
    expect(sent(chat, { ...unknown, n: 1 })).toEqual({ model: 'own', max_tokens: 4096 });
  });

  test('names no reasoning that the provider would have to load', () => {
    expect(sent(responses, { input: [{ type: 'reasoning', id: 'r', summary: [] }] }).input).toEqual([
      { type: 'reasoning', summary: [] },
    ]);
  });

  test('has the lower of the two output limits, in the field that the endpoint knows', () => {
    expect(
      [{}, { max_tokens: 64_000 }, { max_tokens: 900, max_completion_tokens: 500 }].map((fields) =>
        wantedOutput(read(chat, fields), 4096),
      ),
    ).toEqual([4096, 4096, 500]);
    expect(sent(chat, { max_completion_tokens: 9000, max_tokens: null })).toEqual({
      model: 'own',
      max_tokens: 4096,
    });
    expect(sent(chat, {}, 4096, { ...own, endpoint: 'https://api.openai.com/v1' })).toEqual({
      model: 'own',
      max_completion_tokens: 4096,
    });
  });

  test('has a thinking budget that is valid under its output limit', () => {
    const fields = { max_tokens: 32_000, thinking: { type: 'enabled', budget_tokens: 31_999 } };
    const least = wantedOutput(read(messages, fields), 100);

    expect([32_000, 4096, least].map((limit) => [limit, sent(messages, fields, limit).thinking.budget_tokens])).toEqual(
      [
        [32_000, 31_999],
        [4096, 3072],
        [1025, 1024],
      ],
    );
    expect(sent(messages, { thinking: { type: 'adaptive' } }).thinking).toEqual({ type: 'adaptive' });
  });

  test('has the beta of the larger context window only if its rates are known', () => {
    const given = new Headers({ 'anthropic-beta': 'context-1m-2025-08-07, effort-2025-11-24, mcp-client-2025-11-20' });
    const betasAt = (price) => messages.target({ ...own, price }, undefined, given).headers['anthropic-beta'];

    expect([betasAt(rates), betasAt({ ...rates, long: { ...rates, above: 200_000 } })]).toEqual([
      'effort-2025-11-24',
      'context-1m-2025-08-07,effort-2025-11-24',
    ]);
  });
});

describe("a request's price", () => {
  test('is bounded by its bytes, by a fixed count for an image, and by a whole window for a PDF', () => {
    const data = 'A'.repeat(500_000);
    const boundOf = (wire, fields) => Math.floor(read(wire, fields).size.bound / 1000);

    expect(boundOf(chat, saying({ type: 'text', text: 'é'.repeat(5000) }))).toBe(10);
    expect(boundOf(messages, { tools: [{ name: 'a' }] })).toBe(4);
    expect(boundOf(messages, inResult({ type: 'image', source: { type: 'base64', data } }))).toBe(40);
    expect(boundOf(responses, input({ type: 'input_image', image_url: 'data:image/png;base64,AAAA' }))).toBe(40);
    expect(boundOf(messages, saying({ type: 'document', source: { type: 'base64', data: 'AAAA' } }))).toBe(1050);
    expect(boundOf(chat, saying({ type: 'file', file: { file_data: 'data:application/pdf;base64,AAAA' } }))).toBe(1050);
  });

  test('counts the cache of an hour wherever it is asked for, at the long-context rate too', () => {
    const cache_control = { type: 'ephemeral', ttl: '1h' };
    const places = [
      {},
      { system: [{ type: 'text', cache_control }] },
      { tools: [{ cache_control }] },
      inResult({ type: 'text', cache_control }),
    ];
    const price = { ...rates, long: { above: 100, input: 2, cached: 0.2, cacheWrite: 2.5, output: 15 } };

    expect(places.map((fields) => read(messages, fields).cachesForAnHour)).toEqual([false, true, true, true]);
    expect(chargeOf(price, { hourCacheWrite: 50 }, { input: 200, cached: 0, cacheWrite: 200, output: 0 })).toBe(
      50 * 4000 + 150 * 2500,
    );
  });

  test('comes from the settings only for the model that they name, at the same endpoint', async () => {
    const free = { input: 0, cached: 0, cacheWrite: 0, output: 0 };
    const tiers = {
      standard: own,
      economy: { ...own, model: 'small', price: free },
      premium: { ...own, model: 'gpt-6-luna', endpoint: 'http://127.0.0.1:2/v1', price: free },
    };
    const outputRate = async (name) => (await pricedModel(name, own, tiers)).price.output;

    expect(await Promise.all(['own', 'small', 'gpt-6-luna', 'claude-haiku-4-5'].map(outputRate))).toEqual([
      10, 0, 0.5, 5,
    ]);
    await expect(outputRate('own-large')).rejects.toThrow(/"own-large".*no known price.*use own/);
    await expect(outputRate('anthropic/claude-haiku-4-5:online')).rejects.toThrow('runs at the provider');
  });
});

describe('after a failed try', () => {
  const situation = { wire: chat, model: own, isSideCall: false, round: 0 };
  /** What follows each try, when every one fails in the same way. */
  const course = (failure, tries, changes = {}) =>
    Array.from({ length: tries }, (_, index) =>
      nextAfter(failure, Array(index).fill(failure), { ...situation, ...changes }),
    );

  test('the meter waits as long as the endpoint asks, or ever longer, and without end', () => {
    const busy = { kind: 'wait', status: 503, message: 'busy' };
    const waits = course(busy, 100).map(({ ms }) => ms);

    expect([...waits.slice(0, 3), waits.at(-1)]).toEqual([500, 1000, 2000, 60_000]);
    expect(course({ ...busy, afterMs: 90_000 }, 1)).toEqual([{ to: 'wait', ms: 90_000, reason: 'busy' }]);
  });

  test('three losses open a card, and so does a lasting 500, which is then tried again without an answer', () => {
    const error = { kind: 'wait', status: 500, message: 'x', quote: 'Oops', afterMs: 60_000 };
    const minutesToCard = (model) => course(error, 20, { model }).findIndex(({ to }) => to === 'halt');

    expect(course({ kind: 'lost', message: 'reset' }, 3).map(({ to }) => to)).toEqual(['wait', 'wait', 'halt']);
    expect([minutesToCard(own), minutesToCard({ ...own, dialect: {} })]).toEqual([2, 15]);
    expect(course(error, 3)[2].halt).toMatchObject({
      trouble: expect.stringContaining('Oops'),
      passesAt: expect.any(String),
    });
  });

  test('a side call in a format that the endpoint lacks is refused, and the run goes on', () => {
    expect(course({ kind: 'rejected', status: 404, message: '404' }, 1, { isSideCall: true })).toEqual([
      { to: 'refuse', text: expect.stringContaining('speaks the Chat Completions API') },
    ]);
  });
});
