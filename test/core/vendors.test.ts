import { describe, expect } from 'vitest';
import { ADAPTERS } from '../../core/models/adapters.js';
import { originOf } from '../../core/models/conversation.js';
import { classify } from '../../core/models/failures.js';
import { costOf, lookUpModel, worstCase } from '../../core/models/prices.js';
import { sendEvents } from '../support/model.js';
import { refuse } from '../support/script.js';
import { test } from '../support/world.js';

const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
const usage = { choices: [], usage: { prompt_tokens: 10, completion_tokens: 5 } };
const named = (name, given, more) => ({ function: { name, arguments: given }, ...more });
const streams = (...events) => ({ raw: (response) => [sendEvents(response, events), response.end()] });
const answers = (status, body) => ({
  raw: (response) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
});

/** Sends a request through an adapter to a server that answers so. `echo` is the reply as the next request carries it. */
async function exchange(world, answer, api = 'chat') {
  const server = await world.model({ vendor: answer });
  const model = { model: 'm', endpoint: server.url, api };
  const conversation = { messages: [{ role: 'user', text: 'Hi' }], tools: [] };
  const headers = { 'X-Nightyard-Role': 'vendor', 'X-Nightyard-Call': 'b/1' };
  try {
    const reply = await ADAPTERS[api].send({
      model,
      conversation,
      outputLimit: 100,
      headers,
      idleMs: 60_000,
      signal: new AbortController().signal,
    });
    const message = { role: 'assistant', ...reply, raw: { origin: originOf(model), body: reply.raw } };
    const echo = (to = model) => ADAPTERS[api].encode({ messages: [message], tools: [] }, to).messages[0];
    return { reply, echo, model, request: server.requests[0] };
  } catch (error) {
    return { failure: classify(error, model) };
  }
}

describe('the Chat Completions API of', () => {
  test('DeepSeek: reasoning is joined and echoed, but only to the same model', async ({ world }) => {
    const call = named('bash', '{}', { index: 0, id: 'a' });
    const counted = { choices: [], usage: { ...usage.usage, prompt_cache_hit_tokens: 8 } };
    const { reply, echo, model, request } = await exchange(
      world,
      streams(
        chunk({ reasoning_content: 'First, ' }),
        chunk({ reasoning_content: 'think.' }),
        chunk({ tool_calls: [call] }, 'tool_calls'),
        counted,
      ),
    );

    expect(echo().reasoning_content).toBe('First, think.');
    expect(echo({ ...model, model: 'other' })).not.toHaveProperty('reasoning_content');
    expect(reply.usage).toEqual({ input: 10, cached: 8, cacheWrite: 0, output: 5 });
    expect([Object.keys(request.body).sort(), request.headers.authorization]).toEqual([
      ['max_tokens', 'messages', 'model', 'stream', 'stream_options'],
      undefined,
    ]);
  });

  test('Gemini: calls have no index, end with stop, and carry a signature; thinking is only in the total', async ({
    world,
  }) => {
    const signed = { extra_content: { google: { thought_signature: 'sig' } } };
    const counted = { choices: [], usage: { ...usage.usage, total_tokens: 40 } };
    const { reply, echo } = await exchange(
      world,
      streams(
        chunk({ tool_calls: [named('read', '{"path":"a"}', signed)] }),
        chunk({ tool_calls: [named('read', '{"path":"b"}')] }, 'stop'),
        counted,
      ),
    );

    expect(reply.calls.map((call) => call.arguments)).toEqual(['{"path":"a"}', '{"path":"b"}']);
    expect(echo().tool_calls.map((call) => call.extra_content)).toEqual([signed.extra_content, undefined]);
    expect(reply.usage.output).toBe(30);
  });

  test('OpenRouter: the real charge is taken, and reasoning details are echoed', async ({ world }) => {
    const counted = { choices: [], usage: { ...usage.usage, cost: 0.0042 } };
    const { reply, echo } = await exchange(
      world,
      streams(
        chunk({ reasoning_details: [{ id: 1 }] }),
        chunk({ content: 'Hi', reasoning_details: [{ id: 2 }] }, 'stop'),
        counted,
      ),
    );

    expect([reply.costUsd, echo().reasoning_details]).toEqual([0.0042, [{ id: 1 }, { id: 2 }]]);
  });

  test('Ollama, llama.cpp and vLLM: one index for all calls, an odd finish reason, and `reasoning`', async ({
    world,
  }) => {
    const calls = [named('read', { path: 'a' }, { index: 0, id: 'a' }), named('bash', '{}', { index: 0, id: 'b' })];
    const { reply, echo } = await exchange(
      world,
      streams(chunk({ reasoning: 'Hm', tool_calls: calls }, 'tool'), usage),
    );

    expect(reply.calls).toEqual([
      { id: 'a', name: 'read', arguments: '{"path":"a"}' },
      { id: 'b', name: 'bash', arguments: '{}' },
    ]);
    expect(echo().reasoning).toBe('Hm');
  });

  test('a server that does not stream, or a model that refuses', async ({ world }) => {
    const whole = await exchange(
      world,
      answers(200, { choices: [{ message: { content: null, refusal: 'I cannot.' } }], usage: usage.usage }),
    );
    const filtered = await exchange(
      world,
      streams(chunk({ tool_calls: [named('bash', '{}', { index: 0 })] }, 'content_filter'), usage),
    );

    expect([whole.reply.refusal, whole.reply.usage.input, filtered.reply.calls]).toEqual(['I cannot.', 10, []]);
  });
});

