import { expect } from 'vitest';
import { commentShape, GitHubApi } from '../../core/trackers/github/api.js';
import { findOurs } from '../../core/trackers/github/authors.js';
import { FakeGitHub } from '../support/github.js';
import { test } from '../support/world.js';

test('a comment that bears our mark is ours only if we can have written it', async ({ world }) => {
  const github = await FakeGitHub.start(world);
  const api = new GitHubApi({ api: `${github.url}/api/v3`, server: github.url }, github.token);
  const by = (...logins) => logins.map((login) => commentShape.parse(github.say('issues/1/comments', login, 'Marked')));
  const ours = async (comments, self) => (await findOurs(api, 'acme/shop', comments, self))?.user.login;

  expect(await ours(by('stranger'))).toBeUndefined();
  expect(await ours(by('stranger', 'owner'))).toBe('owner');
  expect(await ours(by('stranger', 'app[bot]'))).toBe('app[bot]');
  expect(await ours(by('stranger', 'forker'), 'forker')).toBe('forker');
});
