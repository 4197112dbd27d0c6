import { expect, test } from 'vitest';
import { isAllowed, isAllowedAsGlob, isInside, overlaps } from '../../../workflows/rules/allowed-paths.js';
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
    `${pattern} allows ${PATHS.filter((path) => isAllowedAsGlob([pattern], path)).join(' ')}`.trim(),
    `${pattern} is apart from ${PATTERNS.filter((other) => !overlaps([pattern], [other])).join(' ')}`.trim(),
  ]);
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('allowed-paths.snapshot.txt');
});

test.each([
  ['app/[...slug]/**', 'app/[...slug]/page.js', 'app/other/page.js'],
  ['app/[[...slug]]/*.{js,ts}', 'app/[[...slug]]/page.ts', 'app/[[...slug]]/page.css'],
  ['app/(shop)/[id]/**', 'app/(shop)/[id]/a/b.js', 'app/shop/[id]/a/b.js'],
  ['app/(.)photo/[user-id]/*', 'app/(.)photo/[user-id]/a.js', 'app/(.)photo/[id]/a.js'],
  ['**/[id]/[ab].js', 'app/[id]/a.js', 'app/[id]/c.js'],
  ['app/{[id],[a-z]x}/**', 'app/[id]/a.js', 'app/[slug]/a.js'],
  ['pages/[...all].*', 'pages/[...all].tsx', 'pages/[...any].tsx'],
  ['routes/[id=integer]/+page.*', 'routes/[id=integer]/+page.svelte', 'routes/[id=integer]/page.svelte'],
  ['{{cookiecutter.name}}/**/*.py', '{{cookiecutter.name}}/a/b.py', 'name/a/b.py'],
  ['{a,b}/*.js', '{a,b}/x.js', 'c/x.js'],
  ['api/{id}/{get,put}.ts', 'api/{id}/put.ts', 'api/{id}/post.ts'],
  ['c++/(a|b)/[old/**', 'c++/(a|b)/[old/x.h', 'c++/a/[old/x.h'],
])('%s holds %s, and not %s', (pattern, inside, outside) => {
  expect([isAllowed([pattern], inside), isAllowed([pattern], outside)]).toEqual([true, false]);
  expect(overlaps([pattern], [inside])).toBe(true);
});

test('a task in a folder with brackets can be split', () => {
  const inside = (pattern) => isInside(['app/[...slug]/**', '{{name}}/*.py'], pattern);
  expect(
    ['app/[...slug]/parts/**', 'app/[...slug]/page.js', 'app/[...slug]/a', '{{name}}/a.py'].map(inside),
  ).not.toContain(false);
  expect(['app/[id]/**', 'app/**', '{{name}}/**', 'app/[...slug]/../x'].map(inside)).not.toContain(true);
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
