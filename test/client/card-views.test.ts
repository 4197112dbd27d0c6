import { describe, expect, test } from 'vitest';
import { cardView, diffView } from '../../client/cli/card-views.js';
import { board, listView } from '../../client/cli/views.js';
import { describeChanges } from '../../client/settings/changes.js';
import {
  approvalCard,
  atCapCard,
  blockedCard,
  cardStatus,
  disputeCard,
  planCard,
  questionCard,
  stuckCard,
} from '../../workflows/rules/cards.js';
import { validateDecision } from '../../workflows/rules/decisions.js';
import { describeHeading, describeTask, listGaps } from '../../workflows/rules/heading.js';
import { describeUnreadNote, judgeSteering, whyNoFlags } from '../../workflows/rules/steering.js';

const opened = (draft) => ({ ...draft, id: 'c1', expiresAt: '2000-01-01T00:00:00Z', state: 'open' });
const task = (id, state, more) => ({ id, title: `Task ${id}`, state, attempts: 0, commit: null, reviews: [], ...more });
const budget = { capUsd: 2, spentUsd: 0.5, unconfirmedUsd: 0, tokens: 9, burnUsdPerMinute: 0, byRole: {}, alerts: [] };
const status = (more) => ({
  id: 'b',
  goal: 'Goal',
  state: 'running',
  phase: 'execute',
  tasks: [],
  cards: [],
  budget,
  ...more,
});
const approval = approvalCard('nightyard/b', [], []);

