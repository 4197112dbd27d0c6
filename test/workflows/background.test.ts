import { randomBytes } from 'node:crypto';
import { describe, expect } from 'vitest';
import { commandsWith, FETCH, SERVE } from '../support/background.js';
import { PROJECT } from '../support/repo.js';
import {
  background,
  bash,
  call,
  change,
  gate,
  inTurn,
  long,
  met,
  pass,
  read,
  submit,
  task,
  understood,
} from '../support/script.js';
import { outsideStack, workerProcess } from '../support/workers.js';
import { EXTRA, test, until } from '../support/world.js';

const tasks = [task('A')];
const done = change({ 'src/A.txt': long() });
const newWord = () => `word${randomBytes(6).toString('hex')}`;
const allEnd = (word) => until(() => commandsWith(word).length === 0, 250);

describe.concurrent('background commands', () => {
  test('serve the implementer, the reviewer and the verifier, and end as each submits', async ({ world }) => {
    const word = newWord();
    const tryIt = [background(`${SERVE} ${word}`), bash(FETCH)];
    const running = [];
    const look = (reply) => () => {
      running.push(commandsWith(word).length);
      return reply;
    };
    const inBoth = call('bash', { command: 'cat $SCRATCH/port > /dev/null; ls src', copy: 'both' });
    const { end, model, repo } = await world.run({
      tasks,
      script: {
        implementer: inTurn(tryIt, done),
        reviewer: inTurn(look([...tryIt, inBoth]), pass()),
        verifier: inTurn(look(tryIt), met()),
      },
    });

    expect(end).toMatchObject({ state: 'done', verified: true });
    for (const role of ['implementer', 'reviewer', 'verifier']) expect(model.of(role)[1].results[1]).toBe('hello');
    expect(model.of('reviewer')[1].results[2]).toBe('[in the base]\napp.txt\n\n[in the change]\nA.txt\napp.txt');
    expect([...running, commandsWith(word).length]).toEqual([0, 0, 0]);
    expect(repo.changed(end)).toEqual(['src/A.txt']);
  });

  test('end when their agent fails, and when the build is cancelled', EXTRA, async ({ world }) => {
    const [first, second, never] = [newWord(), newWord(), gate()];
    const serve = (word) => [background(`${SERVE} ${word}`), bash(FETCH)];
    const invalid = Array(4).fill(submit({}));
    const build = await world.start({
      script: { intake: inTurn(serve(first), ...invalid, serve(second), never.after(understood())) },
    });
    await until(() => build.model.of('intake').length === 7);
    expect([commandsWith(first).length, commandsWith(second).length > 0]).toEqual([0, true]);

    await build.yard.cancel(build.id);
    await allEnd(second);
  });

  test.for(['auto', 'none'])(
    'die with their worker under --sandbox %s, and the agent is told',
    EXTRA,
    async (sandbox, { world }) => {
      await outsideStack(world);
      world.env.NIGHTYARD_HEARTBEAT_TIMEOUT = '6s';
      const worker = await workerProcess(world);
      const [word, restarted] = [newWord(), gate()];
      const implementer = (request) => {
        if (request.results.length === 0) return [background(`${SERVE} ${word}`), bash(FETCH)];
        return request.results.at(-1) === 'hello' ? restarted.after(bash(FETCH))(request) : done;
      };
      const build = await world.start({ tasks, sandbox, script: { implementer } });
      await until(() => build.model.of('implementer').length === 2);

      await worker.stop('SIGKILL');
      await allEnd(word);
      restarted.open();
      await workerProcess(world);

      expect(await build.wait()).toMatchObject({ state: 'done' });
      expect(build.model.of('implementer').at(-1).results.at(-1)).toBe(
        'ECONNREFUSED\n[Your background commands are no longer running. Nightyard was restarted.]',
      );
    },
  );
});

describe.concurrent('intake and the planner', () => {
  const setup = 'mkdir -p node_modules && echo library > node_modules/lib.js';
  const files = { ...PROJECT, '.gitignore': 'node_modules\n' };
  const look = [read('node_modules/lib.js'), bash('cat node_modules/lib.js')];

  test('see the dependencies, also when the checks on the base were remembered', EXTRA, async ({ world }) => {
    const repo = world.repo(files);
    for (const isRemembered of [false, true]) {
      const script = { intake: understood({ size: 'medium' }), planner: inTurn(look, submit({ tasks })) };
      const build = await world.run({ repo, setup, script });

      expect(build.model.of('planner')[1].results).toEqual(['library', 'library']);
      expect((await build.events('checks'))[0].includes('not run again')).toBe(isRemembered);
    }
  });

  test('see them while the checks still run, and can write nothing that those see', EXTRA, async ({ world }) => {
    const [isChecking, never] = [gate(), gate()];
    const plant = bash(
      'for place in . ~ "$XDG_CACHE_HOME" $SCRATCH; do touch $place/x 2>&- && echo yes || echo no; done',
    );
    const intake = inTurn(isChecking.after([...look, plant]), never.after(understood()));
    const word = newWord();
    const build = await world.start({ files, setup, checks: [`sleep 600; : ${word}`], script: { intake } });
    await until(() => commandsWith(word).length > 0, 250);
    isChecking.open();

    expect((await until(() => build.model.of('intake')[1])).results).toEqual(['library', 'library', 'no\nno\nno\nyes']);
  });
});
