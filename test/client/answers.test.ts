import { describe, expect } from 'vitest';
import { answerCard } from '../../client/control.js';
import { change, inTurn, long, pass, refuse, submit, task, understood } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

describe.concurrent('an answer', () => {
  test('to an approval has the evidence at hand, shows it to the reviser, and drops no word unsaid', async ({
    world,
  }) => {
    const script = {
      intake: understood({ assumptions: ['Plain text will do.'] }),
      reviewer: pass({
        issues: [{ severity: 'minor', description: 'A nicer name exists.' }],
        feedback: 'Nearly there.',
      }),
      'implementer F1': change({ 'src/T1.txt': long('renamed') }),
    };
    const goal = `Add a file\n${'More words. '.repeat(100)}`.trim();
    const { id, yard, model, end, ...build } = await world.run({ script, goal, profile: 'supervised' });

    expect(end.cards[0].evidence).toEqual({
      proof: expect.stringMatching(/^(Passing|Unproven): /),
      size: { files: 1, added: 12, removed: 0 },
      assumptions: ['Plain text will do.'],
      gaps: [],
      minorFindings: ['T1: A nicer name exists.'],
      spentUsd: end.budget.spentUsd,
    });
    const listed = async (options) => (await yard.list(options)).find((each) => each.id === id);
    expect(await listed()).toEqual({ ...end, budget: { ...end.budget, burnUsdPerMinute: expect.any(Number) } });
    expect((await listed({ goalLength: 10 })).goal).toBe('Add a file');
    expect(await world.cli(['answer', id, 'c1', 'approve', '--check', 'false'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('give them with `revise --note TEXT`'),
    });
    // A link that goes to a file or a log has no token.
    expect((await world.cli(['status', id])).stdout).toMatch(/Dashboard +http:\/\/127\.0\.0\.1:\d+\/#\/builds\//);

    await build.answer('approval', 'revise', { note: 'Fix the minor review issue.' });
    const { text } = model.of('implementer', 'F1')[0];
    for (const seen of ['T1: A nicer name exists.', 'T1: Nearly there.', '## Checks', '+T1 try 1 11'])
      expect(text).toContain(seen);
    expect(model.of('reviewer', 'F1')[0].text).toContain('A nicer name exists.');

    await yard.steer(id, 'Use tabs.');
    expect(world.said.at(-1)).toContain('answer card c2 with revise');
    const unread = 'No agent has read your guidance: Use tabs.';
    expect((await build.status()).cards[0].evidence.gaps).toEqual([unread]);
    await yard.answer(id, 'c2', 'approve', { note: 'Also add a README.' });
    expect(world.said.at(-1)).toMatch(/note is kept in the build's log.*run --from/);
    expect((await build.wait()).state).toBe('done');
    expect(await yard.report(id)).toContain(unread);
  });

  test('to a question keeps the endpoint; one to another card tells and logs each change', async ({ world }) => {
    const asks = submit({ status: 'blocked', summary: 'Which port?' });
    const script = { implementer: inTurn(asks, asks, refuse(401, { message: 'Bad key' })) };
    const { id, model, end, ...build } = await world.run({ tasks: [task('A')], script });
    const other = await world.model();
    const elsewhere = world.yard();
    expect(end.cards).toMatchObject([{ kind: 'blocked', isQuestion: true }]);

    await elsewhere.answer(id, 'c1', 'retry', { note: 'Use 8080.' });
    await build.wait();
    expect(model.requests[1].news).toContain('The user answers: Use 8080.');
    expect(await build.events('settings')).toEqual([]);
    await elsewhere.answer(id, 'c2', 'retry', { model: 'second', price: 0 });
    await build.wait();
    expect([model.requests.length, other.requests.length]).toEqual([3, 0]);

    await elsewhere.answer(id, 'c3', 'retry');
    const moved = `Changed endpoint from ${model.url} to ${other.url}.`;
    expect(world.said).toContain(moved);
    expect(await build.events('settings')).toContain(moved);
    await until(() => other.requests.length > 0);
  });

  test('that a frozen worker cannot take ends in plain words, and keeps its note', EXTRA, async ({ world }) => {
    world.ownHome();
    const { id, yard, ...build } = await world.run({ script: { intake: understood({ criteria: [] }) } });
    const { worker } = (await yard.up()).pids;
    const session = await yard.session();
    const impatient = Object.create(session, {
      withDeadline: { value: (call, ms = 1000) => session.withDeadline(call, ms) },
    });
    process.kill(worker, 'SIGSTOP');
    let cancelling: Promise<unknown>;
    try {
      const answerer = { onProgress() {}, fromShell: true };
      await expect(answerCard(impatient, id, 'c1', 'answer', { note: 'Print hello.' }, answerer)).rejects.toThrow(
        /worker or Temporal does not respond.*Your note is kept/,
      );
      expect(await build.events('unconfirmed-answer')).toEqual([expect.stringContaining('Print hello.')]);

      cancelling = yard.cancel(id);
      await build.until((status) => status.cancelling);
      await expect(yard.steer(id, 'Too late.')).rejects.toThrow('is ending');
    } finally {
      process.kill(worker, 'SIGCONT');
    }
    await cancelling;
    expect(await build.wait()).not.toHaveProperty('cancelling');
  });
});
