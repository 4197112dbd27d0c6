import { expect, test } from 'vitest';
import { findTestsNamed, matchCriteria } from '../../activities/checks/proof/criteria.js';
import { explainLosses, gatherCriteria } from '../../activities/checks/proof/landed.js';
import { showBoth } from '../../activities/tools/copies.js';
import { nameOf } from '../../core/proof/compare.js';
import { firstReview, isLongDiff, reviewerTier } from '../../workflows/rules/ladder.js';
import { currentProof } from '../../workflows/schemas/proof.js';

const caseOf = (suite, name, outcome = 'passed') => ({ suite, name, outcome });
const runsWith = (...names) => [{ testCases: names.map((name) => caseOf('', name)) }];

const TESTS = [
  caseOf('test/slug.test.js', 'slug > folds accents'),
  caseOf('tests/test_slug.py', 'TestSlug::test_trims[a]'),
  caseOf('tests/test_slug.py', 'TestSlug::test_trims[b]'),
  caseOf('org.app.SlugTest', 'lowers'),
];

test.for([
  ['folds accents', [0]],
  ['slug folds accents', [0]],
  ['test/slug.test.js › slug › folds accents', [0]],
  ['tests/test_slug.py::TestSlug::test_trims', [1, 2]],
  ['TestSlug::test_trims[b]', [2]],
  ['SlugTest#lowers', [3]],
  ['accents', []],
  ['test/slug.test.js', []],
])('an implementer names tests as %s', ([given, found]) => {
  expect(findTestsNamed(given, TESTS).map(nameOf)).toEqual(found.map((index) => nameOf(TESTS[index])));
});

test('a criterion keeps only the tests that passed', () => {
  const runs = [{ testCases: [caseOf('', 'good'), caseOf('', 'bad', 'failed'), caseOf('', 'idle', 'skipped')] }];
  expect(matchCriteria(['One', 'Two'], [{ criterion: 1, names: ['good', 'bad', 'idle', 'absent'] }], runs)).toEqual({
    criteria: [
      { text: 'One', tests: ['good'] },
      { text: 'Two', tests: [] },
    ],
    unknownTests: ['bad', 'idle', 'absent'],
  });
});

const TASKS = [
  {
    renamed: ['a', 'x', 'p'].map((was) => ({ was, now: `${was}2` })),
    proof: { lost: [], criteria: [{ text: 'One', tests: ['a2', 'x2'] }] },
  },
  {
    renamed: [{ was: 'a2', now: 'a3' }],
    retired: [{ pattern: 'x2', reason: 'Obsolete.' }],
    proof: { lost: [], criteria: [] },
  },
];

test('a test is followed through the tasks that renamed or retired it', () => {
  const lost = ['a', 'x', 'p', 'q'].map((name) => ({ test: name, reason: null }));
  expect(explainLosses({ lost, runs: runsWith('a3', 'q') }, TASKS)).toEqual([
    { test: 'x', reason: 'Obsolete.' },
    { test: 'p', reason: null },
    { test: 'q', reason: null },
  ]);
  expect(gatherCriteria({ runs: runsWith('a3') }, TASKS)).toEqual([{ text: 'One', tests: ['a3'] }]);
});

const PROGRESS = { fails: 0, blocks: 0, widened: [], outline: { risk: [], tier: 'standard' } };
const SMALL = { lines: 2, files: 1, risk: [] };

test('a small change needs a proof to pass without a reviewer', () => {
  expect([SMALL, { ...SMALL, lacksProof: true }].map((each) => firstReview(PROGRESS, each))).toEqual(['auto', 'fast']);
});

test('a diff of more than 300 lines is reviewed on the standard tier', () => {
  const tierOf = (lines, unattended) => reviewerTier(PROGRESS, { ...SMALL, isLong: isLongDiff(lines) }, unattended);
  expect([tierOf(300, false), tierOf(301, false), tierOf(301, true)]).toEqual(['economy', 'standard', 'standard']);
});

test('a status has no proof of a tip that a fix has replaced', () => {
  const latest = { commit: 'first', proof: { level: 'proven' } };
  expect(currentProof(latest, { tip: 'first', verified: null })).toBe(latest.proof);
  expect(currentProof(latest, { tip: 'fixed', verified: null })).toBeNull();
  expect(currentProof(latest, { tip: 'merged', verified: true })).toBe(latest.proof);
});

test.for([
  ['a\nb', 'a\nb', '[the same in the base and in the change]\na\nb'],
  [
    'a\nb\nc\nd',
    'a\nb\nC\nd',
    '[in the base]\n[2 lines the same]\nc\n[1 line the same]\n\n[in the change]\na\nb\nC\nd',
  ],
  ['a\nb', 'b\na', '[in the base]\na\nb\n\n[in the change]\nb\na'],
])('the outputs %j and %j of the two copies are shown with each line once', ([inBase, inChange, shown]) => {
  expect(showBoth(inBase, inChange)).toBe(shown);
});
