import type { TestCounts } from '../../workflows/schemas/commands.js';
import type { CheckResult } from '../ledger/documents.js';
import type { CheckRun, CommandRun } from '../ledger/evidence.js';
import type { CommandResult } from '../system/command.js';
import { findObstacleLine } from './could-not-run.js';
import { listAll, matchAny } from './index.js';

/** How test runners name a failing test. */
const FAILING = [
  /^\s*not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+)$/, // TAP, which runners of many languages print
  ...listAll(({ output }) => output?.failingTests),
];

/** Some tools name a file by its whole path, which differs from workspace to workspace. */
export const withoutWorkspace = (line: string): string =>
  line.includes('/repo/') ? line.replace(/\S*\/(workspaces\/[^/]+|run\/workspace)\/repo\//g, '') : line;

export function failingTests(output: string): string[] {
  const names = output.split(/\r?\n/).flatMap((line) => {
    const match = line.length < 1000 && FAILING.map((pattern) => pattern.exec(line)).find(Boolean);
    return match ? withoutWorkspace(match.slice(1).join(' ')).trim() : [];
  });
  return names.sort();
}

const saysNotStarted = matchAny(({ output }) => output?.notStarted);
const saysNotLoaded = matchAny(({ output }) => output?.notLoaded);

/** A failing test proves that the check ran, whatever the test itself printed. */
function couldNotRun(output: string, tests: TestCounts | null): boolean {
  const isNoTest = (line: string) => saysNotStarted(line) || (!tests?.passed && saysNotLoaded(line));
  const others = output.split(/\r?\n/).filter((line) => line.length < 1000 && !isNoTest(line));
  return failingTests(others.join('\n')).length === 0 && findObstacleLine(output) !== undefined;
}

/** The shell could not start the command, or its time ran out. */
export const wasCutShort = ({ exitCode, timedOut }: Pick<CommandRun, 'exitCode' | 'timedOut'>): boolean =>
  Boolean(timedOut) || exitCode === 126 || exitCode === 127;

export function outcomeOf(result: CommandResult, tests: TestCounts | null = null): CheckRun['outcome'] {
  if (result.exitCode === 0) return 'passed';
  return wasCutShort(result) || couldNotRun(result.output, tests) ? 'could-not-run' : 'failed';
}

/** Whether a check reported tests, or is named as if it had some. */
export const runsTests = ({ command, tests }: CommandRun): boolean =>
  tests !== null || /test|\bmake\b.* check\b/.test(command);

type Result = Pick<CheckRun, 'outcome' | 'failures'>;

/** A failure is old only if the base failed too, and no test fails that did not fail there. */
export function compareToBase(run: Result, onBase: Result | undefined): CheckResult['standing'] {
  if (run.outcome === 'passed') return 'passed';
  if (run.outcome === 'could-not-run' || onBase?.outcome !== 'failed') return 'new-failure';
  const count = (names: string[], name: string) => names.filter((each) => each === name).length;
  const isNew = (name: string) => count(run.failures, name) > count(onBase.failures, name);
  // Named failures that give way to none mean that the suite no longer gets as far as running them.
  const brokeEarlier = run.failures.length === 0 && onBase.failures.length > 0;
  return brokeEarlier || [...new Set(run.failures)].some(isNew) ? 'new-failure' : 'old-failure';
}
