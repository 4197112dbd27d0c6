import { condition, patched } from '@temporalio/workflow';
import { catchBlocked, hostActivities } from '../effects.js';
import { workspaceOf } from '../rules/progress.js';
import { update } from '../rules/update.js';
import { stepIds } from '../schemas/ids.js';
import type { Stage } from '../schemas/task.js';
import type { At, Driver } from './context.js';

/** One task lands at a time. It has landed once the build adopts its commit as the tip. */
export async function land(driver: Driver, { candidate }: At<'land'>): Promise<Stage | 'finished' | 'requeue'> {
  const { run, execution, task, progress, log } = driver;
  const { state, buildRef } = run;
  while (execution.landing) await condition(() => !execution.landing);
  if (state.paused) return 'requeue';
  execution.landing = true;
  try {
    const { id: build, tip, checksFrom } = state;
    const landing = await hostActivities(buildRef, `${task.id} · land`).land({
      build,
      task: task.id,
      spec: progress.outline.spec,
      tip,
      checksFrom,
      candidate: candidate.commit,
      evidence: candidate.ref,
      step: stepIds.land(task.id, progress.attempts, tip),
      ...(progress.merge && { mergeTarget: progress.merge.target }),
    });
    if (landing.kind === 'refused') return { at: 'rebase', candidate, why: landing.why };

    const { commit } = landing;
    update(state, { tip: commit, checksFrom: checksFrom ?? (landing.hasChecks ? commit : null) });
    update(task, { state: 'landed', commit, step: undefined, work: undefined });
    log({ kind: 'task-landed', text: `Landed as ${commit.slice(0, 7)}.` });
    if (!patched('tidy-after-landing')) return await tidyUp(driver);
  } finally {
    execution.landing = false;
  }
  return tidyUp(driver);
}

/** A blocked step here is ignored, because delivery publishes again and `gc` removes what is left. */
async function tidyUp(driver: Driver): Promise<'finished'> {
  if (!driver.run.state.policy.remote) await publishTip(driver);
  await removeWorkspace(driver);
  return 'finished';
}

/** The next task may land meanwhile. The branch only moves forward, so one tip is published at a time, and always the latest. */
async function publishTip({ run, execution, task }: Driver): Promise<void> {
  while (execution.publishing) await condition(() => !execution.publishing);
  execution.publishing = true;
  const { id: build, tip } = run.state;
  try {
    await catchBlocked(() => hostActivities(run.buildRef, `${task.id} · publish`).publish({ build, tip }));
  } finally {
    execution.publishing = false;
  }
}

export async function removeWorkspace({ run, task, progress }: Driver): Promise<void> {
  const input = { build: run.state.id, workspaces: [workspaceOf(progress)] };
  await catchBlocked(() => hostActivities(run.buildRef, `${task.id} · clean up`).closeWorkspaces(input));
}
