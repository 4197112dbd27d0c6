import type { Level, Proof, Silence } from '../schemas/proof.js';
import { count } from '../schemas/vocabulary.js';

/** The level is the first that applies. */
export function levelOf(found: Pick<Proof, 'newFailures' | 'lost' | 'silence' | 'failWithoutChange'>): Level {
  if (found.newFailures.length > 0) return 'broken';
  if (found.lost.some(({ reason }) => reason === null)) return 'weakened';
  if (found.silence) return 'unproven';
  return found.failWithoutChange.length > 0 ? 'proven' : 'passing';
}

export const holds = (level: Level): boolean => level === 'passing' || level === 'proven';

const SILENCES: Record<Silence, string> = {
  'no-checks': 'there is no check that runs code',
  'cannot-run': 'the checks cannot run here',
  'no-tests': 'a test runner ran no test',
  'not-reached': 'no check reaches any of the changed files',
};

/** A count with a verb that agrees with it. */
const counted = (items: unknown[], noun: string, one: string, many: string) =>
  `${count(items.length, noun)} ${items.length === 1 ? one : many}`;

/** The proof in one plain sentence. */
export function summarize({ level, newFailures, lost, silence, failWithoutChange, tests }: Proof): string {
  const unexplained = lost.filter(({ reason }) => reason === null);
  const sentences = {
    broken: `Broken: ${newFailures.length === 1 ? 'a test or check fails' : `${newFailures.length} tests or checks fail`} that did not fail on the base.`,
    weakened: `Weakened: ${unexplained.length === 1 ? 'a test that ran on the base no longer runs' : 'tests that ran on the base no longer run'}.`,
    unproven: `Unproven: source changed, but ${SILENCES[silence ?? 'not-reached']}.`,
    proven: `Proven: ${counted(failWithoutChange, 'test', 'fails without the change and passes', 'fail without the change and pass')} with it.`,
    passing: `Passing: nothing fails anew, but ${tests ? 'no test fails without the change' : 'the checks report no tests that could prove the change'}.`,
  };
  return sentences[level];
}

export interface Detail {
  heading: string;
  /** Names of tests and files, which the repository chose. */
  items: string[];
}

/** The lists of a proof that are not empty, the most important first. */
export function listDetails(proof: Proof): Detail[] {
  const lost = (isRetired: boolean) =>
    proof.lost.flatMap(({ test, reason }) => ((reason !== null) === isRetired ? test : []));
  const places = proof.unguarded.map(({ file, lines }) => `${file}:${[...new Set(lines)].join('-')}`);
  return [
    { heading: 'New failures', items: proof.newFailures },
    { heading: 'Tests that no longer run', items: lost(false) },
    { heading: 'Tests that fail without the change', items: proof.failWithoutChange },
    { heading: 'Changed files that no check reaches', items: proof.unexercised },
    { heading: 'Lines that can be undone with no test noticing', items: places },
    { heading: 'Retired tests', items: lost(true) },
    { heading: 'Flaky, and so not counted', items: proof.flaky },
    { heading: 'Failures that the base has too', items: proof.oldFailures },
  ].filter(({ items }) => items.length > 0);
}

/** How many tests ran, and whether the lists are whole. */
export function listNotes({ tests, complete }: Proof): string[] {
  const ran = (number: number | null) => (number === null ? 'none were reported' : `${number} ran`);
  return [
    tests
      ? `Tests: ${ran(tests.base)} on the base, and ${ran(tests.tip)} with the change.`
      : 'The checks report no tests.',
    ...(complete
      ? []
      : ['The search for files and lines that the tests miss ran out of time (the proofTimeout setting).']),
  ];
}
