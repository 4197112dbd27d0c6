import type { BuildRun } from '../control/build-run.js';
import { askOptionalRole } from '../control/roles.js';
import { catchBlocked, hostActivities } from '../effects.js';
import { workspaceNames } from '../schemas/ids.js';
import type { Phase } from '../schemas/vocabulary.js';

/** Draws lessons from a build whose ending is settled, so nothing here can change that or open a card. */
export async function learn(run: BuildRun): Promise<Phase> {
  const { id: build, tip, delivered } = run.state;
  run.state.phase = 'learn';
  const input = { build, tip, delivered: delivered !== undefined };
  const incidents = await catchBlocked(() => hostActivities(run.buildRef, 'what went wrong').gatherLessons(input));
  if (typeof incidents !== 'string') return 'learn';
  run.log({ kind: 'phase', text: 'Phase: learn' });
  const failure = await askOptionalRole(
    run,
    { id: 'learner', role: 'learner', tier: 'economy', workspace: workspaceNames.baseChecks() },
    { mishaps: incidents },
  );
  if (failure) run.log({ kind: 'advisory-failed', text: `No lessons were drawn: ${failure}` });
  return 'learn';
}
