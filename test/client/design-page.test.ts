import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { DesignContext } from 'nightyard';
import { expect } from 'vitest';
import { faultsOf, openPage } from '../support/browser.js';
import { DESIGN, GERMAN, PRODUCT, routesAt } from '../support/design.js';
import { edit, gate, inTurn, refuse, submit, write } from '../support/script.js';
import { outsideStack } from '../support/workers.js';
import { EXTRA, test, until } from '../support/world.js';

const LOGO = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><script>alert(1)</script><circle r="9"/></svg>';
const PURPOSE = 'Borrow a tool from a neighbour.';

const textOf = (repo, path) => readFileSync(join(repo.path, path), 'utf8');
const stored = (repo, name) => JSON.parse(textOf(repo, `.nightyard/design-context/${name}.json`));
const field = (page, name) => page.getByLabel(name, { exact: true });
const press = (page, name) => page.getByRole('button', { name }).press('Enter');
const seeStatus = (page, text) => page.getByRole('status').filter({ hasText: text }).waitFor();

async function expectAccessible(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
}

/** Opens a project without a browser, and gives its routes. */
async function routesOf(yard, repo, options) {
  const { url } = await new DesignContext(repo.path).open(yard, options);
  const { ask, ended } = routesAt(url);
  async function interview(direction) {
    await ask('/draft', { answers: { purpose: PURPOSE, tone: 'Warm' } });
    return ask('/submit', { direction: direction === null ? null : (await ask('/directions'))[0].name });
  }
  return { url, ask, ended, interview };
}

test('the interview keeps a draft, and makes the store and the documents without a model', async ({ world }) => {
  const repo = world.repo({ 'package.json': '{"name": "toolshed"}' });
  const { json } = await world.cli(['design', '--repo', repo.path, '--json']);
  expect(json.problem).toMatch(/No model is set up/);
  const page = await openPage(world);
  const [origins, faults] = [new Set(), []];
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  page.on('pageerror', (error) => faults.push(error));
  await page.goto(json.url);

  expect(await field(page, 'Name').inputValue()).toBe('toolshed');
  await field(page, 'Purpose').fill(PURPOSE);
  await field(page, 'Tone').fill('Warm, <b>handmade</b>');
  await field(page, 'Upload a font').setInputFiles({
    name: 'a.woff2',
    mimeType: 'font/woff2',
    buffer: Buffer.from('text'),
  });
  await page.getByText('a.woff2 is not a WOFF2').waitFor();
  await field(page, 'Upload a logo').setInputFiles({
    name: 'My logo.svg',
    mimeType: 'image/png',
    buffer: Buffer.from(LOGO),
  });
  await page.getByText('assets/My-logo.svg').waitFor();
  expect(await page.getByRole('alert').textContent()).toBe('');
  await page.reload();
  expect(await field(page, 'Tone').inputValue()).toBe('Warm, <b>handmade</b>');
  await expectAccessible(page);
  const logo = await fetch(new URL(await page.locator('.medium img').getAttribute('src'), json.url));
  expect(logo.headers.get('content-security-policy')).toContain('sandbox');

  await press(page, 'See six directions');
  await page.getByRole('radio').first().press('ArrowDown');
  expect(await page.locator('.sample', { hasText: 'Borrow a tool' }).locator('img').count()).toBe(6);
  const chosen = await page.getByRole('radio', { checked: true }).getAttribute('aria-label');
  await press(page, 'Six others');
  await press(page, 'Previous six');
  await page.getByRole('button', { name: 'Previous six' }).waitFor({ state: 'detached' });
  await page.reload();
  await page.getByRole('radio', { name: chosen, checked: true }).waitFor();
  await expectAccessible(page);
  await press(page, 'Use this direction');
  await seeStatus(page, 'Edit any field');
  await expectAccessible(page);

  const cue = stored(repo, 'cue');
  expect(cue).toMatchObject({ name: chosen, logo: 'assets/My-logo.svg' });
  expect(stored(repo, 'context').facts).toContainEqual({ name: 'purpose', value: PURPOSE, source: 'interview' });
  expect(readdirSync(join(repo.path, '.nightyard/design-context/fonts'))).toHaveLength(4);
  expect(existsSync(join(repo.path, '.nightyard/design-context', cue.fonts.display.file))).toBe(true);
  expect(textOf(repo, 'DESIGN.md')).toContain(cue.palette.primary);
  expect(textOf(repo, 'PRODUCT.md')).toContain(PURPOSE);

  await field(page, 'Audience').fill('Tenants');
  await press(page, 'Apply edits');
  await seeStatus(page, /not yet in the documents: Audience. No model is set up/);
  expect(stored(repo, 'answers').audience).toBe('Tenants');

  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export the bundle').click()]);
  page.on('dialog', (dialog) => dialog.accept());
  await press(page, 'Remove assets/My-logo.svg');
  await until(() => !existsSync(join(repo.path, '.nightyard/design-context/assets/My-logo.svg')));
  await field(page, 'Import a bundle').setInputFiles(await download.path());
  await page.getByText('The earlier context is saved').waitFor();
  expect(stored(repo, 'cue')).toEqual(cue);
  expect([[...origins], faults]).toEqual([[new URL(json.url).origin], []]);
});

