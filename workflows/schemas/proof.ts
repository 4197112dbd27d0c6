export type Level = 'broken' | 'weakened' | 'unproven' | 'proven' | 'passing';

/** Why the checks say nothing about the changed source. */
export type Silence = 'no-checks' | 'cannot-run' | 'no-tests' | 'not-reached';

export interface Proof {
  level: Level;
  /** How many tests ran. It is null if the checks report none, and so is a side on which they report none. */
  tests: { base: number | null; tip: number | null } | null;
  /** The tests that pass with the change, and fail without it. */
  failWithoutChange: string[];
  /** The tests that ran on the base, and not on the tip. One that has a reason was retired. */
  lost: { test: string; reason: string | null }[];
  /** The changed source files that no check reaches. */
  unexercised: string[];
  /** The changes that can be undone with no test noticing, each with its first and last line on the tip. */
  unguarded: { file: string; lines: [number, number] }[];
  /** The tests that an implementer has named for each criterion of a build. */
  criteria: { text: string; tests: string[] }[];
  /** It is false if the searches for unexercised files and unguarded lines ran out of time. */
  complete: boolean;
  /** The tests and commands that fail on the tip, and did not fail on the base. */
  newFailures: string[];
  /** The tests and commands that fail on both. */
  oldFailures: string[];
  /** The tests and commands that gave two results on the same files. They count for nothing. */
  flaky: string[];
  /** It is set if source changed and the checks say nothing about it. */
  silence: Silence | null;
  /** In a build, the tasks whose implementers answered that no test can show their change, with their reasons. */
  untestable: { task: string; reason: string }[];
}

/** Accepts the loss of the tests whose names contain the pattern, in which `*` stands for any text. */
export interface Retirement {
  pattern: string;
  reason: string;
  /** The pattern is the whole name of one test, as it is written. */
  isExact?: true;
}

/** The proof of a build's whole change, as one verification found it. */
export interface ProofOfTip {
  commit: string;
  proof: Proof;
}

/** While fixes land, a proof is of an earlier tip. Once the work has been judged, only documents and merges move the tip. */
export const currentProof = (latest: ProofOfTip | undefined, build: { tip: string; verified: boolean | null }) =>
  latest && (build.verified !== null || latest.commit === build.tip) ? latest.proof : null;
