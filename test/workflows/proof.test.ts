import { describe, expect } from 'vitest';
import {
  bash,
  call,
  change,
  completed,
  fail,
  inTurn,
  met,
  pass,
  read,
  task,
  understood,
  write,
} from '../support/script.js';
import { ADD, ADDS, DOUBLING, DOUBLING_TEST, TESTED, testFile } from '../support/tested-project.js';
import { EXTRA, test, verdicts } from '../support/world.js';

const anywhere = (id, more) => task(id, { files: ['**'], ...more });
const feedback = (model, id) =>
  model
    .of('implementer', id)
    .slice(1)
    .map(({ news }) => news);
const inCopy = (copy, command) => call('bash', { command, copy });

describe.concurrent("a build's proof", () => {
  test('refuses a change that stops the tests, asks once for a test, and ends proven', async ({ world }) => {
    const source = { ...DOUBLING, 'src/unused.js': 'export const unused = 1;\n' };
    const named = [
      { criterion: 1, names: ['test/double.test.js > doubles'] },
      { criterion: 2, names: ['halves'] },
    ];
    const intake = understood({ scope: ['**'], criteria: ['It doubles.', 'It halves.'], changesBehaviour: true });
    const implementer = inTurn(
      change({ 'src/math.js': `${ADD}process.exit(0);\n` }),
      change(source, { tests: named }),
      change({ ...source, ...DOUBLING_TEST }),
    );
    const reviewer = pass({ issues: [{ severity: 'minor', description: 'Nothing halves yet.' }] });
    const { end, model, events } = await world.run({ files: TESTED, script: { intake, implementer, reviewer } });

    expect(feedback(model)).toEqual([
      expect.stringMatching(/now absent or skipped:\n- .*adds\n/),
      expect.stringMatching(/The checks accept your change, but no test shows it.*\nPassing: /),
    ]);
    expect(await events('gate-failed')).toHaveLength(1);
    expect(model.of('reviewer')[0].text).toMatch(/<proof>\nProven: [\s\S]*no such test passed:\n- halves/);
    const [{ text }] = model.of('verifier');
    expect(text).toMatch(/Criteria with no test.*\n- It halves\.\n<\/proof>/);
    expect(text).toContain('<review_notes>\n- T1: Nothing halves yet.');
    expect(end).toMatchObject({ state: 'done', verified: true });
    expect(end.proof).toMatchObject({
      level: 'proven',
      tests: { base: 1, tip: 2 },
      failWithoutChange: [expect.stringMatching(/doubles$/)],
      unexercised: ['src/unused.js'],
      criteria: [
        { text: 'It doubles.', tests: [expect.stringMatching(/doubles$/)] },
        { text: 'It halves.', tests: [] },
      ],
      complete: true,
    });
  });

  test('has a reviewer judge a retired test and a change that no test can show, beside the base', async ({ world }) => {
    const files = { ...TESTED, 'test/old.test.js': testFile("test('is old', () => assert.ok(math.add));") };
    const retire = [{ test: 'is old', reason: 'Another test covers it.' }];
    const [write, submit] = change({ 'src/math.js': ADD.replace('a + b', 'Number(a) + b') });
    const submission = (more) => ({ ...submit, input: { ...submit.input, files: ['src', 'test'], ...more } });
    const implementer = inTurn(
      [bash('rm test/old.test.js'), write, submission({ retire })],
      submission({ untestable: 'It only matters in a browser.' }),
      submission(),
    );
    const compare = inCopy('both', `node -e "import('./src/math.js').then(({ add }) => console.log(add('1', 2)))"`);
    const reviewer = inTurn([compare, bash('echo mine > note.txt'), read('note.txt')], fail('It is slow.'), pass());
    const verifier = inTurn([inCopy('base', 'ls test'), bash('ls test')], met());
    const tasks = [anywhere('A', { changesBehaviour: true })];
    const { end, model, repo } = await world.run({ files, tasks, script: { implementer, reviewer, verifier } });

    const [opening, compared] = model.of('reviewer');
    expect(opening.text).toContain('retires the test "is old", so judge its reason: Another test covers it.');
    expect(opening.text).toContain('- A: It only matters in a browser.');
    expect(compared.results).toEqual(['[in the base]\n12\n\n[in the change]\n3', '(no output)', 'mine']);
    expect(model.of('verifier')[1].results).toEqual(['math.test.js\nold.test.js', 'math.test.js']);
    expect(feedback(model)).toEqual([
      expect.stringContaining('no test shows it'),
      expect.stringContaining('add a test that fails without the fix'),
    ]);
    expect(repo.changed(end)).toEqual(['src/math.js', 'test/old.test.js']);
    expect(end.verified).toBe(true);
    expect(end.proof).toMatchObject({
      level: 'passing',
      lost: [{ test: expect.stringMatching(/is old$/), reason: 'Another test covers it.' }],
      untestable: [{ task: 'A', reason: 'It only matters in a browser.' }],
      unguarded: [{ file: 'src/math.js', lines: [1, 1] }],
    });
  });

  test('does not forgive a failure of the base again once a task has fixed it', async ({ world }) => {
    const broken = ADD.replace('+', '-');
    const files = { ...TESTED, 'src/math.js': broken };
    const script = {
      'implementer A': change({ 'src/math.js': ADD }),
      'implementer B': inTurn(change({ 'src/math.js': broken }), change({ 'src/math.js': `// Sums.\n${ADD}` })),
    };
    const tasks = [anywhere('A'), anywhere('B', { dependsOn: ['A'] })];
    const { end, model } = await world.run({ files, tasks, script });

    expect(feedback(model, 'B')).toEqual([expect.stringContaining('`npm test` failed')]);
    expect(end).toMatchObject({ verified: true, proof: { level: 'proven' } });
  });

  const SAVED = { checks: ['node --test'] };
  test.for([
    ['detected', {}, false],
    ['named by the user', { 'nightyard.json': JSON.stringify(SAVED) }, true],
    ['saved by init', { 'nightyard.json': JSON.stringify({ ...SAVED, detected: true }) }, false],
  ])('is unproven if no test runs, with checks that were %s', async ([, settings, verified], { world }) => {
    const files = { 'package.json': TESTED['package.json'], 'src/math.js': ADD, ...settings };
    const script = { implementer: change({ 'src/math.js': 'export const = ;\n' }) };
    const { end } = await world.run({ files, tasks: [anywhere('A')], script });

    expect(end).toMatchObject({ verified, proof: { level: 'unproven' } });
    expect(verdicts(end.tasks[0])).toEqual(['fast pass']);
    expect(end.cards.map(({ question }) => question)).toEqual(verified ? [] : [expect.stringContaining('Unproven: ')]);
  });

  test('reports a flaky test, and holds it against nobody', EXTRA, async ({ world }) => {
    // It fails on its first run with the change, in each workspace.
    const flips = `test('flips', async () => {
      const { existsSync, writeFileSync } = await import('node:fs');
      const mark = process.env.HOME + '/ran';
      const hasRun = existsSync(mark);
      writeFileSync(mark, '');
      assert.ok(hasRun || !math.double);
    });`;
    const files = { ...TESTED, 'test/math.test.js': testFile(ADDS, flips) };
    const script = { implementer: change({ ...DOUBLING, ...DOUBLING_TEST }) };
    const { end, events } = await world.run({ files, tasks: [anywhere('A')], script });

    expect(await events('flaky')).toEqual([expect.stringMatching(/flips is flaky/)]);
    expect(end).toMatchObject({ verified: true, tasks: [{ attempts: 1 }] });
    expect(end.proof).toMatchObject({ level: 'proven', flaky: [expect.stringMatching(/flips$/)] });
  });

  test('brings back a test that ran only in the workspace of its implementer', EXTRA, async ({ world }) => {
    const files = { ...TESTED, '.gitignore': 'local\n' };
    const skipped = ADDS.replace("'adds', ", "'adds', { skip: !(await import('node:fs')).existsSync('local') }, ");
    const script = {
      'implementer A': [bash('touch local'), ...change({ 'test/math.test.js': testFile(skipped) })],
      'implementer F1': change({ 'test/math.test.js': testFile(ADDS, '// It always runs.') }),
    };
    const { end, model } = await world.run({ files, tasks: [anywhere('A')], script });

    expect(model.of('verifier')[0].text).toContain('<proof>\nWeakened: ');
    expect(end.tasks[1].title).toBe('Bring back the tests that no longer run in a fresh checkout');
    expect(end).toMatchObject({ verified: true, proof: { level: 'passing', lost: [] } });
  });

  test(
    'misses a test that the build added, and lets a fix task retire what a narrower check hid',
    EXTRA,
    async ({ world }) => {
      const unlessQuick = (name, body) => testFile(`test('${name}', { skip: math.quick }, () => ${body});`);
      const files = {
        ...TESTED,
        'test/old.test.js': testFile("test('old', () => {});"),
        'test/fold.test.js': unlessQuick('folds accents', 'assert.ok(math.add)'),
      };
      const added = { ...DOUBLING, 'test/double.test.js': unlessQuick('doubles', 'assert.equal(math.double(4), 8)') };
      const script = {
        'implementer A': [
          bash('rm test/old.test.js'),
          ...Object.entries(added).map(([path, text]) => write(path, text)),
          completed(['src', 'test'], { retire: [{ test: 'old', reason: 'It is obsolete.' }] }),
        ],
        'implementer B': change({ 'src/math.js': `${DOUBLING['src/math.js']}export const quick = true;\n` }),
        'implementer F1': completed([], { retire: [{ test: '*', reason: 'Quick mode has neither.' }] }),
      };
      const tasks = [anywhere('A'), anywhere('B', { check: 'node --test test/math.test.js', dependsOn: ['A'] })];
      const { end, model } = await world.run({ files, tasks, script, slowCheck: '1ms' });

      // The pattern "old" is a part of "folds accents", but its reviewer saw only the one test go.
      expect(model.of('implementer', 'F1')[0].text).toMatch(/absent or skipped:\n- .*folds accents\n- .*doubles\n/);
      expect(model.of('reviewer', 'F1')[0].text).toContain('Quick mode has neither.');
      expect(end.verified).toBe(true);
      expect(end.proof.lost.map(({ test, reason }) => `${test.split(' > ').at(-1)}: ${reason}`).sort()).toEqual([
        'doubles: Quick mode has neither.',
        'folds accents: Quick mode has neither.',
        'old: It is obsolete.',
      ]);
    },
  );

  test('does not verify a check that fails in another test each time', EXTRA, async ({ world }) => {
    const seesaw = testFile(
      ADDS,
      "const fs = await import('node:fs');",
      "const isWarm = fs.existsSync('cache');",
      "if (math.double) isWarm ? fs.rmSync('cache') : fs.writeFileSync('cache', '');",
      "test('cold', () => assert.ok(!math.double || isWarm));",
      "test('warm', () => assert.ok(!isWarm));",
    );
    const files = { ...TESTED, '.gitignore': 'cache\n', 'test/math.test.js': seesaw };
    const script = {
      'implementer A': change(DOUBLING),
      'implementer F1': change({
        'test/math.test.js': testFile(ADDS, "test('cold', () => {});", "test('warm', () => {});"),
      }),
    };
    const { end } = await world.run({ files, tasks: [anywhere('A')], script });

    expect(end.tasks.map(({ title }) => title)).toContain('Make `npm test` pass in a fresh checkout');
  });
});
