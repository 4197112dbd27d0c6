import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { collectSharedFiles } from '../../core/builds/shared-files.js';
import { Home } from '../../core/config/home.js';
import { Clone } from '../../core/git/clone.js';
import { ObjectStore } from '../../core/git/object-store.js';
import { isOwnCommit, isOwnRef } from '../../core/git/own-history.js';
import { cleanEnvironment, scratchRoot } from '../support/environment.js';
import { Repo } from '../support/repo.js';

const root = scratchRoot();
const env = cleanEnvironment(root);
afterAll(() => rmSync(root, { recursive: true }));

function arrange(name) {
  const home = new Home(join(root, name, 'home'));
  const repo = Repo.create(join(root, name, 'repo'), env);
  repo.git('tag', '--annotate', '--message', 'One', 'v1');
  const base = repo.commit({ 'src/app.txt': 'changed\n' });
  const store = new ObjectStore(home.useRepository(repo.path));
  const open = (id) => new Repo(home.build(id).clone, env);
  const clone = async (id, { source = repo.path, ref = 'HEAD', isOwn = true } = {}) => {
    await Clone.create(home.build(id).clone, source, ref, env, { store, isOwn });
    return open(id);
  };
  const gc = (builds = []) => collectSharedFiles(home, builds, { all: true, gitEnv: env });
  return { home, repo, base, open, clone, gc };
}

const ownObjects = (clone) =>
  [...clone.git('count-objects', '-v').matchAll(/^(?:count|in-pack): (\d+)/gm)].reduce((sum, [, n]) => sum + +n, 0);

function historyOf(clone) {
  clone.git('fsck', '--connectivity-only');
  return clone.git('log', '--format=%s', 'refs/nightyard/base').split('\n');
}

test('clones made at once, and during gc, hold no objects of their own and have the whole history', async () => {
  const { repo, clone, gc } = arrange('together');
  const clones = await Promise.all([clone('a'), clone('b')]);
  repo.commit({ 'new.txt': 'new\n' }, 'Third');
  const [later] = await Promise.all([clone('c'), gc(), gc()]);
  const again = await clone('d');

  expect([...clones, later, again].map(ownObjects)).toEqual([0, 0, 0, 0]);
  expect([...clones, later].map((each) => historyOf(each).length)).toEqual([2, 2, 3]);
  expect(again.git('describe', 'refs/nightyard/base')).toMatch(/^v1-2-/);
});

test('a shallow clone and a whole one can follow each other', async () => {
  const { repo, clone, gc } = arrange('shallow');
  const source = join(root, 'shallow/copy');
  repo.git('clone', '--quiet', '--depth=1', `file://${repo.path}`, source);
  const first = await clone('a', { source });
  const second = await clone('b', { source });
  await gc();

  expect([first, second, await clone('c')].map(historyOf)).toEqual([['Change'], ['Change'], ['Change', 'Begin']]);
});

test("a commit that is not the user's own stays in its clone", async () => {
  const { repo, base, clone } = arrange('foreign');
  repo.git('checkout', '--quiet', '-b', 'nightyard/earlier');
  const tip = repo.commit({ 'model.txt': 'written by a model\n' });
  await clone('a', { ref: tip, isOwn: false });
  const other = await clone('b', { ref: base });

  expect([await isOwnCommit(repo.path, env, base), await isOwnCommit(repo.path, env, tip)]).toEqual([true, false]);
  expect(() => other.git('cat-file', '-e', tip)).toThrow();
  const refs = ['HEAD', 'main', 'refs/tags/v1', 'nightyard/x', 'refs/heads/nightyard/x', 'refs/pull/1/head', tip];
  expect(refs.filter(isOwnRef)).toEqual(['HEAD', 'main', 'refs/tags/v1']);
});

test("gc moves the history out of a released version's clones, which then outlast the repository and a move", async () => {
  const { home, repo, base, open, gc } = arrange('released');
  const builds = ['a', 'b'].map((id) => ({
    id,
    headline: { state: 'done' },
    repository: { location: repo.path, remote: false, base, subdir: '' },
  }));
  for (const { id } of builds) await Clone.create(home.build(id).clone, repo.path, base, env);
  const work = open('a').git('commit-tree', '-p', base, '-m', 'Work', `${base}^{tree}`);
  open('a').git('update-ref', `refs/nightyard/kept/${work}`, work);
  const damaged = { ...builds[0], id: 'damaged' };
  await Clone.create(home.build(damaged.id).clone, repo.path, null, env);
  await gc([damaged, ...builds]);
  expect([open('a'), open('b')].map(ownObjects)).toEqual([1, 0]);

  rmSync(repo.path, { recursive: true });
  const caches = join(home.shared(repo.path).caches, 'kind');
  mkdirSync(join(caches, `${Date.now()}-${Date.now()}-new`), { recursive: true });
  await collectSharedFiles(home, builds, { all: false, gitEnv: env });
  expect(readdirSync(caches)).toEqual([]);
  renameSync(home.root, `${home.root}-moved`);
  const moved = new Repo(new Home(`${home.root}-moved`).build('a').clone, env);
  expect([historyOf(moved), moved.git('rev-list', '--count', work)]).toEqual([['Change', 'Begin'], '3']);
});
