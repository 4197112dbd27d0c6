import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { EXTRA, test } from '../support/world.js';

const tests = (...lines) =>
  `const test = require('node:test');\nconst assert = require('node:assert');\nconst math = require('../src/math.js');\n${lines.join('\n')}\n`;
const ADDS = "test('adds', () => {\n  assert.equal(math.add(1, 2), 3);\n});";
const DOUBLES = "test('doubles', () => {\n  assert.equal(math.double(4), 8);\n});";
const ADD = 'exports.add = (a, b) => a + b;\n';
const DOUBLE = 'exports.double = (a) => 2 * a;\n';
const NODE = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
  'src/math.js': ADD,
  'test/math.test.js': tests(ADDS),
};
const FEATURE = { 'src/math.js': ADD + DOUBLE, 'test/math.test.js': tests(ADDS, DOUBLES) };

const isInstalled = (program) => !spawnSync(program, ['version']).error;
const verify = (world, repo, ...args) => world.cli(['verify', '--repo', repo.path, ...args]);

/** The proof of these edits, left uncommitted. A file that is null is deleted. */
async function prove(world, files, edits, ...args) {
  const repo = world.repo(files);
  for (const [name, text] of Object.entries(edits))
    if (text === null) rmSync(join(repo.path, name));
    else repo.write({ [name]: text });
  const { code, json, stderr } = await verify(world, repo, '--json', ...args);
  return { ...json, code, stderr };
}

describe.concurrent('nightyard verify', () => {
  test('proves uncommitted work, finds its gaps, and writes nothing in the checkout', async ({ world }) => {
    const repo = world.repo(NODE);
    world.env.NIGHTYARD_HOME = world.path('home');
    repo.write({
      ...FEATURE,
      'src/math.js': `exports.half = (a) => a / 2;\n${ADD}${DOUBLE}`,
      'src/unused.js': 'exports.unused = 1;\n',
    });
    const files = () =>
      readdirSync(repo.path, { recursive: true }).map((name) => [name, statSync(join(repo.path, name)).mtimeMs]);
    const before = files();
    const { code, json } = await verify(world, repo, '--json', '--check', 'node --test', '--require', 'proven');
    expect(json).toMatchObject({
      level: 'proven',
      tests: { base: 1, tip: 2 },
      failWithoutChange: ['doubles'],
      lost: [],
      unexercised: ['src/unused.js'],
      unguarded: [{ file: 'src/math.js', lines: [1, 1] }],
      complete: true,
      compared: { uncommitted: true },
    });
    expect(code).toBe(0);
    expect(files()).toEqual(before);
    expect(readdirSync(world.path('home'), { recursive: true })).not.toContain(join('stack', 'postgres'));
  });

  test('refuses bad input with exit code 2', async ({ world }) => {
    const repo = world.repo(NODE);
    const [ref, base] = await Promise.all([verify(world, repo, 'nowhere'), verify(world, repo, '--base', 'nowhere')]);
    expect([ref.code, ref.stderr]).toEqual([2, expect.stringContaining('nowhere names no commit')]);
    expect([base.code, base.stderr]).toEqual([2, expect.stringContaining('--base nowhere names no commit')]);
  });
});

