import { spawnSync } from 'node:child_process';
import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { bash, call, change, gate, inTurn, read, refuse, task, write } from '../support/script.js';
import { EXTRA, historiesOf, test, until } from '../support/world.js';

const tasks = [task('A')];
const done = change({ 'src/A.txt': 'a' });
/** The first implementer does this; one with a rewritten brief does the work. */
const untilRewritten = (reply) => (request) =>
  request.text.includes('Rewritten brief') ? done : typeof reply === 'function' ? reply(request) : reply;

describe.concurrent('the agent loop', () => {
  test('runs the calls of a reply in order, and only ever appends to the conversation', async ({ world }) => {
    const implementer = inTurn(
      [
        write('src/A.txt', 'a'),
        bash('cat src/A.txt; exit 3'),
        call('grep', {}),
        read('nowhere'),
        call('write', { path: 1 }),
      ],
      done,
    );
    const { model } = await world.run({ tasks, script: { implementer } });

    const [first, second] = model.of('implementer');
    expect(second.results).toEqual([
      'Wrote src/A.txt.',
      'a\n[exit code 3]',
      'Error: There is no tool "grep". You have: read, write, edit, bash, submit.',
      'Error: There is no such file.',
      expect.stringContaining('wrong arguments'),
    ]);
    expect(second.body.messages.slice(0, 2)).toEqual(first.body.messages);
    expect(second.body.tools).toEqual(first.body.tools);
    expect(second.call).not.toBe(first.call);
  });

  test('passes a slow command on to an activity that can be cancelled, without starting it again', async ({
    world,
  }) => {
    const implementer = inTurn(bash('echo once >> ~/log; sleep 1'), bash('cat ~/log'), done);
    const { id, model } = await world.run({ tasks, script: { implementer } });

    expect(model.of('implementer')[2].results.at(-1)).toBe('once');
    const { history } = (await historiesOf(await world.temporal(), id)).find((each) => each.workflowId === `${id} · A`);
    const steps = history.events.flatMap(
      (event) =>
        event.activityTaskScheduledEventAttributes?.activityType.name ??
        event.markerRecordedEventAttributes?.markerName ??
        [],
    );
    expect(steps.join(' ')).toContain('brief callModel core_local_activity runTools callModel core_local_activity');
  });

  test('leaves no command running whose reply crossed a cancellation', EXTRA, async ({ world }) => {
    const [held, command] = [gate(), `sleep 900.${process.pid}`];
    const build = await world.start({ tasks, script: { implementer: held.after(bash(command)) } });
    await until(() => build.model.of('implementer').length > 0);
    await (await world.temporal()).workflow.getHandle(build.id).cancel();
    setTimeout(held.open, 150);

    expect((await build.wait()).state).toBe('cancelled');
    // Left to itself, the worker would stop it only after ten seconds.
    await until(() => spawnSync('pgrep', ['-fx', command]).status === 1, 50, 8000);
  });

  test('speaks the Responses API without state, echoing what the model sent', async ({ world }) => {
    const implementer = inTurn({ text: 'Looking.', calls: [bash('echo hi')] }, done);
    const { end, model } = await world.run({
      env: { NIGHTYARD_API: 'responses', OPENAI_API_KEY: 'sk-test-responses' },
      script: { implementer },
    });

    const { path, body, headers } = model.of('implementer')[1];
    expect([path, headers.authorization, body.store, body.max_output_tokens]).toEqual([
      '/v1/responses',
      'Bearer sk-test-responses',
      false,
      16384,
    ]);
    expect(body.input.slice(2)).toMatchObject([
      { type: 'reasoning', encrypted_content: 'sealed call2' },
      { type: 'message', phase: 'commentary' },
      { type: 'function_call', call_id: 'call2_0' },
      { type: 'function_call_output', call_id: 'call2_0', output: 'hi' },
    ]);
    expect(end).toMatchObject({
      state: 'done',
      budget: { tokens: model.billed.reduce((sum, { input, output }) => sum + input + output, 0) },
    });
  });

  test('warns once of a loop, then stops the attempt; other tasks go on', async ({ world }) => {
    const { end, model } = await world.run({
      tasks: [task('A'), task('B')],
      script: { 'implementer A': untilRewritten(bash('grep -r two src/app.txt')) },
    });

    const requests = model.of('implementer', 'A');
    expect(requests.map(({ turn }) => turn)).toEqual([1, 2, 3, 4, 5, 1]);
    expect(requests[4].news).toContain('going in circles');
    expect(end.state).toBe('done');
  });

  test('stops a run that is out of turns', async ({ world }) => {
    const { model } = await world.run({
      tasks,
      env: { NIGHTYARD_IMPLEMENTER_TURNS: '3' },
      script: { implementer: untilRewritten(({ n }) => bash(`echo ${n}`)) },
    });

    expect(model.of('implementer').map(({ turn }) => turn)).toEqual([1, 2, 3, 1]);
    expect(model.of('coordinator')[0].text).toContain('all 3 of its turns');
  });

  test('runs nothing from broken, cut-off, empty or plain replies, and sends none of it back broken', async ({
    world,
  }) => {
    const implementer = inTurn(
      call('write', '{"path": "src/x", "cont'),
      { calls: [write('src/x', 'x')], cutOff: true },
      {},
      bash('ls src'),
      { text: 'I am done!' },
      done,
    );
    const { end, model } = await world.run({ tasks, script: { implementer } });

    const requests = model.of('implementer');
    expect(requests.slice(1).map(({ news }) => news)).toEqual([
      expect.stringContaining('not a valid JSON object'),
      expect.stringContaining('output limit'),
      expect.stringContaining('calling a tool'),
      'app.txt',
      expect.stringContaining('calling a tool'),
    ]);
    expect(requests.map(({ limit }) => limit)).toEqual([16384, 16384, 32768, 32768, 32768, 32768]);
    const sentBack = requests.at(-1).body.messages.flatMap((message) => message.tool_calls ?? []);
    expect(sentBack.map((each) => each.function.arguments)).toEqual(['{}', '{"command":"ls src"}']);
    expect(end.state).toBe('done');
  });
});

