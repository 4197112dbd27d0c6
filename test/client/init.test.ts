import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { test } from '../support/world.js';

describe.concurrent('nightyard init', () => {
  const init = (world, repo, ...args) => world.cli(['init', '--repo', repo.path, ...args]);

  test('runs the checks with no model, stack or git identity, and leaves the repository as it was', async ({
    world,
  }) => {
    const repo = world.repo({ ...PROJECT, 'check.sh': 'echo all is well > result.txt; cat result.txt\n' });
    repo.git('config', '--remove-section', 'user');
    world.env.HOME = world.folder;
    world.env.NIGHTYARD_HOME = world.path('home');
    const { code, json, stderr } = await init(world, repo, '--json');
    expect(code).toBe(0);
    expect(json).toMatchObject({
      setup: [],
      checks: [{ command: 'make test', source: 'Makefile', state: 'passed', seconds: expect.any(Number), tests: null }],
      leftOut: [],
    });
    expect(stderr).toContain('all is well');
    expect(repo.git('status', '--porcelain', '--ignored')).toBe('');
    expect(repo.git('branch', '--list')).toBe('* main');
    expect(readdirSync(world.path('home'), { recursive: true })).not.toContain(join('stack', 'postgres'));
  });

  test('exits with 0 for a check that fails, and with 1 if there is none or one cannot run', async ({ world }) => {
    const [failing, missing, none, failedSetup] = await Promise.all([
      init(world, world.repo({ ...PROJECT, 'src/app.txt': 'BROKEN\n' }), '--json'),
      init(world, world.repo(), '--json', '--check', 'no-such-program --all'),
      init(world, world.repo({ 'README.md': '# Notes\n' })),
      init(world, world.repo(), '--json', '--setup', 'exit 3'),
    ]);
    expect([failing.code, failing.json.checks[0].state]).toEqual([0, 'failed']);
    expect([missing.code, missing.json.checks[0].state]).toEqual([1, 'cannot-run']);
    expect([none.code, none.stdout]).toEqual([1, expect.stringContaining('No check was found')]);
    expect(failedSetup.code).toBe(1);
    expect(failedSetup.json).toMatchObject({ setup: [{ state: 'failed' }], checks: [{ state: 'cannot-run' }] });
  });

  test('--write keeps the rest of nightyard.json, and marks only what it detected', async ({ world }) => {
    const repo = world.repo({ ...PROJECT, 'nightyard.json': '{\n  // Ours is a small machine.\n  "parallel": 2\n}\n' });
    await init(world, repo, '--write');
    expect(repo.read('nightyard.json')).toMatch(/small machine.*"parallel": 2.*"make test".*"detected": true/s);

    await init(world, repo, '--write', '--check', 'sh check.sh');
    const saved = repo.read('nightyard.json');
    expect(saved).toContain('sh check.sh');
    expect(saved).not.toContain('detected');

    const unusable = await init(world, repo, '--write', '--check', 'no-such-program');
    expect([unusable.code, repo.read('nightyard.json')]).toEqual([1, saved]);
  });

  const withCi = (steps, scripts, services = {}) => ({
    '.github/workflows/ci.yml': JSON.stringify({
      on: 'push',
      jobs: { test: { 'runs-on': 'ubuntu-latest', services, steps: steps.map((run) => ({ run })) } },
    }),
    'package.json': JSON.stringify({ scripts }),
  });

  test('takes other tests, but never a linter or a build, in place of tests that cannot run', async ({ world }) => {
    const repo = (scripts) => world.repo({ ...withCi(['sh test.sh'], scripts), 'test.sh': 'no-such-runner\n' });
    const [weaker, other] = await Promise.all([
      init(world, repo({ lint: 'true', build: 'true' }), '--json'),
      init(world, repo({ test: 'true' }), '--json'),
    ]);
    expect([weaker.code, weaker.json.checks.at(-1)]).toMatchObject([1, { command: 'sh test.sh', state: 'cannot-run' }]);
    expect(other.json).toMatchObject({ checks: [{ command: 'npm test' }], leftOut: [{ command: 'sh test.sh' }] });
  });

  test("names CI's service when tests fail, also once they are saved, but not for a linter", async ({ world }) => {
    const services = { postgres: { image: 'postgres', ports: ['5432:5432'] } };
    const repo = world.repo(withCi(['npm run lint', 'npm test'], { lint: 'false', test: 'true' }, services));
    expect((await init(world, repo, '--json', '--write')).json.advice).toEqual([]);
    // An empty setup would keep a later task's first dependency from being installed.
    expect(repo.read('nightyard.json')).not.toContain('setup');

    repo.commit({ 'package.json': JSON.stringify({ scripts: { lint: 'true', test: 'false' } }) });
    expect((await init(world, repo, '--json')).json.advice).toEqual([
      expect.stringMatching(/postgres.*localhost:5432/),
    ]);
  });

  test('a check that runs out of time is not replaced, and the advice names the setting', async ({ world }) => {
    const repo = world.repo({
      ...withCi(['sh test.sh'], { test: 'true' }),
      'test.sh': 'sleep 600\n',
      'nightyard.json': '{ "checkTimeout": "1s" }',
    });
    const { json } = await init(world, repo, '--json');
    expect(json).toMatchObject({
      checks: [{ state: 'cannot-run' }],
      advice: [expect.stringContaining('checkTimeout')],
    });
  });

  test('in a new project, a check may lack its manifest but not its program', async ({ world }) => {
    const repo = world.repo(null);
    repo.git('commit', '--allow-empty', '--message', 'Begin');
    const { json } = await init(world, repo, '--json', '--check', 'make test', '--check', 'no-such-program');
    expect(json.checks.map(({ state }) => state)).toEqual(['failed', 'cannot-run']);
  });

  test("--write keeps the user's own setup, and the root's settings in a sub-folder", async ({ world }) => {
    const inApp = Object.entries(PROJECT).map(([path, text]) => [`app/${path}`, text]);
    const root = { 'nightyard.json': '{ "parallel": 2, "setup": "touch ready" }', 'app/package.json': '{}' };
    const repo = world.repo({ ...Object.fromEntries(inApp), ...root });
    for (const _ of ['first', 'again']) await world.yard().init({ repo: join(repo.path, 'app'), write: true });
    expect(JSON.parse(repo.read('app/nightyard.json'))).toEqual({
      parallel: 2,
      setup: 'touch ready',
      checks: ['make test'],
      detected: 'checks',
    });
  });

  test('refuses a folder that is no repository', async ({ world }) => {
    const { code, stderr } = await init(world, { path: world.path('nothing') });
    expect([code, stderr]).toEqual([2, expect.stringContaining('is not a repository yet')]);
  });
});
