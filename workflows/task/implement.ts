import { consult, consultation, newRun, runAgent } from '../agent.js';
import { onHost } from '../effects.js';
import { MAX_REWRITES, workspaceOf } from '../rules/work.js';
import type { Halted } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { type At, agentOf, labelOf, type TaskContext } from './context.js';

/** Gives the brief a fresh workspace and a fresh implementer. */
export async function start(context: TaskContext): Promise<Stage> {
  const { site, work, checksFrom, scaffold } = context;
  const commit = work.merge?.conflicted ?? context.tip;
  const workspace = workspaceOf(work, work.briefs + 1);
  const step = `${work.outline.id}/workspace-${work.briefs + 1}`;
  // A conflicted manifest cannot be installed; the gates run setup once it is settled.
  const opening = { build: site.build, step, workspace, commit, checksFrom, setup: !work.merge };
  await onHost(site, labelOf(context, 'workspace')).openWorkspace(opening);

  Object.assign(work, { start: commit, briefs: work.briefs + 1, gateFailures: 0 });
  const agent = agentOf(context, 'implementer', `${work.briefs}`, work.outline.tier);
  work.implementer = newRun(site, agent, { task: work.outline, scaffold: scaffold && !work.strict, checksFrom });
  return { at: 'implement' };
}

export async function implement(context: TaskContext): Promise<Stage | Halted> {
  const { child, work } = context;
  if (!work.implementer) return { at: 'start' };
  const end = await runAgent(child, work.implementer, labelOf(context, `attempt ${work.attempts + 1}`));
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') return { at: 'rewrite', why: { text: `The implementer was stopped: ${end.reason}.` } };

  work.attempts++;
  const { status, summary, options } = end.digest;
  if (status === 'failed') return { at: 'rewrite', why: { text: `The implementer gave up: ${summary}` } };
  if (status === 'blocked') return { at: 'question', question: summary, options };
  return { at: 'inspect', report: end.ref };
}

/** The brief has failed. The coordinator writes another, up to a limit. */
export async function rewrite(context: TaskContext, stage: At<'rewrite'>): Promise<Stage | Halted> {
  const { child, work } = context;
  if (work.rewrites >= MAX_REWRITES) {
    return { at: 'stuck', why: 'text' in stage.why ? stage.why.text : 'The gates kept refusing its work.' };
  }
  stage.coordinator ??= consultation(
    agentOf(context, 'coordinator', `${work.briefs}`, 'standard'),
    labelOf(context, `rewrite ${work.rewrites + 1}`),
    { task: work.outline, why: stage.why, strict: work.strict },
  );
  const end = await consult(child, stage.coordinator);
  if (end.kind === 'halted') return end;

  const { spec, files } = end.digest;
  work.outline = { ...work.outline, spec, files: work.strict || files.length === 0 ? work.outline.files : files };
  work.rewrites++;
  return { at: 'requeue' };
}
