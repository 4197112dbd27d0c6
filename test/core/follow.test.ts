import { describe, expect, test } from 'vitest';
import { endOfLog } from '../../core/trackers/follow/checks.js';
import { failingOnBase, nextMove } from '../../core/trackers/follow/rule.js';

const failed = (name) => ({ name, state: 'failed' });
const pending = (name) => ({ name, state: 'pending' });
const word = (key, more) => ({ key, by: 'team', ...more });

function move({ head = 'h1', conflicts = false, checks = [], baseChecks = [], remarks = [], ...rest }) {
  const pull = { head, conflicts, checks, baseChecks, remarks };
  return nextMove({ pull, rounds: [], free: 1, gathering: undefined, now: 0, quietMs: 0, ...rest });
}

describe('what starts a round', () => {
  test.for([
    ['a failing check', { checks: [failed('ci')] }, ['check h1 ci']],
    ['a conflict', { conflicts: true }, ['conflict h1']],
    ['a word from the team', { remarks: [word('a')] }, ['a']],
    [
      'all of them',
      { checks: [failed('ci')], conflicts: true, remarks: [word('a')] },
      ['check h1 ci', 'a', 'conflict h1'],
    ],
    ['a check that fails on the base too', { checks: [failed('ci')], baseChecks: [failed('ci')] }, undefined],
    [
      'another check than the one on the base',
      { checks: [failed('ci')], baseChecks: [failed('lint')] },
      ['check h1 ci'],
    ],
    [
      'a stranger, a bot or itself',
      { remarks: [word('a', { by: 'other' }), word('b', { by: 'nightyard' })] },
      undefined,
    ],
    ['an approval', { remarks: [word('a', { approves: true })] }, undefined],
  ])('%s', ([, pull, keys]) => {
    const next = move(pull);
    expect([next.kind, next.events?.keys]).toEqual([keys ? 'start' : 'idle', keys]);
  });

  test('nothing does twice, unless the head is new or the round was overtaken', () => {
    const pull = { checks: [failed('ci')], conflicts: true, remarks: [word('a')] };
    const { events } = move(pull);
    expect(move({ ...pull, rounds: [events] })).toEqual({ kind: 'idle' });
    expect(move({ ...pull, rounds: [events], head: 'h2' }).events.keys).toEqual(['check h2 ci', 'conflict h2']);
    expect(move({ ...pull, rounds: [{ ...events, overtaken: true }] }).events).toEqual(events);
  });

  test('a check is left alone only if it fails on both', () => {
    const checks = [failed('a'), failed('b'), pending('c')];
    expect(failingOnBase({ checks, baseChecks: [failed('a'), pending('b'), failed('c')] })).toEqual(['a']);
  });
});

describe('events that come together', () => {
  test('wait until nothing new has come for a while', () => {
    const quietMs = 30_000;
    const first = move({ remarks: [word('a')], quietMs });
    const both = { remarks: [word('a'), word('b')], quietMs };
    const { gathering } = move({ ...both, gathering: first.gathering, now: 20_000 });
    expect(move({ ...both, gathering, now: 49_999 }).kind).toBe('gather');
    expect(move({ ...both, gathering, now: 50_000 }).events.keys).toEqual(['a', 'b']);
  });

  test.for([
    ['a running check', { checks: [failed('ci'), pending('slow')] }],
    ['the same check on the base', { checks: [failed('ci')], baseChecks: [pending('ci')] }],
    ['GitHub to look for conflicts', { checks: [failed('ci')], conflicts: null }],
  ])('wait for %s, but not for ever', ([, pull]) => {
    const { gathering } = move(pull);
    expect([899_999, 900_000].map((now) => move({ ...pull, gathering, now }).kind)).toEqual(['gather', 'start']);
  });
});

describe('it stops', () => {
  const rounds = (count, heard = []) => Array.from({ length: count }, () => ({ keys: heard, heard }));
  const red = { checks: [failed('ci')] };

  test('when a fourth round would follow with no word from a person', () => {
    expect(move({ ...red, rounds: rounds(2) }).kind).toBe('start');
    expect(move({ ...red, rounds: rounds(3) })).toEqual({ kind: 'stop', why: 'rounds' });
    expect(move({ rounds: rounds(3) }).kind).toBe('idle');
  });

  test("until a person's word, which gives it three more", () => {
    const after = (remark, more = []) => move({ ...red, remarks: [remark], rounds: [...rounds(3), ...more] }).kind;
    expect([word('a', { by: 'other' }), word('a', { by: 'nightyard' })].map((each) => after(each))).toEqual([
      'stop',
      'stop',
    ]);
    expect([word('a'), word('a', { approves: true })].map((each) => after(each))).toEqual(['start', 'start']);
    expect([2, 3].map((count) => after(word('a'), rounds(count, ['a'])))).toEqual(['start', 'stop']);
  });

  test('when the cap is spent, whoever asks', () => {
    expect(move({ remarks: [word('a')], free: 0 })).toEqual({ kind: 'stop', why: 'cap' });
  });
});

test("a job's log is cut to the lines before its last error, without times and colours", () => {
  const lines = [
    ...Array(5000).fill('npm install'),
    '\u001b[31mFAIL\u001b[0m totals',
    '##[error]Exit code 1',
    'Cleaning up',
  ];
  const log = endOfLog(lines.map((line) => `2026-01-02T03:04:05.6789012Z ${line}`).join('\r\n'));
  expect(log).toMatch(/^\[The start is left out.\]\n(npm install\n)+FAIL totals\n##\[error\]Exit code 1$/);
  expect(log.length).toBeLessThan(12_100);
});
