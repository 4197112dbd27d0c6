import type { TestCase } from '../../workflows/schemas/commands.js';
import {
  casesOf,
  findNewFailures,
  isWhole,
  namedTestsOf,
  nameOf,
  nameOfCommand,
  type Run,
  subtract,
  thatRan,
  withOutcome,
} from './compare.js';

export interface TestOrigins {
  /** The base had no such test. */
  isNew(test: TestCase): boolean;
  /** It is new, or it lies in a file whose tests have changed. */
  isTouched(test: TestCase): boolean;
  /** It lies inside a source file that the change adds, and so cannot even exist without the change. */
  isInNewSource(test: TestCase): boolean;
}

/** The tests that pass on the tip, and that fail or cannot be compiled with the base's source. */
export function findFailingWithout(onTip: Run, without: Run, origins: TestOrigins): TestCase[] {
  const all = casesOf(onTip);
  if (!all) {
    // An exit code alone is no proof, but a runner's count of its failures is.
    const failsMore = onTip.tests?.passed && (without.tests?.failed ?? 0) > onTip.tests.failed;
    return failsMore ? [{ suite: '', name: `some tests of ${nameOfCommand(onTip)}`, outcome: 'passed' }] : [];
  }
  const seen = namedTestsOf(without);
  const failed = subtract(withOutcome(seen, 'failed'), withOutcome(all, 'failed'), nameOf);
  const passed = withOutcome(all, 'passed');
  const others = new Set(subtract(passed, failed, nameOf));
  const failing = passed.filter((each) => !others.has(each));
  const missing = subtract(passed, thatRan(seen), nameOf);
  const found = [...failing, ...missing.filter(origins.isInNewSource)];
  if (findNewFailures(onTip, without).length === 0) return found;

  // A file that cannot be loaded may stop the whole run, so the tests that are merely missing are narrowed down.
  const unloaded = failed.filter(isWhole);
  if (failing.length > 0 && unloaded.length === 0) return found;
  const inUnloaded = missing.filter(({ suite }) => unloaded.some((each) => each.suite === suite));
  const suspects = inUnloaded.length > 0 ? inUnloaded : missing;
  const added = suspects.filter(origins.isNew);
  return [...new Set([...found, ...(added.length > 0 ? added : suspects.filter(origins.isTouched))])];
}
