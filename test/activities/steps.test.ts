import { describe, expect } from 'vitest';
import { tryGit } from '../../core/git/git.js';
import { once } from '../../dist/activities/runtime/step.js';
import { runTool, TOOLS } from '../../dist/activities/tools/index.js';
import { Home } from '../../dist/core/config/home.js';
import { BuildContext } from '../../dist/core/context/build-context.js';
import { openLedger } from '../../dist/core/ledger/postgres/index.js';
import { BlockedError } from '../../dist/core/system/errors.js';
import { change, gate, inTurn, submit, task } from '../support/script.js';
import { test } from '../support/world.js';

async function openBuild(world, signal = new AbortController().signal) {
  const ledger = await openLedger(await world.database());
  world.cleanups.push(() => ledger.close());
  const settings = { user: { git: {} }, allow: { variables: [] } };
  await ledger.builds.create({ goal: 'b', repository: {}, input: { id: 'b', capNanos: 1000 } }, settings);
  return BuildContext.open({ ledger, home: new Home(world.path('home')), launcher: { tryGit } }, 'b', signal);
}

const failWith = (error) => () => Promise.reject(error);

describe.concurrent('a step', () => {
  test('that was blocked before its command began runs the command, unlike one that was cut off', async ({ world }) => {
    const build = await openBuild(world);
    const background = { shellIn: () => undefined };
    const runBash = (id, run) =>
      once(build, id, (step) =>
        runTool(
          TOOLS.bash,
          { command: 'make', timeout: 1 },
          { step, background, workspace: { build, run }, limit: 1000 },
        ),
      );
    const succeed = async () => ({ exitCode: 0, output: 'It ran.' });
    await expect(runBash('blocked', failWith(new BlockedError('No sandbox.')))).rejects.toThrow('No sandbox.');
    await expect(runBash('cut-off', failWith(new Error('Killed.')))).rejects.toThrow('Killed.');

    expect((await runBash('blocked', succeed)).text).toBe('It ran.');
    expect((await runBash('cut-off', succeed)).text).toContain('A restart cut this command off');
  });

  test('remembers its crashes and the causes of its cards separately', async ({ world }) => {
    const build = await openBuild(world);
    const seen: unknown[] = [];
    for (const error of [new BlockedError('', { cause: 'hooks' }), new Error(), new BlockedError(''), new Error()]) {
      const attempt = once(build, 'step', async ({ interrupted, blockedBy }) => {
        seen.push([interrupted, blockedBy]);
        throw error;
      });
      await expect(attempt).rejects.toBe(error);
    }

    expect(seen).toEqual([
      [false, []],
      [false, ['hooks']],
      [true, ['hooks']],
      [true, ['hooks', 'other']],
    ]);
  });

  test('is stopped by a later attempt, and by the cancellation of its activity', async ({ world }) => {
    const activity = new AbortController();
    const build = await openBuild(world, activity.signal);
    const attempt = (onStart) =>
      once(build, 'step', ({ build: { signal } }) => {
        const stopped = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
        onStart();
        return stopped;
      }).catch((error) => error.name);
    let second: Promise<unknown> | undefined;
    const first = attempt(() => {
      second = attempt(() => activity.abort());
    });

    expect([await first, await second]).toEqual(['Superseded', 'AbortError']);
  });

  test('asks once about a hook that cannot run, even after a crash in the gates', async ({ world }) => {
    const repo = world.repo();
    repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\nexec no-such-linter\n' });
    const crashed = gate();
    const implementer = inTurn(
      crashed.after(change({ 'src/A.txt': 'a' })),
      submit({ status: 'blocked', summary: 'I cannot install the linter.' }),
    );
    const build = await world.start({ repo, tasks: [task('A')], script: { implementer } });
    // A worker that dies in the gates leaves this row, and so did release 0.1.0.
    await world.sql('insert into steps (build, id) values ($1, $2)', [build.id, 'A/gates-1']);
    crashed.open();

    expect((await build.card('blocked')).question).toMatch(/hooks cannot run[\s\S]*no-such-linter/);
    expect(build.model.of('implementer')).toHaveLength(1);
    await build.answer('blocked', 'retry');
    expect(build.model.of('implementer')[1].news).toMatch(/hooks refused[\s\S]*no-such-linter/);
  });
});
