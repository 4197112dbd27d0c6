import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect } from 'vitest';
import { faultsOf, openPage } from '../support/browser.js';
import { fillLedger } from '../support/full-ledger.js';
import { change, task } from '../support/script.js';
import { Service } from '../support/service.js';
import { EXTRA, test, until } from '../support/world.js';

class Webhook extends Service {
  messages = [];
  routes = { 'POST /': ({ body }) => this.messages.push(body) };
}

describe.concurrent('the night shift', () => {
  test('is queued in the dashboard, and reported there, in the terminal and to the webhook', async ({ world }) => {
    const home = world.ownHome();
    const model = await world.model({ implementer: change({ 'src/new.txt': 'one\ntwo\n' }) });
    const [yard, repo, webhook] = [world.yard(), world.repo(), await new Webhook().listen(world)];
    await yard.queue().pause();
    const page = await openPage(world, { viewport: { width: 360, height: 740 } });
    const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
    const press = (name) => page.getByRole('button', { name }).click();
    const order = async () => (await yard.queue().list()).map(({ goal }) => goal).join();
    await page.goto((await yard.up()).dashboard);

    // The endpoint is set only in this shell.
    await page.getByText('Add a build').click();
    await see('The dashboard cannot see your shell, and no key is saved.');
    writeFileSync(join(home, 'config.json'), '{"deliver": "pr"}');
    await see('cannot see the GitHub token');
    const saved = { endpoint: model.url, profile: 'bounded', deliver: 'merge', webhook: webhook.url };
    writeFileSync(join(home, 'config.json'), JSON.stringify(saved));
    async function add(goal, path) {
      await page.getByLabel('Goal').fill(goal);
      await page.getByLabel('Repository, as').fill(path);
      await press('Add to the queue');
    }
    await add('Mistyped', `${repo.path}x`);
    await see('There is no folder');
    await page.reload();
    expect(await page.getByLabel('Goal').inputValue()).toBe('Mistyped');
    await page.getByLabel('Goal').press('Control+Enter');
    await see('There is no folder');
    for (const goal of ['First', 'Second']) {
      await add(goal, repo.path);
      await page.getByRole('listitem').getByText(goal, { exact: true }).waitFor();
    }
    await press(/^Next: second/);
    await until(async () => (await order()) === 'Second,First');
    const [{ id }, first] = await yard.queue().list();
    await yard.queue().add({ id: 'later', goal: 'Later', after: first.id });
    await press(/^Remove: first/);
    await press('Yes, remove it');
    await see('which was removed from the queue');
    expect(await faultsOf(page)).toEqual([]);

    await yard.queue().resume();
    await until(async () => (await world.sql('select from queue_items where reported')).length > 0, 250);
    const morning = (await world.cli(['morning', '--json'])).json;
    const { spentUsd } = (await yard.status(id)).budget;
    expect(morning).toMatchObject({
      ready: [{ id, delivered: 'branch', proof: { level: 'passing' }, size: { files: 1, lines: 2 }, spentUsd }],
      held: [{ ids: ['later'], reason: expect.stringContaining('was removed') }],
      totals: { needsYou: 0, ready: 1, failed: 0, held: 1, queued: 0, running: 0 },
    });
    const text = expect.stringContaining(`${id}  passing  1 file, 2 lines`);
    expect(webhook.messages).toEqual([{ event: 'morning', morning: { ...morning, since: expect.any(String) }, text }]);
    expect((await world.cli(['morning'])).stdout).toEqual(text);
    await see('1 file, 2 lines');
    expect((await yard.morning({ since: '0' })).ready).toEqual([]);
    expect(await world.cli(['morning', '--since', '5'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('has no unit'),
    });

    await yard.queue().pause();
    await fillLedger(world, id, { ended: 30, queued: 30 });
    await see('28 ready, 3 failed, 1 held, 30 queued.');
    expect(await faultsOf(page)).toEqual([]);
    await see('Ended, 20 of 31');
    await press('Show longer lists');
    await see('queued-30');

    // A round is part of its pull request, and one that is no longer being fixed is not ready.
    const stopped = { problems: {}, following: { state: 'stopped', reason: 'Three rounds have not helped.' } };
    await world.sql(`update builds set input = replace(input::text, '{"id"', '{"follows":"${id}","id"')::json where id = 'ended-1';
      insert into documents (build, key, kind, body) values ('ended-2', 'tracker-state', 'tracker-state', '${JSON.stringify(stopped)}')`);
    await see('26 ready, 3 failed, 2 held');
    await see('Three rounds have not helped.');
  });

  test('can be steered and continued from while Postgres restarts', EXTRA, async ({ world }) => {
    world.ownHome();
    const build = await world.run({ tasks: [task('A')], profile: 'supervised' });
    const { databaseUrl, pids } = await build.yard.up();
    // The locks hold both commands in the middle of their work until Postgres dies.
    const holder = new pg.Client({ connectionString: databaseUrl }).on('error', () => {});
    await holder.connect();
    await holder.query('begin; lock nightyard.events, nightyard.settings');
    const steering = world.cli(['steer', build.id, 'Warm the pot.']);
    const starting = world.cli(['run', 'Add more', '--from', build.id, '--detach', '--json']);
    const waiting = `select from pg_stat_activity where wait_event_type = 'Lock' and query ~ '^(select id, repository|select body from settings)'`;
    await until(async () => (await world.sql(waiting)).length >= 2);
    process.kill(pids.postgres, 'SIGQUIT');

    expect(await steering).toMatchObject({ code: 0 });
    expect(await starting).toMatchObject({ code: 0, json: { base: build.end.tip } });
    expect(await build.events('steer')).toEqual(['Warm the pot.']);
  });
});
