import type { CommandRun } from '../../../core/ledger/evidence.js';
import { namedTestsOf, nameOf, withOutcome } from '../../../core/proof/compare.js';
import { writtenName } from '../../../core/proof/pair-tests.js';
import type { TestCase } from '../../../workflows/schemas/commands.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import type { ImplementerResult } from '../../../workflows/schemas/results.js';

export const passedTests = (runs: CommandRun[]): TestCase[] => withOutcome(runs.flatMap(namedTestsOf), 'passed');

/** Runners join a test's file, groups and name in different ways, and so do models. */
const SEPARATOR = /\s+[>›]\s+|::/;
const flatten = (name: string) => ` ${name.split(SEPARATOR).join(' ').trim()}`;

/** The tests that a name stands for: those with that name, or else the cases of a test with parameters. */
export function findTestsNamed(given: string, tests: TestCase[]): TestCase[] {
  const own = given.split(SEPARATOR).at(-1)?.trim();
  const ways = [
    (test: TestCase) => [test.name, nameOf(test)].some((name) => flatten(name) === flatten(given)),
    (test: TestCase) => writtenName(test) === own,
    (test: TestCase) => flatten(given).endsWith(flatten(test.name)) && flatten(nameOf(test)).endsWith(flatten(given)),
    (test: TestCase) => [`.${writtenName(test)}`, `#${writtenName(test)}`].some((end) => given.endsWith(end)),
  ];
  return ways.map((matches) => tests.filter(matches)).find((found) => found.length > 0) ?? [];
}

/** Each criterion with the tests that were named for it and passed, and the names that no such test has. */
export function matchCriteria(
  acceptance: string[],
  named: ImplementerResult['tests'] = [],
  runs: CommandRun[],
): { criteria: Proof['criteria']; unknownTests: string[] } {
  const passed = passedTests(runs);
  const criteria = acceptance.map((text, index) => {
    const names = named.filter(({ criterion }) => criterion === index + 1).flatMap((each) => each.names);
    return { text, tests: [...new Set(names.flatMap((name) => findTestsNamed(name, passed)).map(nameOf))] };
  });
  const all = new Set(named.flatMap(({ names }) => names));
  return { criteria, unknownTests: [...all].filter((name) => findTestsNamed(name, passed).length === 0) };
}
