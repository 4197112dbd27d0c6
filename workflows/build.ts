import { CancellationScope, continueAsNew, isCancellation, TemporalFailure } from '@temporalio/workflow';
import type { BuildRun } from './control/build-run.js';
import { closeBuild, endOnError, stateForNextRun, waitUntilIdle } from './control/close.js';
import { waitWhilePaused } from './control/halts.js';
import { openRun } from './control/open.js';
import { statusOf } from './control/status.js';
import { historyIsLong, sharedActivities } from './effects.js';
import { deliver } from './phases/deliver.js';
import { design } from './phases/design.js';
import { execute } from './phases/execute.js';
import { intake } from './phases/intake.js';
import { launch } from './phases/launch.js';
import { learn } from './phases/learn.js';
import { plan } from './phases/plan.js';
import { quality } from './phases/quality.js';
import { research } from './phases/research.js';
import { survey } from './phases/survey.js';
import { verify } from './phases/verify.js';
import { upgradeState } from './rules/upgrade.js';
import { type BuildInput, type BuildState, initialState } from './schemas/state.js';
import type { Status } from './schemas/status.js';
import type { Phase } from './schemas/vocabulary.js';

/**
 * intake → [research → design] → plan → execute → [quality] → verify → [launch] → deliver
 *
 * Only a large build has the phases in brackets. Each phase returns the next, and a fix leads back to `execute`.
 * `learn` runs after the build's ending is settled, and `survey` is the only phase of a self-review.
 */
const PHASES: Record<Phase, (run: BuildRun) => Promise<Phase>> = {
  intake,
  research,
  design,
  plan,
  execute,
  quality,
  verify,
  launch,
  deliver,
  learn,
  survey,
};

export async function build(input: BuildInput | BuildState): Promise<Status> {
  const run = openRun('phase' in input ? upgradeState(input) : initialState(input));
  let stopped: unknown;
  try {
    await run.scope.run(() => runPhases(run));
  } catch (error) {
    // A bug is left to fail the workflow task, so that the build goes on once the worker's code is fixed.
    if (!(error instanceof TemporalFailure)) throw error;
    if (!run.state.ending) stopped = error;
    endOnError(run, error);
  }
  if (!run.state.ending) return continueAsNew<typeof build>(stateForNextRun(run));

  await CancellationScope.nonCancellable(() => closeBuild(run));
  if (isCancellation(stopped) || run.state.ending.state === 'failed') throw stopped;
  return statusOf(run);
}

/** Returns when the build has ended, or when it is time for a fresh history. */
async function runPhases(run: BuildRun): Promise<void> {
  const { state } = run;
  // A build that can move between hosts looks up its host when it first needs its files.
  if (state.policy.movable) state.hostQueue = '';
  else state.hostQueue ||= await sharedActivities(run.buildRef, 'find a host').findHost();
  do {
    await waitWhilePaused(run);
    const next = await PHASES[state.phase](run);
    if (next !== state.phase) run.log({ kind: 'phase', text: `Phase: ${next}` });
    state.phase = next;
  } while (!state.ending && !historyIsLong(run.buildRef));
  if (!state.ending) await waitUntilIdle(run);
  else if (state.policy.learns && !state.kind) await learn(run);
}
