import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { describe, expect, inject } from 'vitest';
import { findIn, foldersOf } from '../../core/system/find-program.js';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { task } from '../support/script.js';
import { outsideStack } from '../support/workers.js';
import { CLI, test, until } from '../support/world.js';

const tasks = [task('A')];

/** A folder that holds only these programs, to be the whole PATH. */
function pathWith(world, programs, scripts = {}) {
  const bin = world.path('bin');
  mkdirSync(bin);
  for (const name of programs) symlinkSync(findIn(foldersOf(world.env.PATH), name), join(bin, name));
  for (const [name, script] of Object.entries(scripts)) writeFileSync(join(bin, name), script, { mode: 0o755 });
  return bin;
}

describe.concurrent('the local stack', () => {
  test('starts once however many ask, restarts what dies, and keeps builds across down and a taken port', async ({
    world,
  }) => {
    // Under root, a home that nobody else may enter is what /root is.
    mkdirSync(world.path('private'), { mode: 0o700 });
    const home = world.ownHome('private/home');
    const [first, second] = await Promise.all([world.cli(['up', '--json']), world.cli(['up', '--json'])]);
    expect(first.json).toEqual(second.json);
    expect(first.json).toMatchObject({
      temporal: { namespace: 'default' },
      dashboard: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/),
    });
    expect(first.json.temporal.address).not.toBe(inject('shared').stack.temporal.address);
    expect((await fetch(first.json.temporal.ui)).status).toBe(200);
    const build = await world.run({ tasks, profile: 'supervised' });

    const { pids } = first.json;
    const builds = () => fetch(first.json.dashboard.replace('/?', '/api/builds?')).then((response) => response.json());
    const services = ['postgres', 'temporal', 'worker', 'dashboard'];
    for (const name of services) process.kill(pids[name], 'SIGKILL');
    const stack = () => JSON.parse(readFileSync(join(home, 'stack/stack.json'), 'utf8'));
    await until(() => stack().ready && services.every((name) => stack().processes[name].pid !== pids[name]));

    const restarted = (await build.yard.up()).pids;
    expect(await builds()).toMatchObject([{ id: build.id }]);
    process.kill(restarted.supervisor, 'SIGKILL');
    const adopted = (await world.cli(['up', '--json'])).json.pids;
    expect(adopted).toEqual({ ...restarted, supervisor: adopted.supervisor });

    const marks = Object.values(adopted).map(identifyProcess);
    const seen = [];
    const watching = (async () => {
      for await (const { status } of world.yard().watch(build.id)) seen.push(status.state);
    })();
    await until(() => seen.length > 0);
    expect((await world.cli(['down'])).code).toBe(0);
    await until(() => world.said.some((line) => line.startsWith('The stack was stopped')));
    expect([...marks, ...Object.values(stack().processes)].filter(isAlive)).toEqual([]);
    const squatter = net.createServer().listen(stack().ports.temporal, '127.0.0.1');
    await once(squatter, 'listening');
    world.cleanups.push(() => squatter.close());

    expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done' });
    await watching;
    expect(seen.at(-1)).toBe('done');
    expect((await build.yard.up()).temporal.address).not.toBe(first.json.temporal.address);

    const files = join(home, 'builds', build.id);
    const waiting = await world.run({ tasks, profile: 'supervised', allow: ['example.invalid'], saveAllow: true });
    expect(JSON.parse(readFileSync(join(home, 'config.json'), 'utf8'))).toEqual({
      repos: { [waiting.repo.path]: { allow: ['example.invalid'] } },
    });
    expect((await world.cli(['gc', '--json'])).json).toEqual({ cleared: [build.id] });
    expect([join(files, 'scratch'), join(home, 'builds', waiting.id, 'scratch')].map(existsSync)).toEqual([
      false,
      true,
    ]);
    expect(await build.yard.diff(build.id)).toContain('src/A.txt');
  });

  test("uses the user's own servers when told to, with a worker that is run alone or in the foreground", async ({
    world,
  }) => {
    await outsideStack(world);
    const daemon = async (args, env) => {
      const child = spawn(process.execPath, [CLI, ...args, '--json'], {
        env: { ...world.env, ...env },
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      world.cleanups.unshift(() => child.kill());
      const [printed] = await once(child.stdout, 'data');
      return { child, printed: JSON.parse(printed) };
    };
    const { child: worker } = await daemon(['worker']);
    const build = await world.run({ tasks, profile: 'supervised' });
    worker.kill('SIGTERM');
    expect(await once(worker, 'exit')).toEqual([0, null]);

    const { child: supervisor, printed } = await daemon(['up', '--foreground'], { NIGHTYARD_LOCAL_WORKER: '1' });
    expect(printed).toMatchObject({
      databaseUrl: world.env.NIGHTYARD_DATABASE_URL,
      pids: { supervisor: supervisor.pid, postgres: null, temporal: null, dashboard: expect.any(Number) },
    });
    expect(await build.answer('approval', 'approve')).toMatchObject({ state: 'done' });
    const mark = identifyProcess(printed.pids.worker);
    supervisor.kill('SIGINT');
    await once(supervisor, 'exit');
    expect(isAlive(mark)).toBe(false);
  });

  test('installs a missing program in the cache folder, and says so; a failed install names the fix', async ({
    world,
  }) => {
    const micromamba =
      '#!/bin/sh\n[ "$9" = socat ] || { echo no such package; exit 1; }\nmkdir -p "$5/bin" && : > "$5/bin/socat" && chmod +x "$5/bin/socat"\n';
    const env = { PATH: pathWith(world, ['mkdir', 'chmod'], { micromamba }), NIGHTYARD_CACHE: world.path('cache') };
    await world.yard(env).up();

    expect(world.said).toEqual([
      expect.stringContaining('Installing bubblewrap with micromamba'),
      expect.stringMatching(
        /bwrap is missing, and could not be installed[\s\S]*no such package[\s\S]*apt install bubblewrap/,
      ),
      `Installing socat with micromamba, from conda-forge, in ${world.path('cache/programs/socat')} …`,
    ]);
    expect(await world.yard(env).doctor()).toContainEqual({
      name: 'socat',
      ok: true,
      detail: world.path('cache/programs/socat/bin/socat'),
    });
  });
});

describe.concurrent('doctor', () => {
  test('finds nothing wrong where builds work', async ({ world }) => {
    await world.model();
    const { code, json } = await world.cli(['doctor', '--json']);

    expect([code, json.checks.filter(({ ok }) => !ok)]).toEqual([0, []]);
  });

  test('asks for no sandbox where no worker runs', async ({ world }) => {
    await outsideStack(world);
    const env = { PATH: pathWith(world, ['bash', 'git']), HOME: world.folder, NIGHTYARD_CACHE: world.path('cache') };
    const { stdout } = await world.cli(['doctor'], { env });

    expect(stdout).toMatch(/✓ +bwrap +Needed only where `nightyard worker` runs/);
    expect(stdout).toMatch(/✗ +workers +None is serving/);
    expect(stdout).toMatch(/✓ +stack +Your Postgres and Temporal answer/);
  });

  test('names each missing thing and its fix, and starts nothing', async ({ world }) => {
    const home = world.ownHome();
    const env = { PATH: pathWith(world, ['bash', 'git']), HOME: world.folder, NIGHTYARD_CACHE: world.path('cache') };
    const { code, stdout } = await world.cli(['doctor'], { env });

    expect(code).toBe(1);
    for (const fix of [
      /✗ +git identity .*\n.*git config --global/,
      /✗ +temporal .*temporalio-cli/,
      /✗ +bwrap .*apt install bubblewrap/,
      /✗ +models .*OPENAI_API_KEY/,
    ])
      expect(stdout).toMatch(fix);
    expect([existsSync(join(home, 'stack/stack.json')), existsSync(world.path('cache'))]).toEqual([false, false]);
  });

  test('a sandbox that does not work stops a run, with --sandbox none named last', async ({ world }) => {
    const bin = pathWith(world, [], {
      bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied"; exit 1\n',
    });

    await expect(world.start({ env: { PATH: `${bin}:${world.env.PATH}` } })).rejects.toThrow(
      /Permission denied\n[\s\S]+\nAs a last resort, --sandbox none[^\n]*$/,
    );
  });
});
