import { describe, expect } from 'vitest';
import { faultsOf, openPage } from '../support/browser.js';
import { change, fail, gate, inTurn, long, pass, refuse, submit, task } from '../support/script.js';
import { EXTRA, test, until } from '../support/world.js';

const LAPTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844 };
const SOON = { 'retry-after-ms': '300' };

/** Opens the first page, and returns what a person can do there. */
async function visit(world, { yard }) {
  const page = await openPage(world, { viewport: LAPTOP, reducedMotion: 'reduce' });
  const { dashboard, pids } = await yard.up();
  await page.goto(dashboard);
  const shown = (text, within = page) => within.getByText(text).filter({ visible: true }).first();
  return {
    ...{ page, pids, dashboard, shown },
    see: (text, within = page) => shown(text, within).waitFor(),
    press: (name, within = page) => within.getByRole('button', { name }).click(),
    follow: (name, within = page) => within.getByRole('link', { name }).first().click(),
    audit: async (screen) => expect(await faultsOf(page), screen).toEqual([]),
  };
}

describe.concurrent('cards on the dashboard', () => {
  test('have all that is needed to answer them, and lose nothing that was typed', async ({ world }) => {
    world.ownHome();
    const quoted = 'src/say "hi".txt';
    const minor = { severity: 'minor', description: 'The greeting could be shorter.' };
    const build = await world.start({
      goal: 'Serve tea',
      tasks: [
        task('A', { title: 'Greet the guest', files: ['src/say*'] }),
        task('B', { title: 'Boil the water' }),
        task('C', { title: 'Pour the tea', dependsOn: ['B'] }),
      ],
      profile: 'supervised',
      script: {
        'implementer A': inTurn(
          refuse(504, { message: 'Lost.' }, SOON),
          submit({ status: 'blocked', summary: 'Which language?' }),
          change({ [quoted]: long('hello') }),
        ),
        reviewer: pass({ issues: [minor] }),
        'reviewer B': fail(),
        panelist: fail('It leaks.'),
      },
    });
    const { page, see, shown, press, follow, audit } = await visit(world, build);
    const cardWith = (text) => page.getByRole('article').filter({ hasText: text });
    const [question, dispute, approval] = ['Question · A', 'Dispute · B', 'Deliver it?'].map(cardWith);

    // A draft survives navigation and a reload, and a link opens the transcript that it names.
    await question.getByLabel('Your answer').fill('Welsh.');
    expect(await question.innerText()).not.toMatch(/blocked|retry|fixed/i);
    await dispute.getByLabel('Note for “Retry”').fill('Mind the lid.');
    await see(/\(\$[\d.]+\sunconfirmed\)/, page.locator('.departures'));
    await audit('board with cards');
    await follow('Read both sides');
    await page.getByLabel('Guidance for the agents').fill('Warm the pot.');
    await follow('Transcripts');
    await page.evaluate((id) => location.assign(`#/builds/${id}/transcripts/B`), build.id);
    await page.reload();
    await see('The implementer of B');
    for (const viewport of [PHONE, LAPTOP]) {
      await page.setViewportSize(viewport);
      await page.reload();
      await page.locator('.transcript li').first().waitFor();
      await until(async () => {
        const { y, height } = await page.locator('.transcript li').last().boundingBox();
        return y > 0 && y + height <= viewport.height;
      });
    }
    await audit('transcript');
    await follow('Read the transcript', question);
    await see('The implementer of A');
    expect(await page.getByLabel('Guidance for the agents').inputValue()).toBe('Warm the pot.');
    await page.getByLabel('Guidance for the agents').press('Control+Enter');
    await see('The guidance is stored.');
    await question.getByLabel('Your answer').press('Control+Enter');
    await until(() => build.model.of('implementer', 'A').at(-1).news.includes('Welsh.'));

    // No option drops a note, and Skip names what goes with it.
    await press(/^Skip/, dispute);
    await see('“Skip” would drop your note. Choose “Retry”');
    await dispute.getByRole('textbox').clear();
    await dispute.getByRole('alert').waitFor({ state: 'detached' });
    await press(/^Skip/, dispute);
    await see(/"Boil the water".*"Pour the tea"/, page.getByRole('dialog'));
    await audit('confirmation');
    await press('Yes, skip it');

    await approval.waitFor();
    await shown('The guidance is stored.').waitFor({ state: 'detached' });
    await follow('All builds');
    await see('1 thing needs you');
    const evidence = await approval.locator('.evidence').innerText();
    expect(evidence).toMatch(/^Proof\n.+\nSize\n1 file, \+12 −0\nCost\n\$.* of \$2\.00 \(.*\sunconfirmed\)\nGaps\n/);
    expect(evidence).toMatch(/Boil the water\n.*Pour the tea\nAssumptions\n.+\nMinor findings\nA: The greeting could/);
    await press(/^Reject/);
    await see('"Greet the guest"', page.getByRole('dialog'));
    await press(/^Keep it/);

    // Comments are made in the card or in the Changes tab, and go as one revision.
    const comment = async (number, text) => {
      await press(`Comment on line ${number} of ${quoted}`);
      await page.keyboard.type(text);
    };
    await shown('See the change').click();
    expect(await page.locator('.file summary code').innerText()).toBe(quoted);
    await comment(10, 'Too many.');
    await page.keyboard.press('Control+Enter');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.press('Enter');
    await page.keyboard.type('Never mind.');
    await audit('approval');
    await press('Delete', page.locator('.comment').first());
    await approval.getByLabel('Note for “Revise”').fill('Be brief.');
    await follow('Serve tea', approval);
    await follow('Changes');
    expect(await page.getByLabel('Guidance for the agents').count()).toBe(0);
    await comment(2, 'Say shwmae.');
    await page.reload();
    await press(/^Approve/);
    await see('“Approve” would drop your note and 2 comments.');
    await audit('comments');

    await page.context().setOffline(true);
    await press('Send 2 comments as one revision');
    await see('Nightyard does not answer', page.locator('.send-comments'));
    await page.context().setOffline(false);
    await see('The connection is back.');
    await shown('Nightyard does not answer').waitFor({ state: 'detached' });
    build.model.script.implementer = change({ [quoted]: 'shwmae\n' });
    const { id: first } = await build.card('approval');
    await press('Send 2 comments as one revision');
    const { cards } = await build.until(({ cards }) => cards.some(({ id }) => id !== first));
    const [{ note }] = await world.sql(
      `select body -> 'answer' ->> 'note' as note from cards where build = $1 and id = $2`,
      [build.id, first],
    );
    expect(note).toBe(
      `Be brief.\n\nOn line 2 of ${quoted}:\n> hello 1\nSay shwmae.\n\nOn line 10 of ${quoted}:\n> hello 9\nToo many.`,
    );
    expect(build.model.of('implementer').at(-1).text).toContain('Say shwmae.');

    // A draft outlives a card that is answered elsewhere.
    const again = page.getByRole('article', { name: `Card ${cards[0].id} ` }).getByRole('textbox');
    expect([await again.inputValue(), await page.locator('.comment').count()]).toEqual(['', 0]);
    await again.fill('One more thing.');
    await build.answer('approval', 'approve');
    await see('done, with gaps', page.locator('.heading'));
    await see('2 of 4 tasks skipped', page.locator('.heading'));
    await see('One more thing.', page.locator('.quoted').locator('..'));
    await audit('ended');
    await press('Discard');
    await shown('Your drafts').waitFor({ state: 'detached' });

    await page.setViewportSize(PHONE);
    await follow('Overview');
    await page.locator('.wagon').first().waitFor();
    const edges = await page
      .locator('.wagon')
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    expect(new Set(edges).size).toBe(1);
    expect(edges[0]).toBeLessThan(PHONE.width);
    await audit('graph');
    await follow('All builds');
    await see('2 of 4 tasks skipped', page.locator('.morning'));
    expect((await page.locator('main h2').allTextContents()).slice(-2)).toEqual([
      expect.stringMatching(/^Ended/),
      'Reviews',
    ]);
    await page.locator('code', { hasText: /^nightyard lessons merge$/ }).waitFor();
    await audit('board');
  });

  test('and states stay true while the endpoint or the worker does not answer', async ({ world }) => {
    world.ownHome();
    const held = gate();
    const build = await world.start({
      goal: `Serve tea\n\n${'Slowly. '.repeat(2000)}`,
      tasks: [task('A')],
      budget: 0.0001,
      script: { implementer: refuse(503, { message: 'Busy.' }, SOON) },
    });
    const { page, pids, dashboard, see, shown, press, follow, audit } = await visit(world, build);
    world.cleanups.push(() => process.kill(pids.worker, 'SIGCONT'));

    const cap = page.getByLabel('New cap');
    await cap.fill('lots');
    await cap.press('Enter');
    await see('Give the new cap as a number');
    expect(await page.getByRole('article').locator('textarea').count()).toBe(0);
    await cap.fill('3');
    await page.reload();
    process.kill(pids.worker, 'SIGSTOP');
    await cap.press('Enter');
    await see('Sending…');
    await audit('budget');
    process.kill(pids.worker, 'SIGCONT');
    await see('1 build is held up');
    await see(/^Waiting since \d\d:\d\d:\d\d for .*Busy/);
    await see(/ of \$3\.00/);
    expect(await page.locator('main').innerText()).not.toMatch(/running|Nothing needs you/);
    await audit('held up');
    const read = async (route) => (await fetch(dashboard.replace('/?', `/api/${route}`))).json();
    expect(JSON.stringify(await read('board?'))).not.toContain('Slowly');
    expect(await read('builds?goalLength=9&')).toMatchObject([{ id: build.id, goal: 'Serve tea' }]);
    expect(await read('builds?')).toMatchObject([{ goal: (await build.status()).goal }]);

    await follow('Serve tea');
    await see(/^held up$/, page.locator('.heading'));
    await new Promise((resolve) => {
      build.model.script.implementer = () => {
        resolve();
        return held.after({ text: 'Hm.' })();
      };
    });
    await page.locator('.wagon').click();
    await press('Pause');
    await see(/^pausing$/, page.locator('.chosen'));
    expect(await page.locator('.chosen').innerText()).not.toMatch(/running|0 attempts/);
    await audit('pausing');

    process.kill(pids.worker, 'SIGSTOP');
    await press('Cancel build');
    await press('Yes, cancel it');
    await see(/^cancelling$/, page.locator('.heading'));
    await see(/^cancelling$/, page.locator('.wagon'));
    await shown('Pause').waitFor({ state: 'detached' });
    process.kill(pids.worker, 'SIGCONT');
    await see(/^cancelled$/, page.locator('.heading'));
  });

  test('keep what was not confirmed, and never offer it to the next card', EXTRA, async ({ world }) => {
    world.ownHome();
    const script = { 'implementer F1': change({ 'src/A.txt': `${long('A try 1')}more\n` }) };
    const build = await world.run({ tasks: [task('A')], profile: 'supervised', script });
    const { page, see, press, follow } = await visit(world, build);
    await follow('Add a file');
    await follow('Changes');
    await press('Comment on line 2 of src/A.txt');
    await page.keyboard.type('Say more.');
    const note = page.getByLabel('Note for “Revise”');
    await note.fill('Be kind.');

    // The server gives up after a minute, so its reply is made here. The answer then arrives after all.
    const error = 'The build did not confirm this.';
    await page.route('**/cards/c1', (route) => route.fulfill({ status: 500, json: { error } }));
    const sent = page.waitForRequest('**/cards/c1');
    await press('Send 1 comment as one revision');
    await see(error);
    await page.reload();
    expect(await note.inputValue()).toBe('Be kind.');
    await build.answer('approval', 'revise', { note: (await sent).postDataJSON().note });

    await page.getByRole('article', { name: 'Card c2 ' }).waitFor();
    await see('+more');
    expect([await note.inputValue(), await page.locator('.comment, .comments').count()]).toEqual(['', 0]);
    expect(await page.locator('.quoted').allInnerTexts()).toEqual([
      'Be kind.',
      'On line 2 of src/A.txt:\n> A try 1 1\nSay more.',
    ]);
    await press(/^Approve/);
    await see(/^done$/, page.locator('.heading'));
  });
});
