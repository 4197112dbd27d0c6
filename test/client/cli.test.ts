import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect } from 'vitest';
import { PROJECT, Repo } from '../support/repo.js';
import { change, fail, gate, inTurn, pass, task, understood } from '../support/script.js';
import { CLI, EXTRA, test, until, verdicts } from '../support/world.js';

describe.concurrent('the command line', () => {
  test('demo is a real build that ends proven, needs no key and no git identity, and says what is replayed', async ({
    world,
  }) => {
    const { code, json, stderr } = await world.cli(['demo', '--json'], { env: { HOME: world.folder } });

    expect([code, json.state, json.verified, json.cards]).toEqual([0, 'done', true, []]);
    expect(json.tasks.map(verdicts)).toEqual([['fast fail', 'fast pass'], ['fast pass'], ['auto pass'], ['fast pass']]);
    expect(json.proof).toMatchObject({ level: 'proven', tests: { base: 2, tip: 7 }, unexercised: [], unguarded: [] });
    expect(json.proof.criteria.filter(({ tests }) => tests.length === 0)).toEqual([
      { text: 'The README describes csv and months.', tests: [] },
    ]);
    expect(stderr).toContain('Only the model is replayed');
    expect(new Repo(json.repo, world.env).show(json, 'src/csv.js')).toContain('replaceAll');
  });

  test('runs a build here, prints how to answer its card, and shows its records', async ({ world }) => {
    await world.model({ reviewer: inTurn(fail('Bad \u001b[2J\u009b31m thing'), pass()) });
    const repo = world.repo();
    const id = `cli-${Date.now()}`;
    const running = world.cli(['run', '--file', '-', '--id', id], { cwd: repo.path, input: 'Add a file\n' });
    const yard = world.yard();
    await until(async () => (await yard.cards()).some((card) => card.build === id));

    expect((await world.cli(['cards', '--json'])).json).toContainEqual(
      expect.objectContaining({ build: id, id: 'c1', kind: 'approval' }),
    );
    expect(await world.cli(['answer', id, 'c1', 'yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('approve, revise, reject'),
    });
    expect((await world.cli(['answer', id, 'c1', 'approve'])).code).toBe(0);

    const { code, stdout, stderr } = await running;
    expect(code).toBe(0);
    expect(stderr).toContain(`answer ${id} c1 approve`);
    for (const part of [
      `nightyard/${id} · verified`,
      'make test · passed',
      'implementer $',
      `git merge nightyard/${id}`,
      `/workflows/${id}`,
    ])
      expect(stdout).toContain(part);

    const [log, diff, report, list] = await Promise.all(
      [
        ['log', id, 'T1'],
        ['diff', id],
        ['report', id],
        ['status', '--json'],
      ].map((args) => world.cli(args)),
    );
    expect(log.stdout).toMatch(/=== T1\/implementer-1[\s\S]*\[call\] write/);
    expect(log.stdout + stderr + report.stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect(diff.stdout.trimEnd()).toBe(repo.git('diff', 'main', `nightyard/${id}`));
    expect(report.stdout).toContain('| `make test` | passed | 0 |');
    expect(list.json).toContainEqual(expect.objectContaining({ id, state: 'done', goal: 'Add a file' }));

    await world.cli(['export', id, 'out']);
    expect(readdirSync(world.path('out'))).toEqual(
      expect.arrayContaining(['report.md', 'change.diff', 'status.json', 'calls.json', 'reviews.json', 'transcripts']),
    );
    expect((await world.cli(['run', 'Add a file', '--id', id, '--repo', repo.path])).code).toBe(0);
    expect(await world.cli(['run', 'Another goal', '--id', id])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('another goal'),
    });
    expect((await world.cli(['run', 'Add a file', '--id', id], { cwd: world.repo().path })).stderr).toContain(
      'another repository',
    );
    expect((await world.cli(['steer', id, 'Too late'])).code).toBe(2);
  });

  test('exits 3 when stale, and 1 when the build ends otherwise', async ({ world }) => {
    await world.model({ intake: understood({ criteria: [] }) });
    const stale = await world.cli(['run', 'Vague', '--repo', world.repo().path, '--timeout', '0', '--json']);
    expect([stale.code, stale.json.state]).toEqual([3, 'stale']);

    expect((await world.cli(['cancel', stale.json.id])).code).toBe(0);
    expect(await world.cli(['watch', stale.json.id, '--json'])).toMatchObject({
      code: 1,
      json: { state: 'cancelled' },
    });
  });

  test('detaches with --detach or Ctrl-C, and the build goes on', async ({ world }) => {
    const held = gate();
    await world.model({ implementer: held.after(change({ 'src/A.txt': 'a' })) });
    writeFileSync(
      world.path('plan.yaml'),
      'goal: From YAML\ntasks:\n  - { id: A, title: T, brief: B, files: [src/A.txt], acceptance: [Done] }\n',
    );
    const { code, json } = await world.cli([
      'run',
      '--plan',
      'plan.yaml',
      '--repo',
      world.repo().path,
      '--profile',
      'bounded',
      '--detach',
      '--json',
    ]);
    expect([code, json.state, json.goal]).toEqual([0, 'running', 'From YAML']);

    const watcher = spawn(process.execPath, [CLI, 'watch', json.id], { env: world.env });
    await once(watcher.stderr, 'data');
    watcher.kill('SIGINT');
    expect(await once(watcher, 'exit')).toEqual([130, null]);
    held.open();
    expect((await world.yard().wait(json.id)).state).toBe('done');
  });

  test('exits 2 on bad input, with the cause, before anything is started', async ({ world }) => {
    const home = world.ownHome();
    const model = await world.model();
    const repo = world.repo().path;
    const cases = [
      [['run', '--repo', repo], 'There is no goal'],
      [['run', 'x', '--frobnicate'], 'unknown option'],
      [['lessons', 'lst'], "unknown command 'lst'. Choose from list,"],
      [['run', 'x', '--file', 'goal.txt'], 'given twice'],
      [['run', 'x', '--repo', repo, '--budget', 'lots'], '--budget: "lots" is not an amount'],
      [['run', 'x', '--repo', world.path('new'), '--model', 'mystery'], '--price'],
    ];
    for (const [args, cause] of cases)
      expect(await world.cli(args), args.join(' ')).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });

    expect([existsSync(join(home, 'stack/stack.json')), existsSync(world.path('new')), model.requests]).toEqual([
      false,
      false,
      [],
    ]);
  });

  test('the example script starts a build and approves it', EXTRA, async ({ world }) => {
    await world.model();
    const repo = world.repo();
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--import', 'tsx', 'examples/start-build.ts', repo.path, 'Add a file'],
      { env: world.env },
    );

    expect(stdout).toMatch(/^add-file-\w+ is done/);
  });
});