test('a batch of edits survives a refresh and a killed worker, and locks editing meanwhile', async ({ world }) => {
  await outsideStack(world);
  // The page comes with the local worker. The servers stay the shared ones, which are costly to start.
  delete world.env.NIGHTYARD_LOCAL_WORKER;
  world.ownHome();
  const held = gate();
  const model = await world.model({
    reconciler: ({ turn }) =>
      turn === 1
        ? ['DESIGN.md', 'PRODUCT.md'].map((name) => edit(name, '\nWarm\n', '\nBrisk\n'))
        : held.after(submit({ summary: 'New tone.' }))({}),
  });
  const [repo, yard] = [world.repo(), world.yard({ NIGHTYARD_HEARTBEAT_TIMEOUT: '4s' })];
  const { url, ask, interview } = await routesOf(yard, repo);
  await interview();
  const [head, drafted] = [repo.git('rev-parse', 'HEAD'), textOf(repo, 'DESIGN.md')];
  const page = await openPage(world);
  await page.goto(url);

  for (const tone of ['Cold', 'Brisk']) {
    await field(page, 'Tone').fill(tone);
    await until(async () => (await ask('')).staged['answers.tone']?.value === tone);
  }
  await page.reload();
  await page.getByText('Was: Warm').waitFor();
  expect([await field(page, 'Tone').inputValue(), stored(repo, 'answers').tone]).toEqual(['Brisk', 'Warm']);

  await press(page, 'Apply edits');
  await until(() => model.requests.some(({ turn }) => turn === 2));
  const { worker } = (await yard.up()).pids;
  const sent = model.requests.length;
  process.kill(worker, 'SIGKILL');
  await page.reload();
  await seeStatus(page, 'Editing is locked');
  expect(await field(page, 'Tone').isDisabled()).toBe(true);
  expect((await ask('/stage', { field: 'answers.tone', value: 'Late' })).error).toMatch(/locked/);
  expect((await ask('/apply', {})).error).toMatch(/locked/);
  expect([stored(repo, 'answers').tone, textOf(repo, 'DESIGN.md')]).toEqual(['Brisk', drafted]);

  await until(() => model.requests.length > sent);
  held.open();
  await page.getByText(/Proposed a change to DESIGN.md and PRODUCT.md.* New tone./).waitFor();
  await press(page, 'Accept and write');
  await seeStatus(page, 'Updated DESIGN.md and PRODUCT.md.');
  expect(await field(page, 'Tone').isEnabled()).toBe(true);
  expect(textOf(repo, 'DESIGN.md')).toBe(drafted.replace('\nWarm\n', '\nBrisk\n'));
  expect(new Set(model.requests.slice(sent).map(({ turn }) => turn))).toEqual(new Set([2]));
  expect(model.requests[0].text).toContain('Tone: was "Warm", is now "Brisk"');
  const [batch, ...others] = await yard.list();
  expect([batch, others]).toMatchObject([{ kind: 'design', state: 'done', budget: { capUsd: 1 } }, []]);
  expect(batch.budget.byRole.reconciler).toBeGreaterThan(0);
  expect(await yard.diff(batch.id)).toContain('+Brisk');
  expect(repo.git('rev-parse', 'HEAD')).toBe(head);
});

