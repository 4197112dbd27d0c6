import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DesignContext } from 'nightyard';
import { describe, expect } from 'vitest';
import { dropDraft, readDraft, saveDraft } from '../../client/design/draft.js';
import { addUpload } from '../../client/design/uploads.js';
import { faultsIn, lossesIn } from '../../core/design/check.js';
import { disagreements, ignoreDisagreements } from '../../core/design/disagreements.js';
import { designDraft, productDraft } from '../../core/design/drafts.js';
import { owe, owedEdits, parseEdits, settleOwed, stage } from '../../core/design/edits.js';
import { fieldsOf, readRecords, statementsOf } from '../../core/design/records.js';
import { acceptRevision, proposeRevision, undoRevision } from '../../core/design/revisions.js';
import { firstStatedIn } from '../../core/design/stated.js';
import { isMedia } from '../../core/design/store.js';
import { adopt, applyToStore, removeMedium } from '../../dist/client/design/changes.js';
import { proposals, submitInterview } from '../../dist/client/design/interview.js';
import { DESIGN, GERMAN, PRODUCT, project } from '../support/design.js';
import { test } from '../support/world.js';

// Two modules come from dist/, since the bundled fonts that they copy are there.

const OWN = { 'DESIGN.md': DESIGN, 'PRODUCT.md': PRODUCT };
const PRIMARY = 'cue.palette.primary';
const FONT = Buffer.from('wOF2 and so on');

const fields = (store) => fieldsOf(readRecords(store));
const rewrite = (store, name, change) => writeFileSync(join(store.project, name), change(store.documents()[name]));

/** A project whose documents Nightyard drafted. */
function interviewed(world, answers = {}, name = 'project') {
  const store = project(world, {}, name);
  saveDraft(store, { answers: { purpose: 'Lend tools', tone: 'Warm', ...answers } });
  submitInterview(store, proposals(store)[0].name);
  return store;
}

describe('the interview', () => {
  test.for([
    ['| `--color-primary` | `#0A7D3B` | Buttons |', { [PRIMARY]: '#0a7d3b' }],
    [
      '---\ncolors:\n  primary: "#123"\n  on_primary: "#fff"\n---\n',
      { [PRIMARY]: '#112233', 'cue.palette.onPrimary': '#ffffff' },
    ],
    [
      'We use #111111 for text and #fafafa for the background.',
      { 'cue.palette.text': '#111111', 'cue.palette.background': '#fafafa' },
    ],
    [
      '## Fonts\nHeadings use Zilla Slab. Body text is **Source Sans 3**.',
      { 'cue.fonts.display.family': 'Zilla Slab', 'cue.fonts.text.family': 'Source Sans 3' },
    ],
    ['# Design\r\n\r\n- **Tone:** dry\r\n\r\nSee issue #123 on text, and [cards](#add).', { 'answers.tone': 'dry' }],
    [
      '\uFEFF---\r\ntypography:\r\n  h1:\r\n    fontSize: 3rem\r\n    fontFamily: Public Sans\r\n  body-md:\r\n    fontFamily: "Lora"\r\n---\r\n',
      { 'cue.fonts.display.family': 'Public Sans', 'cue.fonts.text.family': 'Lora' },
    ],
    ['## Type\n- Headings are Title Case.\n- Headings: Syne', { 'cue.fonts.display.family': 'Syne' }],
    [
      '| Danger text | #b00020 |\n| Card border | #e5e5e5 | Around cards |\n--primary-hover: #333;\n| Text | #111 | #eee |',
      { 'cue.palette.text': '#111111' },
    ],
    [
      '## Users\n### Archivists\nThey scan.\n### Visitors\nThey browse.\n## Prices\nNone.',
      { 'answers.audience': '### Archivists\n\nThey scan.\n\n### Visitors\n\nThey browse.' },
    ],
  ])('reads %j', ([text, stated]) => expect(firstStatedIn({ 'DESIGN.md': text })).toEqual(stated));

  test("starts from the owner's documents, and owes them nothing if all is kept", ({ world }) => {
    const store = project(world, OWN);
    expect(readDraft(store)).toMatchObject({
      answers: { name: 'Toolshed', purpose: 'Borrow a tool from a neighbour.', tone: 'Plain and neighbourly.' },
      fonts: { display: 'Zilla Slab', text: 'Inter' },
    });
    for (const { palette, motion } of proposals(store))
      expect([[palette.primary, palette.accent].includes('#0a7d3b'), motion]).toEqual([
        true,
        'Nothing moves unless it is touched.',
      ]);
    submitInterview(store, null);
    expect([store.documents(), owedEdits(store), disagreements(store)]).toEqual([OWN, {}, {}]);
    expect(fields(store)).toMatchObject({ [PRIMARY]: '#0a7d3b', 'cue.fonts.text.family': 'Inter' });
  });

  test('uses an uploaded font for either face, though the direction is kept', ({ world }) => {
    const store = interviewed(world);
    const { display } = readRecords(store).cue.fonts;
    addUpload(store, 'font', 'Own Face.woff2', FONT);
    expect(readDraft(store).fonts).toEqual({ display: 'Own Face', text: '' });
    saveDraft(store, { fonts: { display: '', text: 'Own Face' } });
    submitInterview(store, null);
    expect(readRecords(store).cue.fonts).toEqual({
      display,
      text: { family: 'Own Face', file: 'fonts/Own-Face.woff2', weight: 400 },
    });
    expect(owedEdits(store)['cue.fonts.text.family'].value).toBe('Own Face');
  });

  test('keeps applied edits in another direction, unless the owner lets them go', ({ world }) => {
    const store = interviewed(world);
    const edits = { [PRIMARY]: '#123456', 'cue.motion': 'None', 'cue.fonts.display.family': 'Syne' };
    for (const [field, value] of Object.entries(edits)) stage(store, field, value);
    applyToStore(store);
    submitInterview(store, proposals(store)[3].name);
    expect([fields(store), store.paths()]).toMatchObject([edits, expect.arrayContaining(['fonts/syne.woff2'])]);
    saveDraft(store, { keep: ['cue.motion'] });
    submitInterview(store, proposals(store)[4].name);
    expect([fields(store)[PRIMARY] === '#123456', fields(store)['cue.motion']]).toEqual([false, 'None']);
  });
});

