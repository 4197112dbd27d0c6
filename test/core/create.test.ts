import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { create } from '../../core/builds/create.js';
import { Home } from '../../core/config/home.js';
import { readSecrets } from '../../core/config/secrets.js';
import { Clone, EMPTY_TREE } from '../../core/git/clone.js';
import { openLedger } from '../../core/ledger/postgres/index.js';
import { Repo } from '../support/repo.js';
import { task } from '../support/script.js';
import { test } from '../support/world.js';

const secrets = { keys: { 'http://127.0.0.1:1': 'the-key' }, variables: {}, masked: [] };

/** A ledger and a home with no client and no worker, as an activity has them. */
async function openServices(world) {
  const ledger = await openLedger(await world.database());
  world.cleanups.push(() => ledger.close());
  return { ledger, home: new Home(world.path('home')) };
}

/** The build `one` of a project that does not exist yet, as it would arrive through a workflow's history. */
async function newBuild(world, draft = 'draft.git') {
  const [location, draftClone] = [world.path('project'), world.path(draft)];
  const git = { PATH: world.env.PATH, HOME: world.env.HOME };
  const commitConfig = { 'user.name': 'Owner', 'user.email': 'owner@example.invalid' };
  await Clone.create(draftClone, location, null, git);
  const clone = new Clone(draftClone, { subdir: '', commitConfig }, git);
  await clone.run(['hash-object', '-w', '-t', 'tree', '/dev/null']);
  const base = await clone.pinCommit(await clone.commit(EMPTY_TREE, [], 'Start\n', { deliverable: true }));
  const build = {
    goal: 'Add a file',
    repository: { location, base, subdir: '', target: 'main', commitConfig },
    input: { id: 'one', base, capNanos: 1e9, plan: 'plan', policy: {} },
    settings: { user: { git } },
    draftClone,
    unborn: true,
    tasks: [task('A')],
    documents: [{ kind: 'text', key: 'context/notes.md', body: 'Notes' }],
    events: [{ key: 'warned', kind: 'warning', text: 'A line was skipped.' }],
  };
  return JSON.parse(JSON.stringify(build));
}

async function expectStoredOnce(world, { ledger, home }, { goal, repository, input, settings }) {
  expect(await ledger.builds.list()).toMatchObject([{ id: 'one', goal, repository, input, revision: 0 }]);
  expect(await ledger.builds.settings('one')).toEqual(settings);
  expect((await ledger.content.documents('one')).map(({ ref }) => ref).sort()).toEqual([
    'context/notes.md',
    'plan',
    'plan/A',
  ]);
  expect(await ledger.content.events('one')).toMatchObject([{ kind: 'warning' }]);
  expect(readSecrets(home, 'one')).toEqual(secrets);
  expect(new Repo(home.build('one').clone, world.env).git('cat-file', '-t', input.base)).toBe('commit');
  expect(new Repo(repository.location, world.env).git('rev-list', 'main')).toBe(input.base);
}

describe.concurrent('create', () => {
  test('stores a build once, however often it is called with the same input', async ({ world }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    const call = () => create(services, build, secrets);

    expect([...(await Promise.all([call(), call()])), await call()]).toEqual([true, true, true]);
    await expectStoredOnce(world, services, build);
  });

  test('finishes a call that had placed the files when its commit was lost', async ({ world }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    const lost = services.ledger.transaction(async (ledger) => {
      await create({ ...services, ledger }, build, secrets);
      throw new Error('The connection was lost.');
    });
    await expect(lost).rejects.toThrow('The connection was lost.');
    expect([await services.ledger.builds.list(), existsSync(build.draftClone)]).toEqual([[], false]);

    expect(await create(services, build, secrets)).toBe(true);
    await expectStoredOnce(world, services, build);
  });

  test('gives an empty bare repository its first commit, and makes no other repository inside it', async ({
    world,
  }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    mkdirSync(build.repository.location);
    new Repo(build.repository.location, world.env).git('init', '--bare');

    await create(services, build, secrets);
    await expectStoredOnce(world, services, build);
    expect(readdirSync(build.repository.location)).not.toContain('.git');
  });

  test('leaves no keys and no clone in the home if the project cannot be started', async ({ world }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    writeFileSync(build.repository.location, 'A file is in the way.');

    await expect(create(services, build, secrets)).rejects.toThrow('EEXIST');
    expect(['secrets', 'builds'].flatMap((name) => readdirSync(services.home.folder(name)))).toEqual([]);
  });

  test('refuses an id that a disk which ignores case would take for that of another build', async ({ world }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    await create(services, build, secrets);
    const other = await newBuild(world, 'other.git');
    other.input.id = 'One';

    await expect(create(services, other, secrets)).rejects.toThrow('differs only in case from the build one');
    await expectStoredOnce(world, services, build);
  });

  test('changes nothing if another build has the id', async ({ world }) => {
    const [services, build] = [await openServices(world), await newBuild(world)];
    await create(services, build, secrets);

    expect(await create(services, await newBuild(world, 'other.git'), { ...secrets, keys: {} })).toBe(false);
    await expectStoredOnce(world, services, build);
  });
});
