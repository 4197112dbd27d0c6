import { expect, test } from 'vitest';
import { newTask } from '../../../workflows/rules/progress.js';
import { mayChangeNothing, rulesFor } from '../../../workflows/rules/task-kinds.js';
import { upgradeState } from '../../../workflows/rules/upgrade.js';

const summary = { id: 'A', title: 'A', files: [], dependsOn: [], tier: 'standard', risk: [], spec: 's' };
const ORIGINS = {
  planned: {},
  given: { strict: true },
  fix: { foundAt: 'tip' },
  merge: { foundAt: 'tip', merge: { conflicted: 'c', target: 't' } },
  docs: { seed: { tree: 't', report: 'r' } },
  round: { round: { targets: [], before: {} } },
  answer: { answers: true },
};
const kindsWhere = (holds) => Object.keys(ORIGINS).filter((kind) => holds(newTask(summary, ORIGINS[kind]).work));

test('a task has the kind of its origin', () => {
  expect(Object.values(ORIGINS).map((origin) => newTask(summary, origin).kind)).toEqual(Object.keys(ORIGINS));
});

test.for([
  ['isAudited', ['planned', 'given', 'fix', 'round', 'answer']],
  ['isCleanedUp', ['planned', 'given', 'fix', 'round', 'answer']],
  ['maySplit', ['planned', 'given', 'fix']],
  ['scaffolds', ['planned', 'fix', 'merge', 'round', 'answer']],
  ['hasFixedPaths', ['given']],
])('in a large build of a new project, %s holds for %s', ([rule, kinds]) => {
  expect(
    kindsWhere((progress) => rulesFor(progress, { policy: { depth: 1 }, large: true, scaffold: true })[rule]),
  ).toEqual(kinds);
});

test('a fix may change nothing only once the tip has moved, and a quality round or an answer always may', () => {
  expect(kindsWhere((progress) => mayChangeNothing({ ...progress, start: 'tip' }))).toEqual(['round', 'answer']);
  expect(kindsWhere((progress) => mayChangeNothing({ ...progress, start: 'later' }))).toEqual([
    'fix',
    'round',
    'answer',
  ]);
});

test('state from release 0.1.0 gets task kinds and bare readings, and keeps them', () => {
  const state = {
    tasks: [{ papers: true }, { isRound: true }, { work: { strict: true } }, {}],
    large: { missed: ['A quality target is missed. size is 2, and must be at most 1.'] },
  };
  const { tasks, large } = upgradeState(upgradeState(state));
  expect([tasks.map(({ kind }) => kind), large.missed]).toEqual([
    ['docs', 'round', 'given', 'planned'],
    ['size is 2, and must be at most 1.'],
  ]);
});
