import type { BuildRun } from '../control/build-run.js';
import { ask } from '../control/cards.js';
import { withRetryCard } from '../control/halts.js';
import { askRole, openWorkspaceAt } from '../control/roles.js';
import { hostActivities, sharedActivities } from '../effects.js';
import { planCard } from '../rules/cards.js';
import { newTask } from '../rules/progress.js';
import { stepIds, workspaceNames } from '../schemas/ids.js';
import type { LargeState } from '../schemas/large.js';
import type { TaskSummary } from '../schemas/task-summary.js';
import { count, type Phase } from '../schemas/vocabulary.js';
import { addFix } from '../task/add.js';
import { landPlanDocs } from './plan-docs.js';

export async function plan(run: BuildRun): Promise<Phase> {
  if (run.state.follows) return planRound(run);
  return run.state.large ? planFromDesign(run, run.state.large) : addPlannedTasks(run, await planTasks(run));
}

/** A round of a pull request first merges the base in, if that conflicts, and then does its ready tasks. */
async function planRound(run: BuildRun): Promise<Phase> {
  const { state } = run;
  const { id: build, tip, checksFrom, merges } = state;
  if (merges) {
    const input = { build, step: stepIds.merge(run.nextNumber('merge')), tip, checksFrom, ...merges };
    const outcome = await withRetryCard(run, hostActivities, 'merge the base in').mergeBase(input);
    if (outcome.kind === 'clash')
      addFix(run, outcome.finding, { conflicted: outcome.conflicted, target: outcome.target });
    if (outcome.kind === 'advanced') state.tip = outcome.commit;
    if (outcome.kind === 'declined') run.end('failed', outcome.reason);
    if (state.ending) return 'plan';
  }
  const dependsOn = state.tasks.map(({ id }) => id);
  for (const task of await planTasks(run)) state.tasks.push(newTask({ ...task, dependsOn }, { answers: true }));
  return 'execute';
}

function addPlannedTasks(run: BuildRun, tasks: TaskSummary[]): Phase {
  const { state } = run;
  state.tasks.push(...tasks.map((task) => newTask(task, { strict: state.plan !== undefined })));
  run.log({ kind: 'plan', text: `Planned ${count(tasks.length, 'task')}.` });
  return 'execute';
}

async function planTasks(run: BuildRun): Promise<TaskSummary[]> {
  const { id: build, plan: ready, size, whole } = run.state;
  if (ready) return withRetryCard(run, sharedActivities, 'read the plan').readPlan({ build, plan: ready });
  if (size === 'small' && whole) return [whole];
  const { outcome } = await askRole(run, 'planner', { tier: 'standard', workspace: workspaceNames.baseReading() }, {});
  return outcome.tasks;
}

/** The plan's documents land first, so that a person can read them on the branch before approving. */
async function planFromDesign(run: BuildRun, large: LargeState): Promise<Phase> {
  const { id: build, tip, branch, policy } = run.state;
  const findings = large.rework?.findings ?? [];
  const setup = run.state.checksFrom !== null;
  const workspace = await openWorkspaceAt(run, workspaceNames.plan(run.nextNumber('plan')), tip, { setup });
  const assignment = { tip, findings, plans: large.plans };
  const { ref, outcome } = await askRole(run, 'planner', { tier: 'standard', workspace }, assignment);
  await landPlanDocs(run, 'Add the plan', { plans: [...large.plans, ref] });

  if (policy.supervised) {
    const { folder } = await withRetryCard(run, hostActivities, 'read the design').readDesign({ build, tip });
    const answer = await ask(run, planCard(`${folder} on ${branch}`, outcome.tasks));
    if (answer?.option === 'revise') {
      // A note on the plan may well be about its features or its technology, so the design is revised first.
      large.rework = { from: 'brief', findings };
      return 'design';
    }
    if (answer?.option !== 'approve') {
      run.end('rejected', 'The plan was rejected.');
      return 'plan';
    }
  }
  large.plans.push(ref);
  delete large.rework;
  return addPlannedTasks(run, outcome.tasks);
}
