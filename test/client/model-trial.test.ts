import { describe, expect } from 'vitest';
import { tryModels } from '../../client/model-trial/index.js';
import { flagLayer } from '../../client/settings/layers.js';
import { resolveModels } from '../../client/settings/models.js';
import { call, refuse } from '../support/script.js';
import { VENDORS } from '../support/vendors/index.js';
import { KEY, OVERLOADED, VendorServer } from '../support/vendors/server.js';
import { test } from '../support/world.js';

const echo = call('echo', { word: 'night' });
const obeys = ({ body }) => (body.tools ? echo : { text: 'OK' });
const vendorNamed = (name) => VENDORS.find((vendor) => vendor.name === name);

async function start(world, vendor, doctor = obeys) {
  const server = await VendorServer.start(vendor, { doctor });
  world.cleanups.push(() => server.close());
  return server;
}

/** `results` gives each check's result in a word, and `details` its text. */
async function trial(server, settings, { key = KEY, workerEndpoints = [] } = {}) {
  const layers = [flagLayer({ endpoint: server.url, keyVariable: 'KEY', ...settings })];
  const checks = await tryModels(await resolveModels(layers, { KEY: key }, {}), workerEndpoints);
  const { spentUsd } = checks.pop();
  const byName = (of) => Object.fromEntries(checks.map((check) => [check.name.replace('all tiers: ', ''), of(check)]));
  return {
    spentUsd,
    results: byName(({ ok, caveat }) => caveat ?? (ok ? 'ok' : 'failed')),
    details: byName(({ detail }) => detail),
  };
}

const WORKS = { key: 'ok', 'tool call': 'ok', usage: 'ok', price: 'ok' };
/** Caching is not tried for a free model or for the dearest ones, and our Mistral has none. */
const CACHING = {
  OpenRouter: 'untested',
  Anthropic: 'untested',
  Mistral: 'warning',
  Ollama: 'untested',
  'llama.cpp': 'untested',
};

describe('doctor --model', () => {
  test.for(VENDORS)('passes at $name, for what the server bills', async (vendor, { world }) => {
    const server = await start(world, vendor);
    const { results, spentUsd } = await trial(server, { ...vendor.settings, model: vendor.tried[1] });

    expect(results).toEqual({ ...WORKS, caching: CACHING[vendor.name] ?? 'ok' });
    expect(spentUsd).toBeCloseTo(server.usd, 8);
    expect(server.usd).toBeLessThan(0.01);
  });

  test.for(['OpenAI (Responses)', 'Anthropic'])('calls a tool in each default tier of %s', async (name, { world }) => {
    const vendor = vendorNamed(name);
    const server = await start(world, vendor);
    const { results, details } = await trial(server, vendor.settings);

    expect(results).toMatchObject({
      'economy: tool call': 'ok',
      'standard: tool call': 'ok',
      'premium: tool call': 'ok',
      'economy: caching': 'ok',
      'standard: caching': 'ok',
      'premium: caching': 'untested',
    });
    expect(details['premium: caching']).toContain('past a cent');
    expect(server.usd).toBeLessThan(0.01);
  });

  test.for(['0.1,0.5', '2,10', '8,40', '15,120', '150,600'])(
    'stays under a cent at the price %s, if every reply is as long as it may be and nothing is cached',
    async (price, { world }) => {
      const doctor = ({ text, limit }) => ({
        calls: [echo],
        usage: { input: text.split(' ').length + 50, output: limit },
      });
      const server = await world.model({ doctor });
      const { spentUsd } = await trial(server, { price, models: { economy: 'a', standard: 'b', premium: 'c' } });

      expect(spentUsd).toBeCloseTo(server.tally(...price.split(',').map(Number)), 8);
      expect(spentUsd).toBeLessThan(0.01);
      expect(server.requests.length > 0).toBe(price !== '150,600');
    },
  );

  test.for(VENDORS.filter(({ wrongKey }) => wrongKey))('quotes $name on a wrong key', async (vendor, { world }) => {
    const server = await start(world, vendor);
    const { results, details, spentUsd } = await trial(
      server,
      { ...vendor.settings, model: vendor.tried[1] },
      { key: 'sk-wrong' },
    );

    expect([results, spentUsd]).toEqual([{ key: 'failed' }, 0]);
    expect(details.key).toContain(vendor.wrongKey.message);
  });

  const charging = (cost) => ({
    raw: (response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end(
        JSON.stringify({
          choices: [{ message: { content: 'OK' } }],
          usage: { prompt_tokens: 50, completion_tokens: 5, cost },
        }),
      ),
  });
  test.for([
    ['calls that come as text', { text: '<tool_call>echo</tool_call>' }, 'tool call', 'failed', '--jinja'],
    ['a call with the wrong arguments', call('echo', '{"wo'), 'tool call', 'failed', 'better with tools'],
    ['a reply that is cut off', { cutOff: true }, 'tool call', 'untested', 'cut off'],
    ['no usage', { calls: [echo], usage: null }, 'usage', 'failed', 'worst case'],
    ['impossible usage', { calls: [echo], usage: { input: 9000, output: 1 } }, 'usage', 'failed', '9000 input'],
    ['an ignored limit', { calls: [echo], usage: { input: 9, output: 2000 } }, 'usage', 'failed', 'despite a limit'],
    ['a charge above the price', charging(0.001), 'price', 'failed', '--price'],
    ['no caching', echo, 'caching', 'warning', 'full price'],
    ['a quoted key', refuse(401, { message: `Wrong: ${KEY}` }), 'key', 'failed', 'Wrong: [masked]'],
    ['a long wait', refuse(429, { message: 'Later.' }, { 'retry-after': '60' }), 'key', 'failed', 'would wait'],
    ['a lost call', { raw: (response) => response.destroy() }, 'key', 'failed', 'was lost'],
  ])('reports %s', async ([, doctor, subject, result, words], { world }) => {
    const { results, details } = await trial(await world.model({ doctor }), { model: 'm', price: '0.1,1' });

    expect([results[subject], details[subject]]).toEqual([result, expect.stringContaining(words)]);
  });

  test('waits out a short overload', async ({ world }) => {
    const vendor = vendorNamed('Ollama');
    const server = await start(world, vendor, ({ n }) => (n === 1 ? OVERLOADED : echo));

    expect((await trial(server, { model: 'qwen3', price: '0' })).results).toMatchObject(WORKS);
  });

  test('sends nothing if only the workers have the key', async ({ world }) => {
    const server = await world.model();
    const { results } = await trial(server, {}, { key: '', workerEndpoints: [server.url] });

    expect([Object.values(results), server.requests]).toEqual([['untested', 'untested', 'untested'], []]);
  });

  test('is a flag of the command, without which no model is called', async ({ world }) => {
    const server = await world.model({ doctor: { text: 'No.' } });
    await world.yard().doctor();
    expect(server.requests).toEqual([]);

    const { code, json } = await world.cli(['doctor', '--model', 'small', '--price', '0', '--json']);
    expect([code, json.ok, server.requests.map(({ body }) => body.model)]).toEqual([1, false, ['small']]);
    expect(json.checks.filter(({ ok }) => !ok)).toMatchObject([
      { name: 'all tiers: tool call', tiers: ['economy', 'standard', 'premium'] },
    ]);
  });
});
