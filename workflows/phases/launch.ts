import type { BuildRun } from '../control/build-run.js';
import { withRetryCard } from '../control/halts.js';
import { askRole, openWorkspaceAt } from '../control/roles.js';
import { hostActivities } from '../effects.js';
import { areasFor, readinessOf } from '../rules/launch.js';
import { stepIds, workspaceNames } from '../schemas/ids.js';
import type { LaunchFinding, LaunchOutcome } from '../schemas/large.js';
import type { Phase } from '../schemas/vocabulary.js';
import { addFix, mayBeSkipped, skippedTasks } from '../task/add.js';
import { landPlanDocs } from './plan-docs.js';
import { checkTip, conclude } from './verify.js';

const MAX_ROUNDS = 2;

/** Has judges run the product and compare it with its brief. Each finding goes back to the phase that caused it. */
export async function launch(run: BuildRun): Promise<Phase> {
  const { large } = run.state;
  if (!large) return 'deliver';
  const outcomes = await runJudges(run);
  const readiness = readinessOf(outcomes);
  const serious = outcomes.flatMap(({ findings }) => findings).filter(({ severity }) => severity !== 'minor');
  run.log({ kind: 'launch', text: `Launch review: ${readiness}.` });

  const fixable = serious.filter((finding) => finding.route !== 'task' || !mayBeSkipped(run, finding));
  if (fixable.length === 0 || large.launchRounds >= MAX_ROUNDS) {
    const open = readiness === 'ready' ? [] : [`The launch review says: ${readiness}.`];
    const unmet = [...run.state.unmet, ...open, ...serious.map(({ id, title }) => `${id}: ${title}`)];
    return conclude(run, [...unmet, ...(await landDecisionLog(run))]);
  }

  large.launchRounds++;
  const routed = (route: LaunchFinding['route']) => fixable.filter((finding) => finding.route === route);
  for (const { id, route } of fixable)
    run.log({ kind: 'routed', text: `${id} goes back to ${route === 'task' ? 'a' : 'the'} ${route}.` });
  for (const finding of routed('task')) addFix(run, finding);
  const findings = [...routed('brief'), ...routed('architecture')].map(({ spec }) => spec);
  if (findings.length === 0) return 'execute';
  large.rework = { from: routed('brief').length > 0 ? 'brief' : 'architecture', findings };
  return 'design';
}

/** Each judge runs the product in a workspace of its own, and does not see the others' findings. */
async function runJudges(run: BuildRun): Promise<LaunchOutcome[]> {
  const { id: build, tip } = run.state;
  const round = run.nextNumber('launch');
  const { hasInterface } = await withRetryCard(run, hostActivities, 'read the design').readDesign({ build, tip });
  const assignment = { tip, round, skipped: skippedTasks(run).map(({ id, title }) => `${id}: ${title}`) };
  return run.mapParallel(['reality' as const, ...areasFor(hasInterface)], async (area) => {
    const workspace = await openWorkspaceAt(run, workspaceNames.launch(round, area), tip, { setup: true });
    const options = { tier: 'standard', workspace } as const;
    const { outcome } =
      area === 'reality'
        ? await askRole(run, 'reality', options, assignment)
        : await askRole(run, 'judge', { ...options, name: `judge-${area}` }, { ...assignment, area });
    await withRetryCard(run, hostActivities, `${workspace} · clean up`).closeWorkspaces({
      build,
      workspaces: [workspace],
    });
    return outcome;
  });
}

/** Lands the decisions made since the plan. That moves the tip, so the checks run there again; returns what fails. */
async function landDecisionLog(run: BuildRun): Promise<string[]> {
  const { tip } = run.state;
  await landPlanDocs(run, 'Record the decisions of the build');
  if (run.state.tip === tip) return [];
  const workspace = workspaceNames.verify(run.nextNumber('verify'));
  return (await checkTip(run, workspace, stepIds.tipChecks(workspace), { onlyChecks: true })).findings.map(
    ({ title }) => title,
  );
}
