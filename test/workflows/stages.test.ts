import { Context } from '@temporalio/activity';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gate } from '../support/script.js';
import {
  approves,
  blocked,
  completes,
  objects,
  oneByOne,
  passed,
  refused,
  startStubbedEngine,
  summary,
} from '../support/stubs.js';

let engine = null;
beforeAll(async () => {
  engine = await startStubbedEngine();
});
afterAll(() => engine.stop());

const ATTEMPT = 'implementer inspect runGates';
const PANEL = 'panelist panelist panelist';
const times = (count, text) => Array(count).fill(text).join(' ');
const asks = { status: 'blocked', summary: 'Which one?', options: ['This', 'That'] };
const givesUp = { ...completes, status: 'failed' };
const everyStep = () => ({
  policy: { cleanup: true, audit: true },
  readPlan: [summary('A', { attests: true, subjective: true })],
  runGates: passed({ spotCheck: true, components: true, ofItself: true }),
});
const EVERY_STEP = `${ATTEMPT} checkClaims cleaner takeCleanup spotCheck critic adversary auditor reviewer land`;

describe.concurrent('a task', () => {
  test.for([
    ['is implemented, checked, reviewed and landed', {}, `${ATTEMPT} reviewer land`],
    ['needs no reviewer for a trivial change', { runGates: passed({ lines: 2 }) }, `${ATTEMPT} land`],
    [
      'goes back once for a test, which counts as no gate failure',
      { runGates: oneByOne(...Array(4).fill(refused), { ...passed(), wantsTest: { text: 'Add a test.' } }) },
      `${times(6, ATTEMPT)} reviewer land`,
    ],
    [
      'goes back to its implementer after a failed review',
      { reviewer: oneByOne(objects, approves) },
      `${ATTEMPT} reviewer ${ATTEMPT} reviewer land`,
    ],
    [
      'gets a new brief after five failed gates',
      { runGates: oneByOne(...Array(5).fill(refused), passed()) },
      `${times(5, ATTEMPT)} coordinator ${ATTEMPT} reviewer land`,
    ],
    [
      'goes to a panel after three failed reviews, and to a person after three failed panels',
      { reviewer: objects, panelist: objects, answers: ['accept'] },
      `${times(3, `${ATTEMPT} reviewer`)} ${PANEL} ${times(2, `${ATTEMPT} ${PANEL}`)} recordDispute card:dispute land`,
    ],
    [
      'is stuck after three rewrites, and starts again when it is reassigned',
      { implementer: oneByOne(...Array(4).fill(givesUp), completes), answers: ['reassign'] },
      `${times(3, 'implementer coordinator')} implementer card:stuck ${ATTEMPT} reviewer land`,
    ],
    [
      'is moved onto the tip when it does not land',
      { land: oneByOne(refused, { kind: 'landed', commit: 'c', hasChecks: true }) },
      `${ATTEMPT} reviewer land rebase ${ATTEMPT} reviewer land`,
    ],
    [
      'repeats only the blocked activity after a card',
      { runGates: oneByOne(blocked, passed()), answers: ['retry'] },
      `${ATTEMPT} card:blocked runGates reviewer land`,
    ],
    [
      'has its question answered by a precedent',
      { implementer: oneByOne(asks, completes), applyPrecedent: 'This.' },
      `implementer applyPrecedent ${ATTEMPT} reviewer land`,
    ],
    [
      'has its question put to a person when the evaluator does not rule',
      { implementer: oneByOne(asks, completes), answers: ['option-1'] },
      `implementer applyPrecedent evaluator card:decision ${ATTEMPT} reviewer land`,
    ],
    [
      'is replaced by its sub-tasks when it splits',
      {
        implementer: oneByOne(
          { ...completes, status: 'split', subtasks: [summary('x'), summary('y', { dependsOn: ['x'] })] },
          completes,
        ),
      },
      `implementer ${times(2, `${ATTEMPT} reviewer land`)}`,
    ],
    ['passes the steps before its review in order', everyStep(), EVERY_STEP],
    [
      'is put to a person when the auditor twice wants a new approach',
      { policy: { audit: true }, auditor: { verdict: 'new-approach', advice: 'No.' }, answers: ['keep'] },
      `${times(2, `${ATTEMPT} auditor`)} card:decision reviewer land`,
    ],
  ])('%s', async ([, stubs, expected]) => {
    const { status, trace } = await engine.run(stubs);

    expect(trace).toBe(expected);
    expect(status).toMatchObject({ state: 'done', verified: true });
  });

  test('keeps its reviewer until its brief is rewritten', async () => {
    const continued = [];
    await engine.run({
      implementer: oneByOne(completes, completes, givesUp, completes),
      reviewer: oneByOne(objects, objects, approves),
      brief: ({ agent, assignment }) => agent.role === 'reviewer' && continued.push('follows' in assignment),
    });

    expect(continued).toEqual([false, true, false]);
  });

  test('lands although every optional role fails, and logs each failure', async () => {
    const failing = { cleaner: blocked, critic: blocked, adversary: blocked, auditor: blocked };
    const { status, trace, events } = await engine.run({ ...everyStep(), ...failing });

    expect([status.state, trace]).toEqual(['done', EVERY_STEP]);
    const failures = events.filter(({ text }) => text.includes('The disk is full.'));
    expect(failures.map(({ kind }) => kind)).toEqual(['advisory-failed', 'advisory-failed', 'adversary', 'audit']);
  });

  test('that is skipped takes the tasks that depend on it along', async () => {
    const readPlan = [summary('A'), summary('B', { dependsOn: ['A'] })];
    const { status } = await engine.run({ readPlan, implementer: givesUp, answers: ['skip', 'reject'] });

    expect(status).toMatchObject({
      state: 'rejected',
      verified: false,
      tasks: [{ state: 'skipped' }, { state: 'skipped' }],
    });
  });

  test('has its allowed paths widened, and the event names them as data', async () => {
    const { events } = await engine.run({ inspect: { kind: 'taken', tree: 'tree', outside: ['a, b.txt'] } });

    expect(events.filter(({ kind }) => kind === 'widened')).toMatchObject([
      { task: 'A', data: { paths: ['a, b.txt'] } },
    ]);
  });
});

describe.concurrent('the search for what the tests miss', () => {
  const proof = { level: 'proven', complete: false };
  const checkTip = { ref: 'checks', count: 1, oldFailures: [], findings: [], proof };
  const finished = { ...proof, complete: true };

  test('runs beside the verifier, and is abandoned for a fix', async () => {
    const searching = gate();
    const untilCancelled = async () => {
      searching.open();
      for (const context = Context.current(); ; await context.sleep(20)) context.heartbeat();
    };
    const finding = { title: 'Fix it', files: ['fix.txt'], spec: 'spec' };
    const unmet = searching.after({ met: false, findings: [finding] });
    const verifier = oneByOne(unmet, { met: true, findings: [] });
    const { status } = await engine.run({ checkTip, verifier, searchProof: oneByOne(untilCancelled, finished) });

    expect(status).toMatchObject({ verified: true, proof: finished, tasks: [{ id: 'A' }, { id: 'F1' }] });
  });

  test('leaves the proof incomplete if it is blocked', async () => {
    expect((await engine.run({ checkTip, searchProof: blocked })).status).toMatchObject({ verified: true, proof });
  });
});
