import { hostActivities } from '../effects.js';
import { stageAfterStep } from '../rules/pre-review.js';
import { allowedPathsOf, gateFailed, workspaceOf } from '../rules/progress.js';
import type { Stage } from '../schemas/task.js';
import { type At, labelOf, stepOf, switchesOf, type TaskContext } from './context.js';

export const inWorkspace = (context: TaskContext, name: string) => ({
  ...stepOf(context, name),
  workspace: workspaceOf(context.work),
  start: context.work.start,
  checksFrom: context.checksFrom,
});

/** The gates that look only at the diff: not empty, as claimed, and inside the partition. */
export async function inspect(context: TaskContext, { report }: At<'inspect'>): Promise<Stage> {
  const { site: buildRef, work: progress } = context;
  const input = {
    ...inWorkspace(context, 'inspect'),
    report,
    files: allowedPathsOf(progress),
    strict: progress.strict,
    mayBeEmpty:
      progress.round !== undefined || (!progress.merge && (progress.foundAt ?? progress.start) !== progress.start),
    keepPlans: context.large && !progress.seed && !progress.merge,
  };
  const result = await hostActivities(buildRef, labelOf(context, `diff ${progress.attempts}`)).inspect(input);
  if (result.kind === 'refused') return gateFailed(progress, result.why, buildRef.policy.unattended);
  if (result.kind === 'empty') return progress.round ? { at: 'drop', why: 'it changed nothing' } : { at: 'moot' };
  const { tree, outside } = result;
  return outside.length > 0 ? { at: 'widen', report, tree, paths: outside } : { at: 'gates', report, tree };
}

/** The gates that run the repository's own code: hooks and checks. */
export async function gates(context: TaskContext, { report, tree }: At<'gates'>): Promise<Stage> {
  const { site: buildRef, work: progress } = context;
  const switches = switchesOf(buildRef.policy, context.large);
  const input = {
    ...inWorkspace(context, 'gates'),
    report,
    tree,
    spec: progress.outline.spec,
    audited: switches.audit,
  };
  const result = await hostActivities(buildRef, labelOf(context, `gates ${progress.attempts}`)).runGates(input);
  if (result.kind === 'refused') return gateFailed(progress, result.why, buildRef.policy.unattended);
  return stageAfterStep('gates', progress, result.candidate, switches);
}

/** The landing was refused. Moves the work onto the tip, so that the implementer sees what went wrong. */
export async function rebase(context: TaskContext, { candidate, why }: At<'rebase'>): Promise<Stage> {
  const { site: buildRef, work: progress, tip } = context;
  const input = { ...inWorkspace(context, `rebase-${tip.slice(0, 8)}`), start: tip, candidate: candidate.commit };
  await hostActivities(buildRef, labelOf(context, 'move onto the tip')).rebase(input);
  progress.start = tip;
  return gateFailed(progress, why, buildRef.policy.unattended);
}
