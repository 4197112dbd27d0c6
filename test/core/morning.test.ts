import { expect, test } from 'vitest';
import { listHeld, listNeeds, totalSpent } from '../../core/reports/morning.js';
import { renderMorning } from '../../core/reports/morning-text.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const options = [{ id: 'retry' }, { id: 'cancel' }];
const blocked = (question, more?) => ({ id: 'c1', kind: 'blocked', question, options, ...more });
const open = (id, cards, state = 'waiting') => ({
  id,
  goal: id,
  cards,
  tasks: [],
  spent: 0,
  headline: { state, capNanos: 0 },
});

const build = (id, more?) => ({
  ...{ id, goal: 'Add a CSV export', state: 'done', verified: true, spentUsd: 0.41 },
  ...{ proof: { level: 'proven' }, size: { files: 3, lines: 120 }, ...more },
});

function morningOf(lists) {
  const all = { needsYou: [], ready: [], failed: [], held: [], queued: [], ...lists };
  const totals = Object.fromEntries(Object.entries(all).map(([name, list]) => [name, list.length]));
  return { ...all, totals: { ...totals, running: 0 }, spentUsd: 1.5 };
}

test('cards with one cause are one need, and a card that passes by itself is none', () => {
  const deadKey = (request) => [blocked(`The key was refused (request ${request}).`)];
  const builds = [
    open('asks', [{ id: 'c2', kind: 'budget', question: 'More?', options: [{ id: 'raise', needs: 'budgetUsd' }] }]),
    open('paused', [], 'paused'),
    open('capped', [blocked('The daily cap is spent.', { passesAt: '2027-01-01T00:00:00Z' })]),
    ...['q3', 'q2', 'q1', 'run2', 'run1'].map((id) => open(id, deadKey(`req_${id}`))),
  ];

  expect(
    listNeeds(builds, new Set(['q1', 'q2', 'q3'])).map((need) => [need.command, need.others, need.answersOthers]),
  ).toEqual([
    ['nightyard answer q1 c1 retry', 2, true],
    ['nightyard answer run1 c1 retry', 1, false],
    ['nightyard answer asks c2 raise --budget USD', 0, false],
    ['nightyard resume paused', 0, false],
  ]);
});

test('what is held is listed by reason, the commonest first', () => {
  const item = (id, state, reason) => ({ id, state, reason });
  const held = listHeld({
    entries: [item('a', 'held', 'No money.'), item('b', 'held', 'No money.'), item('c', 'queued', 'Not its hour.')],
    open: [open('slow', [blocked('The endpoint is down.', { passesAt: '2027-01-01T00:00:00Z' }), blocked('No key.')])],
    watches: [null, 'The token was refused.'].map((problem) => ({ name: 'acme/shop', label: 'night', problem })),
    stopped: [{ id: 'red', trackers: { following: { reason: 'Three rounds have not helped.' } } }],
  });

  expect(held.map(({ ids, reason }) => `${ids}: ${reason}`)).toEqual([
    'a,b: No money.',
    'slow: The endpoint is down.',
    'acme/shop (label night): The token was refused.',
    'red: Three rounds have not helped.',
  ]);
});

test("a round's spend is counted once", () => {
  const [first, round] = [
    { id: 'a', spent: 3e9 },
    { id: 'a-round-1', follows: 'a', spent: 1e9 },
  ];

  expect([totalSpent([first, round]), totalSpent([round])]).toEqual([3, 1]);
});

test('a short night is shown whole', () => {
  const morning = morningOf({
    needsYou: listNeeds([open('b', [blocked('No key.')]), open('a', [blocked('No key.')])], new Set(['a', 'b'])),
    ready: [build('export'), build('old', { proof: null, size: null, pullRequest: { url: 'https://host/pull/7' } })],
    failed: [build('import', { state: 'failed', outcome: 'The checks\nstill fail.' })],
    held: [{ ids: ['button'], count: 1, reason: 'It begins after import, which ended failed.' }],
    queued: [{ id: 'docs', goal: 'Write the docs', reason: null }],
  });

  expect(renderMorning(morning)).toBe(`1 thing needs you. 2 ready, 1 failed, 1 held, 1 queued. $1.50 spent.

Needs you
  a (blocked): No key.
    2 builds are blocked for this cause. One retry serves all.
    nightyard answer a c1 retry  # or cancel

Ready
  export  proven    3 files, 120 lines  $0.41  Add a CSV export
  old     no proof                      $0.41  https://host/pull/7

Failed
  import (failed, $0.41): The checks still fail.

Held
  button: It begins after import, which ended failed.

Queued
  docs  Write the docs`);
});

test('a long night fits the screen, with every section and whole commands', () => {
  const long = 'many words '.repeat(200);
  const id = (index) => `a-build-with-a-rather-long-name-${index}`.padEnd(60, 'x');
  const morning = morningOf({
    needsYou: listNeeds(
      times(500, (index) => open(id(index), [blocked(long, { kind: 'stuck' })])),
      new Set(),
    ),
    ready: times(1000, (index) => build(id(index), { goal: long })),
    failed: times(1000, (index) => build(id(index), { state: 'failed', outcome: long })),
    held: times(1000, (index) => ({ ids: [id(index)], count: 1, reason: long })),
    queued: times(1000, (index) => ({ id: id(index), goal: long, reason: null })),
  });
  const text = renderMorning(morning);

  const rows = text.split('\n').reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 80)), 0);
  expect(rows).toBeLessThan(24);
  expect(text.match(/^\w[\w ]* \(\d+ more: nightyard [\w ]+\)\n {2}a-build/gm)).toHaveLength(5);
  expect(text).toContain(`nightyard answer ${id(0)} c1 retry\n`);
});
