import { execSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, describe, expect } from 'vitest';
import { openRepository } from '../../client/start/repository.js';
import { Checkout } from '../../core/git/checkout.js';
import { tryGit } from '../../core/git/git.js';
import { localMergeCommand, remoteMergeCommand } from '../../core/git/merge-command.js';
import { describeIfMissing } from '../../core/git/missing.js';
import { Installation } from '../../worker/installation.js';
import { cleanEnvironment, scratchRoot } from '../support/environment.js';
import { Repo } from '../support/repo.js';

/** A user's repository, in a folder whose name needs quoting. The last commit of `main` adds secret.txt. */
class Scene {
  root = scratchRoot();
  env = cleanEnvironment(this.root);
  repo = Repo.create(join(this.root, "Ann's app"), this.env, { 'a.txt': 'a', 'lib/old.txt': 'first' });
  checkout = new Checkout(this.repo.path, this.env);

  constructor() {
    this.repo.commit({ 'lib/old.txt': 'second' }, 'Edit');
    this.repo.commit({ 'secret.txt': 'secret' }, 'Secret');
  }

  open(location = this.repo.path, base) {
    const context = { installation: new Installation(this.env), onProgress() {} };
    const place = { location, remote: location.startsWith('file:'), prefix: '', vacant: false };
    return openRepository(context, { place, id: 'x', base, clonePath: join(this.root, 'clone.git'), gitEnv: this.env });
  }

  /** Does what a build does to git: it adds a commit for each of two tasks, and publishes the branch. */
  async build(location = this.repo.path, base) {
    const { repository, clone } = await this.open(location, base);
    let tip = repository.base;
    for (const name of ['one.txt', 'two.txt']) {
      const blob = await clone.run(['hash-object', '-w', '--stdin'], { input: name });
      const input = `${await clone.run(['ls-tree', tip])}\n100644 blob ${blob}\t${name}\n`;
      const message = `Add a file\n\nNightyard-Build: x\nNightyard-Task: ${name}\n`;
      tip = await clone.commit(await clone.run(['mktree'], { input }), [tip], message, { deliverable: true });
    }
    await clone.pinCommit(tip);
    if (repository.remote) await clone.run(['push', location, `${tip}:refs/heads/${repository.branch}`]);
    else expect(await new Checkout(location, this.env).receiveBranch(clone, tip, repository.branch)).toBeNull();
    return { repository, clone, tip };
  }

  shell(command, cwd = this.root) {
    execSync(command, { cwd, env: this.env, stdio: 'pipe' });
  }

  cloneOf(flags) {
    this.repo.git('config', 'uploadpack.allowFilter', 'true');
    this.repo.git('clone', '--quiet', ...flags, `file://${this.repo.path}`, join(this.root, 'my copy'));
    return new Repo(join(this.root, 'my copy'), this.env);
  }

  /** The user's checkout, in which `act` happens at the last moment before a git command. */
  interruptedAt(command, act) {
    return new Checkout(this.repo.path, this.env, undefined, (args, options) => {
      if (args[0] === command) act();
      return tryGit(args, options);
    });
  }
}

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  async scene({}, use) {
    const scene = new Scene();
    await use(scene);
    rmSync(scene.root, { recursive: true });
  },
});

const filesOf = (repo, ref = 'main') => repo.git('ls-tree', '--name-only', ref).split('\n');
const WITHOUT_SECRET = ['a.txt', 'lib', 'one.txt', 'two.txt'];

describe('the command that merges a build', () => {
  const PLACES = {
    'is checked out': 'git switch dev',
    'is not checked out': 'true',
    'is in another worktree': 'git worktree add "../other tree" dev',
    'was in a worktree that is deleted': 'git worktree add ../gone dev && rm -r ../gone',
  };

  test.for(Object.entries(PLACES))('moves only the target if that %s', async ([, arrange], { scene }) => {
    const { repo } = scene;
    scene.shell(`git branch dev && ${arrange}`, repo.path);
    const build = await scene.build(repo.path, 'dev');
    const look = () => [
      repo.git('rev-parse', 'main'),
      repo.git('branch', '--show-current'),
      repo.git('worktree', 'list').split('\n').length,
    ];
    const before = look();

    scene.shell((await localMergeCommand(scene.checkout, { ...build, cwd: scene.root })).command);
    expect([repo.git('rev-parse', 'dev'), repo.git('status', '--porcelain'), look()]).toEqual([build.tip, '', before]);
    expect(await localMergeCommand(scene.checkout, build)).toBeNull();
  });

  const REWRITES = {
    reset: 'git reset --hard HEAD~1',
    amend: 'git rm secret.txt && git commit --amend --allow-empty -m Nothing',
    rebase: 'git commit --allow-empty -m Later && git rebase --keep-empty --onto HEAD~2 HEAD~1',
  };

  test.for(Object.entries(REWRITES))('leaves out a commit that was dropped by %s', async ([, rewrite], { scene }) => {
    const build = await scene.build();
    const recorded = await localMergeCommand(scene.checkout, build);
    scene.shell(rewrite, scene.repo.path);

    expect(() => scene.shell(recorded.command)).toThrow();
    scene.shell((await localMergeCommand(scene.checkout, build)).command);
    expect(filesOf(scene.repo)).toEqual(WITHOUT_SECRET);
    expect(await localMergeCommand(scene.checkout, build)).toBeNull();
  });

  test("leaves out a commit of the build's own that the user merged and then dropped", async ({ scene }) => {
    const build = await scene.build();
    scene.shell('git merge nightyard/x~1 && git reset --hard HEAD~1', scene.repo.path);

    scene.shell((await localMergeCommand(scene.checkout, build)).command);
    expect(filesOf(scene.repo)).toEqual(['a.txt', 'lib', 'secret.txt', 'two.txt']);
  });

  test.for([
    ['as it was', 'true', ['a.txt', 'lib', 'one.txt', 'secret.txt', 'two.txt']],
    ['after a force-push', REWRITES.reset, WITHOUT_SECRET],
  ])('works in any clone of a URL, %s', async ([, rewrite, files], { scene }) => {
    const build = await scene.build(`file://${scene.repo.path}`);
    scene.shell(rewrite, scene.repo.path);
    const copy = scene.cloneOf(['--origin=upstream', '--single-branch']);
    copy.git('switch', '--create', 'other');

    scene.shell((await remoteMergeCommand(build.clone, build)).command, copy.path);
    expect(filesOf(copy)).toEqual(files);
  });
});

