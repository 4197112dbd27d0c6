import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DesignContext, InputError } from 'nightyard';
import { describe, expect } from 'vitest';
import { AA, contrast, TEXT_PAIRS } from '../../client/design/contrast.js';
import { propose } from '../../client/design/directions/propose.js';
import { FONTS, licenceOf } from '../../client/design/directions/typefaces.js';
import { readDraft, saveDraft } from '../../client/design/draft.js';
import { applyStaged, owe, owedEdits, settleOwed, stage, stagedEdits } from '../../core/design/edits.js';
import { STORE } from '../../core/design/store.js';
import { filesBelow } from '../../core/system/files.js';
import { project } from '../support/design.js';
import { test } from '../support/world.js';

describe('the store', () => {
  test('shows a model all that a person wrote, and follows no link', ({ world }) => {
    expect(project(world, { 'PRODUCT.md': 'Alone' }, 'bare').snapshot()).toBeNull();
    const store = project(world, {
      'context.json': '{"mascot": "otter"}',
      'answers.json': '{"tone": "dry",',
      'assets/logo.png': 'png',
      'runtime/draft.json': 'unsent',
      'DESIGN.md': 'Our rules',
    });
    writeFileSync(world.path('private'), 'private');
    for (const path of ['PRODUCT.md', `${STORE}/cue.json`, `${STORE}/assets/link`])
      symlinkSync(world.path('private'), join(store.project, path));
    symlinkSync(world.folder, join(store.folder, 'fonts'));
    const { text, files } = store.snapshot();
    expect(text).toMatch(/otter.*dry.*assets\/logo.png.*Our rules/s);
    expect(text).not.toMatch(/private|unsent/);
    expect(Object.keys(files)).toEqual(['assets/logo.png']);
    expect(() => store.write('fonts/a.woff2', 'x')).toThrow(/not a plain folder/);
    expect(store.writeDocument('PRODUCT.md', Buffer.from('new'), null)).toBe(false);
  });

  test('keeps a first original, unknown keys, and a broken file', ({ world }) => {
    const store = project(world, { 'answers.json': '{"tone": "dry", "name": "A", "mine": 1}', 'cue.json': '{' });
    for (const value of ['wet', 'damp']) stage(store, 'answers.tone', value);
    for (const value of ['B', 'A']) stage(store, 'answers.name', value);
    expect(stagedEdits(store)).toEqual({ 'answers.tone': { original: 'dry', value: 'damp' } });
    expect(() => applyStaged(store)).toThrow(/cue.json is not valid JSON/);
    store.remove('cue.json');
    applyStaged(store);
    expect(JSON.parse(`${store.read('answers.json')}`)).toEqual({ tone: 'damp', name: 'A', mine: 1 });
    expect([stagedEdits(store), `${store.read('.gitignore')}`]).toEqual([{}, '/runtime/\n/exports/\n']);
  });

  test('lets no stale draft undo an edit, and still owes what changed during a batch', ({ world }) => {
    const store = project(world, { 'answers.json': '{"tone": "dry"}', 'DESIGN.md': 'Ours' });
    saveDraft(store, { answers: { tone: 'warm', name: 'A' } });
    stage(store, 'answers.tone', 'stern');
    applyStaged(store);
    expect(readDraft(store).answers).toMatchObject({ tone: 'stern', name: 'A' });

    const shown = owedEdits(store);
    owe(store, { 'answers.tone': { original: 'stern', value: 'grim' } });
    settleOwed(store, shown);
    expect(owedEdits(store)).toEqual({ 'answers.tone': { original: 'stern', value: 'grim' } });
  });
});

