import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { environmentOfUser } from '../../dist/client/queue/elsewhere.js';
import { Home } from '../../dist/core/config/home.js';
import { Installation } from '../../dist/worker/installation.js';
import { behindTls } from '../support/cloud.js';
import { LARGE } from '../support/large.js';
import { load } from '../support/load.js';
import {
  bash,
  change,
  completed,
  fail,
  gate,
  inTurn,
  long,
  met,
  pass,
  submit,
  task,
  write,
} from '../support/script.js';
import { forget, host, serveGit, teamSql } from '../support/team.js';
import { outsideStack } from '../support/workers.js';
import { EXTRA, states, test, until } from '../support/world.js';

const script = (folder, name, text) => writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });

describe.concurrent('workers that share no folder', () => {
  test('let a queued item allow the variables that they share, and get the value of no other', async ({ world }) => {
    const worker = new Installation({
      HOME: world.path('worker'),
      NIGHTYARD_SHARED_VARIABLES: 'GITHUB_TOKEN, ALLOWED_LATER, OPENAI_BASE_URL, OPENAI_API_KEY',
      GITHUB_TOKEN: 'shared-token',
      GITLAB_TOKEN: 'private-token',
      ALLOWED_LATER: 'value',
      OPENAI_BASE_URL: 'http://workers.invalid',
      OPENAI_API_KEY: 'key-for-the-workers-endpoint',
    });
    const variables = { GITHUB_TOKEN: '', GITLAB_TOKEN: '', OPENAI_BASE_URL: 'http://users.invalid' };

    expect(await environmentOfUser(worker, { variables, config: {} })).toMatchObject({
      GITHUB_TOKEN: 'shared-token',
      GITLAB_TOKEN: '',
      ALLOWED_LATER: '',
      OPENAI_BASE_URL: 'http://users.invalid',
      OPENAI_API_KEY: '',
    });
  });

  test('start each queued item once, as the user who queued it, though one of them is killed', {
    ...EXTRA,
    timeout: 600_000,
  }, async ({ world }) => {
    await outsideStack(world);
    const theirs = await world.model();
    const model = await world.model({
      implementer: ({ turn }) => (turn === 1 ? bash('echo "[$TEAM_NAME]"') : change({ 'src/T1.txt': 'x' })),
    });
    const own = { TEAM_NAME: 'shared', NIGHTYARD_SHARED_VARIABLES: 'TEAM_NAME' };
    const workers = {
      ...own,
      OPENAI_BASE_URL: theirs.url,
      OPENAI_API_KEY: 'key-for-another-endpoint',
      NIGHTYARD_MODEL: 'the-workers-model',
    };
    const [first] = [await host(world, 'first', workers), await host(world, 'second', workers)];
    const repo = world.repo();
    const url = await serveGit(world, repo);
    const user = { OPENAI_BASE_URL: model.url, NIGHTYARD_MODEL: 'mine', TEAM_NAME: 'client' };
    const yard = world.yard({ ...user, GIT_AUTHOR_NAME: 'Queue User' });
    const config = {
      model: 'mine',
      price: '1,2',
      profile: 'bounded',
      budget: 3,
      webhook: 'http://127.0.0.1:1/hook-token',
    };
    mkdirSync(yard.installation.home.root, { recursive: true });
    writeFileSync(yard.installation.home.config, JSON.stringify(config));
    const ids = ['a', 'b', 'c'];
    for (const id of ids) await yard.queue().add({ id, goal: `Add ${id}`, repo: url, allow: ['TEAM_NAME'] });
    expect(JSON.stringify(await teamSql(world, 'select * from queue_items'))).not.toContain('hook-token');

    await until(async () => (await yard.list()).some(({ state }) => state === 'done'), 250);
    first.child.kill('SIGKILL');
    await first.exited;
    await forget(world, first);
    await until(async () => (await yard.queue().list()).length === 0, 250);

    for (const id of ids) {
      const end = await yard.status(id);
      expect(end).toMatchObject({ state: 'done', verified: true, budget: { capUsd: 3 } });
      expect(repo.git('log', '--format=%an', `${end.base}..${end.branch}`)).toBe('Queue User');
    }
    expect((await yard.list()).map(({ id }) => id).sort()).toEqual(ids);
    expect(new Set(model.requests.map(({ body, headers }) => `${body.model} ${headers.authorization}`))).toEqual(
      new Set(['mine undefined']),
    );
    const printed = model.of('implementer').flatMap(({ results }) => results.filter((text) => text.startsWith('[')));
    expect(new Set(printed)).toEqual(new Set(['[shared]']));
  });

  test('take over from a lost or a drained one; tasks go on from their last submission, and stale work is void', {
    timeout: 600_000,
  }, async ({ world }) => {
    await outsideStack(world);
    const [afterA, moved, draining] = [gate(), gate(), gate()];
    const model = await world.model({
      // A call that the frozen host had is made again, so these go by turn.
      'implementer B': (request) =>
        [
          () => change({ 'src/B.txt': long('submitted') }),
          () => write('src/B.txt', 'never submitted'),
          moved.after([bash('echo more >> src/B.txt'), completed(['src/B.txt'])]),
          () => bash(`cat src/B.txt installed.log; echo "$TEAM_NAME"; which site-check; cat ${world.path('test.env')}`),
          () => [bash('echo fixed >> src/B.txt'), completed(['src/B.txt'])],
        ][request.turn - 1](request),
      'reviewer B': inTurn(fail(), pass()),
      'implementer C': afterA.after(change({ 'src/C.txt': 'c' })),
      verifier: inTurn(draining.after(bash('tail -n 1 src/B.txt; which site-check')), met()),
    });
    const own = (name) => ({
      OPENAI_API_KEY: `key-of-${name}`,
      TEAM_NAME: name,
      NIGHTYARD_SHARED_VARIABLES: 'TEAM_NAME',
    });
    const first = await host(world, 'first', own('first'));
    // On the first host, the check of C's landing hangs until it is let go.
    script(
      first.bin,
      'site-check',
      `while [ -f src/A.txt -a -f src/C.txt -a ! -f ${first.bin}/go ]; do sleep 0.5; done`,
    );
    const repo = world.repo();
    writeFileSync(world.path('test.env'), 'SHOP_KEY=sk_test_4eC39HqLyjW\n');
    const yard = world.yard({ TEAM_NAME: 'client' });
    const { id } = await yard.start({
      ...{
        repo: await serveGit(world, repo),
        goal: 'Add files',
        plan: { tasks: ['A', 'B', 'C'].map((it) => task(it)) },
      },
      ...{
        profile: 'bounded',
        checks: ['site-check'],
        setup: 'echo set up > installed.log',
        allow: ['TEAM_NAME', world.path('test.env')],
      },
    });
    const build = world.attach({ id, yard });
    const { tip } = await build.until((status) => states(status).A === 'landed');
    afterA.open();
    const landing = join(first.home, 'builds', id, 'scratch/workspaces/landing/repo/src/C.txt');
    await until(() => existsSync(landing) && model.of('implementer', 'B').length === 3);

    first.child.kill('SIGSTOP');
    const second = await host(world, 'second', own('second'));
    script(second.bin, 'site-check', 'true');
    await forget(world, first);
    moved.open();
    const landed = await build.until(({ tasks }) => tasks.every(({ state }) => state === 'landed'));
    await until(() => model.of('verifier').length === 1);
    const packs = await teamSql(world, 'select commit from packs order by serial');

    writeFileSync(join(first.bin, 'go'), '');
    first.child.kill('SIGCONT');
    await until(async () => (await first.figures())['nightyard_activity_failures_total{activity="land"}'] > 0, 250);

    // The second finishes the call that it has, and leaves. The build goes back to the first, whose files are stale.
    expect(await second.health()).toEqual({ status: 200, ok: true });
    second.child.kill('SIGTERM');
    await until(async () => (await second.health()).status === 503);
    draining.open();
    expect(await second.exited).toEqual([0, null]);
    await forget(world, second);
    const end = await build.wait();

    expect(end).toMatchObject({ state: 'done', verified: true, tip: landed.tip });
    expect(await teamSql(world, 'select commit from packs order by serial')).toEqual(packs);
    expect(await build.events('takeover')).toEqual([
      expect.stringContaining(`${first.name} is lost, and ${second.name}`),
      expect.stringContaining(`${second.name} is lost, and ${first.name}`),
    ]);
    expect([repo.landed(end).sort(), repo.git('rev-parse', `${end.branch}~2`)]).toEqual([['A', 'B', 'C'], tip]);
    expect(repo.show(end, 'src/B.txt')).toBe(`${long('submitted')}fixed`);
    const [told, looked] = model.of('implementer', 'B').slice(-2);
    expect(told.news).toContain('as it was at your last submission');
    expect(looked.news).toContain(`submitted 11\nset up\nsecond\n${second.bin}/site-check\nSHOP_KEY=[masked]`);
    expect([told.headers.authorization, model.of('implementer', 'C').length]).toEqual(['Bearer key-of-second', 1]);
    expect(model.of('verifier').map(({ turn }) => turn)).toEqual([1, 2]);
    expect(model.of('verifier')[1].news).toContain(`fixed\n${first.bin}/site-check`);
    // A colleague who has never seen the build.
    expect(await world.yard({ NIGHTYARD_HOME: world.path('colleague') }).diff(id)).toContain('+fixed');
  });

  test('checkpoint a workspace that was moved onto the tip, and store no tree twice', EXTRA, async ({ world }) => {
    await outsideStack(world);
    const afterA = gate();
    await world.model({
      'implementer B': inTurn(
        afterA.after(change({ 'src/B.txt': 'b' })),
        submit({ status: 'blocked', summary: 'A and B clash.' }),
      ),
    });
    const { home } = await host(world, 'one');
    const [repo, yard] = [world.repo(), world.yard()];
    const { id } = await yard.start({
      repo: await serveGit(world, repo),
      plan: { goal: 'Add files', tasks: [task('A'), task('B')] },
      profile: 'bounded',
      checks: ['[ ! -f src/A.txt -o ! -f src/B.txt ]'],
    });
    const build = world.attach({ id, yard });
    const { tip } = await build.until((status) => states(status).A === 'landed');
    afterA.open();
    await build.card('blocked');

    const git = (...args) => repo.git(`--git-dir=${new Home(home).build(id).clone}`, ...args);
    const [{ body: image }] = await teamSql(world, `select body from workspaces where name = 'task-B.1'`);
    expect(image).toMatchObject({ start: tip, setup: true });
    expect(git('diff', '--name-status', tip, image.files)).toBe('A\tsrc/B.txt');
    // The submissions were shared already, so only the rebased files needed a commit of their own.
    const shared = (await teamSql(world, 'select commit from packs')).map(({ commit }) => commit);
    expect(git('log', '--no-walk', '--format=%H', '--grep=^Checkpoint$', ...shared)).toBe(image.files);
    expect(await teamSql(world, `select name from workspaces where name = 'base'`)).toHaveLength(1);
  });

  test(
    'checkpoint the plan documents that the gates have refused, which no implementer has submitted',
    EXTRA,
    async ({ world }) => {
      await outsideStack(world);
      await world.model({
        ...LARGE,
        'implementer docs-1': submit({ status: 'blocked', summary: 'The check forbids them.' }),
      });
      const { home } = await host(world, 'one');
      const [repo, yard] = [world.repo(), world.yard()];
      const { id } = await yard.start({
        goal: 'Build a shop',
        repo: await serveGit(world, repo),
        profile: 'bounded',
        checks: ['[ ! -d docs ]'],
      });
      expect(await world.attach({ id, yard }).card('blocked')).toMatchObject({ task: 'docs-1' });

      const [{ body: image }] = await teamSql(world, `select body from workspaces where name = 'task-docs-1.1'`);
      const clone = `--git-dir=${new Home(home).build(id).clone}`;
      expect(repo.git(clone, 'diff', '--name-only', image.start, image.files)).toContain('docs/plans/design-doc.md');
    },
  );

  test(
    "keep a build's settings when a colleague answers its card, but for what their flags name",
    EXTRA,
    async ({ world }) => {
      await outsideStack(world);
      await world.model({
        implementer: inTurn(submit({ status: 'blocked', summary: 'Wait.' }), change({ 'src/A.txt': 'a' })),
      });
      await host(world, 'one');
      const yard = world.yard();
      const plan = { goal: 'Add a file', tasks: [task('A')] };
      const { id } = await yard.start({ repo: await serveGit(world, world.repo()), plan, profile: 'bounded' });
      const card = await world.attach({ id, yard }).card('blocked');
      const colleague = world.yard({
        NIGHTYARD_HOME: world.path('colleague'),
        NIGHTYARD_MODEL: 'theirs',
        NIGHTYARD_PRICE: '1,1',
      });
      await colleague.answer(id, card.id, 'retry', { checks: ['true'] });

      const [before, after] = await teamSql(world, 'select body from settings order by number');
      expect(after.body).toEqual({ ...before.body, checks: ['true'], sources: expect.anything() });
      expect((await yard.wait(id)).state).toBe('done');
    },
  );

  test(
    'share builds through TLS and an API key, under a limit on calls, with exact ledgers',
    EXTRA,
    async ({ world }) => {
      await outsideStack(world);
      const passed = await behindTls(world);
      const hosts = await Promise.all(['one', 'two'].map((name) => host(world, name, { NIGHTYARD_MAX_CALLS: '1' })));
      const total = async (pattern) =>
        (await Promise.all(hosts.map((each) => each.figures())))
          .flatMap(Object.entries)
          .reduce((sum, [key, value]) => sum + (pattern.test(key) ? value : 0), 0);

      const { mostCalls, model } = await load(world, 3, {
        // Two slots cannot hold three calls.
        onStarted: () => until(async () => (await total(/^nightyard_model_calls.*"waiting"/)) > 0, 1000),
      });

      expect(mostCalls).toBeLessThanOrEqual(2);
      expect(await world.yard().dailyCap()).toEqual({ capUsd: null, spentUsd: model.tally(2, 10) });
      expect([...passed]).toEqual(expect.arrayContaining(['StartWorkflowExecution', 'PollActivityTaskQueue']));
      expect(await total(/^nightyard_activity_seconds_count.*"callModel"/)).toBeGreaterThanOrEqual(12);
      const { detail } = (await world.yard().doctor()).find(({ name }) => name === 'workers');
      for (const { name } of hosts) expect(detail).toContain(name);
      expect(await hosts[0].figures()).toMatchObject({ 'nightyard_builds{state="done"}': 3 });
    },
  );
});
