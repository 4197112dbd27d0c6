import { afterAudit, deservesAudit, type PreReviewStep, stageAfterStep } from '../rules/pre-review.js';
import { sendBack } from '../rules/progress.js';
import { describeReading, isWorse } from '../rules/quality.js';
import type { Halted } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import { count } from '../schemas/vocabulary.js';
import { type At, attemptActivities, failGate, inWorkspace, logEvent, stepOf, type TaskContext } from './context.js';
import { askOptional } from './optional-roles.js';

// The stages between the gates and the review. `rules/pre-review.ts` has their order, and says when each applies.

const MAX_CONTRADICTIONS = 3;

const nextStage = ({ progress, rules }: TaskContext, stage: At<PreReviewStep>, candidate = stage.candidate) =>
  stageAfterStep(stage.at, progress, candidate, rules);

const assignmentOf = ({ progress }: TaskContext, stage: At<PreReviewStep>) => ({
  task: progress.outline,
  candidate: stage.candidate.ref,
});

/** Compares what the implementer claims about the plan's fixed points with what the diff shows. */
export async function attest(context: TaskContext, stage: At<'attest'>): Promise<Stage> {
  const { progress } = context;
  const { candidate } = stage;
  const result = await attemptActivities(context, 'claims').checkClaims({
    ...stepOf(context, 'attest'),
    spec: progress.outline.spec,
    candidate: candidate.ref,
    waived: progress.waived ?? [],
  });
  if (result.kind === 'passed') return nextStage(context, stage);

  const { points, text } = result;
  progress.contradictions = (progress.contradictions ?? 0) + 1;
  if (result.essential || progress.contradictions >= MAX_CONTRADICTIONS)
    return { at: 'contradiction', candidate, points, text };
  return failGate(context, { text: `Your submission was not accepted.\n${text}\n\nFix this, then submit again.` });
}

/** Lets the cleaner tidy the change. Its edits are kept only if they pass the gates. */
export async function clean(context: TaskContext, stage: At<'clean'>): Promise<Stage | Halted> {
  const { progress, rules } = context;
  const end = await askOptional(context, stage, 'cleaner', assignmentOf(context, stage));
  if ('halt' in end) return end;

  const cleaned = await attemptActivities(context, 'gates after cleanup').takeCleanup({
    ...inWorkspace(context, 'cleanup'),
    spec: progress.outline.spec,
    candidate: stage.candidate.ref,
    waived: progress.waived ?? [],
    audited: rules.auditsAreOn,
    summary: end.outcome?.summary ?? null,
  });
  progress.cleaned = progress.briefs;
  // The implementer reads this only if a later stage sends the task back to it.
  if (cleaned)
    progress.implementer?.inbox.push({
      text: 'A cleanup pass has edited your files, so read one again before you change it.',
    });
  return nextStage(context, stage, cleaned ?? stage.candidate);
}

/** Opens the candidate's pages in a browser. A new problem there counts as a failed gate. */
export async function browserCheck(context: TaskContext, stage: At<'spot'>): Promise<Stage> {
  const { progress } = context;
  const result = await attemptActivities(context, 'browser check').spotCheck({
    ...inWorkspace(context, 'spot'),
    attempt: progress.attempts,
    spec: progress.outline.spec,
    candidate: stage.candidate.ref,
  });
  return result.kind === 'refused' ? failGate(context, result.why) : nextStage(context, stage);
}

/** The critic only writes warnings for the reviewer, so the task goes on whatever it says. */
export async function critique(context: TaskContext, stage: At<'critique'>): Promise<Stage | Halted> {
  const end = await askOptional(context, stage, 'critic', assignmentOf(context, stage));
  return 'halt' in end ? end : nextStage(context, stage);
}

/** Measures a quality round, so that no reviewer is paid for one that made a target worse. */
export async function measure(context: TaskContext, stage: At<'measure'>): Promise<Stage> {
  const { progress, checksFrom } = context;
  const { targets = [], before = {} } = progress.round ?? {};
  const input = { ...stepOf(context, 'measure'), commit: stage.candidate.commit, checksFrom, targets };
  const after = await attemptActivities(context, 'measure').measure(input);
  const worse = targets.find((target) => isWorse(target, before, after));
  return worse
    ? { at: 'drop', why: `it made things worse: ${describeReading(worse, after)}` }
    : nextStage(context, stage);
}

/** The adversary argues against a change to Nightyard's own source. Its verdict is logged, and blocks nothing. */
export async function adversarialReview(context: TaskContext, stage: At<'oppose'>): Promise<Stage | Halted> {
  const assignment = { ...assignmentOf(context, stage), widened: context.progress.widened };
  const end = await askOptional(context, stage, 'adversary', assignment);
  return 'halt' in end ? end : nextStage(context, stage);
}

/** The auditor judges the approach. The implementer responds to an objection, and a repeated one goes to a person. */
export async function audit(context: TaskContext, stage: At<'audit'>): Promise<Stage | Halted> {
  const { progress } = context;
  const { candidate } = stage;
  const withoutVerdict = () => {
    progress.audit = undefined;
    return nextStage(context, stage);
  };
  if (!deservesAudit(candidate)) {
    const size = count(candidate.codeLines ?? 0, 'line');
    const text = `Audit ${progress.attempts}: skipped, for a change of ${size} that touches nothing delicate.`;
    await logEvent(context, { kind: 'audit', text });
    return withoutVerdict();
  }
  const end = await askOptional(context, stage, 'auditor', assignmentOf(context, stage));
  if ('halt' in end) return end;
  if (!end.outcome) return withoutVerdict();

  const { verdict, advice } = end.outcome;
  const next = afterAudit(progress.audit, verdict);
  progress.audit = { verdict, sentBack: next === 'respond' };
  if (next === 'review') return nextStage(context, stage);
  if (next === 'ask') return { at: 'approach', candidate, advice };
  return sendBack(progress, {
    text: `Your work passed the gates. An auditor's verdict on it is "${verdict}":\n${advice}\n\nThis is advice. Act on it or not, and submit again with your reasons in auditResponse.`,
  });
}
