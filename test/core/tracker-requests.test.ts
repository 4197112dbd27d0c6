import { expect, test } from 'vitest';
import { GitHubApi } from '../../core/trackers/github/api.js';
import { JiraApi } from '../../core/trackers/jira/api.js';

/** Replaces an API's transport with these replies, and returns the list to which its requests are added. */
function script(api, ...replies) {
  const requests = [];
  api.exchange = async (method, path, _body, shape) => {
    requests.push(`${method} ${path}`);
    return { body: shape.parse(replies.shift()) };
  };
  return requests;
}

const github = () => new GitHubApi({ api: 'https://github.invalid', server: 'https://github.invalid' }, 'token');

test('our comment on GitHub is added, rewritten if it differs, and otherwise left alone', async () => {
  const api = github();
  const requests = script(api);
  for (const existing of [undefined, { id: 7, body: 'old' }, { id: 7, body: 'new' }])
    await api.putComment('acme/shop#12', existing, 'new');
  expect(requests).toEqual(['POST /repos/acme/shop/issues/12/comments', 'PATCH /repos/acme/shop/issues/comments/7']);
});

test.for([
  ['admin', true],
  ['write', true],
  ['read', false],
  ['none', false],
])('the permission %s is write access: %s', async ([permission, expected]) => {
  const api = github();
  const requests = script(api, { permission });
  expect(await api.hasWriteAccess('acme/shop', 'ci[bot]')).toBe(expected);
  expect(requests).toEqual(['GET /repos/acme/shop/collaborators/ci%5Bbot%5D/permission']);
});

test("all pages of a Jira issue's comments are read", async () => {
  const api = new JiraApi({ api: 'https://jira.invalid' }, 'user:token');
  const page = (...ids) => ({ total: 3, comments: ids.map((id) => ({ id, body: { type: 'doc' } })) });
  const requests = script(api, page('1', '2'), page('3'));
  expect((await api.comments('SHOP-1')).map(({ id }) => id)).toEqual(['1', '2', '3']);
  expect(requests).toEqual([0, 2].map((start) => `GET /issue/SHOP-1/comment?startAt=${start}&maxResults=100`));
});
