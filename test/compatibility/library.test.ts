import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import * as library from 'nightyard';
import { expect, onTestFinished, test } from 'vitest';
import { fixturePath, releasesWith } from '../support/fixtures.js';

const RELEASES = releasesWith('declarations');

/** Makes a folder in which the declarations' imports of other packages resolve. */
function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'nightyard-types-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  return folder;
}

/** The names that an index.d.ts exports. Those that are not only types are classes. */
const exportsOf = (folder) =>
  [...readFileSync(join(folder, 'client/index.d.ts'), 'utf8').matchAll(/^export (type )?\{(.*)\}/gm)].flatMap(
    ([, onlyTypes, list]) =>
      list
        .split(',')
        .filter((item) => item.trim())
        .map((item) => ({ name: item.trim().split(' ').at(-1), isValue: !onlyTypes && !/type /.test(item) })),
  );

/** Has tsc compare each export of the released declarations with the current ones, and returns its complaints. */
function compare(released, current) {
  const checks = exportsOf(released).flatMap(({ name, isValue }) => {
    // Programs write options and plans, and they read everything else.
    const flow = /Options$|^Plan$/.test(name) ? 'in' : 'out';
    return [
      `Breaks<Old.${name}, New.${name}, '${name}', '${flow}'>`,
      ...(isValue ? [`ConstructorBreaks<typeof Old.${name}, typeof New.${name}, '${name}'>`] : []),
    ];
  });
  const program = [
    `import type * as Old from ${JSON.stringify(join(released, 'client/index.js'))};`,
    `import type * as New from ${JSON.stringify(join(current, 'client/index.js'))};`,
    `import type { Breaks, ConstructorBreaks } from ${JSON.stringify(resolve('test/compatibility/breaks.js'))};`,
    // If there are breaks, the assignment fails, and tsc's message lists them all.
    ...checks.map((check) => `{ const _: [${check}] extends [never] ? 0 : [\`\${${check}}\`] = 0; }`),
  ];
  const folder = scratchFolder();
  writeFileSync(join(folder, 'program.ts'), program.join('\n'));
  const options = '--noEmit --strict --skipLibCheck --noErrorTruncation --module nodenext --target es2023 --types node';
  const tsc = spawnSync(resolve('node_modules/.bin/tsc'), [...options.split(' '), 'program.ts'], {
    cwd: folder,
    encoding: 'utf8',
  });
  return { status: tsc.status, complaints: tsc.stdout + tsc.stderr };
}

test.for(RELEASES)('a program written for release %s still type-checks and finds its imports', (release) => {
  const released = fixturePath(release, 'declarations');
  expect(compare(released, resolve('dist'))).toEqual({ status: 0, complaints: '' });
  const values = exportsOf(released).filter(({ isValue }) => isValue);
  expect(Object.keys(library)).toEqual(expect.arrayContaining(values.map(({ name }) => name)));
});

test('the comparison finds what was removed or changed, and lets additions and private names pass', () => {
  const released = fixturePath('0.1.0-688b044', 'declarations');
  const changed = join(scratchFolder(), 'changed');
  cpSync(released, changed, { recursive: true });
  const edit = (file, old, replacement) => {
    const text = readFileSync(join(changed, file), 'utf8');
    expect(text).toContain(old);
    writeFileSync(join(changed, file), text.replace(old, replacement));
  };

  edit('client/nightyard.d.ts', 'private readonly say', 'private readonly onProgress');
  edit('client/nightyard.d.ts', 'pause(id: string)', 'archive(): void; pause(id: string, why?: string)');
  edit('client/options.d.ts', 'goal?: string;', 'goal?: string; agent?: string;');
  edit('workflows/schemas/status.d.ts', 'export interface Status {', 'export interface Status { agent: string;');
  edit('workflows/schemas/vocabulary.d.ts', "'intake' |", "'intake' | 'triage' |");
  expect(compare(released, changed)).toEqual({ status: 0, complaints: '' });

  edit('client/index.d.ts', 'type { Diagnosis }', 'type { Diagnosis as Finding }');
  edit('client/nightyard.d.ts', 'steer(id', 'guide(id');
  edit('client/nightyard.d.ts', 'resume(id: string)', 'resume(id: string, why: string)');
  edit('client/nightyard.d.ts', 'cancel(id: string)', 'cancel(id: number)');
  edit('client/nightyard.d.ts', 'diff(id: string): Promise<string>', 'diff(id: string): Promise<string | null>');
  edit('client/options.d.ts', 'saveAllow?', 'keepAllow?');
  edit('client/learning/tasks.d.ts', 'includeProposals?', 'withProposals?');
  edit('client/design/context.d.ts', 'constructor(repo?', 'constructor(repo');
  edit('workflows/schemas/vocabulary.d.ts', "'survey'", "'review'");
  const { complaints } = compare(released, changed);
  for (const complaint of [
    "has no exported member 'Diagnosis'",
    'Nightyard.steer is gone',
    'Nightyard.resume.arguments.1 is now required',
    'Nightyard.cancel.arguments.0 no longer takes a string',
    'Nightyard.diff() can be of another kind',
    'StartOptions.saveAllow is gone',
    'Tasks.list.arguments.0.includeProposals is gone',
    'new DesignContext.arguments.0 is now required',
    'Status.phase no longer gives survey',
  ])
    expect(complaints).toContain(complaint);
});
