import { expect, test } from 'vitest';
import { isAllowed, overlaps } from '../../../workflows/rules/allowed-paths.js';
import { startable } from '../../../workflows/rules/graph.js';

const PATTERNS = [
  '**',
  '*',
  '*.md',
  '**/*.md',
  'src',
  'src/',
  './src/**',
  'src/*',
  'src/**/*.js',
  'src/**.js',
  'src/*/index.js',
  'src/?.js',
  'src/[ab].js',
  'src/[!a].js',
  'src/[^a].js',
  'src/[[:digit:]].js',
  'src/*.{js,ts}',
  'src/{a,lib/b}.js',
  'src/{1..3}.js',
  'src/{a}.js',
  'src/{a,{b,c}}*',
  'src/+(a|b)*.js',
  '!src/*.js',
  'src/\\*.js',
  'src/[a.js',
  'src/{a.js',
  'app/[id]/page.tsx',
  'app/[...slug]/**',
  'app/(shop)/**',
  '**/.*',
  'SRC/*.js',
  'src/é*',
];
const PATHS = [
  'README.md',
  '.env',
  'docs/a.md',
  'src/a.js',
  'src/b.js',
  'src/c.ts',
  'src/2.js',
  'src/*.js',
  'src/{a}.js',
  'src/.hidden/a.js',
  'src/lib/b.js',
  'src/lib/index.js',
  'src/été.js',
  'app/[id]/page.tsx',
  'app/i/page.tsx',
  'app/[...slug]/page.js',
  'app/(shop)/page.tsx',
];

// Running builds replay these answers. If this fails after an upgrade of picomatch or a change to the rule, do not
// update the snapshot: keep the old answers for old histories, and put the new ones behind `patched()`.
test('patterns match and overlap as they did in release 0.1.0', async () => {
  const lines = PATTERNS.flatMap((pattern) => [
    `${pattern} allows ${PATHS.filter((path) => isAllowed([pattern], path)).join(' ')}`.trim(),
    `${pattern} is apart from ${PATTERNS.filter((other) => !overlaps([pattern], [other])).join(' ')}`.trim(),
  ]);
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('allowed-paths.snapshot.txt');
});

test('the scheduler compares the paths of two tasks once, and again only when a list is replaced', () => {
  let reads = 0;
  const counted = (files) =>
    new Proxy(files, {
      get(target, key) {
        reads++;
        return target[key];
      },
    });
  const task = (id, state, files) => ({ id, state, dependsOn: [], files: counted(files) });
  const tasks = [task('A', 'running', ['src/**']), task('B', 'pending', ['src/*.js']), task('C', 'pending', ['docs'])];
  expect(startable(tasks, 4).map(({ id }) => id)).toEqual(['C']);

  reads = 0;
  expect([startable(tasks, 4).map(({ id }) => id), reads]).toEqual([['C'], 0]);

  tasks[0].files = ['src/**', 'docs/a.md'];
  expect(startable(tasks, 4)).toEqual([]);
});
