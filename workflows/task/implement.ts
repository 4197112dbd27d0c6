import { newRun, roleRequest, runAgent, runRole } from '../agent.js';
import { hostActivities } from '../effects.js';
import { MAX_REWRITES, workspaceOf } from '../rules/progress.js';
import type { Halted, Trait } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { firstLine } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, switchesOf, type TaskContext } from './context.js';
import { routeQuestion } from './questions.js';

/** Gives the brief a fresh workspace and a fresh implementer. */
export async function start(context: TaskContext): Promise<Stage> {
  const { site: buildRef, work: progress, checksFrom, scaffold } = context;
  const commit = progress.merge?.conflicted ?? context.tip;
  const workspace = workspaceOf(progress, progress.briefs + 1);
  const step = `${progress.outline.id}/workspace-${progress.briefs + 1}`;
  // A conflicted manifest cannot be installed; the gates run setup once it is settled.
  const opening = { build: buildRef.build, step, workspace, commit, checksFrom, setup: !progress.merge };
  await hostActivities(buildRef, labelOf(context, 'workspace')).openWorkspace(opening);

  Object.assign(progress, { start: commit, briefs: progress.briefs + 1, gateFailures: 0 });
  const agent = {
    ...agentOf(context, 'implementer', `${progress.briefs}`, progress.outline.tier),
    traits: traitsOf(context),
  };
  const assignment = {
    task: progress.outline,
    scaffold: scaffold && !progress.strict && !progress.seed,
    checksFrom,
    start: commit,
  };
  progress.implementer = newRun(buildRef, agent, assignment);
  if (!progress.seed) return { at: 'implement' };
  progress.attempts++;
  return { at: 'gates', ...progress.seed };
}

function traitsOf({ site: { policy }, work: progress, large }: TaskContext): Trait[] {
  if (progress.seed) return [];
  const has: Record<Trait, boolean | undefined> = {
    planned: large,
    splits: !progress.merge && !progress.round && (progress.depth ?? 0) < (policy.depth ?? 0),
    attests: progress.outline.attests,
    audited: switchesOf(policy, large).audit,
  };
  return (Object.keys(has) as Trait[]).filter((trait) => has[trait]);
}

export async function implement(context: TaskContext): Promise<Stage | Halted> {
  const { child, work: progress } = context;
  if (!progress.implementer) return { at: 'start' };
  const end = await runAgent(child, progress.implementer, labelOf(context, `attempt ${progress.attempts + 1}`));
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

/** The brief has failed. The coordinator writes another, up to a limit. */
export async function rewrite(context: TaskContext, stage: At<'rewrite'>): Promise<Stage | Halted> {
  const { child, work: progress } = context;
  // A quality round that fails is a round without gain, and there may be another.
  if (progress.round)
    return { at: 'drop', why: 'text' in stage.why ? firstLine(stage.why.text, 300) : 'the gates kept refusing it' };
  if (progress.rewrites >= MAX_REWRITES) {
    return { at: 'stuck', why: 'text' in stage.why ? stage.why.text : 'The gates kept refusing its work.' };
  }
  stage.coordinator ??= roleRequest(
    agentOf(context, 'coordinator', `${progress.briefs}`, 'standard'),
    labelOf(context, `rewrite ${progress.rewrites + 1}`),
    { task: progress.outline, why: stage.why, strict: progress.strict },
  );
  const end = await runRole(child, stage.coordinator);
  if (end.kind === 'halted') return end;

  const { spec, files } = end.digest;
  progress.outline = {
    ...progress.outline,
    spec,
    files: progress.strict || files.length === 0 ? progress.outline.files : files,
  };
  progress.rewrites++;
  return { at: 'requeue' };
}
