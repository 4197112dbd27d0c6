import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { PROJECT } from '../support/repo.js';
import { test } from '../support/world.js';

describe.concurrent('nightyard init', () => {
  const init = (world, repo, ...args) => world.cli(['init', '--repo', repo.path, ...args]);

  test('runs the checks with no model and no stack, and leaves the repository as it was', async ({ world }) => {
    const repo = world.repo({ ...PROJECT, 'check.sh': 'echo all is well > result.txt; cat result.txt\n' });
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

  test('refuses a folder that is no repository', async ({ world }) => {
    const { code, stderr } = await init(world, { path: world.path('nothing') });
    expect([code, stderr]).toEqual([2, expect.stringContaining('is not a repository yet')]);
  });
});
