import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

/** From the lowest floor up. Folders on one floor may not import each other. */
const FLOORS = [
  ['core/system'],
  ['core/config'],
  ['core/agents', 'core/design', 'core/git', 'core/models', 'core/sandbox'],
  ['core/ledger', 'core/meter'],
  ['core/context', 'core/ecosystems'],
  ['core/learning', 'core/plans', 'core/workspace'],
  ['core/proof', 'core/queue'],
  ['core/reports'],
  ['core/builds', 'core/trackers'],
  ['activities/runtime'],
  ['activities/checks'],
  ['activities/planning', 'activities/tools'],
  ['activities/task'],
  ['activities/roles'],
  ['activities/agent', 'activities/phases'],
  ['activities/outside'],
  ['worker'],
  ['client'],
];
const SHARED = ['workflows/rules', 'workflows/schemas'];
const floorOf = (folder) => FLOORS.findIndex((floor) => floor.includes(folder));

function isAllowed(from, to) {
  if (SHARED.includes(to)) return true;
  if (from.startsWith('workflows/') || to.startsWith('workflows/')) return false;
  return floorOf(to) < floorOf(from) && !(from === 'client' && to.startsWith('activities/'));
}

/** Lints these files with the project's configuration, and returns those that break the rule. */
function lint(rule, files) {
  const root = mkdtempSync(join(tmpdir(), 'nightyard-lint-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  for (const name of ['biome.json', 'biome.imports.jsonc']) copyFileSync(name, join(root, name));
  const { stdout } = spawnSync(
    resolve('node_modules/.bin/biome'),
    ['lint', '--vcs-enabled=false', '--reporter=github', '--max-diagnostics=none'],
    { cwd: root, encoding: 'utf8' },
  );
  return [...stdout.matchAll(new RegExp(`${rule},file=([^,]+)`, 'g'))]
    .map(([, path]) => path.replace(/^.*nightyard-lint-\w+\//, ''))
    .sort();
}

const foldersIn = (parent) =>
  readdirSync(parent, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? `${parent}/${entry.name}` : [],
  );

test('the linter lets a folder import only the floors below it', () => {
  const folders = [...FLOORS.flat(), ...SHARED, 'workflows/phases'];
  const imports = folders.flatMap((from) =>
    folders.filter((to) => to !== from).map((to) => ({ from, to, file: `${from}/to-${to.replace('/', '-')}.ts` })),
  );
  const files = imports.map(({ from, to, file }) => [file, `export { x } from '${relative(from, to)}/x.js';\n`]);
  const forbidden = imports.filter(({ from, to }) => !isAllowed(from, to)).map(({ file }) => file);

  expect(lint('noRestrictedImports', Object.fromEntries(files))).toEqual(forbidden.sort());
});

test('the linter keeps Temporal out of rules and core/, and Node out of workflows', () => {
  const files = {
    'core/git/temporal.ts': "export { x } from '@temporalio/activity';\n",
    'workflows/phases/node.ts': "export { x } from 'node:fs';\n",
    'workflows/rules/temporal.ts': "export { x } from '@temporalio/workflow';\n",
  };
  expect(lint('noRestrictedImports', files)).toEqual(Object.keys(files));
});

test('the linter forbids an import cycle, even one of types', () => {
  const files = {
    'core/git/a.ts': "import type { B } from './b.js';\nexport type A = B[];\n",
    'core/git/b.ts': "import type { A } from './a.js';\nexport type B = { a: A };\n",
  };
  expect(lint('noImportCycles', files)).toEqual(Object.keys(files));
});

test('every folder of core/ and activities/ has a floor', () => {
  expect(['core', 'activities'].flatMap(foldersIn).filter((folder) => floorOf(folder) < 0)).toEqual([]);
});

test('every source folder says what its boundary is for', () => {
  const folders = ['workflows', 'activities', 'core', 'worker', 'client'].flatMap((top) => [top, ...foldersIn(top)]);
  expect(folders.filter((folder) => !existsSync(`${folder}/README.md`))).toEqual([]);
});
