import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { change, gate, refuse, understood } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

// A ledger has one queue, so each of these tests has a home of its own.

const buildOf = ({ headers }) => headers['x-nightyard-build'];
const ownFile = (request) => change({ [`src/${buildOf(request)}.txt`]: 'one line\n' });
const statesOf = async (queue) => (await queue.list()).map(({ id, state }) => `${id} ${state}`).join(', ');

describe.concurrent('the queue', () => {
  test('checks an item at once, takes its base later, and runs items in order and on each other', async ({ world }) => {
    world.ownHome();
    const first = gate();
    const model = await world.model({ intake: first.after(understood()), implementer: ownFile });
    const [yard, repo] = [world.yard(), world.repo()];
    const queue = yard.queue();
    const add = (id, more) => queue.add({ id, goal: `Add ${id}`, repo: repo.path, profile: 'bounded', ...more });
    const cli = (...args) => world.cli(['queue', ...args, '--json']);

    await queue.pause();
    expect((await cli('set', '--at-once', '1')).json).toEqual({ atOnce: 1, between: null, paused: true });
    expect(await cli('add', 'Add a', '--repo', repo.path, '--base', 'nowhere')).toMatchObject({ code: 2 });
    writeFileSync(world.path('notes.md'), 'Orders close at noon.\n');
    const flags = ['--repo', repo.path, '--profile', 'bounded', '--context', 'notes.md'];
    expect((await cli('add', 'Add a', '--id', 'a', ...flags)).json).toMatchObject({ id: 'a', state: 'queued' });
    rmSync(world.path('notes.md'));
    await add('b', { after: 'a', repo: undefined });
    await add('third', { after: 'b', repo: undefined });
    await queue.remove('third');
    for (const id of ['gone', 'c', 'c']) await add(id);
    await add('orphan', { after: 'gone' });
    await expect(add('c', { goal: 'Another' })).rejects.toThrow('Choose another --id');
    await queue.remove('gone');
    await queue.move('c', 1);
    expect(await statesOf(queue)).toBe('c queued, a queued, b queued, orphan held');
    expect(model.requests).toEqual([]);

    repo.commit({ 'later.txt': 'later\n' });
    await queue.resume();
    await until(() => model.requests.length > 0);
    expect(await statesOf(queue)).toBe('c started, a queued, b queued, orphan held');
    await expect(queue.remove('c')).rejects.toThrow('nightyard cancel c');
    first.open();
    await until(async () => (await statesOf(queue)) === 'orphan held', 250);

    const [a, b] = [await yard.status('a'), await yard.status('b')];
    expect(model.of('intake').map(buildOf)).toEqual(['c', 'a', 'b']);
    expect(model.of('intake')[1].text).toContain('context/notes.md');
    expect(a).toMatchObject({ state: 'done', base: repo.git('rev-parse', 'HEAD') });
    expect(b).toMatchObject({ state: 'done', base: a.tip });
  });

  test(
    'is held by a dead key until one answer, and passes over an item that cannot start',
    EXTRA,
    async ({ world }) => {
      world.ownHome();
      const both = gate();
      const dead = refuse(401, { message: 'Incorrect API key provided.', code: 'invalid_api_key' });
      const model = await world.model({
        intake: (request) =>
          request.headers.authorization === 'Bearer new-key-12345' ? understood() : both.after(dead)(request),
        implementer: ownFile,
      });
      const [repo, moved] = [world.repo(), world.repo()];
      const queue = world.yard({ OPENAI_API_KEY: 'old-key-12345' }).queue();
      await queue.pause();
      await queue.add({ id: 'moved', goal: 'Add it', repo: moved.path, profile: 'bounded' });
      for (const id of ['a', 'b', 'c', 'd'])
        await queue.add({ id, goal: `Add ${id}`, repo: repo.path, profile: 'bounded' });
      renameSync(moved.path, `${moved.path}-away`);
      await queue.resume();
      await until(() => model.requests.length === 2);
      await queue.pause();
      both.open();
      const held = await until(
        async () => (await queue.list()).find(({ id, state }) => id === 'd' && state === 'held'),
        250,
      );
      await queue.resume();

      expect(held.reason).toMatch(/2 builds are blocked for one cause[\s\S]*nightyard answer a c1 retry/);
      expect(JSON.stringify(await world.sql('select * from queue_items'))).not.toContain('old-key');
      await world.yard({ OPENAI_API_KEY: 'new-key-12345' }).answer('a', 'c1', 'retry');
      await until(async () => (await statesOf(queue)) === 'moved held', 250);
      expect((await queue.list())[0].reason).toMatch(/^It could not be started: /);
      expect(model.of('verifier').map(buildOf).sort()).toEqual(['a', 'b', 'c', 'd']);

      renameSync(`${moved.path}-away`, moved.path);
      await queue.resume();
      await until(async () => (await statesOf(queue)) === '', 250);
      expect(await world.yard().status('moved')).toMatchObject({ state: 'done' });
    },
  );
});
