import { consult, consultation } from '../agent.js';
import { allFinished, anywhere } from '../effects.js';
import type { ReviewRound } from '../ports.js';
import {
  afterFastReview,
  afterPanel,
  firstReview,
  majority,
  PANEL_SIZE,
  panelTier,
  reviewerTier,
  verdictOf,
} from '../rules/ladder.js';
import { sendBack } from '../rules/progress.js';
import type { Halted } from '../schemas/agent.js';
import type { Stage } from '../schemas/task.js';
import type { Ref } from '../schemas/vocabulary.js';
import { type At, agentOf, labelOf, stepOf, type TaskContext } from './context.js';

type Reviewing = At<'review' | 'panel'>;

const assignmentOf = ({ work }: TaskContext, { candidate }: Reviewing) => ({
  task: work.outline,
  candidate: candidate.ref,
  widened: work.widened,
});

export async function review(context: TaskContext, stage: At<'review'>): Promise<Stage | Halted> {
  const { child, site, work } = context;
  const { candidate } = stage;
  const { unattended } = site.policy;
  stage.since ??= Date.now();
  if (firstReview(work, candidate) === 'auto') {
    await record(context, stage, { kind: 'auto', verdict: 'pass', escalated: false, votes: [] });
    work.reviews.push({ kind: 'auto', verdict: 'pass' });
    return { at: 'land', candidate };
  }

  stage.reviewer ??= consultation(
    agentOf(context, 'reviewer', `${work.attempts}`, reviewerTier(work, candidate, unattended)),
    labelOf(context, `review ${work.attempts}`),
    assignmentOf(context, stage),
  );
  const end = await consult(child, stage.reviewer);
  if (end.kind === 'halted') return end;

  const verdict = verdictOf(end.digest);
  const fails = work.fails + (verdict === 'fail' ? 1 : 0);
  const next = afterFastReview({ ...work, fails }, candidate, end.digest, unattended);
  const votes = [{ run: end.run, ref: end.ref, verdict }];
  const feedback = await record(context, stage, { kind: 'fast', verdict, escalated: next === 'panel', votes });
  Object.assign(work, { fails, reviews: [...work.reviews, { kind: 'fast', verdict }] });
  return next === 'implement' ? sendBack(work, { ref: feedback }) : { at: next, candidate };
}

export async function panel(context: TaskContext, stage: At<'panel'>): Promise<Stage | Halted> {
  const { child, site, work } = context;
  const { candidate } = stage;
  stage.since ??= Date.now();
  stage.panel ??= Array.from({ length: PANEL_SIZE }, (_, index) =>
    consultation(
      agentOf(context, 'panelist', `${work.attempts}-${index + 1}`, panelTier(work, candidate, site.policy.unattended)),
      labelOf(context, `panel ${work.attempts} · seat ${index + 1}`),
      assignmentOf(context, stage),
    ),
  );
  const votes: ReviewRound['votes'] = [];
  for (const end of await allFinished(stage.panel.map((seat) => consult(child, seat)))) {
    if (end.kind === 'halted') return end;
    votes.push({ run: end.run, ref: end.ref, verdict: verdictOf(end.digest) });
  }

  const verdict = majority(votes.map((vote) => vote.verdict));
  const blocks = work.blocks + (verdict === 'fail' ? 1 : 0);
  const next = afterPanel({ ...work, blocks }, verdict);
  const feedback = await record(context, stage, { kind: 'panel', verdict, escalated: true, votes });
  const dispute = { ...stepOf(context, 'dispute'), candidate: candidate.ref };
  const views = next === 'dispute' ? await anywhere(site, labelOf(context, 'dispute')).recordDispute(dispute) : '';
  Object.assign(work, { blocks, reviews: [...work.reviews, { kind: 'panel', verdict }] });
  if (next === 'land') return { at: 'land', candidate };
  // The must-fix list waits in the inbox through a dispute too, in case the person chooses another attempt.
  const again = sendBack(work, { ref: feedback });
  return next === 'implement' ? again : { at: 'dispute', candidate, views };
}

/** Writes the round to the ledger. The task's own counts change only after its stage's last activity, which may be tried again. */
async function record(
  context: TaskContext,
  { candidate, since = Date.now() }: Reviewing,
  round: Pick<ReviewRound, 'kind' | 'verdict' | 'escalated' | 'votes'>,
): Promise<Ref> {
  const { site, work } = context;
  const { kind, verdict } = round;
  return anywhere(site, labelOf(context, `${kind} review ${work.attempts}: ${verdict}`)).recordReviews({
    ...stepOf(context, `${kind}-review`),
    ...round,
    attempt: work.attempts,
    commit: candidate.commit,
    durationMs: Date.now() - since,
  });
}
