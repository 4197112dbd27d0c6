import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { flagLayer } from '../../client/settings/layers.js';
import { parseJUnit } from '../../core/ecosystems/results/junit.js';
import { namedRunner, readTestResults } from '../../core/ecosystems/results/read.js';
import { listFiles, readFiles } from '../../core/ecosystems/results/report-files.js';
import { scratchRoot } from '../support/environment.js';
import { describeCases, PROJECTS } from '../support/test-runners.js';

/** The samples are what the real runners printed or wrote for the projects in `test-runners.ts`. */
const sample = (name, ending = 'txt') => readFileSync(new URL(`samples/${name}.${ending}`, import.meta.url), 'utf8');

const ONE_EACH = { passed: 1, failed: 1, skipped: 1 };

describe('output', () => {
  test.for(['node-tap', 'node-spec', 'tape', 'bun', 'go', 'cargo', 'ctest'])('of %s names each test', async (name) => {
    const { cases } = await readTestResults({ output: sample(name) });

    expect(describeCases(cases)).toEqual(PROJECTS[name].cases.toSorted());
  });

  test('of ctest names a program that aborted', async () => {
    const output = 'Test project /a\n1/1 Test #1: sum ........Subprocess aborted***Exception:   0.01 sec\n';
    expect((await readTestResults({ output })).cases).toEqual([{ suite: '', name: 'sum', outcome: 'failed' }]);
  });

  test.for(['vitest', 'jest', 'mocha', 'pytest', 'tox', 'unittest'])('of %s gives the counts', async (name) => {
    expect(await readTestResults({ output: sample(name) })).toEqual({ counts: ONE_EACH, cases: [] });
  });

  test.for(['', 'All good.\nok\n3 passed\n', sample('go-quiet')])('that tells no count gives none', async (output) => {
    expect(await readTestResults({ output })).toBeNull();
  });

  test('of a runner that found no test gives zero', async () => {
    const { counts } = await readTestResults({ output: '?   \texample.com/sum/none\t[no test files]\n' });

    expect(counts).toEqual({ passed: 0, failed: 0, skipped: 0 });
  });

  test('of several runs is added up', async () => {
    const output = ['jest', 'node-tap', 'node-tap', 'pytest'].map((name) => sample(name)).join('');

    expect((await readTestResults({ output })).counts).toEqual({ passed: 4, failed: 4, skipped: 4 });
  });

  test('of packages that ran at once is told apart', async () => {
    const mixed = sample('node-tap')
      .split('\n')
      .flatMap((line) => [`packages/a test: ${line}`, `packages/b test: ${line}`]);
    const output = ['packages/a test$ node --test', 'packages/b test$ node --test', ...mixed].join('\n');

    expect((await readTestResults({ output })).counts).toEqual({ passed: 2, failed: 2, skipped: 2 });
  });
});

test('reports that the user names count alone, unless one is unreadable', async () => {
  const named = namedRunner(['*']);
  const read = (...reports) =>
    readTestResults({ output: sample('go'), readReports: (runner) => (runner === named ? reports : []) }, named);

  expect((await read(sample('surefire', 'xml'), sample('tape'))).counts).toEqual({ passed: 2, failed: 2, skipped: 2 });
  expect((await read(sample('tape'), '<testsuite>')).counts).toEqual({ passed: 1, failed: 2, skipped: 1 });
  expect(() => flagLayer({ testReports: '../*.xml' })).toThrow('must stay within the project');
});

test('a JUnit report counts only if it is whole, and its entities are not expanded', async () => {
  const report = sample('surefire', 'xml');
  const entity = '<!DOCTYPE a [<!ENTITY a "long">]><testsuite><testcase name="&a; &lt;"/></testsuite>';

  expect(describeCases(await parseJUnit(report))).toEqual(PROJECTS.maven.cases.toSorted());
  await expect(parseJUnit(report.slice(0, -30))).rejects.toThrow('not a whole JUnit report');
  expect(await parseJUnit(entity)).toEqual([{ suite: '', name: '&a; <', outcome: 'passed' }]);
});

test('only new, plain files of the workspace are read, and none that is too large', async () => {
  const root = scratchRoot();
  onTestFinished(() => rmSync(root, { recursive: true }));
  const [inside, outside] = ['inside', 'outside'].map((name) => join(root, name));
  for (const folder of [inside, outside]) mkdirSync(folder);
  writeFileSync(join(inside, 'old.xml'), 'old');
  const patterns = ['**/*.xml', 'linked/*.xml', '../outside/*.xml'];
  const before = await listFiles(inside, patterns);
  const read = async () => {
    const texts = [];
    for await (const text of readFiles(inside, patterns, before)) texts.push(text);
    return texts;
  };

  writeFileSync(join(inside, 'new.xml'), 'new');
  writeFileSync(join(outside, 'other.xml'), 'outside');
  symlinkSync(outside, join(inside, 'linked'));
  symlinkSync(join(outside, 'other.xml'), join(inside, 'link.xml'));
  execFileSync('mkfifo', [join(inside, 'pipe.xml')]);
  expect(await read()).toEqual(['new']);

  truncateSync(join(inside, 'new.xml'), 17 * 2 ** 20);
  await expect(read()).rejects.toThrow('too large');
});