test("the owner's documents start the interview, and change only through a diff that can be undone", async ({
  world,
}) => {
  const rule = 'Icons are outlined.';
  const model = await world.model({
    reconciler: inTurn(submit({ summary: 'Nothing to do.' }), [
      edit('DESIGN.md', 'Background: #faf7f0', 'Background: #ffffff'),
      edit('DESIGN.md', 'Body: Inter', `Body: Figtree\n\n${rule}`),
      submit({}),
    ]),
  });
  const repo = world.repo({ 'DESIGN.md': DESIGN, 'PRODUCT.md': PRODUCT });
  const { url } = await routesOf(world.yard(), repo);
  const page = await openPage(world, { viewport: { width: 390, height: 844 } });
  await page.goto(url);
  await page.getByText('has its own DESIGN.md and PRODUCT.md').waitFor();
  expect(await field(page, 'Audience').inputValue()).toBe('Tenants without a shed.');
  await press(page, 'See six directions');
  await page.getByLabel('Keep the look that DESIGN.md describes').check();
  await press(page, 'Use this direction');
  await seeStatus(page, 'Edit any field');
  expect([model.requests, await field(page, 'Primary').inputValue()]).toEqual([[], '#0a7d3b']);

  await field(page, 'Background').fill('#fff');
  await field(page, 'Text font').selectOption('Figtree');
  await field(page, 'Request').fill('Say that icons are outlined.');
  await seeStatus(page, '3 edits staged');
  await page.reload();
  expect([await field(page, 'Background').inputValue(), await page.title()]).toEqual([
    '#ffffff',
    '● Design · Nightyard',
  ]);
  await press(page, 'Apply edits');
  await page.locator('.diff .added', { hasText: rule }).waitFor();
  expect(model.requests[0].text).toContain('Request: "Say that icons are outlined."');
  expect(model.requests[1].news).toMatch(/No document gives Background.*still has the old Background/s);
  expect([textOf(repo, 'DESIGN.md'), await faultsOf(page)]).toEqual([DESIGN, []]);

  await press(page, 'Accept and write');
  await seeStatus(page, 'Updated DESIGN.md.');
  expect(textOf(repo, 'DESIGN.md')).toContain(rule);
  await press(page, 'Undo the change');
  await seeStatus(page, 'not yet in the documents');
  expect([textOf(repo, 'DESIGN.md'), textOf(repo, 'PRODUCT.md')]).toEqual([DESIGN, PRODUCT]);

  writeFileSync(join(repo.path, 'DESIGN.md'), DESIGN.replace('#0a7d3b', '#112233'));
  await page.reload();
  await press(page, "Take the documents' value: Primary");
  await until(() => stored(repo, 'cue').palette.primary === '#112233');
});

test('a batch that cannot finish ends, spares the documents, and can be tried again', EXTRA, async ({ world }) => {
  const own = '# Ours\n\nBy hand.\n';
  const files = { 'DESIGN.md': own, 'PRODUCT.md': `# Ours\n\n${PURPOSE}\n` };
  const [repo, yard] = [world.repo(files), () => world.yard()];
  const reconciled = [edit('DESIGN.md', 'By hand.', 'By hand. Warm.'), submit({})];
  const model = await world.model({
    reconciler: inTurn(
      refuse(401, { message: 'Bad key' }),
      () => new Promise(() => {}),
      () => {
        writeFileSync(join(repo.path, 'DESIGN.md'), `${own}More.\n`);
        return reconciled;
      },
      [write('DESIGN.md', ''), submit({})],
      [write('DESIGN.md', `${own}More.\nWarm.\n`), submit({})],
      [edit('PRODUCT.md', 'Sell saws.', PURPOSE), submit({})],
    ),
  });
  const { ask, ended, interview } = await routesOf(yard(), repo, { budget: 0.0001 });
  await interview(null);
  expect((await ended()).batch.outcome).toMatch(/did not fit under the cap/);
  expect([stored(repo, 'answers').tone, textOf(repo, 'DESIGN.md')]).toEqual(['Warm', own]);

  await routesOf(yard(), repo);
  const again = () => ask('/apply', {}).then(ended);
  expect((await again()).batch).toMatchObject({ state: 'failed', outcome: expect.stringContaining('Bad key') });
  await ask('/apply', {});
  await until(() => model.requests.length === 2);
  await expect(yard().pause((await ask('')).batch.id)).rejects.toThrow(/cannot be paused/);
  expect(await ask('/cancel', {})).toMatchObject({ locked: false, batch: { state: 'cancelled' } });
  expect((await again()).batch.outcome).toMatch(/You changed DESIGN.md meanwhile/);
  expect(textOf(repo, 'DESIGN.md')).toBe(`${own}More.\n`);
  const { batch } = await again();
  expect(model.requests.at(-1).news).toContain(`has lost the owner's line "By hand."`);
  expect(await ask('/accept', { batch: batch.id })).toMatchObject({ owed: [], batch: { state: 'done' } });
  expect(textOf(repo, 'DESIGN.md')).toBe(`${own}More.\nWarm.\n`);

  const byHand = '\uFEFF# Ours\r\n\r\nSell saws.\r\n';
  writeFileSync(join(repo.path, 'PRODUCT.md'), byHand);
  const exported = await world.cli(['design', 'export', '--repo', repo.path]);
  expect(exported.stderr).toContain('The documents and the store disagree on: Purpose.');
  const { proposed } = await ask('/reconcile', {}).then(ended);
  expect(proposed.documents[0].diff).toContain(`# Ours\r\n \r\n-Sell saws.\r\n+${PURPOSE}`);
  expect(await ask('/reject', {})).toMatchObject({ proposed: null, owed: ['Purpose'] });
  expect(textOf(repo, 'PRODUCT.md')).toBe(byHand);
});

