import { describe, expect, onTestFinished, test } from 'vitest';
import { call } from '../support/script.js';
import { VENDORS } from '../support/vendors/index.js';
import { KEY, VendorServer } from '../support/vendors/server.js';

// A strict server checks nothing unless its rules can fire.

describe.each(VENDORS)('the server for $name', (vendor) => {
  /** Starts a server, and has a valid exchange with it. `valid` is the second request, which holds calls and results. */
  async function converse({ api, echo, model = vendor.tried[0] }) {
    const server = await VendorServer.start(vendor, { tester: [call('look', { at: 1 }), call('look', { at: 2 })] });
    onTestFinished(() => server.close());
    const post = async (body, key = KEY) => {
      const headers = { authorization: `Bearer ${key}`, 'x-nightyard-role': 'tester' };
      const response = await fetch(server.url + api.path, { method: 'POST', headers, body: JSON.stringify(body) });
      await response.text();
      return response.ok;
    };
    const opening = api.opening(model);
    await post(opening);
    const valid = api.next(opening, server.billed[0], echo?.(server.billed[0], opening));
    expect([await post(valid), server.refusals]).toEqual([true, []]);
    return { server, post, valid };
  }

  const rules = vendor.routes.flatMap((route) => route.rules.map((rule) => [rule.name, route.api.path, rule, route]));
  test.each(rules)('refuses %s at %s', async (name, _, rule, route) => {
    const { server, post, valid } = await converse(route);
    rule.example(valid);

    expect([await post(valid), server.refusals, server.billed.length]).toEqual([false, [name], 2]);
    expect(rule.source).toBeTruthy();
  });

  test('refuses an unknown model, and a wrong key if it takes one', async () => {
    const { server, post, valid } = await converse(vendor.routes[0]);
    await post({ ...valid, model: 'made-up' });
    await post(valid, 'sk-wrong');

    expect(server.refusals).toEqual(['an unknown model', ...(vendor.wrongKey ? ['a wrong key'] : [])]);
  });
});
