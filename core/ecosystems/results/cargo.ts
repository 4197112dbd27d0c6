import type { TestCase } from '../../../workflows/schemas/commands.js';
import { linesOf, type Outcome, summariesOf, type TestRunner } from './runner.js';

const OUTCOMES: Record<string, Outcome> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** What failing tests printed comes between two lines `failures:`, and may be the output of another `cargo test`. */
function ownLines(output: string): string[] {
  let isQuoting = false;
  return linesOf(output).filter((line) => {
    if (/^---- .+ stdout ----$/.test(line)) isQuoting = true;
    else if (line === 'failures:' || line === 'successes:') isQuoting = false;
    return !isQuoting;
  });
}

function parseOutput(output: string): TestCase[] | null {
  if (!/^running \d+ tests?$/m.test(output)) return null;
  const cases: TestCase[] = [];
  let suite = '';
  for (const line of ownLines(output)) {
    // The name of a test program ends in a hash, which changes with the compiler and the workspace.
    const [, file, program] = /^ +Running (?:unittests )?(\S+) \(.*\/([^/]+)-[0-9a-f]+\)$/.exec(line) ?? [];
    const verbose = /^ +Running `\S*\/deps\/([^/ ]+)-[0-9a-f]+[ `]/.exec(line)?.[1];
    suite = file ? `${program} ${file}` : (verbose ?? /^ +(Doc-tests \S+)$/.exec(line)?.[1] ?? suite);
    const [, name = '', word = ''] = /^test (.+?) \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    const outcome = OUTCOMES[word];
    // An example in the documentation is named by its line, which moves with every edit above it.
    if (outcome) cases.push({ suite, name: name.replace(/( -)? \(line \d+\)| - should panic$/g, ''), outcome });
  }
  return cases;
}

const parseSummaries = summariesOf(/^test result: .{1,200}/gm, {
  passed: 'passed',
  failed: 'failed',
  skipped: 'ignored',
});

/** Stable Rust has no structured format for test results. */
export const cargoTest: TestRunner = {
  parseOutput,
  parseSummaries: (output) => (output.includes('test result: ') ? parseSummaries(ownLines(output).join('\n')) : []),
};
