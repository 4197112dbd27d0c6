import { onHost } from '../effects.js';
import { passAfter } from '../rules/pre-review.js';
import { gateFailed, partitionOf, workspaceOf } from '../rules/progress.js';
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
  const { site, work } = context;
  const input = {
    ...inWorkspace(context, 'inspect'),
    report,
    files: partitionOf(work),
    strict: work.strict,
    mayBeEmpty: work.round !== undefined || (!work.merge && (work.foundAt ?? work.start) !== work.start),
    keepPlans: context.large && !work.seed && !work.merge,
  };
  const result = await onHost(site, labelOf(context, `diff ${work.attempts}`)).inspect(input);
  if (result.kind === 'refused') return gateFailed(work, result.why, site.policy.unattended);
  if (result.kind === 'empty') return work.round ? { at: 'drop', why: 'it changed nothing' } : { at: 'moot' };
  const { tree, outside } = result;
  return outside.length > 0 ? { at: 'widen', report, tree, paths: outside } : { at: 'gates', report, tree };
}

/** The gates that run the repository's own code: hooks and checks. */
export async function gates(context: TaskContext, { report, tree }: At<'gates'>): Promise<Stage> {
  const { site, work } = context;
  const switches = switchesOf(site.policy, context.large);
  const input = { ...inWorkspace(context, 'gates'), report, tree, spec: work.outline.spec, audited: switches.audit };
  const result = await onHost(site, labelOf(context, `gates ${work.attempts}`)).runGates(input);
  if (result.kind === 'refused') return gateFailed(work, result.why, site.policy.unattended);
  return passAfter('gates', work, result.candidate, switches);
}

/** The landing was refused. Moves the work onto the tip, so that the implementer sees what went wrong. */
export async function rebase(context: TaskContext, { candidate, why }: At<'rebase'>): Promise<Stage> {
  const { site, work, tip } = context;
  const input = { ...inWorkspace(context, `rebase-${tip.slice(0, 8)}`), start: tip, candidate: candidate.commit };
  await onHost(site, labelOf(context, 'move onto the tip')).rebase(input);
  work.start = tip;
  return gateFailed(work, why, site.policy.unattended);
}
