import { roleRequest, runOptionalRole } from '../agent.js';
import { hostActivities } from '../effects.js';
import { afterAudit, deservesAudit, MAX_CONTRADICTIONS, reviewOf, stageAfterStep } from '../rules/pre-review.js';
import { gateFailed, sendBack } from '../rules/progress.js';
import { describeReading, isWorse } from '../rules/quality.js';
import type { Halted } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { count } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, logEvent, stepOf, switchesOf, type TaskContext } from './context.js';
import { inWorkspace } from './gates.js';

type PreReviewStage = At<'attest' | 'clean' | 'spot' | 'critique' | 'measure' | 'oppose' | 'audit'>;

const goOn = (
  { site: buildRef, work: progress, large }: TaskContext,
  stage: PreReviewStage,
  candidate = stage.candidate,
) => stageAfterStep(stage.at, progress, candidate, switchesOf(buildRef.policy, large));

/** Holds what the implementer attests against the diff. */
export async function attest(context: TaskContext, stage: At<'attest'>): Promise<Stage> {
  const { site: buildRef, work: progress } = context;
  const { candidate } = stage;
  const input = {
    ...stepOf(context, 'attest'),
    spec: progress.outline.spec,
    candidate: candidate.ref,
    waived: progress.waived ?? [],
  };
  const result = await hostActivities(buildRef, labelOf(context, `claims ${progress.attempts}`)).checkClaims(input);
  if (result.kind === 'passed') return goOn(context, stage);

  const { points, text } = result;
  progress.contradictions = (progress.contradictions ?? 0) + 1;
  if (result.essential || progress.contradictions >= MAX_CONTRADICTIONS)
    return { at: 'contradiction', candidate, points, text };
  const notice = `Your submission was not accepted.\n${text}\n\nMend this, then submit again.`;
  return gateFailed(progress, { text: notice }, buildRef.policy.unattended);
}

export async function clean(context: TaskContext, stage: At<'clean'>): Promise<Stage | Halted> {
  const { child, site: buildRef, work: progress } = context;
  const candidate = stage.candidate.ref;
  stage.cleaner ??= roleRequest(
    agentOf(context, 'cleaner', `${progress.attempts}`, 'economy'),
    labelOf(context, `cleanup ${progress.attempts}`),
    { task: progress.outline, candidate },
  );
  const end = await runOptionalRole(child, stage.cleaner);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    await logEvent(context, { kind: 'advisory-failed', text: `There was no cleanup: ${end.reason}` });

  const cleaned = await hostActivities(
    buildRef,
    labelOf(context, `gates after cleanup ${progress.attempts}`),
  ).takeCleanup({
    ...inWorkspace(context, 'cleanup'),
    spec: progress.outline.spec,
    candidate,
    waived: progress.waived ?? [],
    audited: switchesOf(buildRef.policy, context.large).audit,
    summary: end.kind === 'submitted' ? end.digest.summary : null,
  });
  progress.cleaned = progress.briefs;
  if (cleaned)
    sendBack(progress, { text: 'A cleanup pass has edited your files, so read one again before you change it.' });
  return goOn(context, stage, cleaned ?? stage.candidate);
}

export async function browserCheck(context: TaskContext, stage: At<'spot'>): Promise<Stage> {
  const { site: buildRef, work: progress } = context;
  const input = {
    ...inWorkspace(context, 'spot'),
    attempt: progress.attempts,
    spec: progress.outline.spec,
    candidate: stage.candidate.ref,
  };
  const result = await hostActivities(buildRef, labelOf(context, `spot check ${progress.attempts}`)).spotCheck(input);
  return result.kind === 'refused'
    ? gateFailed(progress, result.why, buildRef.policy.unattended)
    : goOn(context, stage);
}

/** The critic only warns, so whatever it says the work goes on. */
export async function critique(context: TaskContext, stage: At<'critique'>): Promise<Stage | Halted> {
  const { child, work: progress } = context;
  stage.critic ??= roleRequest(
    agentOf(context, 'critic', `${progress.attempts}`, 'economy'),
    labelOf(context, `critique ${progress.attempts}`),
    { task: progress.outline, candidate: stage.candidate.ref },
  );
  const end = await runOptionalRole(child, stage.critic);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    await logEvent(context, { kind: 'advisory-failed', text: `No critic looked at the claims: ${end.reason}` });
  return goOn(context, stage);
}

/** A quality round is measured before anyone is paid to review it. */
export async function measure(context: TaskContext, stage: At<'measure'>): Promise<Stage> {
  const { site: buildRef, work: progress, checksFrom } = context;
  const { targets = [], before = {} } = progress.round ?? {};
  const input = { ...stepOf(context, 'measure'), commit: stage.candidate.commit, checksFrom, targets };
  const after = await hostActivities(buildRef, labelOf(context, `measure ${progress.attempts}`)).measure(input);
  const worse = targets.find((target) => isWorse(target, before, after));
  return worse ? { at: 'drop', why: `it made things worse: ${describeReading(worse, after)}` } : goOn(context, stage);
}

/** The adversary's verdict is recorded beside the reviewer's, and blocks nothing. */
export async function adversarialReview(context: TaskContext, stage: At<'oppose'>): Promise<Stage | Halted> {
  const { child, work: progress } = context;
  stage.adversary ??= roleRequest(
    agentOf(context, 'adversary', `${progress.attempts}`, 'standard'),
    labelOf(context, `adversary ${progress.attempts}`),
    { task: progress.outline, candidate: stage.candidate.ref, widened: progress.widened },
  );
  const end = await runOptionalRole(child, stage.adversary);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed')
    await logEvent(context, { kind: 'adversary', text: `none could be had, as ${end.reason}` });
  return goOn(context, stage);
}

export async function audit(context: TaskContext, stage: At<'audit'>): Promise<Stage | Halted> {
  const { child, work: progress } = context;
  const { candidate } = stage;
  if (!deservesAudit(candidate)) {
    const size = count(candidate.codeLines ?? 0, 'line');
    await logEvent(context, {
      kind: 'audit',
      text: `Audit ${progress.attempts}: skipped, for a change of ${size} that touches nothing delicate.`,
    });
    progress.audit = undefined;
    return reviewOf(progress, candidate);
  }
  stage.auditor ??= roleRequest(
    agentOf(context, 'auditor', `${progress.attempts}`, 'standard'),
    labelOf(context, `audit ${progress.attempts}`),
    { task: progress.outline, candidate: candidate.ref },
  );
  const end = await runOptionalRole(child, stage.auditor);
  if (end.kind === 'halted') return end;
  if (end.kind === 'failed') {
    await logEvent(context, { kind: 'audit', text: `Audit ${progress.attempts}: none could be had, as ${end.reason}` });
    progress.audit = undefined;
    return reviewOf(progress, candidate);
  }

  const { verdict, advice } = end.digest;
  const next = afterAudit(progress.audit, verdict);
  progress.audit = { verdict, sentBack: next === 'respond' };
  if (next === 'review') return reviewOf(progress, candidate);
  if (next === 'ask') return { at: 'approach', candidate, advice };
  return sendBack(progress, {
    text: `Your work passed the gates. An auditor's verdict on it is "${verdict}":\n${advice}\n\nThis is advice. Act on it or not, and submit again with your reasons in auditResponse.`,
  });
}