describe('a card', () => {
  test.for([
    [approval, { revise: 'required' }],
    [questionCard('A', 'Which port?'), { retry: 'optional' }],
    [disputeCard('A', ''), { retry: 'optional' }],
    [stuckCard('A', ''), { reassign: 'optional' }],
    [blockedCard('No key.'), {}],
    [atCapCard(1), {}],
  ])('offers a note only where an agent is given it: %#', ([draft, expected]) => {
    const taking = cardStatus(opened(draft), []).options.filter(({ note }) => note);
    expect(Object.fromEntries(taking.map(({ id, note }) => [id, note]))).toEqual(expected);
  });

  test('names by title what skip and reject would drop', () => {
    const tasks = [
      task('A', 'waiting'),
      task('B', 'pending', { dependsOn: ['A'] }),
      task('C', 'pending', { dependsOn: ['B'] }),
      task('D', 'landed'),
    ];
    const confirmations = (draft) => cardStatus(opened(draft), tasks).options.flatMap(({ confirm }) => confirm ?? []);
    expect(confirmations(stuckCard('A', ''))).toEqual([
      'This drops "Task A" (A), and what depends on it: "Task B" (B), "Task C" (C).',
    ]);
    expect(confirmations(approval)).toEqual([
      'This ends the build without delivering "Task D" (D). Its branch is kept.',
    ]);
  });

  test("reads as a question if it is an implementer's, and keeps its kind and its options", () => {
    const card = cardStatus(opened(questionCard('A', 'Which port?')), []);
    expect(card).toMatchObject({ kind: 'blocked', isQuestion: true, options: [{ id: 'retry' }, { id: 'cancel' }] });
    expect(cardView('b', card)).toMatch(/Card c1 · question.*\n.*asks: Which port\?\n.*answer b c1 retry --note TEXT/);
    expect(cardStatus(opened(blockedCard('No key.')), []).isQuestion).toBeUndefined();
  });

  test('is refused in the words of its option', () => {
    expect(validateDecision({ card: 'c1', option: 'revise' }, [opened(approval)], 1).refusal).toBe(
      '"Make the change that your note describes, then verify again" needs a note.',
    );
  });

  test('shows a diff with no control characters or binary data, and cuts a long one', () => {
    const binary = 'diff --git a/p b/p\nGIT binary patch\nliteral 3\nKcmZ\n\n';
    expect(diffView('b', `${binary}diff --git a/t b/t\n+\u001b[2Jhi\n`)).toBe(
      'diff --git a/p b/p\nA binary file.\ndiff --git a/t b/t\n+hi',
    );
    expect(diffView('b', '+x\n'.repeat(2003))).toMatch(/diff b` shows the other 3 lines too\.$/);
  });
});

describe('what would reach no agent', () => {
  test('flags are refused where the answer ends the build', () => {
    expect(whyNoFlags('b', approval, 'approve')).toMatch(/revise --note TEXT.*run --from b/);
    expect(whyNoFlags('b', approval, 'reject')).toBeDefined();
    expect(whyNoFlags('b', blockedCard(''), 'cancel')).toContain('run --from b');
    expect(whyNoFlags('b', approval, 'revise')).toBeUndefined();
    expect(whyNoFlags('b', planCard('docs', []), 'approve')).toBeUndefined();
  });

  test('a note is answered with the command that would act on it', () => {
    expect(describeUnreadNote('b', approval, 'approve')).toContain('nightyard run --from b');
    expect(describeUnreadNote('b', atCapCard(1), 'raise')).toContain('nightyard steer b');
  });

  test.for([
    [{}, {}],
    [{ state: 'paused' }, { notice: expect.stringContaining('once you resume') }],
    [{ state: 'stale', cards: [{ id: 'c2' }] }, { notice: expect.stringContaining('once you answer card c2') }],
    [{ phase: 'deliver', cards: [opened(approval)] }, { notice: expect.stringContaining('c1 with revise') }],
    [{ phase: 'deliver' }, { notice: expect.stringContaining('run --from b') }],
    [{ phase: 'learn' }, { refusal: expect.stringContaining('run --from b') }],
    [{ cancelling: true }, { refusal: expect.stringContaining('run --from b') }],
  ])('guidance for %j', ([given, expected]) => expect(judgeSteering(status(given))).toEqual(expected));
});

describe('the state that is shown', () => {
  const running = task('A', 'running', { step: 'attempt 1' });

  test.for([
    [{}, running, 'running', 'attempt 1'],
    [{ waitingFor: 'a rate limit' }, running, 'held up', 'attempt 1'],
    [{ state: 'paused' }, running, 'pausing', 'pausing: attempt 1'],
    [{ state: 'paused' }, task('A', 'pending'), 'paused', 'paused'],
    [{ cancelling: true }, running, 'cancelling', 'cancelling'],
  ])('for %j', ([given, only, heading, step]) => {
    const shown = status({ ...given, tasks: [only] });
    expect([describeHeading(shown), describeTask(shown, only)]).toEqual([heading, step]);
  });

  test('has the gaps in its heading, but not a task that was found needless', () => {
    const overruled = task('A', 'landed', { reviews: [{ kind: 'panel', verdict: 'fail' }] });
    const tasks = [overruled, task('B', 'skipped'), task('C', 'skipped'), task('F1', 'cancelled', { step: 'dropped' })];
    const done = status({ state: 'done', tasks });
    expect(board(done).split('\n')[0]).toBe('b  done, with gaps: 2 of 4 tasks skipped, 1 review overruled');
    expect(listView([done])).toContain('done, with gaps');
    expect(listGaps(tasks)).toHaveLength(3);
  });

  test('says in a list what a build waits for and since when, and marks unconfirmed spend', () => {
    const since = new Date(2020, 0, 1, 3, 4, 5);
    const waiting = { waitingFor: 'the endpoint', waitingSince: since.toISOString() };
    const list = listView([status({ ...waiting, budget: { ...budget, unconfirmedUsd: 0.25 } })]);
    expect(list).toContain('$0.50 of $2.00 ($0.25 unconfirmed)');
    expect(list).toContain(`b: Waiting for the endpoint (since ${since.toLocaleString()})`);
  });
});

test('each change of a setting is told, and a secret only by its name', () => {
  const snapshot = (endpoint, key, more) => {
    const model = { endpoint, model: 'm', api: 'chat', price: { input: 1, output: 2 } };
    const tiers = { economy: model, standard: model, premium: model };
    const settings = { tiers, allow: { hosts: [] }, user: { path: '/bin' }, sources: { endpoint }, ...more };
    return { settings, secrets: { keys: { [endpoint]: key }, variables: {} } };
  };
  const before = snapshot('http://a', 'one');

  expect(describeChanges(before, snapshot('http://a', 'one', { setup: undefined }))).toEqual([]);
  expect(describeChanges(before, snapshot('http://b', 'two', { checks: ['make'] }))).toEqual([
    'Changed endpoint from http://a to http://b.',
    'Changed checks from unset to ["make"].',
    'An API key has changed.',
  ]);
});
