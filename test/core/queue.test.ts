import { describe, expect, test } from 'vitest';
import { parseHours } from '../../client/queue/index.js';
import { renewKeys } from '../../client/queue/shared-cause.js';
import { groupByCause, isDuring, planQueue } from '../../core/queue/plan.js';

const NOW = new Date('2030-01-01T23:30:00Z');
const BLANK = { after: null, host: null, stage: 'queued', problem: null, retryAt: null, build: null, afterBuild: null };
const item = (id, more) => ({ id, goal: id, repo: '/repo', ...BLANK, blockedBy: [], ...more });
const started = (id, build, more) => item(id, { stage: 'started', build, ...more });
const blocked = (id, question, more) => started(id, 'waiting', { blockedBy: [{ id: 'c1', question, ...more }] });

function plan(items, { today = { spent: 0, cap: null }, ...settings } = {}) {
  const facts = { items, today, now: NOW, settings: { atOnce: 2, between: null, paused: false, ...settings } };
  const { entries, next, isDry } = planQueue(facts);
  return {
    next: next?.id,
    isDry,
    ...Object.fromEntries(entries.map(({ id, state, reason }) => [id, `${state}: ${reason}`])),
  };
}

describe('the queue', () => {
  test('starts items in order, a few at once', () => {
    expect(plan([started('a', 'running'), item('b'), item('c')])).toMatchObject({ next: 'b', isDry: false });
    expect(plan([started('a', 'running'), started('b', 'running'), item('c')])).toMatchObject({
      next: undefined,
      c: 'queued: null',
    });
  });

  test.for(['waiting', 'stale', 'paused'])('gives away the place of a build that is %s', (state) => {
    expect(plan([started('a', state), item('b')], { atOnce: 1 }).next).toBe('b');
    expect(plan([started('a', state)]).isDry).toBe(true);
  });

  test('finishes a start that was cut off, even while it is paused', () => {
    expect(plan([item('a'), item('b', { stage: 'starting' })], { paused: true }).next).toBe('b');
  });

  test('passes over an item that could not be started until it is due again, and the others have had a turn', () => {
    const failed = (retryAt) => item('a', { problem: 'Gone.', retryAt });
    expect(plan([failed(new Date(+NOW + 1)), item('b')])).toMatchObject({ next: 'b', a: 'held: Gone.' });
    expect(plan([failed(NOW)]).next).toBe('a');
    expect(plan([failed(NOW), item('b')]).next).toBe('b');
    expect(plan([failed(NOW), { ...failed(new Date(+NOW - 1)), id: 'b' }]).next).toBe('b');
  });

  test('starts an item after another only once that is done, and holds a chain behind one that is not', () => {
    const chain = (afterBuild) => [item('b', { after: 'a', afterBuild }), item('c', { after: 'b' })];
    expect(plan(chain('done'))).toMatchObject({ next: 'b', c: 'queued: It begins after b.' });
    expect(plan(chain('running'))).toMatchObject({ next: undefined, isDry: false });
    expect(plan(chain('cancelled'))).toEqual({
      next: undefined,
      isDry: true,
      b: expect.stringMatching(/^held: It begins after a, which ended cancelled/),
      c: 'held: It begins after b, which is held.',
    });
    expect(plan(chain(null)).b).toMatch(/^held: .*removed/);
    expect(plan([item('a', { after: 'b' }), item('b', { after: 'a' })])).toMatchObject({
      next: undefined,
      isDry: true,
    });
  });

  test('is held by the daily cap, and is not dry then', () => {
    const held = { next: undefined, isDry: false, b: expect.stringMatching(/^held: .*daily cap/) };
    expect(plan([item('b')], { today: { spent: 5, cap: 5 } })).toMatchObject(held);
    expect(plan([blocked('a', 'It does not fit under the daily cap.', { passesAt: 'soon' }), item('b')])).toMatchObject(
      held,
    );
  });

  test('is held by two builds that are blocked for one cause, and by no other two', () => {
    const refused = (id, request) => blocked(id, `The key was refused (request req_${request}) in /builds/${id}/x.`);
    expect(plan([refused('one', 'a1'), refused('two', 'b22'), item('c')])).toMatchObject({
      next: undefined,
      c: expect.stringMatching(/^held: 2 builds are blocked[\s\S]*nightyard answer one c1 retry/),
    });
    expect(plan([refused('one', 'a1'), blocked('two', 'The disk is full.'), item('c')]).next).toBe('c');
  });

  test('waits for its hours', () => {
    const between = parseHours('1:00-06:00', 'UTC');
    expect(plan([item('a')], { between })).toEqual({
      next: undefined,
      isDry: false,
      a: 'queued: Builds start between 01:00 and 06:00.',
    });
  });
});

test("a retry's new key goes only to items that use its server", () => {
  const saved = (endpoint) => ({
    keys: { [endpoint]: 'old' },
    variables: { OPENAI_API_KEY: 'old', GITHUB_TOKEN: 'old-token' },
    masked: [],
  });
  const renew = (endpoint, more) =>
    renewKeys(saved(endpoint), { OPENAI_API_KEY: 'new', GITHUB_TOKEN: 'new-token', ...more }, { ours: 'new' }, []);
  expect(renew('ours')).toMatchObject({ keys: { ours: 'new' }, variables: { OPENAI_API_KEY: 'new' } });
  expect(renew('theirs').variables).toEqual({ OPENAI_API_KEY: 'old', GITHUB_TOKEN: 'new-token' });
  for (const name of ['NIGHTYARD_ENDPOINT', 'GITHUB_SERVER_URL'])
    expect(renew('ours', { [name]: 'https://other.test' })).toEqual(saved('ours'));
});

test.for([
  ['22:00-06:00', 'UTC', true],
  ['22:00-24:00', 'UTC', true],
  ['22:00-23:30', 'UTC', false],
  ['23:30-01:00', 'UTC', true],
  ['00:00-01:00', 'Europe/Berlin', true],
  ['22:00-06:00', 'Asia/Tokyo', false],
])('23:30 UTC is within %s in %s: %s', ([text, zone, expected]) => {
  expect(isDuring(parseHours(text, zone), NOW)).toBe(expected);
});

test.for(['22-6', '25:00-06:00', '22:00', '22:60-23:00', ''])('the hours "%s" are refused', (text) => {
  expect(() => parseHours(text, 'UTC')).toThrow('Write it as 22:00-06:00');
});

test('builds whose implementers ask alike share no answer', () => {
  const asking = (id, port) => blocked(id, `Should it listen on ${port}?`, { kind: 'blocked', task: 'T1' });
  expect(groupByCause([asking('a', 80), asking('b', 8080)])).toEqual([]);
});
