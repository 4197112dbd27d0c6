import { expect, test } from 'vitest';
import { checkReply, checkRequest } from '../support/github/description.js';

// The stand-in for GitHub is only as good as these checks, so they must be seen to refuse.

const pulls = { method: 'GET', path: '/repos/acme/shop/pulls', query: {} };

test.for([
  [{ query: { state: 'all', per_page: '100' } }, undefined],
  [{ path: '/repos/acme/shop/pull-requests' }, 'no such operation'],
  [{ path: '/repos/acme/shop/pulls/first' }, 'pull_number must be integer'],
  [{ query: { state: 'merged' } }, 'state must be equal to one of'],
  [{ query: { author: 'me' } }, 'no parameter author'],
  [{ method: 'POST', body: { head: 'a' } }, "required property 'base'"],
  [{ method: 'POST', body: { head: 'a', base: 'b', isDraft: true } }, 'isDraft'],
])("a request %j is held against GitHub's description", ([change, fault]) => {
  expect(checkRequest({ ...pulls, ...change })).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

test("a reply is completed, and held against GitHub's description", () => {
  expect(checkReply(pulls, { status: 200, body: [{ number: 7 }] })).toMatchObject({
    body: [{ number: 7, head: { ref: '' }, merged_at: null }],
    faults: [],
  });
  const faultOf = (status, body) => checkReply(pulls, { status, body }).faults.join();
  expect(faultOf(200, [{ number: '7' }])).toContain('reply/0/number must be integer');
  expect(faultOf(200, [{ mergeable: true }])).toContain('mergeable');
  expect(faultOf(201, [])).toContain('never answers 201');
});
