import { delimiter } from 'node:path';
import { z } from 'zod';
import type { TestCase } from '../../../workflows/schemas/commands.js';
import { ENDED_EARLY, linesOf, type Outcome, type TestRunner } from './runner.js';

const OUTCOMES: Record<string, Outcome> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };

// A test's own output may lack its last line break, so Go's lines need not start a line. What a test logs is indented.
const START = /(?:^|\S)=== RUN {3}(\S+)$/;
const END = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)/;

const event = z.object({ Action: z.string(), Package: z.string(), Test: z.string() });

/** One line of `go test -json`. */
function parseEvent(line: string): TestCase | undefined {
  if (!line.startsWith('{"Time":')) return undefined;
  try {
    const { Action, Package, Test } = event.parse(JSON.parse(line));
    const outcome = OUTCOMES[Action.toUpperCase()];
    return outcome && { suite: Package, name: Test, outcome };
  } catch {
    return undefined;
  }
}

function parseOutput(output: string, isVerbose = false): TestCase[] | null {
  const cases: TestCase[] = [];
  const started = new Map<string, Outcome>();
  let [hasEmptyPackage, hasSilentPackage] = [false, false];
  for (const line of linesOf(output)) {
    const fromJson = parseEvent(line);
    if (fromJson) cases.push(fromJson);
    // A test that starts and never ends has crashed its package, or timed out.
    const starting = START.exec(line)?.[1];
    if (starting) started.set(starting, 'failed');
    const [, word = '', ending = ''] = END.exec(line) ?? [];
    if (started.has(ending)) started.set(ending, OUTCOMES[word] ?? 'failed');
    const suite = PACKAGE.exec(line)?.[2];
    if (!suite) continue;
    if (/\[no test(s to run| files)\]$/.test(line)) hasEmptyPackage = true;
    else if (started.size === 0 && isVerbose && line.startsWith('ok')) started.set(ENDED_EARLY, 'skipped');
    else if (started.size === 0) hasSilentPackage = true;
    // The package did not compile.
    if (line.startsWith('FAIL') && line.endsWith(' failed]')) started.set('(the package as a whole)', 'failed');
    for (const [name, outcome] of started) cases.push({ suite, name, outcome });
    started.clear();
  }
  // A package that names no test may still have run some, without `-v`.
  return cases.length > 0 || (hasEmptyPackage && !hasSilentPackage) ? cases : null;
}

export const goTest: TestRunner = {
  signs: { files: ['go.{mod,work}', 'Makefile'], pattern: /^(module|use) |\bgo test\b/m },
  listener: { name: 'go', variables: (folder, { PATH }) => ({ PATH: folder + delimiter + PATH }) },
  reports: { patterns: ['go/go-*'], parse: (text) => parseOutput(text, true) },
  parseOutput,
};
