import { expect, test } from 'vitest';
import { isInside } from '../../../workflows/rules/allowed-paths.js';
import { readinessOf, routeOf } from '../../../workflows/rules/launch.js';
import { afterAudit } from '../../../workflows/rules/pre-review.js';
import { afterRound, isWorse, isWorthARound } from '../../../workflows/rules/quality.js';
import { isReviewer } from '../../../workflows/rules/questions.js';
import { hasSpentShare, sharesVersion, withinTheirShares } from '../../../workflows/rules/shares.js';

test('the most severe finding of any judge, or a triggered condition, decides the launch', () => {
  const judge = (severities, triggered = []) => ({ findings: severities.map((severity) => ({ severity })), triggered });
  const panels = [
    [judge(['minor'])],
    [judge([], ['D-2-01'])],
    [judge([]), judge([]), judge(['major'])],
    [judge(['major']), judge(['critical'])],
  ];
  expect(panels.map(readinessOf)).toEqual(['ready', 'needs work', 'needs work', 'blocked']);
});

test("a finding's decision routes it before its kind does", () => {
  expect([routeOf('code'), routeOf('architecture'), routeOf('product')]).toEqual(['task', 'architecture', 'brief']);
  expect([routeOf('code', 1), routeOf('code', 2), routeOf('product', 4)]).toEqual(['brief', 'architecture', 'task']);
});

test('a target gets rounds until two in a row gain nothing, or the cap', () => {
  const target = { name: 't', direction: 'atMost', threshold: 1 };
  const roundsFor = (values, cap) => {
    let effort = { rounds: 0, flat: 0 };
    for (let at = 0; isWorthARound(effort, cap); at++)
      effort = afterRound(target, effort, { t: values[at] }, { t: values[at + 1] });
    return effort.rounds;
  };
  expect([roundsFor([9, 9, 8, 8, 8], 9), roundsFor([null, 9, 8, 7, 6], 3)]).toEqual([4, 3]);
  expect(
    [
      [5, 6],
      [5, null],
      [0.5, 0.9],
      [0.5, 2],
      [5, 5],
    ].map(([before, t]) => isWorse(target, { t: before }, { t })),
  ).toEqual([true, true, false, true, false]);
});

test('an audit sends work back once, and two calls for a new approach in a row ask', () => {
  const after = (verdict) => ({ verdict, sentBack: true });
  expect([
    afterAudit(undefined, 'rethink'),
    afterAudit(after('rethink'), 'rethink'),
    afterAudit(after('rethink'), 'new-approach'),
    afterAudit(after('new-approach'), 'approve'),
    afterAudit(after('new-approach'), 'new-approach'),
  ]).toEqual(['respond', 'review', 'respond', 'review', 'ask']);
});

test.for([
  [['src'], 'src/a/**', true],
  [['src/**'], 'src/a', true],
  [['src/*.js'], 'src/a.js', true],
  [['src/*.js'], 'src/*.js', true],
  [['.'], '**/*.md', true],
  [['src/*.js'], 'src/*', false],
  [['src/*'], 'src/**', false],
  [['src/a'], 'src/a*', false],
  [['src'], 'src/../x.js', false],
  [['src'], '{src,lib}/a.js', false],
])('%o holds all of %s: %s', ([allowed, pattern, inside]) => expect(isInside(allowed, pattern)).toBe(inside));

test('a share is an equal part of what others have left, and sub-tasks spend from one', () => {
  const tasks = [
    { id: 'A', state: 'split' },
    { id: 'A.1', state: 'running' },
    { id: 'A.2', state: 'pending' },
    { id: 'B', state: 'pending' },
    { id: 'C', state: 'landed' },
  ];
  const spending = (own) => [
    { task: null, spent: 10 },
    { task: 'C', spent: 10 },
    { task: 'A', spent: 10 },
    { task: 'A.1', spent: own },
  ];
  expect([29, 30].map((own) => hasSpentShare('A.2', tasks, spending(own), 100))).toEqual([false, true]);
  expect(hasSpentShare('B', tasks, spending(70), 100)).toBe(false);
});

test('a task over its share waits for the others, but not for its own dependents', () => {
  const graph = (state) => {
    const tasks = [
      { id: 'A', state: 'pending', dependsOn: [] },
      { id: 'B', state: 'pending', dependsOn: ['A'] },
      { id: 'C', state, dependsOn: [] },
    ];
    tasks[0].starved = sharesVersion(tasks, 100);
    return withinTheirShares(tasks, 100)
      .map(({ id }) => id)
      .join('');
  };
  expect([graph('waiting'), graph('landed')]).toEqual(['BC', 'ABC']);
});

test('a dispute is with a reviewer only if it names that role', () => {
  const parties = ['the reviewer', 'Panel', 'implementer of admin-panel', 'product-reviews', 'architect'];
  expect(parties.filter((party) => isReviewer(party))).toEqual(['the reviewer', 'Panel']);
});
