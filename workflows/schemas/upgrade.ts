import type { BuildState } from './state.js';

/** Converts the state that a run of release 0.1.0 passed to its next run. State of this release comes back unchanged. */
export function upgradeState(state: BuildState): BuildState {
  const { large } = state;
  if (large) large.missed = large.missed.map((text) => text.replace(/^A quality target is missed\. /, ''));
  return state;
}
