import { describe, expect, test } from 'vitest';
import { isAllowed, overlaps } from '../../../workflows/rules/allowed-paths.js';
import { dependentsOf, graphProblems } from '../../../workflows/rules/graph.js';
import { firstReview, reviewerTier, verdictOf } from '../../../workflows/rules/ladder.js';
import { detectLoop } from '../../../workflows/rules/loops.js';
import { applyRubric } from '../../../workflows/rules/rubric.js';

describe('a list of allowed paths', () => {
  test.for([
    ['src/a.js', 'src/a.js', true],
    ['src/a.js', 'src/a.jsx', false],
    ['src', 'src/deep/a.js', true],
    ['./src/', 'src/a.js', true],
    ['src', 'src2/a.js', false],
    ['src/*', 'src/deep/a.js', false],
    ['test/**', 'test/.hidden/a.js', true],
    ['src/*.{js,ts}', 'src/a.ts', true],
    ['app/[id]/page.tsx', 'app/[id]/page.tsx', true],
    ['app/(shop)/**', 'app/(shop)/page.tsx', true],
    ['.', 'any/thing', true],
    ['**', '../sibling/a.js', false],
  ])('%s holds %s: %s', ([pattern, path, expected]) => {
    expect(isAllowed([pattern], path)).toBe(expected);
  });

  test.for([
    ['src/a.js', 'src/b.js', false],
    ['src/**', 'src/a.js', true],
    ['src', 'src/lib/*.js', true],
    ['src/**', 'test/**', false],
    ['**/*.md', 'src/a.js', false],
    ['**/*.md', 'docs/**', true],
    ['src/*.js', 'src/*.css', false],
    ['src/a*', 'src/*.js', true],
    ['src/*/index.js', 'src/lib', true],
    ['{src/a,lib/b}/*.js', 'lib/**', true],
    ['conf.d', 'conf.d/*.ini', true],
    ['packages/chart.js', '**/*.md', false],
  ])('%s overlaps %s: %s', ([a, b, expected]) => {
    expect([overlaps([a], [b]), overlaps([b], [a])]).toEqual([expected, expected]);
  });
});

describe('a task graph', () => {
  const graph = (edges) => edges.map(([id, ...dependsOn]) => ({ id, dependsOn }));

  test('has unique ids, known dependencies and no cycle', () => {
    expect(graphProblems(graph([['A'], ['B', 'A'], ['C', 'A', 'B']]))).toEqual([]);
    expect(graphProblems(graph([['A'], ['a', 'Z']]))).toEqual([
      expect.stringContaining('used twice'),
      'a depends on Z, which is not a task.',
    ]);
    expect(
      graphProblems(
        graph([
          ['A', 'B'],
          ['B', 'C'],
          ['C', 'B'],
        ]),
      ),
    ).toEqual([expect.stringContaining('cycle: B → C → B')]);
    expect(graphProblems(graph([['A', 'A']]))).toEqual([expect.stringContaining('cycle: A → A')]);
  });

  test('knows the dependents of a task in any order', () => {
    expect(dependentsOf(graph([['C', 'B'], ['B', 'A'], ['A'], ['D']]), 'A').map(({ id }) => id)).toEqual(['C', 'B']);
  });
});

test('the rubric fails a dimension for a gap or for an open question', () => {
  const ready = { hasOutcome: true, paths: 1, criteria: 1, missingPrograms: [], questions: [] };
  const failed = (facts) => applyRubric({ ...ready, ...facts }).map(({ dimension }) => dimension);

  expect(failed({})).toEqual([]);
  expect(failed({ hasOutcome: false, paths: 0, criteria: 0, missingPrograms: ['go'] })).toEqual([
    'goal',
    'scope',
    'criteria',
    'capabilities',
  ]);
  expect(failed({ questions: [{ dimension: 'scope', question: 'Which?' }] })).toEqual(['scope']);
});

describe('the review ladder', () => {
  const work = (more = {}, outline = {}) => ({
    fails: 0,
    blocks: 0,
    widened: [],
    outline: { risk: [], tier: 'standard', ...outline },
    ...more,
  });
  const candidate = (more = {}) => ({
    files: 2,
    lines: 10,
    markdownOnly: false,
    sensitive: false,
    oldFailures: false,
    risk: [],
    ...more,
  });

  test.for([
    ['ten lines in two files', work(), candidate(), 'auto'],
    ['any amount of Markdown', work(), candidate({ markdownOnly: true, lines: 900, files: 9 }), 'auto'],
    ['eleven lines', work(), candidate({ lines: 11 }), 'fast'],
    ['three files', work(), candidate({ files: 3 }), 'fast'],
    ['a binary file', work(), candidate({ lines: null }), 'fast'],
    ['a declared risk', work({}, { risk: ['untested-logic'] }), candidate(), 'fast'],
    ['a risky path', work(), candidate({ risk: ['data'] }), 'fast'],
    ['widened allowed paths', work({ widened: ['x'] }), candidate(), 'fast'],
    ['an earlier FAIL', work({ fails: 1 }), candidate(), 'fast'],
    ['a changed test', work(), candidate({ sensitive: true }), 'fast'],
    ['an old failure', work(), candidate({ oldFailures: true }), 'fast'],
    ['an earlier block', work({ blocks: 1 }), candidate(), 'panel'],
  ])('%s', ([, progress, change, expected]) => {
    expect(firstReview(progress, change)).toBe(expected);
  });

  test.for([
    [{}, ['economy', 'standard']],
    [{ risk: ['architecture'] }, ['economy', 'standard']],
    [{ tier: 'premium' }, ['standard', 'premium']],
    [{ risk: ['security'] }, ['standard', 'premium']],
  ])('the reviewer of %j is %j, attended and unattended', ([outline, expected]) => {
    expect([false, true].map((unattended) => reviewerTier(work({}, outline), candidate(), unattended))).toEqual(
      expected,
    );
  });

  test('a refusal with no issue is no approval', () => {
    const verdict = (word, counts) => verdictOf({ word, critical: 0, major: 0, minor: 0, ...counts });
    expect([verdict('pass', { critical: 1 }), verdict('fail', { minor: 2 }), verdict('fail'), verdict('pass')]).toEqual(
      ['fail', 'pass', 'fail', 'pass'],
    );
  });
});

test.for([
  ['aaa', 'acted', null],
  ['baaaa', 'acted', 'the same call gave the same result four times'],
  ['aaa', 'failed', 'the same call failed three times'],
  ['abc', 'failed', null],
  ['abc', 'talked', 'three replies in a row called no tool'],
  ['ababab', 'acted', 'two calls keep alternating'],
  ['abacad', 'acted', null],
])('the turns %s (%s) are a loop: %s', ([hashes, kind, expected]) => {
  expect(detectLoop([...hashes].map((hash) => ({ hash, kind })))).toBe(expected);
});
