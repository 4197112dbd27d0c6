import { expect, test } from 'vitest';
import { legacyEventData, legacyRevisit, legacySubject, upgradeBrowserCheck } from '../../core/ledger/legacy.js';
import { eventOf } from '../../core/ledger/postgres/content.js';

// The texts below are those that release 0.1.0 wrote.

test.for([
  ['card-answered', 'Card c2 was answered "revise": Say "hi".\nTwice.', { note: 'Say "hi".\nTwice.' }],
  ['card-answered', 'Card c2 was answered "approve".', {}],
  ['critique', 'The critic warns: The empty list says nothing.', { warning: 'The empty list says nothing.' }],
  ['widened', 'The partition was widened to src/a.js, b.md.', { paths: ['src/a.js', 'b.md'] }],
  ['quality', 'At 1a2b3c4, bundle size is 120, and must be at most 100.', { target: 'bundle size' }],
  [
    'quality',
    'The round is dropped: it made things worse: speed gives no number, and must be at least 3.',
    { target: 'speed' },
  ],
  ['verified', 'Verified.', { missedTargets: [] }],
  [
    'verified',
    'Not verified. A quality target is missed. a is 2, and must be at most 1. A quality target is missed. b is 0, and must be at least 1.',
    { missedTargets: ['a is 2, and must be at most 1.', 'b is 0, and must be at least 1.'] },
  ],
  ['ended', 'Delivered on nightyard/x.', {}],
  [
    'ended',
    'Delivered on nightyard/x, but not merged. It changed files that the proposal was not classed for: a.js, b.js.\nTo merge it yourself: git merge nightyard/x',
    { strayFiles: ['a.js', 'b.js'] },
  ],
  ['phase', 'Phase: plan', undefined],
])('an old %s event gets its data from "%s"', ([kind, text, data]) => {
  expect(legacyEventData(kind, text)).toEqual(data);
});

test('an old browser check gets its findings from its warnings, and a new one keeps its own', () => {
  const old = {
    problems: ['the dev server (`npm run dev`) exited: no database'],
    warnings: [
      '/, as before the task: Console error: x',
      '/: It asks fonts.example, which the check does not reach.',
      'No route is known for the changed files, so the pages that were opened may not show them.',
      'Static checks: found nothing',
    ],
  };
  expect(upgradeBrowserCheck(old)).toEqual({ findings: ['/: Console error: x'], serverFailed: true });
  expect(upgradeBrowserCheck({ ...old, findings: [], serverFailed: false })).toEqual({
    findings: [],
    serverFailed: false,
  });
});

test('an event with empty data, from a build that was upgraded as it ran, is read like an old one', () => {
  const text = 'Not merged. It changed files that the proposal was not classed for: a.js.';
  expect(eventOf({ kind: 'ended', task: null, text, data: {} }).data).toEqual({ strayFiles: ['a.js'] });
});

test("an old proposal's subject and an old finding's reason to revisit come from their texts", () => {
  expect(legacySubject('Add a rule, so that this stops recurring: No test: none.\nSeen twice.')).toBe('No test: none.');
  expect(legacyRevisit({ description: 'D-2-01 must be revisited: "Slow" has come true.' })).toBe(
    '"Slow" has come true.',
  );
  expect(legacyRevisit({ description: 'The page is blank: no script loads.' })).toBeUndefined();
});
