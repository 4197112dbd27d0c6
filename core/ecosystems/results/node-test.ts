import type { TestCase, TestCounts } from '../../../workflows/schemas/commands.js';
import { linesOf, type TestRunner } from './runner.js';

const SUMMARY =
  /^ℹ tests (\d+)\nℹ suites \d+\nℹ pass (\d+)\nℹ fail (\d+)\nℹ cancelled (\d+)\nℹ skipped (\d+)\nℹ todo (\d+)$/gm;

const parseSummaries = (output: string): TestCounts[] =>
  [...output.matchAll(SUMMARY)].map(([, , pass, fail, cancelled, skipped, todo]) => ({
    passed: Number(pass),
    failed: Number(fail) + Number(cancelled),
    skipped: Number(skipped) + Number(todo),
  }));

const LINE = /^((?: {2})*)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?( # .*)?$/;

function parseOutput(output: string): TestCase[] | null {
  if (output.search(SUMMARY) < 0) return null;
  const cases: TestCase[] = [];
  let [tests, groups, path]: [TestCase[], TestCase[], string[]] = [[], [], []];
  let isRepeating = false;
  for (const line of linesOf(output)) {
    const total = /^ℹ tests (\d+)$/.exec(line)?.[1];
    if (total) {
      // A suite looks just like a test with subtests, and only the second counts as a test.
      for (const each of tests.length + groups.length === Number(total) ? [...tests, ...groups] : tests)
        cases.push(each);
      [tests, groups, path] = [[], [], []];
    }
    // After its summary, a run prints each failure again, below the place of its test.
    const wasRepeating = isRepeating;
    isRepeating = line.startsWith('test at ');
    const [, indent = '', mark, name = '', time, directive] = LINE.exec(line) ?? [];
    if (!mark || wasRepeating) continue;
    const depth = indent.length / 2;
    if (mark === '▶' && !time) path = [...path.slice(0, depth), name];
    else if (time || directive) {
      const outcome = directive ? 'skipped' : mark === '✖' ? 'failed' : 'passed';
      (path[depth] === name ? groups : tests).push({ suite: path.slice(0, depth).join(' > '), name, outcome });
      path = path.slice(0, depth);
    }
  }
  return cases;
}

/**
 * What node:test prints from Node 23 on, or with `--test-reporter=spec`. It cannot be given a second reporter through
 * NODE_OPTIONS, because a command that names a reporter of its own would then fail.
 */
export const nodeTestSpec: TestRunner = { parseOutput, parseSummaries };
