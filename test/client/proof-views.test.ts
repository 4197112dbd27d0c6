import { fromMarkdown } from 'mdast-util-from-markdown';
import { describe, expect, test } from 'vitest';
import { CommandReports, loggedCommandViews, runningLines } from '../../client/cli/command-views.js';
import { summary } from '../../client/cli/views.js';
import { filesOf } from '../../client/dashboard/page/tabs/diff.js';
import { brief } from '../../client/mcp/brief.js';
import { proofDetails } from '../../core/reports/proof.js';
import { ABOUT_EXPERIMENTS, describeSearch } from '../../workflows/rules/proof.js';
import { proofWith } from '../support/proof.js';

const numbered = (length) => Array.from({ length }, (_, index) => `test ${index}`);
const retired = (names) => names.map((name) => ({ test: name, reason: 'The option is gone.' }));

const statusWith = (proof, more = {}) => ({
  ...{ id: 'b1', goal: 'Double', state: 'done', phase: 'learn', tasks: [], cards: [], base: 'a', tip: 'a', proof },
  budget: { spentUsd: 0, capUsd: 1, tokens: 0, burnUsdPerMinute: 0, alerts: [], byRole: {} },
  ...more,
});

describe('in Markdown', () => {
  test('a proof lists what was found and what the implementers said', () => {
    const proof = proofWith({
      lost: retired(['halves', 'thirds']),
      untestable: [{ task: 'T2', reason: 'It only logs.' }],
      criteria: [
        { text: 'It doubles.', tests: ['doubles'] },
        { text: 'It is quick.', tests: [] },
      ],
      flaky: ['races'],
      unexercised: ['src/log.js'],
      unguarded: [{ file: 'src/math.js', lines: [3, 4] }],
    });
    expect(proofDetails(proof).split('\n\n')).toEqual([
      ...['Tests that fail without the change:', '- `doubles`'],
      ...['Changed files that no check reaches:', '- `src/log.js`'],
      ...['Lines that can be undone with no test noticing:', '- `src/math.js:3-4`'],
      ...['Retired tests:', '- The option is gone.\n  - `halves`\n  - `thirds`'],
      ...['Tasks whose implementers say that no test can show the change:', '- T2: It only logs.'],
      ...['Criteria for which no test was named:', '- It is quick.'],
      ...['Criteria and their tests:', '- It doubles.\n  - `doubles`'],
      ...['Flaky, and so not counted:', '- `races`'],
      'Tests: 1 ran on the base, and 2 ran with the change.',
    ]);
  });

  test.for(['a ` b', '<img src=x>', '[a](b)', 'a\n\n# b', '``` js', '` <b> [a](b) `x'])('%j stays text', (text) => {
    const typesIn = (node) => [node.type, ...(node.children ?? []).flatMap(typesIn)];
    const proof = proofWith({ lost: [{ test: text, reason: text }], criteria: [{ text, tests: ['<i>', text] }] });
    expect(['root', 'paragraph', 'text', 'list', 'listItem', 'inlineCode']).toEqual(
      expect.arrayContaining(typesIn(fromMarkdown(proofDetails(proof)))),
    );
  });

  test('a report names every retired test, and a pull request only the first', () => {
    const proof = proofWith({ lost: retired(numbered(30)), failWithoutChange: numbered(25) });
    expect(proofDetails(proof, { listsAllConcerns: true }).match(/and \d+ more|test 29/g)).toEqual([
      'and 5 more',
      'test 29',
    ]);
    expect(proofDetails(proof).match(/and \d+ more|test 29/g)).toEqual(['and 5 more', 'and 10 more']);
  });
});

test.for([
  [{ phase: 'verify', state: 'running' }, 'is still running'],
  [{ phase: 'verify', state: 'cancelled' }, 'has not finished'],
  [{ phase: 'deliver', state: 'waiting' }, 'ran out of time'],
])('an incomplete search of a build that is %j %s', ([build, text]) => {
  expect(describeSearch(proofWith({ complete: false }), build)).toContain(text);
  expect(describeSearch(proofWith(), build)).toBeNull();
});

