import type { BuildContext } from '../../../core/context/build-context.js';
import { reportBugs } from '../../../core/learning/items.js';
import type { Assignments, ReviewOutcome } from '../../../workflows/schemas/agent.js';
import { type ReviewResult, reviewResult } from '../../../workflows/schemas/results.js';
import type { Ref } from '../../../workflows/schemas/vocabulary.js';
import { describeChecks } from '../../checks/describe.js';
import { describeProof } from '../../checks/proof/describe.js';
import type { SubmitContext } from '../../runtime/submit-context.js';
import { describeReview } from '../../task/reviews.js';
import { taskRules } from '../instructions.js';
import { knownBugsPart } from '../learning-parts.js';
import { readableDiff, taskNotes, userWords } from '../parts.js';
import { tag } from '../prompt.js';
import { type Briefing, type Part, role } from '../role.js';
import { criteriaOf, fixedPointsOf, referencesOf, requirementsOf, taskPart } from '../spec.js';
import { forReviewer } from '../ui-parts.js';

const WIDENED = 'outside the allowed paths, which were widened to take it in; judge whether the task needed that';

const FOLLOW_UP =
  'The implementer has submitted again, and your copies are now of the new change. Check that your issues were fixed, review what has changed, and submit.';

const noticeOf = (widened: string[], flags: string[]) =>
  tag('notice', [...widened.map((path) => `${path}: ${WIDENED}`), ...flags]);

/** The brief is left out on purpose: a reviewer who shares the implementer's instructions shares their blind spots. */
async function open(briefing: Briefing, { task, candidate, widened }: Assignments['reviewer']): Promise<Part[]> {
  const { build } = briefing;
  const spec = await build.read('spec', task.spec);
  const { start, commit, summary, reply, flags, checks, proof, unknownTests } = await build.read(
    'candidate',
    candidate,
  );
  const earlier = (await build.ledger.evidence.reviews(build.id, task.id)).filter(({ kind }) => kind !== 'auto');
  const reviews = earlier.map(
    (each) => `Attempt ${each.attempt}, ${each.role}: ${each.verdict}\n${describeReview(each)}`,
  );
  const changed = await build.clone.changedPaths(start, commit);
  const lastSeen = earlier.at(-1)?.commit;
  const sameStart = lastSeen && lastSeen !== commit && (await build.clone.run(['rev-parse', `${lastSeen}^`])) === start;
  return [
    ...(await userWords(briefing)),
    tag('assumptions', (await build.latest('intake'))?.assumptions),
    taskPart(task),
    criteriaOf(spec),
    requirementsOf(spec),
    referencesOf(spec),
    fixedPointsOf(spec),
    await taskNotes(briefing, task.id),
    tag('allowed_paths', [...task.files, ...widened]),
    noticeOf(widened, flags),
    await taskRules(briefing, changed),
    await knownBugsPart(briefing),
    tag('report', summary),
    tag('reply', reply),
    tag('checks', await describeChecks(build, checks)),
    tag('proof', describeProof(proof, { unknownTests })),
    tag('earlier_reviews', reviews.join('\n\n')),
    ...(await forReviewer(briefing, spec, candidate)),
    tag('diff', await readableDiff(briefing, start, commit)),
    tag('changes_since_last_review', sameStart ? (await readableDiff(briefing, lastSeen, commit)) || 'None.' : ''),
  ];
}

/** What is new to a reviewer who has judged an earlier candidate of the task. */
async function followUp(briefing: Briefing, { task, candidate, widened }: Assignments['reviewer'], follows: Ref) {
  const { build } = briefing;
  const [before, now] = await Promise.all([build.read('candidate', follows), build.read('candidate', candidate)]);
  const changed = await build.clone.changedPaths(now.start, now.commit);
  const newFlags = now.flags.filter((flag) => !before.flags.includes(flag));
  return [
    FOLLOW_UP,
    await taskNotes(briefing, task.id),
    noticeOf(widened, newFlags),
    await taskRules(briefing, changed, candidate),
    tag('report', now.summary === before.summary ? '' : now.summary),
    tag('reply', now.reply),
    tag('checks', await describeChecks(build, now.checks)),
    tag('proof', describeProof(now.proof, now)),
    ...(await forReviewer(briefing, await build.read('spec', task.spec), candidate)),
    tag('changes_since_last_review', (await readableDiff(briefing, before.commit, now.commit)) || 'None.'),
  ];
}

async function outcome(
  result: ReviewResult,
  ref: Ref,
  { build, agent }: Pick<SubmitContext, 'build' | 'agent'>,
): Promise<ReviewOutcome> {
  await build.write('review', ref, result);
  await reportBugs(build, result.bugs, agent.task);
  const count = (level: string) => result.issues.filter(({ severity }) => severity === level).length;
  const counts = { critical: count('critical'), major: count('major'), minor: count('minor') };
  return { word: result.verdict, ...counts, escalate: result.escalate ?? false };
}

async function compares(build: BuildContext, { candidate }: Assignments['reviewer']) {
  const { start, base = start, commit, checksFrom = build.repository.base } = await build.read('candidate', candidate);
  return { base, change: commit, checksFrom };
}

/** What the reviewer and a panelist share. */
export const reviewing = { result: () => reviewResult, open, outcome, compares };

export const reviewer = role('reviewer', {
  ...reviewing,
  open: (briefing, assignment) =>
    assignment.follows ? followUp(briefing, assignment, assignment.follows) : open(briefing, assignment),
});
