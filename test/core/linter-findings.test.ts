import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findNewFindings, findNewOutput, readFindings } from '../../core/proof/linter-findings.js';

/** What the real linter printed. */
const sample = (name) => readFileSync(new URL(`samples/linters/${name}.txt`, import.meta.url), 'utf8');
const failing = (...lines) => ({ outcome: 'failed', tests: null, output: lines.join('\n') });

test.for([
  ['ruff', 4, 0, 'src/a.py:4 F841 Local variable `y` is assigned to but never used'],
  ['ruff-format', 1, 0, 'src/a.py:3 unformatted: File would be reformatted'],
  ['flake8', 5, 0, 'src/a.py:4 E225 missing whitespace around operator'],
  ['mypy', 1, 0, 'src/a.py:5 error: Incompatible return value type (got "int", expected "str") [return-value]'],
  ['pylint', 5, 0, 'src/a.py:2 W0611: Unused import sys (unused-import)'],
  ['black', 1, 0, 'src/a.py: would reformat'],
  ['eslint', 3, 1, "src/a.js:3 error Unexpected 'debugger' statement no-debugger"],
  ['prettier', 1, 0, 'src/a.js: [warn]'],
  ['oxlint', 4, 0, 'src/a.js:3 x eslint(no-debugger): `debugger` statement is not allowed'],
  ['biome', 3, 3, 'src/a.js: × Formatter would have printed the following content:'],
  ['tsc', 1, 0, "src/b.ts:1 error TS2322: Type 'number' is not assignable to type 'string'."],
  ['rustc', 2, 0, 'm.rs:2 error: unused variable: `y`'],
])('the findings of %s are read', ([name, errors, warnings, last]) => {
  const findings = readFindings(sample(name));
  const { file, line, message } = findings.at(-1);
  const warned = findings.filter(({ isWarning }) => isWarning).length;
  expect([findings.length - warned, warned, `${file}:${line} ${message}`]).toEqual([errors, warnings, last]);
});

const OLD = ['a.py:1:1: F401 os is unused', 'a.py:9:80: E501 too long (90 > 79)'];

test.for([
  ['nothing but lines and lengths', ['a.py:4:1: F401 os is unused', 'a.py:12:80: E501 too long (95 > 79)'], [], []],
  ["nothing but a file's name", OLD.map((line) => line.replace('a.py', 'b.py')), [], []],
  ['an error less', [OLD[0]], [], []],
  ['an error more', [...OLD, 'b.py:3:1: F401 os is unused'], ['b.py:3: F401 os is unused']],
  [
    'an error more, beside its like',
    ['a.py:2:80: E501 too long (81 > 79)', ...OLD],
    ['a.py:2,9: E501 too long (81 > 79) (1 of these 2)'],
  ],
  [
    'one error for another, which a limit may have hidden',
    [OLD[0], 'c.py:1:1: E302 blank'],
    [],
    ['c.py:1: E302 blank'],
  ],
  ['a warning more', [...OLD, 'a.py:2: warning: odd'], [], ['a.py:2: warning: odd']],
])('a failing linter that changes by %s', ([, lines, counted, shown = counted]) => {
  const [before, after] = [failing(...OLD), failing(...lines)];
  expect([findNewFindings(before, after), findNewOutput(before, after)]).toEqual([counted, shown]);
});

test('findings do not count if the base failed before it got to them', () => {
  expect(findNewFindings(failing('The licence is missing.'), failing(...OLD))).toEqual([]);
});

test('the stack traces of a check that reports tests are no findings', () => {
  const tests = { passed: 1, failed: 1, skipped: 0 };
  const [before, after] = [failing(OLD[0]), failing(...OLD)].map((run) => ({ ...run, tests }));
  expect([findNewFindings(before, after), findNewOutput(before, after)]).toEqual([[], undefined]);
});

test('of output in an unknown form, the new lines are shown', () => {
  const [before, after] = [failing('bad: a', 'took 1.2s'), failing('bad: a', 'bad: b', 'took 13s')];
  expect([findNewFindings(before, after), findNewOutput(before, after)]).toEqual([[], ['bad: b']]);
});
