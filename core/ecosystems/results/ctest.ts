import type { TestCase } from '../../../workflows/schemas/commands.js';
import { linesOf, type TestRunner } from './runner.js';

const LINE = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+(?: {3}|\*{3})?([^\s.*].*?) +[\d.]+ sec$/;

function parseOutput(output: string): TestCase[] | null {
  if (!/^Test project /m.test(output)) return null;
  return linesOf(output).flatMap((line): TestCase[] => {
    const [, name, word = ''] = LINE.exec(line) ?? [];
    const outcome = word === 'Passed' ? 'passed' : /^Skipped|\(Disabled\)/.test(word) ? 'skipped' : 'failed';
    return name ? [{ suite: '', name, outcome }] : [];
  });
}

/** CTest writes a report only if a flag asks for one. Each of its tests is a whole program. */
export const ctest: TestRunner = { parseOutput };
