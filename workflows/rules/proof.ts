import type { Level, Proof, Silence } from '../schemas/proof.js';
import type { Status } from '../schemas/status.js';
import { count, truncate } from '../schemas/vocabulary.js';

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

/** Names of tests or files, which the repository chose, under a text that a model may have written. */
export interface Entry {
  text?: string;
  names: string[];
}

export interface Section {
  heading: string;
  entries: Entry[];
  /** It speaks against the change or limits the proof, so it is shown even where there is little room. */
  isConcern: boolean;
}

/** The lists of a proof that are not empty, the most important first. */
export function listSections(proof: Proof): Section[] {
  const { lost, criteria, untestable, unguarded } = proof;
  const named = (names: string[]): Entry[] => (names.length > 0 ? [{ names }] : []);
  const lostFor = (wanted: string | null) => lost.filter(({ reason }) => reason === wanted).map(({ test }) => test);
  const reasons = [...new Set(lost.flatMap(({ reason }) => reason ?? []))];
  const retired = reasons.map((text) => ({ text, names: lostFor(text) }));
  const answers = untestable.map(({ task, reason }) => ({ text: `${task}: ${reason}`, names: [] }));
  const places = unguarded.map(({ file, lines }) => `${file}:${[...new Set(lines)].join('-')}`);
  const criteriaWith = (hasTests: boolean) =>
    criteria.filter(({ tests }) => tests.length > 0 === hasTests).map(({ text, tests }) => ({ text, names: tests }));
  const concern = (heading: string, entries: Entry[]) => ({ heading, entries, isConcern: true });
  const fact = (heading: string, entries: Entry[]) => ({ heading, entries, isConcern: false });
  return [
    concern('New failures', named(proof.newFailures)),
    concern('Tests that no longer run', named(lostFor(null))),
    fact('Tests that fail without the change', named(proof.failWithoutChange)),
    concern('Changed files that no check reaches', named(proof.unexercised)),
    concern('Lines that can be undone with no test noticing', named(places)),
    concern('Retired tests', retired),
    concern('Tasks whose implementers say that no test can show the change', answers),
    // Where the checks report no tests, no criterion can have one.
    (proof.tests ? concern : fact)('Criteria for which no test was named', criteriaWith(false)),
    fact('Criteria and their tests', criteriaWith(true)),
    concern('Flaky, and so not counted', named(proof.flaky)),
    fact('Failures that the base has too', named(proof.oldFailures)),
  ].filter(({ entries }) => entries.length > 0);
}

export interface Detail {
  heading: string;
  /** Names of tests and files, which the repository chose. */
  items: string[];
}

/** Only the names that a proof lists, without what a build's implementers have said. */
export const listDetails = (proof: Proof): Detail[] =>
  listSections({ ...proof, criteria: [], untestable: [] }).map(({ heading, entries }) => ({
    heading,
    items: entries.flatMap(({ names }) => names),
  }));

/** The first few of some items, each as `show` writes it, and then a line that counts the rest. */
export const listFirst = <T>(items: T[], most: number, show: (item: T) => string): string[] => [
  ...items.slice(0, most).map(show),
  ...(items.length > most ? [`and ${items.length - most} more`] : []),
];

const MOST_TESTS_OF_CRITERION = 5;

/** A proof for a place with little room: each list keeps its `most` first items, and each long text is cut. */
export const shortenProof = (proof: Proof, most: number): Proof =>
  JSON.parse(JSON.stringify(proof), (key, value: unknown) => {
    if (Array.isArray(value)) return value.slice(0, key === 'tests' ? MOST_TESTS_OF_CRITERION : most);
    return typeof value === 'string' ? truncate(value, 200) : value;
  });

/** How far the build has come whose proof is shown. Its searches run during verification. */
export type Progress = Pick<Status, 'phase' | 'state'>;

/** Why the lists of unexercised files and unguarded lines may not be whole, or null if they are. */
export function describeSearch({ complete }: Proof, build?: Progress): string | null {
  if (complete) return null;
  const search = 'The search for files and lines that the tests miss';
  if (build?.phase !== 'verify') return `${search} ran out of time (the proofTimeout setting) or could not run.`;
  return `${search} ${build.state === 'running' ? 'is still running' : 'has not finished'}.`;
}

/** How many tests ran, and whether the lists are whole. */
export function listNotes(proof: Proof, build?: Progress): string[] {
  const { tests } = proof;
  const ran = (number: number | null) => (number === null ? 'none were reported' : `${number} ran`);
  const search = describeSearch(proof, build);
  return [
    tests
      ? `Tests: ${ran(tests.base)} on the base, and ${ran(tests.tip)} with the change.`
      : 'The checks report no tests.',
    ...(search ? [search] : []),
  ];
}

/** What is shown in place of an experiment's output, which would read as a failed check. */
export const ABOUT_EXPERIMENTS = 'The proof damages the change on purpose, to see whether the tests notice.';
