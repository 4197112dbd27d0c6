import { condition } from '@temporalio/workflow';
import type { BuildRun } from '../control/build-run.js';
import { catchTrouble, onHost } from '../effects.js';
import { workspaceOf } from '../rules/progress.js';
import type { Stage, Task, Work } from '../schemas/task.js';
import type { At } from './context.js';

/** One task lands at a time. It has landed once the build adopts its commit as the tip. */
export async function land(
  run: BuildRun,
  execution: { landing: boolean },
  task: Task,
  work: Work,
  { candidate }: At<'land'>,
): Promise<Stage | 'finished' | 'requeue'> {
  const { state, site } = run;
  while (execution.landing) await condition(() => !execution.landing);
  if (state.paused) return 'requeue';
  execution.landing = true;
  try {
    const { id: build, tip, checksFrom } = state;
    const landing = await onHost(site, `${task.id} · land`).land({
      build,
      task: task.id,
      spec: work.outline.spec,
      tip,
      checksFrom,
      candidate: candidate.commit,
      evidence: candidate.ref,
      step: `${task.id}/land-${work.attempts}-${tip.slice(0, 8)}`,
      ...(work.merge && { mergeTarget: work.merge.target }),
    });
    if (landing.kind === 'refused') return { at: 'rebase', candidate, why: landing.why };

    const { commit } = landing;
    Object.assign(state, { tip: commit, checksFrom: checksFrom ?? (landing.hasChecks ? commit : null) });
    Object.assign(task, { state: 'landed', commit, step: undefined, work: undefined });
    run.journal.note('task-landed', `Landed as ${commit.slice(0, 7)}.`, task.id);
    await tidyUp(run, work, commit);
    return 'finished';
  } finally {
    execution.landing = false;
  }
}

/** Trouble here undoes nothing: delivery publishes again, and `gc` removes what is left. */
async function tidyUp(run: BuildRun, work: Work, tip: string): Promise<void> {
  const { id: build, policy } = run.state;
  if (!policy.remote)
    await catchTrouble(() => onHost(run.site, `${work.outline.id} · publish`).publish({ build, tip }));
  await clearUp(run, work);
}

export async function clearUp(run: BuildRun, work: Work): Promise<void> {
  const input = { build: run.state.id, workspaces: [workspaceOf(work)] };
  await catchTrouble(() => onHost(run.site, `${work.outline.id} · clear up`).closeWorkspaces(input));
}
