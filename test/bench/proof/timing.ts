import { checkOut, type RealCommit } from './plain.js';
import type { Verdict } from './verify.js';

export interface Timing {
  fourRuns: number;
  verify: number;
}

/** Finding the level may take this much longer than four runs of the tests. */
export const MOST_EXTRA_SECONDS = 10;

/** Times four warm runs of a commit's tests with no Nightyard, and straight after them a `verify` that has run before. */
export function timeCommit(root: string, real: RealCommit, verify: () => Verdict): Timing {
  const { test } = checkOut(root, real);
  test();
  const fourRuns = [test(), test(), test(), test()].reduce((sum, { seconds }) => sum + seconds, 0);
  return { fourRuns, verify: verify().seconds };
}
