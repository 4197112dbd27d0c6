import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect } from 'vitest';
import { openPage } from '../support/browser.js';
import { task } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const TOKEN = 'token-of-the-service';

/** The options for a check that prints a secret, and then waits until the test lets it end. */
function slowCheck(world) {
  const [folder, file] = [world.path('signals'), world.path('signals', 'go')];
  mkdirSync(folder);
  const check = `echo "using $MY_TOKEN"; printf '10%%\\r50%%'; until [ -e ${file} ]; do sleep 0.05; done; echo; echo over`;
  const options = { setup: 'echo installed', checks: [check], allow: [folder, 'MY_TOKEN'] };
  return { check, options, env: { MY_TOKEN: TOKEN }, end: () => writeFileSync(file, '') };
}

async function ownPort(world) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  world.cleanups.push(() => server.close());
  return `localhost:${server.address().port}`;
}

describe.concurrent('setup and checks', () => {
  test('are printed by init while they run', async ({ world }) => {
    const { check, options, env, end } = slowCheck(world);
    const result = world.yard(env).init({ repo: world.repo().path, ...options });
    await Promise.race([result, until(() => world.said.includes('  using [masked]'))]);
    end();

    expect((await result).usable).toBe(true);
    expect(world.said.slice(-6)).toEqual([
      '$ echo installed',
      '  installed',
      `$ ${check}`,
      '  using [masked]',
      '  50%',
      '  over',
    ]);
  });

  test('wait only for those that share a port, and a wait can be cancelled', EXTRA, async ({ world }) => {
    const [first, second] = [await ownPort(world), await ownPort(world)];
    const { options, env, end } = slowCheck(world);
    const init = (more) => world.yard(env).init({ repo: world.repo().path, ...more });
    const holder = init({ ...options, allow: [...options.allow, first] });
    await Promise.race([holder, until(() => world.said.includes('  using [masked]'))]);

    const cancel = new AbortController();
    const waiter = init({ checks: ['echo waiter'], allow: [first], signal: cancel.signal }).catch((error) => error);
    expect(await init({ checks: ['true'], allow: [second] })).toMatchObject({ usable: true });
    cancel.abort();
    expect(await waiter).toBeInstanceOf(Error);
    expect(world.said).not.toContain('$ echo waiter');
    end();
    expect(await holder).toMatchObject({ usable: true });
  });

  test('are in the status while they run, and in the log afterwards', async ({ world }) => {
    const { check, options, env, end } = slowCheck(world);
    const build = await world.start({ tasks: [task('A')], env, ...options });
    const { commands } = await build.until((status) => status.commands?.[0].lastLines.length === 2);
    expect(commands).toMatchObject([{ kind: 'check', command: check, lastLines: ['using [masked]', '50%'] }]);
    expect((await world.cli(['status', build.id])).stdout).toMatch(
      /check: echo .* · \d+ s\n +│ using \[masked\]\n +│ 50%/,
    );

    end();
    expect(await build.wait()).toSatisfy((status) => status.verified && !('commands' in status));
    expect((await build.yard.log(build.id, 'A')).commands).toMatchObject([
      { kind: 'setup', state: 'passed', output: 'installed\n' },
      { kind: 'check', state: 'passed', task: 'A' },
    ]);
    const { stdout } = await world.cli(['log', build.id]);
    expect(stdout).toMatch(/check passed in [\d.]+ s\n\$ echo .*\n {2}using \[masked\]\n {2}50%\n {2}over\n/);
    expect(stdout).not.toContain(TOKEN);
  });

  test('are on the dashboard while they run', EXTRA, async ({ world }) => {
    const { options, env, end } = slowCheck(world);
    const build = await world.start({ goal: 'Show the slow check', tasks: [task('A')], env, ...options });
    const page = await openPage(world);
    await page.goto((await build.yard.up()).dashboard);
    await page.getByText('Show the slow check').first().click();
    const shown = page.locator('.commands', { hasText: '50%' });
    expect(await shown.innerText()).toMatch(/^Check\s+echo .*\s+\d+ s\s+using \[masked\]\n50%$/);
    end();
    await shown.waitFor({ state: 'detached' });
  });

  test('stop showing when their worker is lost, or their build ends', EXTRA, async ({ world }) => {
    const { options, env } = slowCheck(world);
    const build = await world.start({ tasks: [task('A')], env, ...options });
    // These are the records that a killed worker leaves: one that is old, and one whose workspace has been used since.
    await world.sql(
      `insert into commands (id, build, workspace, kind, command, state, started_at, duration_ms, output, renewed_at)
       values (gen_random_uuid(), $1, 'other', 'check', 'lost', 'running', now() - interval '1 hour', 1, '', now() - interval '1 minute'),
              (gen_random_uuid(), $1, 'base', 'check', 'lost', 'running', now() - interval '1 hour', 1, '', now() + interval '1 hour')`,
      [build.id],
    );
    const { commands } = await build.until((status) => status.commands?.at(-1).lastLines.length === 2);
    expect(commands).toHaveLength(1);

    await build.yard.cancel(build.id);
    expect(await build.wait()).not.toHaveProperty('commands');
    const states = async () => (await build.yard.log(build.id)).commands.map(({ state }) => state);
    await until(async () => !(await states()).includes('running'));
    expect(await states()).toEqual(['interrupted', 'interrupted', 'passed', 'interrupted']);
  });
});