describe('edits', () => {
  test('remove a logo, and a font once it is out of use', ({ world }) => {
    const store = interviewed(world);
    addUpload(store, 'font', 'Own.woff2', FONT);
    addUpload(store, 'asset', 'logo.svg', Buffer.from('<svg></svg>'));
    stage(store, 'cue.fonts.text.family', 'Own');
    stage(store, 'cue.logo', 'assets/logo.svg');
    applyToStore(store);
    expect(() => removeMedium(store, 'fonts/Own.woff2')).toThrow(/is the text font. Choose another/);
    stage(store, 'cue.fonts.text.family', 'Figtree');
    applyToStore(store);
    for (const path of ['fonts/Own.woff2', 'assets/logo.svg']) removeMedium(store, path);
    expect([store.paths().filter((path) => /Own|logo/.test(path)), fields(store)['cue.logo']]).toEqual([[], '']);
  });

  test('keep every request, and what release 0.1.0 owed', ({ world }) => {
    const face = (family) => JSON.stringify({ family, file: 'fonts/a.woff2', weight: 400 });
    const owed = JSON.stringify({ 'Text face': { original: face('Inter'), value: face('Syne') } });
    const store = project(world, { ...OWN, 'runtime/owed.json': owed });
    for (const request of ['One', 'Two']) {
      stage(store, 'request', request);
      applyToStore(store);
    }
    expect(Object.values(owedEdits(store)).map(({ value }) => value)).toEqual(['Syne', 'One', 'Two']);
    expect(owedEdits(store)['cue.fonts.text.family'].original).toBe('Inter');
    const first = parseEdits({ 'Text face': { original: '', value: face('Syne') } });
    expect(Object.values(first).map(({ value }) => value)).toEqual(['Syne', 'fonts/a.woff2', '400']);
  });

  test('are settled alike when a crash has that repeated', ({ world }) => {
    const store = interviewed(world);
    stage(store, 'answers.tone', 'Dry');
    stage(store, 'request', 'One');
    applyToStore(store);
    const done = owedEdits(store);
    stage(store, 'request', 'Two');
    applyToStore(store);
    for (const _ of [1, 2]) settleOwed(store, done);
    expect(Object.values(owedEdits(store))).toEqual([{ original: '', value: 'Two' }]);
  });
});