describe('a fast-forward', () => {
  test.for([
    ['resets the branch', 'git reset --hard HEAD~1', 'merge', 'main'],
    ['commits', 'touch mine && git add mine && git commit -m Mine', 'merge', 'main'],
    ['holds the lock of the branch', 'touch .git/refs/heads/main.lock', 'merge', 'main'],
    ['resets a branch that is not checked out', 'git branch --force dev HEAD~1', 'update-ref', 'dev'],
  ])('changes nothing if at that moment the user %s', async ([, act, command, branch], { scene }) => {
    const { repo } = scene;
    repo.git('branch', 'dev');
    const { repository, clone, tip } = await scene.build();
    let theirs = '';
    const checkout = scene.interruptedAt(command, () => {
      scene.shell(act, repo.path);
      theirs = repo.git('rev-parse', branch);
    });

    expect(await checkout.fastForward(clone, tip, branch, repository.base)).not.toBeNull();
    expect([repo.git('rev-parse', branch), repo.git('status', '--porcelain')]).toEqual([theirs, '']);
  });

  test('moves a branch that is not checked out, but not while it is being rebased', async ({ scene }) => {
    const { repo, checkout } = scene;
    const { repository, clone, tip } = await scene.build();
    expect(() => repo.git('rebase', '--exec', 'false', 'HEAD~1')).toThrow();
    expect(await checkout.fastForward(clone, tip, 'main', repository.base)).toContain('refusing to fetch');

    scene.shell('git rebase --abort && git switch --detach', repo.path);
    expect(await checkout.fastForward(clone, tip, 'main', repository.base)).toBeNull();
    expect(repo.git('rev-parse', 'main')).toBe(tip);
  });
});

describe('a clone that is', () => {
  async function expectMerge(scene, copy) {
    const { repository, clone, tip } = await scene.build(copy.path);
    expect(await clone.read(tip, 'lib/old.txt')).toBe('second');
    expect(await new Checkout(copy.path, scene.env).fastForward(clone, tip, 'main', repository.base)).toBeNull();
    expect([copy.read('two.txt'), copy.git('status', '--porcelain')]).toEqual(['two.txt', '']);
  }

  test.for(['--filter=blob:none', '--filter=tree:0', '--sparse', '--depth=1'])(
    'made with %s is built on',
    (flag, { scene }) => expectMerge(scene, scene.cloneOf([flag])),
  );

  test.for(['--filter=blob:none', '--filter=tree:0'])(
    'sparse and made with %s is refused, with a command that fixes it',
    async (flag, { scene }) => {
      const copy = scene.cloneOf([flag, '--sparse']);
      const error = await scene.open(copy.path).catch((thrown) => thrown);
      expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining('is a partial clone') });

      scene.shell(error.message.split('\n').at(-1));
      await expectMerge(scene, copy);
      expect(existsSync(join(copy.path, 'lib'))).toBe(false);
    },
  );
});

test('a repository that has moved is named, also from a worktree that it left behind', async ({ scene }) => {
  const { path } = scene.repo;
  const linked = { location: join(scene.root, 'linked'), remote: false };
  scene.repo.git('worktree', 'add', linked.location);
  renameSync(path, `${path} 2`);

  await expect(scene.checkout.isDirty()).rejects.toThrow(`The repository ${path} is no longer there. Move it back`);
  const problem = describeIfMissing(linked);
  expect(problem).toContain(path);
  scene.shell(/`(.*)`/.exec(problem)[1], `${path} 2`);
  expect(describeIfMissing(linked)).toBeUndefined();
});
