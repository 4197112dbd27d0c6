import { describe, expect } from 'vitest';
import { longPlan, longTask } from '../support/long-work.js';
import { change, inTurn, submit, task, understood } from '../support/script.js';
import { teamSql } from '../support/team.js';
import { bundleWith, outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, historiesOf, test, until } from '../support/world.js';

// Histories are made to hand over early here. `npm run test:long` runs the same at full size.
const env = { NIGHTYARD_HISTORY_EVENTS: '150' };

describe.concurrent('long work', () => {
  test('a task goes on in fresh children, with its conversation whole', async ({ world }) => {
    const { histories } = await longTask(world, 40, { env: { NIGHTYARD_HISTORY_EVENTS: '100' } });

    expect(histories.filter(({ workflowId }) => workflowId.includes('· A · part')).length).toBeGreaterThan(1);
  });

  test('by default a history stays near 1,000 events, and a worker has 20 s to replay it', EXTRA, async ({ world }) => {
    const { histories, mostEvents } = await longTask(world, 170);

    expect(mostEvents).toBeLessThan(1100);
    const timeouts = histories.map(({ history }) =>
      Number(history.events[0].workflowExecutionStartedEventAttributes.workflowTaskTimeout.seconds),
    );
    expect(new Set(timeouts)).toEqual(new Set([20]));
  });

  test('a status that cannot be stored is shown as such, and adds nothing to the history', async ({ world }) => {
    await outsideStack(world);
    await workerProcess(world);
    await teamSql(world, 'alter table nightyard.cards add constraint no_cards check (false)');
    const build = await world.start({ script: { intake: understood({ criteria: [] }) } });
    await build.until(({ waitingFor }) => /the ledger to store its status.*no_cards/.test(waitingFor));

    // Release 0.1.0 gave up on the activity at its sixth attempt, and scheduled another.
    const handle = (await world.temporal()).workflow.getHandle(build.id);
    await until(async () => (await handle.describe()).raw.pendingActivities.some(({ attempt }) => attempt > 7), 250);
    expect((await handle.fetchHistory()).events.filter((event) => event.activityTaskFailedEventAttributes)).toEqual([]);

    await teamSql(world, 'alter table nightyard.cards drop constraint no_cards');
    expect(await build.wait()).toMatchObject({ state: 'waiting', cards: [{ kind: 'clarification' }] });
  });

  test("a task's workflow that keeps failing shows in the build's status", EXTRA, async ({ world }) => {
    await outsideStack(world);
    await workerProcess(world, { bundle: await bundleWith(world, 'tasks-broken.js') });
    const build = await world.start({ tasks: [task('A')] });

    const { waitingFor } = await build.until((status) => status.waitingFor?.includes('has failed or timed out'));
    expect(waitingFor).toContain(`"${build.id} · A"`);
  });

  test('a plan goes on through continue-as-new, and no signal is lost', async ({ world }) => {
    const { runs } = await longPlan(world, 6, { env, signalEveryMs: 400 });

    expect(runs).toBeGreaterThan(2);
  });

  test('an open card keeps its id and its deadline through continue-as-new', async ({ world }) => {
    const tasks = [task('A'), task('B'), task('C', { dependsOn: ['B'] })];
    const script = {
      'implementer A': inTurn(submit({ status: 'blocked', summary: 'Help.' }), change({ 'src/A.txt': 'a' })),
    };
    const build = await world.start({ tasks, script, env: { NIGHTYARD_HISTORY_EVENTS: '100' } });
    const card = await build.card('blocked');

    expect(await build.wait()).toMatchObject({ state: 'waiting', cards: [card] });
    const runs = (await historiesOf(await world.temporal(), build.id)).filter(
      ({ workflowId }) => workflowId === build.id,
    );
    expect(runs.length).toBeGreaterThan(1);
    expect((await build.answer('blocked', 'retry')).state).toBe('done');
  });

  test(
    'a 1 MB goal, and a diff and a check log of 3 MB, stay out of history and out of requests',
    EXTRA,
    async ({ world }) => {
      const big = 'many words on a line\n'.repeat(150_000);
      const script = {
        implementer: inTurn(change({ 'src/A.txt': `${big}BROKEN` }), ({ turn }) =>
          turn === 2
            ? [
                { name: 'bash', input: { command: 'sed -i /BROKEN/d src/A.txt' } },
                ...change({}, { files: ['src/A.txt'] }),
              ]
            : [],
        ),
      };
      const options = {
        goal: big.slice(0, 2 ** 20),
        checks: ['cat src/*; ! grep -q BROKEN src/*'],
        model: 'm',
        price: 0,
        env: { NIGHTYARD_CONTEXT_WINDOW: '2000000' },
      };
      const { id, end, model } = await world.run({ ...options, tasks: [task('A')], script });

      expect(end).toMatchObject({ state: 'done', tasks: [{ attempts: 2 }] });
      expect(end.goal.length).toBeGreaterThan(1_000_000);
      for (const role of ['reviewer', 'verifier']) expect(model.of(role)[0].text.length).toBeLessThan(300_000);
      for (const { bytes } of await historiesOf(await world.temporal(), id)) expect(bytes).toBeLessThan(200_000);
    },
  );
});
