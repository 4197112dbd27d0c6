import { newRun, roleRequest, runAgent, runRole } from '../agent.js';
import { hostActivities } from '../effects.js';
import { runOutsideAgent } from '../outside-agent.js';
import { MAX_REWRITES, workspaceOf } from '../rules/progress.js';
import { update } from '../rules/update.js';
import type { Halted, Notice, Trait } from '../schemas/agent.js';
import { stepIds } from '../schemas/ids.js';
import type { Stage } from '../schemas/task.js';
import { firstLine } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, type TaskContext } from './context.js';
import { routeQuestion } from './questions.js';

/** Opens a new workspace and prepares a new implementer. It runs once for the first brief, and again for each rewrite. */
export async function start(context: TaskContext): Promise<Stage> {
  const { buildRef, progress, rules, checksFrom } = context;
  const { outline: task, seed } = progress;
  const commit = progress.merge?.conflicted ?? context.tip;
  const brief = progress.briefs + 1;
  await hostActivities(buildRef, labelOf(context, 'workspace')).openWorkspace({
    build: buildRef.build,
    step: stepIds.taskWorkspace(task.id, brief),
    workspace: workspaceOf(progress, brief),
    commit,
    checksFrom,
    setup: rules.setsUpFirst,
  });

  update(progress, { start: commit, briefs: brief, gateFailures: 0 });
  const agent = { ...agentOf(context, 'implementer', brief, task.tier), traits: traitsOf(context) };
  progress.implementer = newRun(buildRef, agent, { task, scaffold: rules.scaffolds, checksFrom, start: commit });
  if (!seed) return { at: 'implement' };
  progress.attempts++;
  return { at: 'gates', ...seed };
}

function traitsOf({ buildRef, progress, rules }: TaskContext): Trait[] {
  const outside = buildRef.policy.outsideAgent;
  if (rules.isSeeded) return outside ? ['outside'] : [];
  const has: Record<Trait, boolean | undefined> = {
    planned: rules.hasPlanDocs,
    splits: rules.maySplit,
    attests: progress.outline.attests,
    audited: rules.auditsAreOn,
    outside,
    answers: progress.answers,
  };
  return (Object.keys(has) as Trait[]).filter((trait) => has[trait]);
}

/** Lets the implementer work until it submits, and routes the task by the status that it reports. */
export async function implement(context: TaskContext): Promise<Stage | Halted> {
  const { child, progress } = context;
  if (!progress.implementer) return { at: 'start' };
  const label = labelOf(context, `attempt ${progress.attempts + 1}`);
  const end = await (context.buildRef.policy.outsideAgent
    ? runOutsideAgent(child, progress.implementer, label, progress.start)
    : runAgent(child, progress.implementer, label));
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    return { at: 'rewrite', why: { text: `The implementer was stopped: ${end.reason.replace(/\.$/, '')}.` } };

  progress.attempts++;
  const { status, summary, subtasks = [] } = end.digest;
  if (status === 'failed') return { at: 'rewrite', why: { text: `The implementer gave up: ${summary}` } };
  if (status === 'blocked') return routeQuestion(context, end.digest);
  if (status === 'split') return { at: 'split', subtasks };
  return { at: 'inspect', report: end.ref };
}

function describeFailure(why: Notice): string {
  if ('text' in why) return why.text;
  return `Its work kept failing the gates.${why.firstLine ? ` The last refusal was: ${why.firstLine}` : ''}`;
}

/** After an implementer has failed, the coordinator writes a new brief. After three rewrites a person is asked. */
export async function rewrite(context: TaskContext, stage: At<'rewrite'>): Promise<Stage | Halted> {
  const { child, progress, rules } = context;
  const why = describeFailure(stage.why);
  if (rules.isOptional) return { at: 'drop', why: firstLine(why, 300) };
  if (progress.rewrites >= MAX_REWRITES) return { at: 'stuck', why };
  stage.coordinator ??= roleRequest(
    agentOf(context, 'coordinator', progress.briefs, 'standard'),
    labelOf(context, `rewrite ${progress.rewrites + 1}`),
    { task: progress.outline, why: stage.why, strict: rules.hasFixedPaths },
  );
  const end = await runRole(child, stage.coordinator);
  if (end.kind === 'halted') return end;

  const { spec, files } = end.digest;
  const keepsPaths = rules.hasFixedPaths || files.length === 0;
  progress.outline = { ...progress.outline, spec, files: keepsPaths ? progress.outline.files : files };
  progress.rewrites++;
  // The last reviewer knows only the old allowed paths, and the work of another implementer.
  delete progress.reviewer;
  return { at: 'requeue' };
}
