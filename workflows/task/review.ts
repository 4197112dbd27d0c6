import { patched } from '@temporalio/workflow';
import { continuing, roleRequest, runRole } from '../agent.js';
import { allFinished, sharedActivities } from '../effects.js';
import type { ReviewRound } from '../ports.js';
import {
  afterFastReview,
  afterPanel,
  firstReview,
  majority,
  panelTier,
  reviewerTier,
  verdictOf,
} from '../rules/ladder.js';
import { sendBack } from '../rules/progress.js';
import { update } from '../rules/update.js';
import type { Halted, RoleRequest } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import type { Ref } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, stepOf, type TaskContext } from './context.js';

const PANEL_SEATS = [1, 2, 3];

type Reviewing = At<'review' | 'panel'>;

const assignmentOf = ({ progress }: TaskContext, { candidate }: Reviewing) => ({
  task: progress.outline,
  candidate: candidate.ref,
  widened: progress.widened,
});

/** A second review continues the first, unless the task has moved onto another commit or needs another tier. */
function requestReview(context: TaskContext, stage: At<'review'>): RoleRequest<'reviewer'> {
  const { buildRef, progress } = context;
  const { attempts, start, reviewer: earlier } = progress;
  const tier = reviewerTier(progress, stage.candidate, buildRef.policy.unattended);
  const assignment = assignmentOf(context, stage);
  const request = roleRequest(
    agentOf(context, 'reviewer', attempts, tier),
    labelOf(context, `review ${attempts}`),
    assignment,
  );
  const continues = earlier?.tier === tier && earlier.start === start && patched('continue-review');
  return continues ? continuing(buildRef, request, earlier, { ...assignment, follows: earlier.candidate }) : request;
}

/** Passes a trivial candidate without a model. Any other goes to one reviewer, whose verdict may call for a panel. */
export async function review(context: TaskContext, stage: At<'review'>): Promise<Stage | Halted> {
  const { child, buildRef, progress } = context;
  const { candidate } = stage;
  const { unattended } = buildRef.policy;
  stage.since ??= Date.now();
  if (firstReview(progress, candidate) === 'auto') {
    await record(context, stage, { kind: 'auto', verdict: 'pass', escalated: false, votes: [] });
    progress.reviews.push({ kind: 'auto', verdict: 'pass' });
    return { at: 'land', candidate };
  }

  stage.reviewer ??= requestReview(context, stage);
  const end = await runRole(child, stage.reviewer);
  if (end.kind === 'halted') return end;

  const verdict = verdictOf(end.digest);
  const fails = progress.fails + (verdict === 'fail' ? 1 : 0);
  const next = afterFastReview({ ...progress, fails }, candidate, end.digest, unattended);
  const votes = [{ run: end.run, ref: end.ref, verdict }];
  const feedback = await record(context, stage, { kind: 'fast', verdict, escalated: next === 'panel', votes });
  update(progress, { fails, reviews: [...progress.reviews, { kind: 'fast', verdict }] });
  const { tier } = stage.reviewer.agent;
  if (end.counts)
    progress.reviewer = { ...end.counts, run: end.run, tier, start: progress.start, candidate: candidate.ref };
  return next === 'implement' ? sendBack(progress, { ref: feedback }) : { at: next, candidate };
}

/** Has three reviewers judge the candidate independently. The majority decides. */
export async function panel(context: TaskContext, stage: At<'panel'>): Promise<Stage | Halted> {
  const { child, buildRef, progress } = context;
  const { candidate } = stage;
  stage.since ??= Date.now();
  const tier = panelTier(progress, candidate, buildRef.policy.unattended);
  stage.panel ??= PANEL_SEATS.map((seat) =>
    roleRequest(
      agentOf(context, 'panelist', `${progress.attempts}-${seat}`, tier),
      labelOf(context, `panel ${progress.attempts} · seat ${seat}`),
      assignmentOf(context, stage),
    ),
  );
  const votes: ReviewRound['votes'] = [];
  for (const end of await allFinished(stage.panel.map((seat) => runRole(child, seat)))) {
    if (end.kind === 'halted') return end;
    votes.push({ run: end.run, ref: end.ref, verdict: verdictOf(end.digest) });
  }

  const verdict = majority(votes.map((vote) => vote.verdict));
  const blocks = progress.blocks + (verdict === 'fail' ? 1 : 0);
  const next = afterPanel({ ...progress, blocks }, verdict);
  const feedback = await record(context, stage, { kind: 'panel', verdict, escalated: true, votes });
  const dispute = { ...stepOf(context, 'dispute'), candidate: candidate.ref };
  const views =
    next === 'dispute' ? await sharedActivities(buildRef, labelOf(context, 'dispute')).recordDispute(dispute) : '';
  update(progress, { blocks, reviews: [...progress.reviews, { kind: 'panel', verdict }] });
  if (next === 'land') return { at: 'land', candidate };
  // The must-fix list waits in the inbox through a dispute too, in case the person chooses another attempt.
  const again = sendBack(progress, { ref: feedback });
  return next === 'implement' ? again : { at: 'dispute', candidate, views };
}

/** Writes the round to the ledger. The task's own counts change only after its stage's last activity, which may be tried again. */
async function record(
  context: TaskContext,
  { candidate, since = Date.now() }: Reviewing,
  round: Pick<ReviewRound, 'kind' | 'verdict' | 'escalated' | 'votes'>,
): Promise<Ref> {
  const { buildRef, progress } = context;
  const { kind, verdict } = round;
  return sharedActivities(buildRef, labelOf(context, `${kind} review ${progress.attempts}: ${verdict}`)).recordReviews({
    ...stepOf(context, `${kind}-review`),
    ...round,
    attempt: progress.attempts,
    commit: candidate.commit,
    durationMs: Date.now() - since,
  });
}
