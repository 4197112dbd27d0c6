import type { TestCase } from '../../workflows/schemas/commands.js';
import { matchAny } from '../ecosystems/index.js';
import { compareToBase } from '../ecosystems/outcome.js';
import { isAssertion, totalOf } from '../ecosystems/results/runner.js';
import type { CheckRun } from '../ledger/evidence.js';

// Compares two runs of the same command.

export type Run = Pick<CheckRun, 'command' | 'outcome' | 'failures' | 'tests' | 'testCases'>;

export const nameOf = ({ suite, name }: TestCase): string => (suite ? `${suite} > ${name}` : name);

/** How a command stands in a list of tests, when its tests have no names. */
export const nameOfCommand = ({ command }: Pick<Run, 'command'>): string => `\`${command}\``;

export const countRan = ({ tests }: Run): number => (tests ? tests.passed + tests.failed : 0);

/** The tests that a run names. Assertions that follow each other in one test become that test, as with any other runner. */
export function namedTestsOf({ testCases }: Run): TestCase[] {
  const tests: TestCase[] = [];
  let previous: TestCase | undefined;
  for (const each of testCases ?? []) {
    const last = previous && isAssertion(previous) && previous.suite === each.suite ? tests.at(-1) : undefined;
    previous = each;
    if (!isAssertion(each)) tests.push(each);
    else if (!last) {
      const groups = each.suite.split(' > ');
      tests.push({ suite: groups.slice(0, -1).join(' > '), name: groups.at(-1) ?? '', outcome: each.outcome });
    } else if (each.outcome === 'failed' || last.outcome === 'skipped') last.outcome = each.outcome;
  }
  return tests;
}

/** All the tests of a run, or null if it named only some or none. */
export const casesOf = (run: Run | undefined): TestCase[] | null =>
  run?.tests && run.testCases && run.testCases.length >= totalOf(run.tests) ? namedTestsOf(run) : null;

export const withOutcome = (cases: TestCase[], wanted: TestCase['outcome']): TestCase[] =>
  cases.filter(({ outcome }) => outcome === wanted);

export const thatRan = (cases: TestCase[]): TestCase[] => cases.filter(({ outcome }) => outcome !== 'skipped');

const namesWhole = matchAny(({ proof }) => proof?.wholeFile, /(^| > )\(the \w+ as a whole\)$/);

/** Whether a result is that of a whole file, package or group, which a runner gives if it has none for the tests in there. */
export const isWhole = ({ name }: TestCase): boolean => namesWhole(name);

/** The items that are left when each of `taken` has removed one with the same key. Names can repeat, so sets would not do. */
export function subtract<T>(items: T[], taken: T[], keyOf: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of taken.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const key = keyOf(item);
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}

export const subtractNames = (names: string[], taken: string[]): string[] => subtract(names, taken, String);

/** The tests that fail in a run, or else its command if that fails. A script may hide a test's failure from its exit code. */
export function failuresOf(run: Run): string[] {
  const failed = withOutcome(casesOf(run) ?? [], 'failed').map(nameOf);
  return failed.length === 0 && (run.outcome !== 'passed' || run.tests?.failed) ? [nameOfCommand(run)] : failed;
}

/** What fails in `after`, and did not in `before`. `renamed` gives the earlier name of a test that has a new one. */
export function findNewFailures(before: Run | undefined, after: Run, renamed = new Map<string, string>()): string[] {
  const failures = failuresOf(after);
  if (failures.length === 0 || !before || failuresOf(before).length === 0) return failures;
  if (before.outcome === 'passed' && after.outcome !== 'passed') return failures;
  if (casesOf(before) && casesOf(after)) {
    const failedTests = failures.filter((name) => name !== nameOfCommand(after));
    return subtract(failedTests, failuresOf(before), (name) => renamed.get(name) ?? name);
  }
  if (before.tests) return !after.tests || after.tests.failed > before.tests.failed ? failures : [];
  if (before.outcome === 'could-not-run') return after.outcome === 'could-not-run' ? [] : failures;
  return compareToBase(after, before) === 'new-failure' ? failures : [];
}

/** What failed in only one of two runs on the same files. */
export function findFlaky(first: Run, second: Run): string[] {
  const [one, other] = [failuresOf(first), failuresOf(second)];
  return [...new Set([...subtractNames(one, other), ...subtractNames(other, one)])];
}

/** Whether a check noticed that the source was damaged: something more fails than on the tip, or fewer tests run. */
export function notices(onTip: Run, damaged: Run, flaky: string[]): boolean {
  const failures = findNewFailures(onTip, damaged);
  return failures.some((name) => !flaky.includes(name)) || countRan(damaged) < countRan(onTip);
}
