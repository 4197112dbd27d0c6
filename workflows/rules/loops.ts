import type { Beat } from '../schemas/agent.js';

export const LOOP_WINDOW = 6;

/**
 * Names the loop that the latest turns are in, if any. A beat's hash covers results as well as calls, so running the
 * tests again after an edit is progress.
 */
export function loopIn(beats: Beat[]): string | null {
  const lastAll = (count: number, test: (beat: Beat, index: number, run: Beat[]) => boolean) =>
    beats.length >= count && beats.slice(-count).every(test);
  const repeats = (beat: Beat) => beat.hash === beats.at(-1)?.hash;

  if (lastAll(3, (beat) => beat.kind === 'talked')) return 'three replies in a row called no tool';
  if (lastAll(3, (beat) => beat.kind === 'failed' && repeats(beat))) return 'the same call failed three times';
  if (lastAll(4, repeats)) return 'the same call gave the same result four times';
  if (lastAll(6, (beat, index, run) => beat.hash === run[index % 2]?.hash)) return 'two calls keep alternating';
  return null;
}
