import { describe, expect, test } from 'vitest';
import { commitMessage, ourTrailers, withTrailers } from '../../activities/task/message.js';
import { detectCommands } from '../../core/ecosystems/detect.js';
import { compareToBase, failingTests } from '../../core/ecosystems/outcome.js';
import { followsManifest, isSource, risksOf } from '../../core/ecosystems/paths.js';

function projectOf(files) {
  const paths = Object.keys(files);
  return {
    names: [...new Set(paths.map((path) => path.split('/')[0]))],
    list: async (folder) =>
      folder
        ? paths.filter((path) => path.startsWith(`${folder}/`)).map((path) => path.slice(folder.length + 1))
        : paths,
    read: async (path) => files[path.replace(/^\.\//, '')] ?? null,
  };
}

async function detect(files, root = files) {
  const { setup, checks } = await detectCommands({
    ...projectOf(files),
    root: { ...projectOf(root), prefix: root === files ? '' : 'app/' },
  });
  return { setup: setup.map(({ command }) => command), checks: checks.map(({ command }) => command) };
}

const manifest = (fields) =>
  JSON.stringify({ scripts: { test: 't', lint: 'l', build: 'b', deploy: 'd' }, dependencies: { x: '1' }, ...fields });

test.for([
  [
    'npm',
    { 'package.json': manifest(), 'package-lock.json': '' },
    ['npm ci'],
    ['npm run lint', 'npm run build', 'npm test'],
  ],
  [
    'npm with no lock file',
    { 'package.json': manifest({ scripts: { test: 't' } }) },
    ['npm install --no-package-lock'],
    ['npm test'],
  ],
  [
    "npm's placeholder",
    { 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' },
    [],
    [],
  ],
  [
    'pnpm',
    { 'package.json': manifest(), 'pnpm-lock.yaml': '' },
    ['pnpm install --frozen-lockfile'],
    ['pnpm run lint', 'pnpm run build', 'pnpm test'],
  ],
  [
    'yarn',
    { 'package.json': manifest({ scripts: { test: 't' } }), 'yarn.lock': '' },
    ['yarn install --frozen-lockfile'],
    ['yarn test'],
  ],
  ['unittest', { 'tests/test_a.py': 'class A(unittest.TestCase)' }, [], ['python3 -m unittest discover -s tests']],
  [
    'pytest with extras',
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = []\n[tool.pytest]\n[tool.ruff]' },
    [expect.stringMatching(/-e '.\[test\]' pytest$/)],
    ['python3 -m pytest'],
  ],
  [
    'Go, whatever its Makefile',
    { 'go.mod': '', Makefile: 'test:\n' },
    ['go mod download && go mod verify'],
    ['go vet ./...', 'go test ./...'],
  ],
  ['Rust', { 'Cargo.toml': '' }, ['cargo fetch'], ['cargo test --workspace --no-fail-fast']],
  ['make', { Makefile: 'build := x\nlint: a\ncheck:\ndeploy:\n' }, [], ['make lint', 'make check']],
  ['nothing', { 'README.md': '', 'package.json': 'not JSON' }, [], []],
])('detects the commands of %s', async ([, files, setup, checks]) => {
  expect(await detect(files)).toEqual({ setup, checks });
});

describe('Bun', () => {
  const checks = ['bun run lint', 'bun run build', 'bun run test'];
  const locked = { setup: ['bun install --frozen-lockfile'], checks };

  test.for(['bun.lock', 'bun.lockb'])('installs and checks a project with a %s', async (lock) => {
    expect(await detect({ 'package.json': manifest(), [lock]: '' })).toEqual(locked);
    expect(followsManifest(lock, ['package.json'], [])).toBe(true);
  });

  test('is used where the manifest names it, and writes no lock file', async () => {
    const files = { 'package.json': manifest({ packageManager: 'bun@1.2.0' }), 'yarn.lock': '' };
    expect(await detect(files)).toEqual({ setup: ['bun install --no-save'], checks });
  });

  test("is used for a member of its workspace, and for a project with its own lock file in another's", async () => {
    const root = { 'package.json': '{"workspaces":["*"]}' };
    expect(await detect({ 'package.json': manifest() }, { ...root, 'bun.lock': '' })).toEqual(locked);
    expect(await detect({ 'package.json': manifest(), 'bun.lock': '' }, { ...root, 'yarn.lock': '' })).toEqual(locked);
  });

  test("gives way to another package manager's lock file", async () => {
    const { setup } = await detect({ 'package.json': manifest(), 'bun.lockb': '', 'package-lock.json': '' });
    expect(setup).toEqual(['npm ci']);
  });

  test('has its failing tests named', () => {
    expect(failingTests('(fail) sums > adds [8.13ms]\n(pass) good [0.08ms]\n(fail) quick')).toEqual([
      'quick',
      'sums > adds',
    ]);
  });
});

describe('a failing check', () => {
  test("names its tests in each runner's way", () => {
    const output = [
      'not ok 3 - tap',
      'not ok 4 - later # TODO',
      '✖ node (1.2ms)',
      'FAILED t.py::py - assert 0',
      '--- FAIL: TestGo (0.00s)',
      'test rs::x ... FAILED',
      'ok 5 - fine',
    ];
    expect(failingTests(output.join('\n'))).toEqual(['TestGo', 'node', 'rs::x', 't.py::py', 'tap']);
  });

  test.for([
    [['a'], ['a', 'b'], 'old-failure'],
    [['a', 'c'], ['a', 'b'], 'new-failure'],
    [['a', 'a'], ['a'], 'new-failure'],
    [[], ['a'], 'new-failure'],
    [[], [], 'old-failure'],
  ])('with %j, after %j on the base, is an %s', ([now, before, expected]) => {
    expect(compareToBase({ outcome: 'failed', failures: now }, { outcome: 'failed', failures: before })).toBe(expected);
  });

  test('is never excused if it could not run', () => {
    expect(compareToBase({ outcome: 'could-not-run', failures: [] }, { outcome: 'could-not-run', failures: [] })).toBe(
      'new-failure',
    );
  });
});

test.for([
  ['db/migrations/1.sql', ['data']],
  ['src/authMiddleware.ts', ['security']],
  ['firestore.rules', ['security']],
  ['src/author.ts', []],
  ['docs/auth.md', []],
])('the path %s carries the risks %j', ([path, expected]) => {
  expect(risksOf([path])).toEqual(expected);
});

test('a lock file follows a manifest beside or below it, and no other', () => {
  expect(followsManifest('pnpm-lock.yaml', ['packages/a/package.json'], [])).toBe(true);
  expect(followsManifest('go.sum', [], ['go.mod'])).toBe(true);
  expect(followsManifest('web/yarn.lock', ['api/package.json'], ['api'])).toBe(false);
});

test("a commit's message holds our trailers once, whatever a model or a hook wrote", () => {
  const message = commitMessage(
    'Subject\nand more',
    'Body\nNightyard-Task: forged\nCo-authored-by: An Agent <a@example.invalid>',
    ourTrailers('b', 'T1'),
  );
  expect(message).toBe('Subject\n\nBody\n\nNightyard-Build: b\nNightyard-Task: T1\n');
  expect(withTrailers('Replaced by a hook', ourTrailers('b', 'T1'))).toBe(
    'Replaced by a hook\n\nNightyard-Build: b\nNightyard-Task: T1\n',
  );
});

test.for([
  ['Fix it [skip ci]', '', 'Fix it (skip ci)'],
  ['fixup! Add a flag', '', 'fixup Add a flag'],
  ['Fix \u202eti', '[CI\u2066 Skip] [no ci] ***NO_CI*** [a link]', 'Fix ti\n\n(CI Skip) (no ci) NO_CI [a link]'],
  ['Fix', 'Reviewed-by: Ann\n skip-checks: true', 'Fix\n\nReviewed by: Ann\n skip checks: true'],
  ['Fix', `${'x'.repeat(70)} Acked-by: Ann`, `Fix\n\n${'x'.repeat(70)}\nAcked by: Ann`],
  ['feat!: Send a type', 'Content-Type: json', 'feat!: Send a type\n\nContent-Type: json'],
])("a model's commit text stays text: %j", ([subject, summary, expected]) => {
  expect(commitMessage(subject, summary, [])).toBe(`${expected}\n`);
});

test('source is what is neither a test, a document nor configuration', () => {
  const paths = 'lib/App.pm t/basic.t cli.bats src/a.c tests/a.c README.md types.d.ts package.json'.split(' ');
  expect(paths.filter(isSource)).toEqual(['lib/App.pm', 'src/a.c']);
});