test.for([
  ['OpenAI, a spend limit', refuse(429, { code: 'project_spend_limit_exceeded', message: 'No.' }), 'blocked'],
  [
    'OpenAI, pacing that speaks of tokens and billing',
    refuse(429, { code: 'rate_limit_exceeded', message: 'Too many tokens for your context window; see billing.' }),
    'wait',
  ],
  [
    'OpenAI, a request above the limit for a minute',
    refuse(429, { code: 'rate_limit_exceeded', message: 'Request too large: Limit 30000, Requested 35000.' }),
    'overflow',
  ],
  ['DeepSeek, no balance', refuse(402, { message: 'Insufficient Balance' }), 'blocked'],
  ['OpenRouter, 402 with Retry-After', refuse(402, { message: 'In flight.' }, { 'retry-after': '2' }), 'wait'],
  ['OpenRouter, a rate limit under status 200', answers(200, { error: { code: 429, message: 'Upstream.' } }), 'wait'],
  [
    'OpenRouter, an error in the stream',
    streams(chunk({ content: 'Hi' }), { error: { code: 502, message: 'Upstream died.' } }),
    'lost',
  ],
  [
    'OpenRouter, overflow',
    refuse(400, { message: "This endpoint's maximum context length is 8192 tokens." }),
    'overflow',
  ],
  [
    'Gemini, in an array',
    answers(400, [{ error: { code: 400, message: 'The input token count (9) exceeds the maximum.' } }]),
    'rejected',
  ],
  ['Gemini, a bad key under 400', answers(400, [{ error: { code: 400, message: 'API key not valid.' } }]), 'rejected'],
  ['llama.cpp, overflow', refuse(400, { type: 'exceed_context_size_error', message: 'No room.' }), 'overflow'],
  ['Ollama, no such model', refuse(404, { message: 'model "m" not found, try pulling it first' }), 'blocked'],
  [
    'Anthropic, overflow',
    refuse(400, { type: 'invalid_request_error', message: 'prompt is too long: 9 tokens' }),
    'overflow',
    'messages',
  ],
  ['Anthropic, overloaded', refuse(529, { type: 'overloaded_error', message: 'Overloaded' }), 'wait', 'messages'],
  [
    'Anthropic, no credit',
    refuse(400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }),
    'blocked',
    'messages',
  ],
  [
    'Anthropic, a spend limit',
    refuse(429, { type: 'rate_limit_error', message: 'You have reached your specified API usage limits.' }),
    'blocked',
    'messages',
  ],
  [
    'Anthropic, a stream that stops',
    streams({ type: 'message_start', message: { usage: { input_tokens: 1 } } }),
    'lost',
    'messages',
  ],
  [
    'Responses, a failed response',
    streams({ type: 'response.failed', response: { error: { code: 'server_error', message: 'Oops.' } } }),
    'wait',
    'responses',
  ],
])('an error of %s', async ([, answer, kind, api], { world }) => {
  expect((await exchange(world, answer, api)).failure).toMatchObject({ kind, billed: kind === 'lost' });
});

test('prices have a long-context tier, and a worst case takes the dearest input rate', async () => {
  const { price } = await lookUpModel('gpt-6.1-sol', 'http://127.0.0.1/v1');
  const cost = (input) => costOf(price, { input, cached: 0, cacheWrite: 0, output: 1000 }) / 1e9;

  expect([cost(200_000), cost(300_000), worstCase(price, 100_000, 0) / 1e9]).toEqual([0.41, 1.215, 0.25]);
  expect(await lookUpModel('no-such-model', 'http://127.0.0.1/v1')).toBeNull();
});