describe('directions', () => {
  const blank = { name: 'A', purpose: 'B', audience: '', tone: '', constraints: '', memorable: '' };
  const six = (answers, more = {}) => propose({ project: '/a', answers: { ...blank, ...answers }, round: 0, ...more });

  test('differ from each other and between projects, and always meet AA', () => {
    expect(six({})).toEqual(six({}));
    expect(six({}, { project: '/b' })).not.toEqual(six({}));
    for (let round = 0; round < 60; round++) {
      const directions = six({ tone: round % 2 ? 'calm' : 'purple' }, { round });
      for (const part of [({ style }) => style, ({ name }) => name.split(' ')[0], ({ fonts }) => fonts.display.family])
        expect(new Set(directions.map(part)).size).toBe(6);
      const ratios = directions.flatMap(({ palette }) => TEXT_PAIRS.map(([a, b]) => contrast(palette[a], palette[b])));
      expect(Math.min(...ratios)).toBeGreaterThanOrEqual(AA);
    }
  });

  test('follow the tone, a named colour and an uploaded font', () => {
    const directions = six(
      { tone: 'Elegant, not playful', constraints: 'Our green' },
      { fonts: { display: { family: 'Own Face' } } },
    );
    expect(directions[0]).toMatchObject({ name: 'Fern Salon', fonts: { display: { family: 'Own Face' } } });
    expect(directions.map(({ style }) => style)).not.toContain('playground');
  });

  test('are built on a brand colour, exactly, and still meet AA', () => {
    for (const [round, brand] of ['#0a7d3b', '#ffd400', '#777777', '#000080', '#ff0000'].entries())
      for (const { palette } of six(
        { constraints: `Never #00ffff. Our brand colour is ${brand.toUpperCase()}` },
        { round },
      )) {
        expect([palette.primary, palette.accent]).toContain(brand);
        expect(Object.values(palette)).not.toContain('#00ffff');
        expect(Math.min(...TEXT_PAIRS.map(([a, b]) => contrast(palette[a], palette[b])))).toBeGreaterThanOrEqual(AA);
      }
    expect(six({ constraints: 'Our brand colour is #0a7d3b' }).map(({ name }) => name.split(' ')[0])).toEqual(
      Array(6).fill('Fern'),
    );
  });

  test("come with their fonts' own licences", () => {
    for (const [id, [, notice]] of Object.entries(FONTS)) {
      const own = readFileSync(`node_modules/@fontsource-variable/${id}/LICENSE`, 'utf8');
      expect(own.replace(/(?<=^.*) \S+\.ttf:.*/, '')).toBe(licenceOf(id));
      expect(own.startsWith(notice)).toBe(true);
    }
  });
});

describe('a bundle', () => {
  const FILES = {
    'context.json': '{"schemaVersion":1,\r\n"odd": "é"}',
    'answers.json': '{"purpose": "Lend tools"}',
    'assets/deep/logo.png': randomBytes(3000),
    'runtime/draft.json': '{}',
    'DESIGN.md': 'Ours\r\n',
    'PRODUCT.md': 'Theirs',
  };

  test('rebuilds the store byte for byte, with no stack, and replaces no document', async ({ world }) => {
    const from = project(world, FILES);
    const to = project(world, { 'assets/old.png': 'old', 'PRODUCT.md': 'Mine' }, 'other');
    const { markdown, bundle } = await new DesignContext(from.project).export();
    expect(readFileSync(markdown, 'utf8')).toMatch(/Lend tools.*Ours/s);
    const env = { NIGHTYARD_HOME: world.path('unused') };
    const { json } = await world.cli(['design', 'import', bundle, '--repo', to.project, '--json'], { env });
    expect(to.files()).toEqual(from.files());
    expect(to.documents()).toEqual({ 'DESIGN.md': 'Ours\r\n', 'PRODUCT.md': 'Mine' });
    expect(readFileSync(json.backup, 'utf8')).toContain('assets/old.png');
    expect(existsSync(env.NIGHTYARD_HOME)).toBe(false);
  });

  test('that is bad is refused with the cause, and changes nothing', async ({ world }) => {
    const store = project(world, FILES);
    symlinkSync(world.path('nowhere'), join(store.folder, 'fonts'));
    const before = [...filesBelow(world.folder)];
    const holding = (...paths) => ({ schemaVersion: 1, files: paths.map((path) => ({ path, base64: 'YQ==' })) });
    const bad = [
      [{ ...holding('../a'), schemaVersion: 2 }, /schemaVersion 2.*Upgrade/],
      [[], /no schemaVersion/],
      [{ ...holding('a'), more: 'a'.repeat(2 ** 25) }, /too large/],
      ...['../a', '/a', 'assets/../../a', 'a\\b', 'C:/a', 'Runtime/a', '.gitignore', '.git/config'].map((path) => [
        holding('answers.json', path),
        /outside the store/,
      ]),
      [holding('a', 'A/b'), /twice/],
      [holding('b', 'fonts/a'), /not a plain folder/],
      [holding('answers.json'), /answers.json in .* is not valid JSON/],
      [holding(), /no files/],
      [{ schemaVersion: 1, files: [{ path: 'a', base64: '?' }] }, /not base64/],
      [{ ...holding('a'), documents: [{ path: 'README.md', base64: '' }] }, /documents/],
    ];
    const file = world.path('bad.json');
    for (const [bundle, cause] of bad) {
      writeFileSync(file, JSON.stringify(bundle));
      const error = await new DesignContext(store.project).import(file).catch((thrown) => thrown);
      expect([error instanceof InputError, error.message]).toEqual([true, expect.stringMatching(cause)]);
    }
    expect([...filesBelow(world.folder)].filter(({ path }) => path !== 'bad.json')).toEqual(before);
  });
});
