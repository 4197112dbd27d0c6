import { execSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { FakeGitHub } from '../support/github.js';
import { PROJECT, Repo } from '../support/repo.js';
import { change, gate, met, task } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

/** Starts a build, and holds it just before delivery until `finish` is called. */
async function held(world, options) {
  const late = gate();
  const build = await world.start({ tasks: [task('A')], script: { verifier: late.after(met()) }, ...options });
  await until(() => build.model.of('verifier').length > 0);
  return { ...build, finish: () => Promise.resolve(late.open()).then(build.wait) };
}

const sources = (repo) => repo.git('ls-tree', '--name-only', 'main:src').split('\n');

describe.concurrent('a commit that the user has dropped', () => {
  test('comes back neither by the merge, nor by --from, nor by the printed command', async ({ world }) => {
    const repo = world.repo(PROJECT, 'my app');
    const dropped = repo.commit({ 'src/secret.txt': 'secret' }).slice(0, 7);
    const build = await held(world, { repo, deliver: 'merge' });
    repo.git('reset', '--hard', 'HEAD~1');

    const end = await build.finish();
    expect(end).toMatchObject({ state: 'done', delivered: 'branch', outcome: expect.stringContaining(dropped) });
    await expect(build.yard.start({ from: build.id, goal: 'More', deliver: 'merge' })).rejects.toThrow(dropped);
    expect(sources(repo)).toEqual(['app.txt']);

    const { stdout } = await world.cli(['status', build.id]);
    execSync(/^ +(git .*#.*)$/m.exec(stdout)[1], { cwd: world.folder, env: world.env });
    expect(sources(repo)).toEqual(['A.txt', 'app.txt']);
  });

  test("does not come back by --from if it was the earlier build's own", EXTRA, async ({ world }) => {
    const { id, yard, repo, end } = await world.run({ tasks: [task('A')] });
    repo.git('merge', end.branch);
    repo.git('reset', '--hard', 'HEAD~1');

    await expect(yard.start({ from: id, goal: 'More', deliver: 'merge' })).rejects.toThrow(end.tip.slice(0, 7));
  });

  test('is not pushed back to a URL', EXTRA, async ({ world }) => {
    const repo = world.repo();
    repo.commit({ 'src/secret.txt': 'secret' });
    repo.git('switch', '--detach');
    const build = await held(world, { repo: `file://${repo.path}`, base: 'main', deliver: 'merge' });
    repo.git('branch', '--force', 'main', 'main~1');

    expect(await build.finish()).toMatchObject({ delivered: 'branch', outcome: expect.stringContaining('rewritten') });
    expect(sources(repo)).toEqual(['app.txt']);
  });

  test('is not pushed for a pull request, whether it was dropped here or on GitHub', EXTRA, async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const [first, dropped] = [github.tip('main'), github.commitOn('main')];
    const repo = github.checkout(world.path('app'));
    const unpushed = repo.commit({ 'src/secret.txt': 'secret' });
    const build = await held(world, { repo, deliver: 'pr' });
    const problemWith = (commit) =>
      build.until(({ trackers }) => trackers.problems[0]?.includes(`no longer has the commit ${commit.slice(0, 7)}`));
    repo.git('reset', '--hard', 'HEAD~1');
    await build.finish();
    await problemWith(unpushed);

    github.bare.git('update-ref', 'refs/heads/main', first);
    repo.git('reset', '--hard', unpushed);
    await world.cli(['sync', build.id]);
    await problemWith(dropped);
    expect([github.pulls, github.bare.git('branch', '--list', 'nightyard/*')]).toEqual([[], '']);
  });

  test('is not pushed again to the pull request that it was dropped from', EXTRA, async ({ world }) => {
    const github = await FakeGitHub.start(world);
    const first = await world.run({ repo: github.cloneUrl, tasks: [task('A')], deliver: 'pr' });
    const { branch, base, tip } = await first.until(({ pullRequest }) => pullRequest);
    const second = await held(world, { repo: github.cloneUrl, from: first.id, tasks: [task('B')] });
    github.bare.git('update-ref', `refs/heads/${branch}`, base);

    await second.finish();
    await second.until(({ trackers }) => trackers.problems[0]?.includes(`no longer has the commit ${tip.slice(0, 7)}`));
    await expect(first.yard.start({ from: first.id, goal: 'More' })).rejects.toThrow(tip.slice(0, 7));
    expect([github.tip(branch), github.pulls.length]).toEqual([base, 1]);
  });
});

test('builds that end together are all merged, and each merged tree is checked', EXTRA, async ({ world }) => {
  const [repo, late] = [world.repo(), gate()];
  const builds = [];
  for (const id of ['A', 'B', 'C'])
    builds.push(
      await world.start({ repo, tasks: [task(id)], deliver: 'merge', script: { verifier: late.after(met()) } }),
    );
  await until(() => builds.every(({ model }) => model.of('verifier').length > 0));
  late.open();

  for (const build of builds) {
    const end = await build.wait();
    expect(end).toMatchObject({ delivered: 'merge', verified: true });
    const key = [build.id, repo.git('rev-parse', `${end.tip}^{tree}`)];
    const runs = await world.sql('select distinct outcome from check_runs where build = $1 and tree = $2', key);
    expect(runs).toEqual([{ outcome: 'passed' }]);
  }
  expect([sources(repo), repo.git('status', '--porcelain')]).toEqual([['A.txt', 'B.txt', 'C.txt', 'app.txt'], '']);
});

test('a partial clone takes a merge after the user has committed', EXTRA, async ({ world }) => {
  const origin = world.repo();
  origin.commit({ 'src/app.txt': 'newer' });
  origin.git('config', 'uploadpack.allowFilter', 'true');
  origin.git('clone', '--quiet', '--filter=tree:0', `file://${origin.path}`, world.path('partial'));
  const repo = new Repo(world.path('partial'), world.env);
  const build = await held(world, { repo, deliver: 'merge' });
  repo.commit({ 'src/mine.txt': 'mine' });

  expect(await build.finish()).toMatchObject({ delivered: 'merge', verified: true });
  expect(sources(repo)).toEqual(['A.txt', 'app.txt', 'mine.txt']);
});

test('a repository that has moved is named with the fix, and its hooks are not skipped', EXTRA, async ({ world }) => {
  const [repo, early, late] = [world.repo(), gate(), gate()];
  repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho "Hooked: yes" >> "$1"\n' });
  const script = { implementer: early.after(change({ 'src/A.txt': 'a' })), verifier: late.after(met()) };
  const build = await world.start({ repo, tasks: [task('A')], script });
  const named = `The repository ${repo.path} is no longer there. Move it back`;
  const moveAway = () => renameSync(repo.path, world.path('elsewhere'));

  for (const [role, hold] of Object.entries({ implementer: early, verifier: late })) {
    await until(() => build.model.of(role).length > 0);
    moveAway();
    hold.open();
    const card = await build.card('blocked');
    expect(card.question).toContain(named);
    renameSync(world.path('elsewhere'), repo.path);
    await build.yard.answer(build.id, card.id, 'retry');
  }
  const end = await build.until(({ state }) => state === 'done');
  expect(repo.git('log', '-1', '--format=%B', end.branch)).toContain('Hooked: yes');

  moveAway();
  expect((await world.cli(['status', build.id])).stdout).toContain(named);
  await expect(build.yard.start({ from: build.id, goal: 'More' })).rejects.toThrow(named);
  expect(await build.yard.diff(build.id)).toContain('src/A.txt');
});
