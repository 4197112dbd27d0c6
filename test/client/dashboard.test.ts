import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { layOut } from '../../client/dashboard/page/tabs/layout.js';
import { faultsOf, openPage } from '../support/browser.js';
import { change, gate, inTurn, long, pass, submit, task } from '../support/script.js';
import { test, until } from '../support/world.js';

const HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script>';
const TRAPS = `${HOSTILE} [a link](javascript:alert(3)) ![an image](http://127.0.0.1:1/a.jpg)`;

/** Calls the API as a script would. */
function caller(link) {
  const { origin, searchParams } = new URL(link);
  const headers = { authorization: `Bearer ${searchParams.get('token')}` };
  return async (path, body?) => {
    const response = await fetch(`${origin}/api${path}`, { headers, ...(body && { method: 'POST', body }) });
    return { status: response.status, json: await response.json() };
  };
}

describe('the dashboard', () => {
  test('gives data only for the token, to its own host name, and is opened by `open`', async ({ world }) => {
    const browser = world.path('browser');
    writeFileSync(browser, '#!/bin/sh\necho "$1" > "$0.log"\n', { mode: 0o755 });
    writeFileSync(`${browser}.log`, '');
    const link = (await world.cli(['open'], { env: { BROWSER: browser } })).stdout.trim();
    expect(await until(() => readFileSync(`${browser}.log`, 'utf8').trim())).toBe(link);
    const { origin, search, port } = new URL(link);

    for (const path of ['/builds', '/builds?token=wrong', '/builds/x/report', '/design', '/nothing'])
      expect((await fetch(`${origin}/api${path}`)).status, path).toBe(401);
    expect((await fetch(`${origin}/api/builds/x/cancel`, { method: 'POST' })).status).toBe(401);
    expect((await fetch(`${origin}/api/cards${search}`)).status).toBe(200);
    expect(await caller(link)('/builds/no-such-build')).toMatchObject({
      status: 400,
      json: { error: expect.stringContaining('no build') },
    });

    const [renamed] = await once(http.get(link, { headers: { host: `example.invalid:${port}` } }), 'response');
    expect(renamed.resume().statusCode).toBe(403);
    expect((await fetch(origin)).headers.get('content-security-policy')).toContain("default-src 'none'");
    await expect(world.start({ allow: [`localhost:${port}`] })).rejects.toThrow("Nightyard's own stack");
  });

  test('follows a build in a browser, from a blocked card to its approval', async ({ world }) => {
    const work = gate();
    const build = await world.run({
      goal: `Serve tea ${HOSTILE}\n\n${TRAPS}`,
      tasks: [task('A', { title: HOSTILE }), task('B', { dependsOn: ['A'] })],
      profile: 'supervised',
      allow: ['TEA', 'LANG'],
      env: {
        OPENAI_API_KEY: 'sk-of-this-shell',
        TEA: 'oolong',
        LANG: 'tea',
        PATH: `${world.env.PATH}:${world.folder}`,
      },
      script: {
        'implementer A': inTurn(
          submit({ status: 'blocked', summary: HOSTILE }),
          work.after({ text: `At last ${HOSTILE}`, calls: change({ 'src/A.txt': long(HOSTILE) }) }),
        ),
        reviewer: pass({ feedback: HOSTILE }),
      },
    });
    const { dashboard } = await build.yard.up();
    const { origin } = new URL(dashboard);
    const api = caller(dashboard);
    const secrets = () => JSON.parse(readFileSync(join(world.env.NIGHTYARD_HOME, `secrets/${build.id}.json`), 'utf8'));
    const secretsBefore = secrets();

    const page = await openPage(world, { viewport: { width: 360, height: 740 }, reducedMotion: 'reduce' });
    const surprises = [];
    page.on(
      'request',
      (request) => request.url().replace('blob:', '').startsWith(origin) || surprises.push(request.url()),
    );
    page.on('console', (message) => /Content Security/.test(message.text()) && surprises.push(message.text()));
    page.on('dialog', (dialog) => surprises.push(dialog.message()));
    page.on('pageerror', (error) => surprises.push(error.message));
    const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
    const press = (name, within = page) => within.getByRole('button', { name }).click();
    const open = (name) => page.getByRole('navigation').getByRole('link', { name }).click();

    await page.goto(origin);
    await see('This page needs its link');
    await page.goto(dashboard);
    const blocked = page.getByRole('article', { name: `Card c1 of ${build.id}` });
    await blocked.getByText(`The implementer of task A asks: ${HOSTILE}`).waitFor();
    expect(page.url()).toBe(`${origin}/`);
    expect(await faultsOf(page)).toEqual([]);

    // The dashboard's process has none of this shell's settings, and must leave the build's as they are.
    await press('Answer', blocked);
    await until(() => build.model.of('implementer').length === 2);
    const settings = await world.sql('select body from settings where build = $1', [build.id]);
    expect(settings).toEqual([settings[0], settings[0]]);
    expect(secrets()).toMatchObject({ keys: secretsBefore.keys, variables: { TEA: 'oolong', LANG: 'tea' } });
    expect(build.model.requests.at(-1).headers.authorization).toBe('Bearer sk-of-this-shell');

    await page.goto(`${origin}/#/builds/${build.id}/transcripts/A`);
    await page.reload();
    await press('Pause');
    await see(/^paus(ed|ing)$/);
    await press('Resume');
    await see(/^running$/);
    const guidance = page.getByLabel('Guidance for the agents');
    await guidance.fill('Warm the pot.');
    work.open();
    await see('Deliver it?');
    expect(await guidance.evaluate((field) => [field.value, field.matches(':focus')])).toEqual(['Warm the pot.', true]);
    await see(`At last ${HOSTILE}`);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await see('no agent will read it if you approve');
    expect(await build.events('steer')).toEqual(['Warm the pot.']);

    expect((await api(`/builds/${build.id}/steer`, '{"text": "Use milk."}')).json.notices).toEqual([
      expect.stringContaining('no agent will read it if you approve'),
    ]);

    await press(/^Revise/);
    await see('“Revise” needs a note');
    expect((await api(`/builds/${build.id}/cards/c2`, 'not JSON')).status).toBe(400);
    await press('Cancel build');
    await press(/^Keep it/);

    const shot = { route: '/', state: '', width: 360, before: 'image/tea', after: 'image/tea' };
    const check = { task: 'A', attempt: 1, outcome: 'passed', problems: [], warnings: [HOSTILE], screenshots: [shot] };
    const jpeg = (await page.screenshot({ type: 'jpeg' })).toString('base64');
    await world.sql(
      `insert into documents (build, key, kind, body) values ($1, 'image/tea', 'image', $2), ($1, 'tea', 'spot-check', $3)`,
      [build.id, JSON.stringify(jpeg), JSON.stringify(check)],
    );
    const expectedTexts = {
      Timeline: 'Steered: Warm the pot.',
      Changes: `+${HOSTILE} 11`,
      Reviews: 'B, attempt 1',
      'Browser checks': 'Before',
      Decisions: 'No decisions are logged.',
      Report: 'a link',
      Overview: 'Cap · $2.00',
    };
    for (const [tab, text] of Object.entries(expectedTexts)) {
      await open(tab);
      await see(text);
      if (tab === 'Browser checks' || tab === 'Report') {
        await page.locator('.picture').first().scrollIntoViewIfNeeded();
        await until(() =>
          page
            .locator('img')
            .first()
            .evaluate((image) => image.naturalWidth === 360),
        );
      }
      expect(await page.locator('#app :is(script, img:not([src^="blob:"]), [href^="javascript"])').count()).toBe(0);
      if (tab === 'Report' || tab === 'Changes') expect(await faultsOf(page), tab).toEqual([]);
    }
    expect(await page.locator('.graph .rails').count()).toBe(1);
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await faultsOf(page)).toEqual([]);

    await page.context().setOffline(true);
    await see('The connection is lost.');
    await page.context().setOffline(false);
    await press(/^Approve/);
    await see(/^done$/);
    await page.getByText('The connection is lost.').waitFor({ state: 'detached' });
    expect((await api('/builds')).json).toContainEqual(expect.objectContaining({ id: build.id, state: 'done' }));
    expect(surprises).toEqual([]);
  });

  test('leads with the proof, and marks what the tests miss in a project that is in a subfolder', async ({ world }) => {
    const math = (double, half) => `export const double = (n) => ${double};\n\nexport const half = (n) => ${half};\n`;
    const testOf = (name, claim) =>
      `import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { double } from '../src/math.js';\ntest(${JSON.stringify(name)}, () => assert(${claim}));\n`;
    const repo = world.repo({
      'app/package.json': JSON.stringify({ type: 'module', scripts: { test: 'node --test' } }),
      'app/src/math.js': math('n', 'n'),
      'app/test/zero.test.js': testOf('keeps zero', 'double(0) === 0'),
    });
    const files = {
      'src/math.js': math('n * 2', 'n / 2'),
      'src/unused.js': 'export const unused = 1;\n',
      'test/double.test.js': testOf(HOSTILE, 'double(2) === 4'),
    };
    const build = await world.run({
      repo: join(repo.path, 'app'),
      tasks: [task('A', { files: Object.keys(files), acceptance: ['It doubles.', `It halves. ${HOSTILE}`] })],
      ...{ setup: '', checks: ['node --test'] },
      script: { implementer: change(files, { tests: [{ criterion: 1, names: [HOSTILE] }] }) },
    });
    const { dashboard } = await build.yard.up();
    const page = await openPage(world, { viewport: { width: 360, height: 740 } });
    await page.goto(`${dashboard}#/builds/${build.id}`);
    const sentence = 'Proven: 1 test fails without the change and passes with it.';

    expect(await page.locator('h1 + p').innerText()).toBe(sentence);
    await page.getByText('Criteria and their tests').click();
    expect((await page.locator('.proof-lists').innerText()).split('\n')).toEqual([
      'Tests that fail without the change 1',
      ...['Changed files that no check reaches 1', 'src/unused.js'],
      ...['Lines that can be undone with no test noticing 1', 'src/math.js:3'],
      ...['Criteria for which no test was named 1', `It halves. ${HOSTILE}`],
      ...['Criteria and their tests 1', 'It doubles.', HOSTILE],
    ]);
    expect(await faultsOf(page)).toEqual([]);

    await page.getByRole('link', { name: 'See what the tests miss' }).click();
    expect(await page.locator('mark').textContent()).toBe(
      'No test notices if line 3 is undone.\n-export const half = (n) => n;\n+export const half = (n) => n / 2;\n',
    );
    expect(await page.locator('.file summary').allInnerTexts()).toEqual([
      'app/src/math.js +2 −2 ! Unguarded',
      'app/src/unused.js +1 −0 ? Unexercised',
      'app/test/double.test.js +4 −0',
    ]);
    expect(await page.getByRole('list', { name: 'What the marks mean' }).getByRole('listitem').count()).toBe(2);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      expect(await faultsOf(page), colorScheme).toEqual([]);
    }
    expect((await build.yard.report(build.id)).split('\n\n')[1].replaceAll('*', '')).toBe(sentence);

    // Line numbers mean nothing in a file that differs from the one that was proved.
    const api = caller(dashboard);
    const gaps = { unexercised: ['app/src/unused.js'], unguarded: [{ file: 'app/src/math.js', lines: [3, 3] }] };
    expect((await api(`/builds/${build.id}/diff?task=A`)).json).toMatchObject(gaps);
    await world.sql(
      `update documents set body = jsonb_set(body::jsonb, '{commit}', $2) where build = $1 and kind = 'proof'`,
      [build.id, JSON.stringify(build.end.base)],
    );
    expect((await api(`/builds/${build.id}/diff`)).json).toMatchObject({ unexercised: [], unguarded: [] });
  });

  test('runs no edge of the graph behind a task', () => {
    const { places, edges } = layOut([
      { id: 'C', dependsOn: ['A', 'B', 'gone'] },
      { id: 'B', dependsOn: ['A'] },
      { id: 'A' },
    ]);

    expect([...'ABC'].map((id) => places.get(id).column)).toEqual([0, 1, 2]);
    expect(edges.map(({ from, to }) => from + to).sort()).toEqual(['AB', 'AC', 'BC']);
    expect(edges.find(({ from, to }) => from + to === 'AC').through).not.toContainEqual(places.get('B'));
  });
});