describe("the check of an agent's documents", () => {
  const edits = { [PRIMARY]: { original: '#0a7d3b', value: '#aa2211' } };
  const good = DESIGN.replace('#0a7d3b', '#AA2211');
  const rewrites = (after, before = DESIGN) => [{ name: 'DESIGN.md', before, after }];
  const faults = (after, more = {}) => faultsIn(rewrites(after), { ...edits, ...more }, []).join('\n');
  const request = { 'request.1': { original: '', value: 'Drop the motion' } };

  test.for([
    ['no edit', DESIGN, /No document gives Primary.*still has the old Primary/s],
    ['the old value beside the new', `${DESIGN}\nPrimary: #aa2211\n`, /still has the old Primary/],
    [
      'the value under another label',
      `${DESIGN.replace('#0a7d3b', '#000000')}\nAccent: #aa2211`,
      /No document gives Primary/,
    ],
    ['a rewrite', '# Design\n\nPrimary: #aa2211\n', /lost the owner's line "Our founder/],
    ['one lost line', good.replace('Nothing moves unless it is touched.', ''), /lost the owner's line "Nothing moves/],
    ['one lost word', good.replace('we still follow', 'we follow'), /lost the owner's line "Our founder/],
    ["the loss of the value's own sentence", good.replace(/, the deep.*/, ''), /lost the owner's line "- Primary/],
  ])('refuses %s', ([, after, fault]) => expect(faults(after)).toMatch(fault));

  test('allows additions, new wrapping and a reworded line, which it reports', () => {
    const reworded = good.replace('deep green', 'deep red');
    for (const after of [good, reworded, good.replace('by hand, and', 'by hand in May,\nand'), `${good}\nMore.`])
      expect(faults(after)).toBe('');
    expect([good, reworded].map((after) => lossesIn(rewrites(after), edits).length)).toEqual([0, 1]);
  });

  test('lets a request remove the lines that the agent names, but no others and not most of a document', () => {
    const asked = (after, ...requested) => faultsIn(rewrites(after), { ...edits, ...request }, [], { requested });
    const still = good.replace(/## Motion.*/s, '');
    expect(asked(still, '## Motion')).toEqual([]);
    expect(asked(still, '## Typography')).toHaveLength(2);
    expect(asked(still.replace(/Our founder.*/, ''), '## Motion')).toEqual([expect.stringMatching(/"Our founder/)]);
    expect(asked(`Primary: #aa2211\n${'Filler. '.repeat(99)}`).join()).toMatch(/"Our founder/);
    expect(asked('Primary: #aa2211', '# Toolshed design notes').join()).toMatch(/lost most of its text/);
    expect(faultsIn(rewrites(still), edits, [], { requested: ['## Motion'] })).toHaveLength(2);
  });

  test('misses neither a line of marks nor a short row that held the old value', () => {
    const more = '```\n|---|---|\n| Links | #0a7d3b |\n';
    expect(faultsIn(rewrites(`${good}|---|---|---|\n`, DESIGN + more), edits, [])).toEqual([
      expect.stringContaining('line "```"'),
      expect.stringContaining('line "| Links'),
    ]);
  });

  test('lets a colour and a font be replaced under labels that are not English', () => {
    const unknown = {
      [PRIMARY]: { original: '', value: '#aa2211' },
      'cue.fonts.display.family': { original: '', value: 'Syne' },
    };
    const after = GERMAN.replace('#0a7d3b', '#aa2211').replace('Zilla Slab', 'Syne');
    expect(faultsIn(rewrites(after, GERMAN), unknown, [])).toEqual([]);
    expect(lossesIn(rewrites(after, GERMAN), unknown)).toHaveLength(2);
    expect(faultsIn(rewrites(after.replace('#b45309', '#000000'), GERMAN), unknown, [])).toHaveLength(1);
  });

  test('lets an old value stay where it means something else', () => {
    const line = 'Our rival uses #0a7d3b.';
    const both = rewrites(`${good}${line}`, `${DESIGN}${line}`);
    expect([
      faultsIn(both, edits, []).length,
      faultsIn(both, edits, [], { unrelated: [line] }),
      faultsIn(both, edits, ['#0a7d3b']),
    ]).toEqual([1, [], []]);
  });

  test('sees through two values that trade places, and a word that another answer has too', () => {
    const swap = {
      'cue.fonts.display.family': { original: 'Zilla Slab', value: 'Inter' },
      'cue.fonts.text.family': { original: 'Inter', value: 'Zilla Slab' },
    };
    expect(faultsIn(rewrites(DESIGN), swap, ['Inter', 'Zilla Slab'])).toHaveLength(2);
    const tone = { 'answers.tone': { original: 'Warm', value: 'Calm' } };
    expect(faultsIn(rewrites('Warm\n\nCalm', 'Warm'), tone, ['Calm', 'A warm look'])).toEqual([
      expect.stringMatching(/old Tone/),
    ]);
  });

  test('finds an old sentence inside a paragraph', () => {
    const purpose = {
      'answers.purpose': { original: 'Borrow a tool', value: 'Lend' },
      'cue.motion': { original: 'nothing moves unless touched', value: 'Fades' },
    };
    const before = 'Here you borrow a tool, and nothing moves unless touched.';
    expect(faultsIn(rewrites(`${before}\nLend. Fades.`, before), purpose, [])).toEqual([
      expect.stringMatching(/old Motion/),
    ]);
  });

  test('finds prose in a script without spaces', () => {
    const tone = { 'answers.tone': { original: '温暖', value: '冷静' } };
    const check = (after) => faultsIn(rewrites(after, '我们的语气是温暖的。'), tone, []).length;
    expect([check('我们的语气是冷静的。'), check('我们的语气是温暖的。')]).toEqual([0, 1]);
  });

  test("accepts Nightyard's own drafts for any other direction", ({ world }) => {
    const store = interviewed(world);
    for (let round = 1; round < 5; round++) {
      saveDraft(store, { round, answers: { tone: `Tone ${round}`, audience: round % 2 ? 'Tenants' : '' } });
      submitInterview(store, proposals(store)[round % 6].name);
      const records = readRecords(store);
      const drafts = {
        'DESIGN.md': designDraft(records, store.paths().filter(isMedia)),
        'PRODUCT.md': productDraft(records),
      };
      const all = Object.entries(drafts).map(([name, after]) => ({ name, before: store.documents()[name], after }));
      expect(faultsIn(all, owedEdits(store), Object.values(statementsOf(records)))).toEqual([]);
      for (const { name, after } of all) rewrite(store, name, () => after);
      store.remove('runtime/owed.json');
      expect(disagreements(store)).toEqual({});
    }
  });
});

test('a revision is written only as it was shown, and is undone only if that loses nothing', ({ world }) => {
  const store = project(world, OWN);
  const edits = { 'answers.tone': { original: 'Plain', value: 'Grand' } };
  const after = PRODUCT.replace('Plain', 'Grand');
  owe(store, edits);
  proposeRevision(store, { batch: 'a', edits, documents: [{ name: 'PRODUCT.md', before: PRODUCT, after, diff: '' }] });
  expect(() => acceptRevision(store, 'b')).toThrow(/no longer proposed/);
  for (const [act, from, to, owed] of [
    [acceptRevision, PRODUCT, after, {}],
    [undoRevision, after, PRODUCT, edits],
  ]) {
    rewrite(store, 'PRODUCT.md', (text) => `${text}Mine.`);
    expect(() => act(store, 'a')).toThrow(/You have changed PRODUCT.md since/);
    rewrite(store, 'PRODUCT.md', () => from);
    act(store, 'a');
    expect([store.documents()['PRODUCT.md'], owedEdits(store)]).toEqual([to, owed]);
  }
});

describe('a disagreement', () => {
  test('is noticed after a change by hand, in an export and in its import', async ({ world }) => {
    const store = interviewed(world, { constraints: 'Our brand colour is #064420' });
    expect([fields(store)[PRIMARY], disagreements(store)]).toEqual(['#064420', {}]);
    rewrite(store, 'DESIGN.md', (text) => text.replace('`#064420`', '`#112233`'));
    expect(disagreements(store)).toEqual({ [PRIMARY]: { original: '#112233', value: '#064420' } });
    const exported = await new DesignContext(store.project).export();
    const imported = await new DesignContext(project(world, {}, 'other').project).import(exported.bundle);
    for (const { warnings } of [exported, imported])
      expect(warnings).toEqual(['The documents and the store disagree on: Primary.']);

    ignoreDisagreements(store);
    expect(disagreements(store)).toEqual({});
    rewrite(store, 'DESIGN.md', (text) => text.replace('#112233', '#445566'));
    adopt(store, PRIMARY);
    expect([fields(store)[PRIMARY], disagreements(store)]).toEqual(['#445566', {}]);
    rewrite(store, 'PRODUCT.md', (text) => text.replace('Warm', 'Stern'));
    rewrite(store, 'DESIGN.md', (text) => text.replace(/Headings: [^,]+/, 'Headings: Lora'));
    expect(Object.values(disagreements(store)).map(({ original }) => original)).toEqual(['Stern', 'Lora']);
  });
});

test('an import deletes no draft or upload, and creates no folder', async ({ world }) => {
  const { bundle } = await new DesignContext(interviewed(world).project).export();
  await expect(new DesignContext(world.path('mistyped')).import(bundle)).rejects.toThrow(/There is no folder/);
  expect(existsSync(world.path('mistyped'))).toBe(false);
  const store = project(world, {}, 'other');
  for (const work of [
    () => saveDraft(store, { answers: { tone: 'Dry' } }),
    () => addUpload(store, 'font', 'a', FONT),
  ]) {
    work();
    await expect(new DesignContext(store.project).import(bundle)).rejects.toThrow(/unfinished interview/);
    dropDraft(store);
  }
  expect((await new DesignContext(store.project).import(bundle)).written).toEqual(['DESIGN.md', 'PRODUCT.md']);
});