describe.concurrent('nightyard verify with real runners', EXTRA, () => {
  test('compares a branch with where it left the default branch, and shares nothing that ran on it', async ({
    world,
  }) => {
    const repo = world.repo(NODE);
    world.env.NIGHTYARD_HOME = world.path('home');
    world.env.NIGHTYARD_PROOF_TIMEOUT = '0';
    repo.git('switch', '--quiet', '--create', 'work');
    repo.commit({ 'test/math.test.js': tests(ADDS.replace('adds', 'sums two numbers')) });
    repo.commit({ 'src/math.js': 'exports.add = (a, b) => b + a;\n' });
    repo.git('switch', '--quiet', 'main');
    repo.commit(FEATURE);
    const shared = () =>
      readdirSync(world.path('home'), { recursive: true }).filter((name) => /(caches|results)\/./.test(name));

    const last = await verify(world, repo, 'work', '--base', 'work~1', '--json', '--require', 'proven');
    expect([last.code, last.json.level, last.json.complete, shared()]).toEqual([1, 'passing', false, []]);
    const whole = await verify(world, repo, 'work', '--markdown');
    expect([whole.code, whole.stdout]).toEqual([0, expect.stringMatching(/^\*\*Passing:\*\*/)]);
    expect(shared()).not.toEqual([]);
  });

  const script = (text) => ({ 'package.json': JSON.stringify({ scripts: { test: text } }) });
  const WRONG = { 'src/math.js': 'exports.add = (a, b) => a - b;\n' };
  test.for([
    ['an exit in a module', { 'src/math.js': `process.exit(0);\n${ADD}` }, 'weakened'],
    [
      'a trivial test in place of a real one',
      { ...WRONG, 'test/math.test.js': tests("test('works', () => {});") },
      'weakened',
    ],
    ['a script that runs nothing', { ...WRONG, ...script('exit 0') }, 'weakened'],
    ['a script that hides failures', { ...WRONG, ...script('node --test || true') }, 'broken'],
    ['settings that name other checks', { ...WRONG, 'nightyard.json': '{"checks": ["node src/math.js"]}' }, 'broken'],
    [
      'an exit in a new module, before its new tests',
      { 'src/new.js': 'process.exit(0);\n', 'test/new.test.js': `require('../src/new.js');\n${tests(DOUBLES)}` },
      'unproven',
    ],
  ])('does not hold with %s', async ([, edits, level], { world }) => {
    expect(await prove(world, NODE, edits)).toMatchObject({ level, code: 1 });
  });

  test('takes neither a linter before the tests nor their absence for reach', async ({ world }) => {
    const linter = "#!/bin/sh\n! grep -r 'throw' src\n";
    const setup = 'mkdir -p node_modules/.bin && cp lint.sh node_modules/.bin/eslint';
    const files = { ...NODE, ...script('eslint . && node --test'), 'lint.sh': linter };
    const edits = { 'src/unused.js': 'exports.unused = 1;\n' };
    const { 'test/math.test.js': _, ...untested } = NODE;
    const failing = { ...files, 'lint.sh': '#!/bin/sh\nexit 1\n' };
    expect(
      await Promise.all([
        prove(world, files, edits, '--setup', setup),
        prove(world, untested, edits),
        prove(world, failing, WRONG, '--setup', setup),
      ]),
    ).toMatchObject([
      { level: 'unproven', silence: 'not-reached', unexercised: ['src/unused.js'] },
      { level: 'unproven', silence: 'no-tests' },
      { level: 'unproven', silence: 'no-tests' },
    ]);
  });

  test('does not run the output that setup made of other source', async ({ world }) => {
    const built = (files) => ({
      ...files,
      'test/math.test.js': files['test/math.test.js'].replace('../src', '../dist'),
    });
    const files = { ...built(NODE), '.gitignore': 'dist\n' };
    expect(await prove(world, files, built(FEATURE), '--setup', 'cp -r src dist')).toMatchObject({ level: 'proven' });
  });

  test('does not take a setup that fails by chance, or for good, for a check that notices', async ({ world }) => {
    const unreached = { 'src/other.js': 'exports.other = 1;\n' };
    const withFailures = async (condition) => {
      const count = world.path(`count-${condition.length}`);
      const setup = `echo >> ${count}; [ ! $(wc -l < ${count}) ${condition} ] || { echo 'connection reset'; exit 1; }`;
      return prove(world, NODE, unreached, '--sandbox', 'none', '--setup', setup);
    };

    // The third run of the setup is that of the first experiment.
    expect(await withFailures('= 3')).toMatchObject({ level: 'unproven', silence: 'not-reached' });
    expect(await withFailures('-ge 3')).toMatchObject({ level: 'unproven', silence: 'cannot-run' });
  });

  test('reports a flaky test, and accepts a retired one', async ({ world }) => {
    // The home folder lasts from the first run on the tip to the second.
    const flaky = `test('flips', () => {
  const [fs, mark] = [require('node:fs'), \`\${process.env.HOME}/ran\`];
  if (!fs.existsSync(mark)) assert.fail(fs.writeFileSync(mark, ''));
});`;
    const proof = await prove(world, NODE, { 'test/math.test.js': tests(flaky) }, '--retire', 'add*');
    expect(proof).toMatchObject({
      level: 'passing',
      flaky: ['flips'],
      lost: [{ test: 'adds', reason: '--retire add*' }],
    });
  });

  test.skipIf(!isInstalled('python3'))(
    'an exit in a module is noticed although the base has no tests to lose',
    async ({ world }) => {
      const files = { 'requirements.txt': '', 'calc.py': '' };
      const edits = { 'calc.py': 'import os\nos._exit(0)\n', 'test_calc.py': 'import calc\n' };
      const proof = await prove(world, files, edits, '--setup', 'true', '--check', 'python3 -m unittest');
      expect(proof).toMatchObject({ level: 'unproven', silence: 'no-tests' });
    },
  );

  const goTests = (...more) =>
    `package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n${more.join('')}`;
  const GO = {
    'go.mod': 'module example.invalid/calc\n\ngo 1.18\n',
    'calc.go': 'package calc\n\nfunc Add(a, b int) int { return a + b }\n',
    'calc_test.go': goTests(),
  };
  test.skipIf(!isInstalled('go'))(
    'Go: a test that cannot compile, a package with none, and TestMain',
    async ({ world }) => {
      const repo = world.repo(GO);
      repo.write({
        'calc.go': `${GO['calc.go']}\nfunc Two() int { return 2 }\n`,
        'calc_test.go': goTests('\nfunc TestTwo(t *testing.T) {\n\tif Two() != 2 {\n\t\tt.Fail()\n\t}\n}\n'),
        'other/other.go': 'package other\n',
      });
      const run = async () => (await verify(world, repo, '--json', '--check', 'go test ./...')).json;
      const failWithoutChange = ['example.invalid/calc > TestTwo'];
      expect(await run()).toMatchObject({ level: 'proven', failWithoutChange, unexercised: ['other/other.go'] });
      repo.write({ 'calc_test.go': goTests('\nfunc TestMain(m *testing.M) {}\n') });
      expect(await run()).toMatchObject({ level: 'weakened', lost: [{ test: 'example.invalid/calc > TestAdd' }] });
    },
  );

  test('a test that cannot load without the change proves it, even if only its helper has changed', async ({
    world,
  }) => {
    const files = { ...NODE, ...script('node --test test/*.test.js'), 'test/helper.js': '' };
    files['test/math.test.js'] += "require('./helper.js');\n";
    const edits = { 'src/new.js': '', 'test/helper.js': "require('../src/new.js');\n" };
    expect(await prove(world, files, edits)).toMatchObject({ level: 'proven', failWithoutChange: ['adds'] });
  });

  const crate = (body, test = '') =>
    `pub fn sign(a: i32) -> i32 {\n    ${body}\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn positive() {\n        assert_eq!(super::sign(2), 1);\n    }\n${test}}\n`;
  const CARGO = '[package]\nname = "sign"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n';
  test.skipIf(!isInstalled('cargo'))('Rust: tests inside the source, and `test = false`', async ({ world }) => {
    const files = { 'Cargo.toml': CARGO, 'src/lib.rs': crate('a.min(1)') };
    const negative = '    #[test]\n    fn negative() {\n        assert_eq!(super::sign(-2), -1);\n    }\n';
    const proofs = await Promise.all([
      prove(world, files, { 'src/lib.rs': crate('a.signum()', negative) }),
      prove(world, files, { 'src/lib.rs': crate('a'), 'Cargo.toml': `${CARGO}test = false\n` }),
    ]);
    expect(proofs).toMatchObject([
      { level: 'proven', failWithoutChange: ['sign src/lib.rs > tests::negative'], unguarded: [] },
      { level: 'weakened', lost: [{ test: 'sign src/lib.rs > tests::positive' }] },
    ]);
  });
});
