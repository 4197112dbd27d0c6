import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { architecture, BRIEF } from '../support/large.js';
import { task } from '../support/script.js';
import { test } from '../support/world.js';

test('refs indexes the documents that a folder holds, and names the anchor of a fault', async ({ world }) => {
  const home = world.path('unused-home');
  const repo = world.repo({
    'docs/plans/design-doc.md': Buffer.from(`\ufeff${BRIEF.replaceAll('\n', '\r\n')}`, 'utf16le'),
  });
  const refs = (...args) => world.cli(['refs', ...args], { cwd: `${repo.path}/docs`, env: { NIGHTYARD_HOME: home } });

  const { code, json } = await refs('plans', '--json');
  expect(code).toBe(0);
  expect(json).toMatchObject({
    schema_version: '2.0',
    generated_by: 'nightyard',
    generated_at: expect.stringMatching(/Z$/),
  });
  expect(json.anchors[2]).toEqual({
    file_path: 'docs/plans/design-doc.md',
    anchor: '#features/catalogue',
    topic: 'The catalogue lists every product.',
    line_start: 7,
    line_end: 11,
  });

  repo.write({ 'docs/plans/architecture.md': architecture({ 'Data Model/Entities': null }) });
  expect(await refs('plans')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('docs/plans/architecture.md#data-model/entities is missing'),
  });
  expect(JSON.parse(repo.read('docs/plans/refs.json'))).toEqual(json);
  expect(await refs('.')).toMatchObject({ code: 2, stderr: expect.stringContaining('has no plan document') });
  expect(existsSync(`${home}/stack`)).toBe(false);
});

test('bad context and servers are refused before anything starts', async ({ world }) => {
  writeFileSync(world.path('logo.png'), Buffer.from([0x89, 0x50, 0, 0, 1, 2, 3, 4]));
  mkdirSync(world.path('hidden'));
  writeFileSync(world.path('hidden/.env'), 'KEY=1');
  await world.model();
  const { path: repo } = world.repo();
  const start = (options) => world.yard().start({ goal: 'Build it', repo, ...options });

  await expect(start({ context: [world.path('nope.md')] })).rejects.toThrow(/--context: .*no such file/);
  await expect(start({ context: [world.path('logo.png')] })).rejects.toThrow('Only text can be attached');
  await expect(start({ context: [world.path('hidden')] })).rejects.toThrow('holds no text file');
  await expect(start({ pipeline: 'full', plan: { tasks: [task('A')] } })).rejects.toThrow('Give one');
  await expect(start({ mcpServers: { docs: { args: [] } } })).rejects.toThrow('needs either "command" or "url"');
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the setting's own syntax.
  await expect(start({ mcpServers: { docs: { url: 'http://127.0.0.1/${NOT_SET}' } } })).rejects.toThrow(
    'NOT_SET, which is not set',
  );
});
