import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect } from 'vitest';
import { test } from './support/world.js';

test('the linter holds imports to one direction', ({ world }) => {
  const files = {
    'workflows/phases/up.ts': '../../activities/index.js',
    'workflows/rules/impure.ts': '@temporalio/workflow',
    'activities/git/up.ts': '../../worker/worker.js',
    'worker/up.ts': '../client/index.js',
    'worker/down.ts': '../activities/index.js',
  };
  for (const [path, target] of Object.entries(files)) {
    mkdirSync(dirname(world.path(path)), { recursive: true });
    writeFileSync(world.path(path), `export { x } from '${target}';\n`);
  }
  copyFileSync('biome.json', world.path('biome.json'));
  const { stdout } = spawnSync(
    resolve('node_modules/.bin/biome'),
    ['lint', '--vcs-enabled=false', '--reporter=github'],
    { cwd: world.folder, encoding: 'utf8' },
  );

  const refused = [...stdout.matchAll(/noRestrictedImports,file=([^,]+)/g)].map((match) =>
    match[1].replace(`${world.folder}/`, ''),
  );
  expect(refused.sort()).toEqual(Object.keys(files).slice(0, 4).sort());
});
