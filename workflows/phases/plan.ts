import type { BuildRun } from '../control/build-run.js';
import { askRole, insist } from '../control/halts.js';
import { anywhere } from '../effects.js';
import { newTask } from '../rules/work.js';
import type { TaskOutline } from '../schemas/agent.js';
import type { Phase } from '../schemas/vocabulary.js';
import { SURVEY } from './intake.js';

export async function plan(run: BuildRun): Promise<Phase> {
  const { state } = run;
  const outlines = await drawTasks(run);
  state.tasks = outlines.map((outline) => newTask(outline, { strict: state.plan !== undefined }));
  run.journal.note('plan', `Planned ${outlines.length === 1 ? '1 task' : `${outlines.length} tasks`}.`);
  return 'execute';
}

async function drawTasks(run: BuildRun): Promise<TaskOutline[]> {
  const { id: build, plan: ready, size, whole } = run.state;
  if (ready) return insist(run, () => anywhere(run.site, 'read the plan').readPlan({ build, plan: ready }));
  if (size === 'small' && whole) return [whole];
  const { digest } = await askRole(run, 'planner', { tier: 'standard', workspace: SURVEY }, {});
  return digest.tasks;
}
