import { expect, test } from 'vitest';
import { candidacy, isProven, mergeReason } from '../../core/learning/graduation.js';
import { saysTheOpposite, saysTheSame } from '../../core/learning/likeness.js';
import { figuresOf, GOALS, isOff } from '../../core/learning/metrics.js';
import { classify } from '../../core/learning/proposal-rules.js';

const now = Date.parse('2026-06-01');
const ago = (days) => new Date(now - days * 86_400_000).toISOString();
const lesson = (more) => ({
  citations: 0,
  severity: 'medium',
  tool: null,
  category: 'testing',
  createdAt: ago(1),
  ...more,
});

test.for([
  [{ citations: 2, createdAt: ago(60) }, 4, 0, false],
  [{ citations: 3 }, 1, 1, true],
  [{ createdAt: ago(61) }, 1, 1, true],
  [{ severity: 'high' }, 1, 1, false],
  [{ tool: 'vitest' }, 1, 1, false],
  [{}, 5, 1, false],
])('a lesson with %o, one of %i, has %i reasons to be a candidate, and is ripe: %s', ([more, crowd, reasons, ripe]) => {
  expect(candidacy(lesson(more), Array(crowd).fill(lesson()), now)).toHaveLength(reasons);
  expect(isProven(lesson(more), now)).toBe(ripe);
});

test.for([
  [Array(50).fill(lesson()), {}, null],
  [Array(51).fill(lesson()), {}, 'it has 51 lessons'],
  [[lesson()], { large: ago(1), merge: ago(2) }, 'a large build has ended'],
  [[lesson()], { large: ago(2), merge: ago(1) }, null],
  [[lesson({ createdAt: ago(91) })], {}, 'its lessons have waited three months'],
  [[lesson({ createdAt: ago(200) })], { merge: ago(30) }, null],
  [[], { large: ago(1) }, null],
])('a merge is suggested when it is due (%#)', ([lessons, last, reason]) =>
  expect(mergeReason(lessons, last, now)).toBe(reason),
);

test('two lessons are the same if only their form differs, and opposite if one is negated or reordered', () => {
  const others = ['indent with the TABS!', 'Indent with spaces.', "Don't indent with tabs.", 'Tabs indent.'];
  expect(others.map((other) => [saysTheSame, saysTheOpposite].map((test) => test('Indent with tabs.', other)))).toEqual(
    [
      [true, false],
      [false, false],
      [false, true],
      [false, true],
    ],
  );
});

test('the review figures count tasks, FAILs and rounds', () => {
  const reviewed = (text, more) => ({
    rounds: text
      .split(', ')
      .map((round) => round.split(' '))
      .map(([kind, verdict, commit]) => ({ kind, verdict, commit, durationMs: 2000 })),
    ...{ landed: true, open: false, ...more },
  });
  const tasks = [
    reviewed('auto pass a'),
    reviewed('fast fail a, fast pass b'),
    reviewed('fast fail a, panel pass a'),
    reviewed('fast fail a, fast fail b, panel fail b'),
    reviewed('fast fail a', { landed: false }),
    reviewed('fast fail a', { landed: false, open: true }),
  ];
  expect(figuresOf(tasks, { review: 1, all: 4 })).toEqual({
    ...{ firstPassRate: 1 / 6, escalationRate: 2 / 6, overturnedRate: 3 / 7 },
    ...{ reviewSeconds: 2, retrySuccessRate: 2 / 4, reviewCostShare: 0.25 },
  });
  expect(Object.values(figuresOf([], { review: 0, all: 0 }))).toEqual(Array(6).fill(null));
  expect([0.8, 0.81, null].map((rate) => isOff(GOALS.firstPassRate, rate))).toEqual([true, false, false]);
});

test.for([
  'core/meter/request.ts',
  'core/proof/prove.ts',
  'core/workspace/refused-files.ts',
  'activities/checks/run.ts',
  'activities/outside/meter.ts',
])("a proposal that touches %s is a change to one of Nightyard's guards", (path) =>
  expect(classify('Shorten it.', [path])).toEqual({ class: 'RISKY', why: "It touches one of Nightyard's own guards." }),
);
