import type { CommandRun } from '../ledger/evidence.js';
import type { Retirement } from './level.js';

/** What the experiments are about to do. */
export type Step = 'base' | 'tip' | 'again' | 'broken' | 'without' | 'files' | 'hunks';

/** A change to prove, and the commands to prove it with. */
export interface Change {
  /** Each is a commit or a tree in the build's clone. */
  base: string;
  tip: string;
  setup: string[];
  checks: string[];
  /** Runs that need not be made again. A check that has no run in `base` is taken to be new, and is not run there. */
  known?: { base?: CommandRun[]; tip?: CommandRun[] };
  retired?: Retirement[];
  /** The name of the workspace to use. The caller removes it. */
  workspace: string;
  onStep?(step: Step): void;
}
