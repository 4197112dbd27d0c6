import { hostActivities } from '../effects.js';
import { stageAfterStep } from '../rules/pre-review.js';
import { allowedPathsOf, sendBack, workspaceOf } from '../rules/progress.js';
import { mayChangeNothing } from '../rules/task-kinds.js';
import { stepIds } from '../schemas/ids.js';
import type { Stage } from '../schemas/task.js';
import { type At, attemptActivities, failGate, inWorkspace, labelOf, logEvent, type TaskContext } from './context.js';

/** Runs the gates that need only the diff: it is not empty, it is what the implementer claims, and it is within the allowed paths. */
export async function inspect(context: TaskContext, { report }: At<'inspect'>): Promise<Stage> {
  const { progress, rules } = context;
  const result = await attemptActivities(context, 'diff').inspect({
    ...inWorkspace(context, 'inspect'),
    report,
    files: allowedPathsOf(progress),
    strict: rules.hasFixedPaths,
    spec: progress.outline.spec,
    mayBeEmpty: mayChangeNothing(progress),
    keepPlans: rules.hasPlanDocs && rules.isCode,
  });
  if (result.kind === 'refused') return failGate(context, result.why);
  if (result.kind === 'empty') return rules.isOptional ? { at: 'drop', why: 'it changed nothing' } : { at: 'moot' };
  const { tree, outside } = result;
  return outside.length > 0 ? { at: 'widen', report, tree, paths: outside } : { at: 'gates', report, tree };
}

/** Runs the gates that execute the repository's own code: its commit hooks, its checks and the proof. */
export async function gates(context: TaskContext, { report, tree }: At<'gates'>): Promise<Stage> {
  const { progress, rules } = context;
  const result = await attemptActivities(context, 'gates').runGates({
    ...inWorkspace(context, 'gates'),
    report,
    tree,
    spec: progress.outline.spec,
    audited: rules.auditsAreOn,
    ...(rules.hasFixedPaths && { fixedPaths: allowedPathsOf(progress) }),
  });
  if (result.kind === 'refused') return failGate(context, result.why);
  if (result.wantsTest && !progress.askedForTest) {
    await logEvent(context, { kind: 'proof', text: 'No test shows the change, so the implementer is asked for one.' });
    progress.askedForTest = true;
    return sendBack(progress, result.wantsTest);
  }
  return stageAfterStep('gates', progress, result.candidate, rules);
}

/** After a failed landing, moves the task's workspace onto the tip so that the implementer can see what went wrong. */
export async function rebase(context: TaskContext, { candidate, why }: At<'rebase'>): Promise<Stage> {
  const { buildRef, progress, tip, checksFrom } = context;
  const task = progress.outline.id;
  await hostActivities(buildRef, labelOf(context, 'move onto the tip')).rebase({
    build: buildRef.build,
    task,
    step: stepIds.rebase(task, progress.attempts, tip),
    workspace: workspaceOf(progress),
    start: tip,
    checksFrom,
    candidate: candidate.commit,
  });
  progress.start = tip;
  return failGate(context, why);
}
