import type { TestCase, TestCounts } from '../../../workflows/schemas/commands.js';

type Variables = Record<string, string>;

/** Code that joins a runner's process and writes its results down. It must leave all other processes as they are. */
export interface Listener {
  /** Its folder in `listeners/`. */
  name: string;
  /** The variables that make the runner load it from `folder`, given those that the command has anyway. */
  variables(folder: string, env: Variables): Variables;
}

/** How to get the result of each test from one test runner. Its reports are tried first, then its output, then its summary. */
export interface TestRunner {
  /** The runner gets its listener, and its reports are looked for, only if the command or one of these files matches. */
  signs?: { files: string[]; pattern: RegExp };
  listener?: Listener;
  reports?: {
    /** Globs from the workspace's root, or from the listeners' folder if the runner has a listener. */
    patterns: string[];
    /** May throw, since the project's own code can write anything there. */
    parse(text: string): TestCase[] | null | Promise<TestCase[] | null>;
  };
  /** The tests that a command's output names, or null if it shows no run of this runner. */
  parseOutput?(output: string): TestCase[] | null | Promise<TestCase[] | null>;
  /** The counts of each run that a command's output sums up. */
  parseSummaries?(output: string): TestCounts[];
  /** Other runners can print this format too, so it counts only if none of them has a result. */
  isFallback?: boolean;
}

export type Outcome = TestCase['outcome'];

/** Tap and tape report each assertion as a result. Its suite then ends in the name of the test that made it. */
export interface Assertion extends TestCase {
  isAssertion: true;
}

export const isAssertion = (each: TestCase): each is Assertion => 'isAssertion' in each;

/** The name of the skipped result that stands for a test program which passed without starting its tests. */
export const ENDED_EARLY = '(ended before its tests)';

export const countCases = (cases: TestCase[]): TestCounts => addCounts(cases.map(({ outcome }) => ({ [outcome]: 1 })));

export const totalOf = ({ passed, failed, skipped }: TestCounts): number => passed + failed + skipped;

export function addCounts(all: Partial<TestCounts>[]): TestCounts {
  const sum = (outcome: Outcome) => all.reduce((total, each) => total + (each[outcome] ?? 0), 0);
  return { passed: sum('passed'), failed: sum('failed'), skipped: sum('skipped') };
}

/** Reads summaries such as "1 failed, 3 passed". `summary` finds each, and `words` says what the runner calls each outcome. */
export const summariesOf =
  (summary: RegExp, words: Record<Outcome, string>) =>
  (output: string): TestCounts[] =>
    [...output.matchAll(summary)].map(([text]) => {
      const count = (outcome: Outcome) =>
        [...text.matchAll(new RegExp(`\\b(\\d+) (?:${words[outcome]})\\b`, 'g'))].reduce(
          (sum, [, n]) => sum + Number(n),
          0,
        );
      return { passed: count('passed'), failed: count('failed'), skipped: count('skipped') };
    });

/** No runner prints a test's result in a longer line, and a pattern could take very long over one. */
const LONGEST_LINE = 4000;

export const linesOf = (output: string): string[] =>
  output.split(/\r?\n/).filter(({ length }) => length <= LONGEST_LINE);
