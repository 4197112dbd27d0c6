import type { TurnFingerprint } from '../schemas/agent.js';

export const LOOP_WINDOW = 6;

/** How often an invalid result goes back to its agent. */
export const MAX_CORRECTIONS = 3;

export const loopWarning = (loop: string): string =>
  `You are going in circles: ${loop}. Try something else, or submit.`;

/**
 * Names the loop that the latest turns are in, if any. A turn's hash covers results as well as calls, so running the
 * tests again after an edit is progress.
 */
export function detectLoop(turns: TurnFingerprint[]): string | null {
  const lastAll = (count: number, test: (turn: TurnFingerprint, index: number, run: TurnFingerprint[]) => boolean) =>
    turns.length >= count && turns.slice(-count).every(test);
  const repeats = (turn: TurnFingerprint) => turn.hash === turns.at(-1)?.hash;

  if (lastAll(3, (turn) => turn.kind === 'talked')) return 'three replies in a row called no tool';
  if (lastAll(3, (turn) => turn.kind === 'failed' && repeats(turn))) return 'the same call failed three times';
  if (lastAll(4, repeats)) return 'the same call gave the same result four times';
  if (lastAll(6, (turn, index, run) => turn.hash === run[index % 2]?.hash)) return 'two calls keep alternating';
  return null;
}