describe('in the terminal', () => {
  test('a status leads with the proof, and lists only the start of its concerns', () => {
    const lines = summary(statusWith(proofWith({ flaky: ['a\u001b[2J\nb', ...numbered(5)] })), []).split('\n');
    expect(lines.slice(0, 2)).toEqual(['b1  done', '  Proven: 1 test fails without the change and passes with it.']);
    expect(lines.slice(4, 11)).toEqual([
      'Flaky, and so not counted',
      '  a b',
      '  test 0',
      '  test 1',
      '  test 2',
      '  and 2 more',
      '',
    ]);
    const criteria = [{ text: 'It is quick.', tests: [] }];
    expect(summary(statusWith(proofWith({ criteria })), [])).toContain('It is quick.');
    expect(summary(statusWith(proofWith({ criteria, tests: null })), [])).not.toContain('It is quick.');
    expect(summary(statusWith(null), [])).toMatch(/^b1 {2}done\n.*tokens\n\nNext /);
  });

  const experiment = (start, seconds) => ({
    ...{ kind: 'experiment', command: 'npm test', lastLines: ['1 failed'], seconds },
    startedAt: new Date(start * 1000).toISOString(),
  });

  test('a running experiment shows no failure, and many in a row get few lines', () => {
    expect(runningLines([experiment(0, 3)])).toEqual(['  ▸ experiment: npm test · 3 s', `    │ ${ABOUT_EXPERIMENTS}`]);
    const reports = new CommandReports();
    const lines = numbered(10).flatMap((_, index) => reports.linesFor([experiment(5 * index, 3)]));
    expect(lines).toEqual(Array(2).fill(`experiment: npm test · running for 3 s · ${ABOUT_EXPERIMENTS}`));
  });

  test("the log folds a task's experiments into one entry, and keeps a check's failure", () => {
    const failed = { command: 'npm test', state: 'failed', exitCode: 1, durationMs: 500, output: 'not ok' };
    const run = (kind, task) => ({ ...failed, kind, task, startedAt: new Date(2026, 0, 1, 8) });
    const note = `$ npm test\n  ${ABOUT_EXPERIMENTS} The output is in --json.`;
    const runs = [run('experiment', 'T1'), run('check', 'T1'), run('experiment', 'T1'), run('experiment', null)];
    expect(loggedCommandViews(runs)).toEqual([
      `=== 08:00:00 T1 2 experiments in 1 s\n${note}`,
      '=== 08:00:00 T1 check failed in 0.5 s (exit code 1)\n$ npm test\n  not ok',
      `=== 08:00:00 1 experiment in 0.5 s\n${note}`,
    ]);
  });
});

test('an assistant gets the sentence and the start of each list, and no output of an experiment', () => {
  const criteria = [...numbered(6).map((text) => ({ text, tests: numbered(900) })), { text: 'Untested', tests: [] }];
  const commands = ['check', 'experiment'].map((kind) => ({ kind, lastLines: ['1 failed'] }));
  const shown = brief(statusWith(proofWith({ failWithoutChange: numbered(3000), criteria }), { commands }));

  expect(shown.proof).toMatchObject({
    level: 'proven',
    summary: 'Proven: 3000 tests fail without the change and pass with it.',
    failWithoutChange: numbered(5),
    omitted: { failWithoutChange: 2995, criteria: 2 },
  });
  expect(shown.proof.criteria[0]).toEqual({ text: 'Untested', tests: [] });
  expect(shown.commands.map(({ lastLines }) => lastLines)).toEqual([['1 failed'], []]);
  expect(JSON.stringify(shown).length).toBeLessThan(1500);
  expect(brief(statusWith(null)).proof).toBeNull();
});

test('a diff marks unguarded changes and removals, and no others', () => {
  const first = ['@@ -1,5 +1,5 @@', ' a', '-b', '+B', '+C', ' d', '-e', ' f'];
  const second = ['@@ -40,4 +40,4 @@', ' w', '-x', '+X', ' y', '-z', '\\ No newline at end of file', '+Z'];
  const diff = ['diff --git "a/x\\"y.js" "b/x\\"y.js"', ...first, ...second, 'diff --git a/b c.js b/b c.js', ...first];
  const unguarded = [2, 4, 43].map((line) => ({ file: 'x"y.js', lines: [line, line === 2 ? 3 : line] }));
  const files = filesOf(diff.join('\n'), { unguarded, unexercised: ['b c.js'] });

  expect(files.map(({ blocks }) => blocks.filter(({ note }) => note))).toEqual([
    [
      { lines: ['-b', '+B', '+C'], numbers: [2, 2, 3], note: 'No test notices if lines 2–3 are undone.' },
      { lines: ['-e'], numbers: [4], note: 'No test notices if this removal is undone.' },
      { lines: second.slice(-3), numbers: [43, undefined, 43], note: 'No test notices if line 43 is undone.' },
    ],
    [],
  ]);
  expect(files.map(({ isUnexercised }) => isUnexercised)).toEqual([false, true]);
});

test("a diff shows names without git's quoting, and finds no file inside a line", () => {
  const diff = [
    'diff --git "a/old\\\\name" "b/say \\"hi\\".txt"',
    ...['rename from "old\\\\name"', 'rename to "say \\"hi\\".txt"'],
    'diff --git "a/a\\tb\\nc\\001" "b/a\\tb\\nc\\001"',
    ...['@@ -0,0 +1 @@', '+"kept"\rdiff --git a/x b/x'],
  ];
  const files = filesOf(diff.join('\n'), { unguarded: [], unexercised: [] });

  expect(files.map(({ name, blocks }) => [name, ...blocks.flatMap(({ lines }) => lines)])).toEqual([
    ['say "hi".txt', 'rename from old\\name', 'rename to say "hi".txt'],
    ['a\tb\nc\x01', '@@ -0,0 +1 @@', '+"kept"\rdiff --git a/x b/x'],
  ]);
});
