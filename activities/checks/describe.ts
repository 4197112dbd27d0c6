import type { BuildContext } from '../../core/context/build-context.js';
import type { CheckResult } from '../../core/ledger/documents.js';
import type { Checked } from './run.js';

const RESULT_TEXTS = { passed: 'passed', 'old-failure': 'fails as it did before this work', 'new-failure': 'failed' };
const MOST_NAMED = 30;

/** Names of tests or files, one on each line. */
export const asLines = (names: string[]): string =>
  [...names.slice(0, MOST_NAMED), ...(names.length > MOST_NAMED ? [`and ${names.length - MOST_NAMED} more`] : [])]
    .map((name) => `- ${name}`)
    .join('\n');

/** Check results as text for an agent. */
export async function describeChecks(build: BuildContext, results: CheckResult[]): Promise<string> {
  const parts: string[] = [];
  for (const { command, standing, exitCode, output, passedLimit } of results) {
    const detail =
      standing === 'passed'
        ? output && `, ending:\n${output}`
        : ` (exit code ${exitCode ?? 'none'}):\n${await build.excerpt(output.trim(), 6000)}`;
    parts.push(
      `\`${command}\` ${passedLimit ? 'was stopped before it could pass or fail' : RESULT_TEXTS[standing]}${detail}`,
    );
  }
  return parts.join('\n') || 'The repository has no checks.';
}

export const newFailures = (results: CheckResult[]): CheckResult[] =>
  results.filter(({ standing }) => standing === 'new-failure');

export const missingTests = ({ comparison }: Checked): string[] =>
  comparison.lost.flatMap(({ test, reason }) => (reason === null ? test : []));

/** What an implementer must fix before the checks accept a tree, or null if they do. */
export async function describeFaults(build: BuildContext, checked: Checked): Promise<string | null> {
  const { results, comparison } = checked;
  const [failed, missing] = [newFailures(results), missingTests(checked)];
  const hasOld = comparison.oldFailures.length > 0;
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
