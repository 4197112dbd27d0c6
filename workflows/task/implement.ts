import { consult, consultation, newRun, runAgent } from '../agent.js';
import { onHost } from '../effects.js';
import { MAX_REWRITES, workspaceOf } from '../rules/progress.js';
import type { Halted, Trait } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { headline } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, switchesOf, type TaskContext } from './context.js';
import { raise } from './questions.js';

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
  const agent = { ...agentOf(context, 'implementer', `${work.briefs}`, work.outline.tier), traits: traitsOf(context) };
  const assignment = {
    task: work.outline,
    scaffold: scaffold && !work.strict && !work.seed,
    checksFrom,
    start: commit,
  };
  work.implementer = newRun(site, agent, assignment);
  if (!work.seed) return { at: 'implement' };
  work.attempts++;
  return { at: 'gates', ...work.seed };
}

function traitsOf({ site: { policy }, work, large }: TaskContext): Trait[] {
  if (work.seed) return [];
  const has: Record<Trait, boolean | undefined> = {
    planned: large,
    splits: !work.merge && !work.round && (work.depth ?? 0) < (policy.depth ?? 0),
    attests: work.outline.attests,
    audited: switchesOf(policy, large).audit,
  };
  return (Object.keys(has) as Trait[]).filter((trait) => has[trait]);
}

export async function implement(context: TaskContext): Promise<Stage | Halted> {
  const { child, work } = context;
  if (!work.implementer) return { at: 'start' };
  const end = await runAgent(child, work.implementer, labelOf(context, `attempt ${work.attempts + 1}`));
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    return { at: 'rewrite', why: { text: `The implementer was stopped: ${end.reason.replace(/\.$/, '')}.` } };

  work.attempts++;
  const { status, summary, subtasks = [] } = end.digest;
  if (status === 'failed') return { at: 'rewrite', why: { text: `The implementer gave up: ${summary}` } };
  if (status === 'blocked') return raise(context, end.digest);
  if (status === 'split') return { at: 'split', subtasks };
  return { at: 'inspect', report: end.ref };
}

/** The brief has failed. The coordinator writes another, up to a limit. */
export async function rewrite(context: TaskContext, stage: At<'rewrite'>): Promise<Stage | Halted> {
  const { child, work } = context;
  // A quality round that fails is a round without gain, and there may be another.
  if (work.round)
    return { at: 'drop', why: 'text' in stage.why ? headline(stage.why.text, 300) : 'the gates kept refusing it' };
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