test('two tabs, a request and a change by hand lose nothing of a long document in German', EXTRA, async ({ world }) => {
  const [request, rule] = ['Entferne die Spenden.', '- Regel 250: Jedes Werkzeug kommt sauber zurück.\n'];
  const recolour = edit('DESIGN.md', '#0a7d3b', '#aa2211');
  const donations = '### Spenden\n\n寄付は歓迎します。 التبرعات مرحب بها\n\n';
  const done = submit({ requested: ['### Spenden'] });
  const model = await world.model({
    reconciler: inTurn(
      [recolour, edit('DESIGN.md', donations, ''), edit('DESIGN.md', rule, ''), done],
      [edit('DESIGN.md', '- Regel 251', `${rule}- Regel 251`), done],
      [recolour, submit({})],
      submit({ declined: 'Es gibt kein Kapitel 9.' }),
    ),
  });
  const repo = world.repo({ 'DESIGN.md': GERMAN, 'PRODUCT.md': PRODUCT });
  const { url, ask } = await routesOf(world.yard(), repo);
  const [page, other] = [await openPage(world), await openPage(world)];
  for (const tab of [page, other]) await tab.goto(url);
  await field(other, 'Tone').waitFor();
  for (const [writer, reader, tone] of [
    [page, other, 'Knapp'],
    [other, page, 'Plain and neighbourly.'],
  ]) {
    await field(writer, 'Tone').fill('');
    await field(writer, 'Tone').pressSequentially(tone);
    await until(async () => (await ask('')).draft.answers.tone === tone);
    await reader.evaluate('dispatchEvent(new Event("focus"))');
    await until(async () => (await field(reader, 'Tone').inputValue()) === tone);
  }
  await press(page, 'See six directions');
  await page.getByLabel('Keep the look that DESIGN.md describes').check();
  await press(page, 'Use this direction');
  await field(page, 'Primary').fill('#aa2211');
  await field(page, 'Request').fill(request);
  await press(page, 'Apply edits');
  await page.locator('.diff .removed', { hasText: '寄付' }).waitFor();
  expect(model.requests[1].news).toContain(`lost the owner's line "${rule.trim()}"`);
  await press(page, 'Accept and write');
  await seeStatus(page, 'Updated DESIGN.md.');
  const recoloured = GERMAN.replace('#0a7d3b', '#aa2211');
  const written = recoloured.replace(donations.replaceAll('\n', '\r\n'), '');
  expect(textOf(repo, 'DESIGN.md')).toBe(written);

  writeFileSync(join(repo.path, 'DESIGN.md'), `${written}Von Hand.`);
  expect((await ask('/undo', { batch: (await ask('')).written.batch })).error).toMatch(/undoing would lose that/);
  writeFileSync(join(repo.path, 'DESIGN.md'), written);
  await press(page, 'Undo the change');
  await seeStatus(page, 'not yet in the documents');
  expect(textOf(repo, 'DESIGN.md')).toBe(GERMAN);

  await press(page, `Withdraw: ${request}`);
  await press(page, 'Reconcile now');
  await press(page, 'Accept and write');
  await seeStatus(page, 'Updated DESIGN.md.');
  expect([textOf(repo, 'DESIGN.md'), model.requests[2].text.includes(request)]).toEqual([recoloured, false]);

  await field(page, 'Request').fill('Kürze Kapitel 9.');
  await press(page, 'Apply edits');
  await seeStatus(page, 'Es gibt kein Kapitel 9.');
  await page.getByText('Not in the documents yet: Kürze Kapitel 9.').waitFor();

  await page.context().setOffline(true);
  await field(page, 'Tone').fill('Nur in diesem Tab');
  await page.getByText('Nightyard does not answer').waitFor();
  await field(page, 'Audience').fill('Mieter');
  const [warning] = await Promise.all([
    page.waitForEvent('dialog'),
    page.evaluate('setTimeout(() => location.reload())'),
  ]);
  await warning.dismiss();
  await page.context().setOffline(false);
  await seeStatus(page, '2 edits staged');
});
