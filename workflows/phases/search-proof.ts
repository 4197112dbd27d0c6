import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { BuildRun } from '../control/build-run.js';
import { catchBlocked, hostActivities } from '../effects.js';
import type { TipChecks } from '../ports.js';
import { stepIds } from '../schemas/ids.js';

export interface Search {
  finish(): Promise<void>;
  abandon(): Promise<void>;
}

/**
 * Takes a verification's proof into the build's state, and starts the search for the files and lines that the tests
 * miss. The search never changes the level, so if it is blocked or abandoned the proof just stays incomplete.
 */
export function startSearch(run: BuildRun, workspace: string, { ref: checks, proof }: TipChecks): Search {
  const { state } = run;
  const { id: build, tip: commit, checksFrom } = state;
  if (proof) state.proof = { commit, proof };
  if (!proof || proof.complete) return { finish: async () => {}, abandon: async () => {} };

  const scope = new CancellationScope();
  const input = { build, step: stepIds.proofSearch(checks), workspace, checks, checksFrom };
  const search = async () => {
    const found = await catchBlocked(() => hostActivities(run.buildRef, 'what the tests miss').searchProof(input));
    if (!('halt' in found)) state.proof = { commit, proof: found };
  };
  const fiber = run.spawn(() => scope.run(search));
  return {
    finish: () => run.join([fiber]),
    async abandon() {
      scope.cancel();
      await fiber.result.catch((error: unknown) => (isCancellation(error) ? undefined : Promise.reject(error)));
    },
  };
}