describe.concurrent('compaction', () => {
  const files = { ...PROJECT, 'AGENTS.md': 'Mind the rules.', 'big.txt': `${'word '.repeat(15)}\n`.repeat(500) };
  const small = {
    files,
    tasks,
    goal: 'The pinned goal',
    env: { NIGHTYARD_CONTEXT_WINDOW: '8000' },
    model: 'm',
    price: '1,1',
  };
  const readsOn = ({ n }) => read('big.txt', { offset: n });
  const untilFolded = (sign) => (request) => (request.text.includes(sign) ? done : readsOn(request));

  test('folds old turns into a summary that is paid for like any call, and keeps the task', async ({ world }) => {
    const { end, model, yard, id } = await world.run({ ...small, script: { implementer: untilFolded('summarised') } });

    const { messages, text } = model.of('implementer').at(-1);
    expect(text).toMatch(/Mind the rules\.[\s\S]*The pinned goal[\s\S]*Brief of A[\s\S]*Progress: summarised\./);
    for (const [index, { role }] of messages.entries())
      if (role === 'tool') expect(messages[index - 1].role).toBe('assistant');
    expect(Math.max(...model.billed.map(({ input }) => input))).toBeLessThan(8000);
    const { transcripts } = await yard.log(id);
    const summarizer = transcripts.find(({ role }) => role === 'summarizer');
    expect(summarizer?.messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant']);
    expect(end.budget.byRole.summarizer).toBeGreaterThan(0);
    expect(end.budget.spentUsd).toBeCloseTo(model.tally(1, 1), 9);
  });

  test('goes on without a summary if the summariser fails', EXTRA, async ({ world }) => {
    const build = await world.run({
      ...small,
      script: { implementer: untilFolded('No summary'), summarizer: refuse(503, { message: 'down' }) },
    });

    expect(build.end.state).toBe('done');
    expect(await build.events('advisory-failed')).toHaveLength(1);
  });

  test(
    "follows the endpoint's own word that the context is full, and loses no summary to a pause",
    EXTRA,
    async ({ world }) => {
      const held = gate();
      const overflow = refuse(400, { code: 'context_length_exceeded', message: 'Too long.' });
      const implementer = (request) =>
        request.text.includes('summarised')
          ? done
          : inTurn(bash('echo 1'), bash('echo 2'), held.after(overflow))(request);
      const build = await world.start({ tasks, script: { implementer } });
      await until(() => build.model.requests.length === 3);
      await build.yard.pause(build.id);
      held.open();
      await build.until(({ tasks: [only] }) => only.state === 'pending');
      expect(build.model.of('summarizer')).toEqual([]);

      await build.yard.resume(build.id);
      expect(await build.wait()).toMatchObject({
        state: 'done',
        tasks: [{ attempts: 1 }],
        budget: { unconfirmedUsd: 0 },
      });
      expect([build.model.of('summarizer').length, build.model.of('coordinator').length]).toEqual([1, 0]);
    },
  );

  test('gives up on a run that only refills its context', EXTRA, async ({ world }) => {
    const { end, model } = await world.run({ ...small, script: { implementer: untilRewritten(readsOn) } });

    expect(model.of('summarizer')).toHaveLength(3);
    expect(model.of('coordinator')[0].text).toContain('filling its context without progress');
    expect(end.state).toBe('done');
  });
});