describe.concurrent('starting a build', () => {
  test('is refused with the cause and the fix', async ({ world }) => {
    const home = world.ownHome();
    await world.model();
    const repo = world.repo();
    repo.git('branch', 'nightyard/taken');
    const anonymous = world.repo();
    anonymous.git('config', '--remove-section', 'user');
    mkdirSync(world.path('plain'));
    writeFileSync(world.path('plain/file'), 'sk-test-own-key');
    const cases = [
      [{ env: { OPENAI_BASE_URL: 'https://models.example.invalid/v1' } }, 'Set OPENAI_API_KEY'],
      [{ repo: anonymous.path, env: { HOME: world.folder } }, 'git config --global user.name'],
      [{ repo: world.path('plain') }, 'git init'],
      [{ repo: `file://${world.path('nowhere.git')}` }, 'could not be fetched'],
      [{ repo: world.path('plain/file/sub') }, 'cannot be made'],
      [{ allow: ['localhost:443'] }, 'below 1024'],
      [{ allow: [world.path('plain')], env: { OPENAI_API_KEY: 'sk-test-own-key' } }, 'file holds the key'],
      [{ base: 'no-such-ref' }, 'names no commit'],
      [{ id: 'a/b' }, 'cannot name a branch'],
      [{ id: 'taken' }, 'already has a branch'],
      [{ from: 'nothing' }, 'there is no build'],
      [{ profile: 'autonomous' }, '--budget'],
      [{ profile: 'bonded' }, 'Did you mean "bounded"?'],
      [{ parallel: 0 }, '--parallel'],
      [{ timeout: '5' }, 'has no unit'],
      [{ deliver: 'pr' }, 'needs a token'],
      [{ deliver: 'merge', base: repo.git('rev-parse', 'HEAD') }, 'needs a branch'],
      [{ allow: ['missing-file'] }, 'no file, no variable'],
      [{ allow: ['OPENAI_API_KEY'], env: { OPENAI_API_KEY: 'sk-test-own-key' } }, 'never see the keys'],
      [{ plan: { tasks: [task('A', { acceptance: [] })] } }, 'fails the rubric (criteria)'],
      [{ plan: { tasks: [task('A', { dependsOn: ['Z'] })] } }, 'A depends on Z'],
      [{ plan: { tasks: [task('A')] }, goal: undefined }, 'goal: The goal does not say what'],
    ];
    for (const [{ env, ...options }, cause] of cases) {
      const context = world.yard(env).start({ goal: 'x', repo: repo.path, ...options });
      await expect(context, cause).rejects.toMatchObject({
        name: 'InputError',
        message: expect.stringContaining(cause),
      });
    }
    expect([existsSync(join(home, 'stack/stack.json')), readdirSync(join(home, 'builds'))]).toEqual([false, []]);
  });

  test("takes flags over the environment over the repository's file, which cannot set spending", async ({ world }) => {
    const file = {
      models: { economy: 'gpt-6.1-terra', standard: 'gpt-6.3-astra' },
      checks: ['false'],
      outputLimit: 3000,
      budget: 500,
      endpoint: 'http://127.0.0.1:9/v1',
      sandbox: 'none',
    };
    const files = { ...PROJECT, 'nightyard.json': JSON.stringify(file) };
    const { id, end, model, yard } = await world.run({
      files,
      checks: ['true'],
      env: { NIGHTYARD_MODEL_STANDARD: 'gpt-6-luna', NIGHTYARD_CHECKS: 'false' },
    });

    expect(model.requests.slice(0, 2).map(({ body, limit }) => [body.model, limit])).toEqual([
      ['gpt-6.1-terra', 3000],
      ['gpt-6-luna', 3000],
    ]);
    expect(await yard.checks(id)).toMatchObject([{ command: 'true' }]);
    expect(end.budget.capUsd).toBe(10);
    expect(world.said.filter((line) => line.includes('ignored, since'))).toHaveLength(3);
  });

  test('commits under the identity that includeIf gives the repository', EXTRA, async ({ world }) => {
    const repo = world.repo();
    repo.git('config', '--remove-section', 'user');
    writeFileSync(world.path('work'), '[user]\nname = At Work\nemail = work@example.invalid\n');
    writeFileSync(
      world.path('.gitconfig'),
      `[user]\nname = At Home\nemail = home@example.invalid\n[includeIf "gitdir:${repo.path}/"]\npath = work\n`,
    );
    const { end } = await world.run({ repo, tasks: [task('A')], env: { HOME: world.folder } });

    expect(repo.git('log', '-1', '--format=%an %ce', end.branch)).toBe('At Work work@example.invalid');
  });
});
