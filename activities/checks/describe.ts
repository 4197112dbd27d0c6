import { type BuildContext, STORED } from '../../core/context/build-context.js';
import type { CheckResult } from '../../core/ledger/documents.js';
import type { CommandRun } from '../../core/ledger/evidence.js';
import { failuresOf, nameOfCommand } from '../../core/proof/compare.js';
import { readFindings } from '../../core/proof/linter-findings.js';
import { listFirst } from '../../workflows/rules/proof.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { outputLimit } from './output-limit.js';
import { type Checked, endingOf } from './run.js';

const RESULT_TEXTS = { passed: 'passed', 'old-failure': 'fails as it did before this work', 'new-failure': 'failed' };
const MOST_NAMED = 30;

/** Names of tests or files, one on each line. */
export const asLines = (names: string[]): string =>
  listFirst(names, MOST_NAMED, String)
    .map((name) => `- ${name}`)
    .join('\n');

const MOST_OLD_TESTS = 5;

/** Old failures would drown the new, so of a check that failed before too, this shows only what has changed. */
async function describeOutput(build: BuildContext, result: CheckResult, limit: number): Promise<string> {
  const { standing, exitCode, output, newOutput } = result;
  if (standing === 'passed') return output && `, ending:\n${output}`;
  const exit = ` (exit code ${exitCode ?? 'none'})`;
  if (standing === 'new-failure' && !newOutput?.length) return `${exit}:\n${await build.excerpt(output.trim(), limit)}`;
  const whole = `[read "${STORED}${await build.storeText(output)}" for all of its output]`;
  if (!newOutput) return `${exit}, ending:\n${endingOf(output)}\n${whole}`;
  if (newOutput.length === 0) return `${exit}, and reports nothing new. ${whole}`;
  return `${exit}. It did not report this before:\n${await build.excerpt(newOutput.join('\n'), limit)}\n${whole}`;
}

/** Check results as text for an agent. */
export async function describeChecks(build: BuildContext, results: CheckResult[]): Promise<string> {
  const limit = outputLimit(build) / Math.max(1, results.filter(({ standing }) => standing !== 'passed').length);
  const parts: string[] = [];
  for (const result of results) {
    const verdict = result.passedLimit ? 'was stopped before it could pass or fail' : RESULT_TEXTS[result.standing];
    parts.push(`\`${result.command}\` ${verdict}${await describeOutput(build, result, limit)}`);
  }
  return parts.join('\n') || 'The repository has no checks.';
}

/** How a check fails on the base, so that an implementer does not take that for its own doing. */
export function describeOldFailure(run: CommandRun): string {
  const tests = failuresOf(run).filter((name) => name !== nameOfCommand(run));
  const findings = run.tests ? 0 : readFindings(run.output).length;

  const how = tests.length > 0 ? `, in ${listFirst(tests, MOST_OLD_TESTS, String).join('; ')}` : '';
  return `\`${run.command}\` failed before this build${findings > 0 ? `, with ${count(findings, 'finding')}` : how}.`;
}

export const newFailures = (results: CheckResult[]): CheckResult[] =>
  results.filter(({ standing }) => standing === 'new-failure');

export const missingTests = ({ comparison }: Checked): string[] =>
  comparison.lost.flatMap(({ test, reason }) => (reason === null ? test : []));

/** What an implementer must fix before the checks accept a tree, or null if they do. */
export async function describeFaults(build: BuildContext, checked: Checked): Promise<string | null> {
  const { results, comparison } = checked;
  const [failed, missing] = [newFailures(results), missingTests(checked)];
  const hasOld = comparison.oldFailures.length > 0 && failed.some(({ newOutput }) => !newOutput?.length);
  const parts = [
    failed.length > 0 && (await describeChecks(build, failed)),
    failed.length > 0 &&
      hasOld &&
      `Some of that failed before too. These failures are new:\n${asLines(comparison.newFailures)}`,
    missing.length > 0 &&
      `These tests ran before this work, and are now absent or skipped:\n${asLines(missing)}\nMake them run again. If the task makes one obsolete, name it in "retire" with the reason, and a reviewer will judge that.`,
  ];
  return build.mask(parts.filter(Boolean).join('\n')) || null;
}
