import { advise, consultation } from '../agent.js';
import { onHost } from '../effects.js';
import { afterAudit, deservesAudit, MAX_CONTRADICTIONS, passAfter, reviewOf } from '../rules/pre-review.js';
import { gateFailed, sendBack } from '../rules/progress.js';
import { describeReading, isWorse } from '../rules/quality.js';
import type { Halted } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { count } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, note, stepOf, switchesOf, type TaskContext } from './context.js';
import { inWorkspace } from './gates.js';

type Pass = At<'attest' | 'clean' | 'spot' | 'critique' | 'measure' | 'oppose' | 'audit'>;

const goOn = ({ site, work, large }: TaskContext, stage: Pass, candidate = stage.candidate) =>
  passAfter(stage.at, work, candidate, switchesOf(site.policy, large));

/** Holds what the implementer attests against the diff. */
export async function attest(context: TaskContext, stage: At<'attest'>): Promise<Stage> {
  const { site, work } = context;
  const { candidate } = stage;
  const input = {
    ...stepOf(context, 'attest'),
    spec: work.outline.spec,
    candidate: candidate.ref,
    waived: work.waived ?? [],
  };
  const result = await onHost(site, labelOf(context, `claims ${work.attempts}`)).checkClaims(input);
  if (result.kind === 'passed') return goOn(context, stage);

  const { points, text } = result;
  work.contradictions = (work.contradictions ?? 0) + 1;
  if (result.essential || work.contradictions >= MAX_CONTRADICTIONS)
    return { at: 'contradiction', candidate, points, text };
  const notice = `Your submission was not accepted.\n${text}\n\nMend this, then submit again.`;
  return gateFailed(work, { text: notice }, site.policy.unattended);
}

export async function clean(context: TaskContext, stage: At<'clean'>): Promise<Stage | Halted> {
  const { child, site, work } = context;
  const candidate = stage.candidate.ref;
  stage.cleaner ??= consultation(
    agentOf(context, 'cleaner', `${work.attempts}`, 'economy'),
    labelOf(context, `cleanup ${work.attempts}`),
    { task: work.outline, candidate },
  );
  const end = await advise(child, stage.cleaner);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') await note(context, 'advisory-failed', `There was no cleanup: ${end.reason}`);

  const cleaned = await onHost(site, labelOf(context, `gates after cleanup ${work.attempts}`)).takeCleanup({
    ...inWorkspace(context, 'cleanup'),
    spec: work.outline.spec,
    candidate,
    waived: work.waived ?? [],
    audited: switchesOf(site.policy, context.large).audit,
    summary: end.kind === 'submitted' ? end.digest.summary : null,
  });
  work.cleaned = work.briefs;
  if (cleaned)
    sendBack(work, { text: 'A cleanup pass has edited your files, so read one again before you change it.' });
  return goOn(context, stage, cleaned ?? stage.candidate);
}

export async function spot(context: TaskContext, stage: At<'spot'>): Promise<Stage> {
  const { site, work } = context;
  const input = {
    ...inWorkspace(context, 'spot'),
    attempt: work.attempts,
    spec: work.outline.spec,
    candidate: stage.candidate.ref,
  };
  const result = await onHost(site, labelOf(context, `spot check ${work.attempts}`)).spotCheck(input);
  return result.kind === 'refused' ? gateFailed(work, result.why, site.policy.unattended) : goOn(context, stage);
}

/** The critic only warns, so whatever it says the work goes on. */
export async function critique(context: TaskContext, stage: At<'critique'>): Promise<Stage | Halted> {
  const { child, work } = context;
  stage.critic ??= consultation(
    agentOf(context, 'critic', `${work.attempts}`, 'economy'),
    labelOf(context, `critique ${work.attempts}`),
    { task: work.outline, candidate: stage.candidate.ref },
  );
  const end = await advise(child, stage.critic);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') await note(context, 'advisory-failed', `No critic looked at the claims: ${end.reason}`);
  return goOn(context, stage);
}

/** A quality round is measured before anyone is paid to review it. */
export async function measure(context: TaskContext, stage: At<'measure'>): Promise<Stage> {
  const { site, work, checksFrom } = context;
  const { targets = [], before = {} } = work.round ?? {};
  const input = { ...stepOf(context, 'measure'), commit: stage.candidate.commit, checksFrom, targets };
  const after = await onHost(site, labelOf(context, `measure ${work.attempts}`)).measure(input);
  const worse = targets.find((target) => isWorse(target, before, after));
  return worse ? { at: 'drop', why: `it made things worse: ${describeReading(worse, after)}` } : goOn(context, stage);
}

/** The adversary's verdict is recorded beside the reviewer's, and blocks nothing. */
export async function oppose(context: TaskContext, stage: At<'oppose'>): Promise<Stage | Halted> {
  const { child, work } = context;
  stage.adversary ??= consultation(
    agentOf(context, 'adversary', `${work.attempts}`, 'standard'),
    labelOf(context, `adversary ${work.attempts}`),
    { task: work.outline, candidate: stage.candidate.ref, widened: work.widened },
  );
  const end = await advise(child, stage.adversary);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') await note(context, 'adversary', `none could be had, as ${end.reason}`);
  return goOn(context, stage);
}

export async function audit(context: TaskContext, stage: At<'audit'>): Promise<Stage | Halted> {
  const { child, work } = context;
  const { candidate } = stage;
  if (!deservesAudit(candidate)) {
    const size = count(candidate.codeLines ?? 0, 'line');
    await note(
      context,
      'audit',
      `Audit ${work.attempts}: skipped, for a change of ${size} that touches nothing delicate.`,
    );
    work.audit = undefined;
    return reviewOf(work, candidate);
  }
  stage.auditor ??= consultation(
    agentOf(context, 'auditor', `${work.attempts}`, 'standard'),
    labelOf(context, `audit ${work.attempts}`),
    { task: work.outline, candidate: candidate.ref },
  );
  const end = await advise(child, stage.auditor);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') {
    await note(context, 'audit', `Audit ${work.attempts}: none could be had, as ${end.reason}`);
    work.audit = undefined;
    return reviewOf(work, candidate);
  }

  const { verdict, advice } = end.digest;
  const next = afterAudit(work.audit, verdict);
  work.audit = { verdict, sentBack: next === 'respond' };
  if (next === 'review') return reviewOf(work, candidate);
  if (next === 'ask') return { at: 'approach', candidate, advice };
  return sendBack(work, {
    text: `Your work passed the gates. An auditor's verdict on it is "${verdict}":\n${advice}\n\nThis is advice. Act on it or not, and submit again with your reasons in auditResponse.`,
  });
}
