import type { ReviewRecord } from '../../core/ledger/evidence.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { Activity } from '../runtime/activity.js';

/** A review's issues and feedback, as lines. */
export function describeReview({ issues, feedback }: Pick<ReviewRecord, 'issues' | 'feedback'>): string {
  return [...issues.map(({ severity, description }) => `- ${severity}: ${description}`), feedback.trim()]
    .filter(Boolean)
    .join('\n');
}

export const ASK_FOR_A_TEST = 'For a bug, also add a test that fails without the fix.';

const mustFix = (reviews: ReviewRecord[]) =>
  [...new Set(reviews.filter(({ verdict }) => verdict === 'fail').map(describeReview))].join('\n\n');

export const recordReviews: Activity<'recordReviews'> = async (build, round, step) => {
  const { task, attempt, kind, commit, verdict, escalated, durationMs, votes } = round;
  const common = { task, attempt, kind, commit, escalated, durationMs };
  const rows: ReviewRecord[] = [];
  if (kind === 'auto')
    rows.push({ ...common, role: 'engine', model: null, verdict, confidence: null, issues: [], feedback: '' });
  for (const vote of votes) {
    const { issues, feedback, confidence } = await build.read('review', vote.ref);
    const transcript = await build.ledger.content.transcript(build.id, vote.run);
    const model =
      transcript.flatMap(({ message }) => (message.role === 'assistant' ? message.model : [])).at(-1) ?? null;
    const role = kind === 'panel' ? 'panelist' : 'reviewer';
    rows.push({ ...common, role, model, verdict: vote.verdict, confidence, issues, feedback });
  }
  step.onStore(async (ledger) => {
    for (const row of rows) await ledger.evidence.addReview(build.id, row);
  });

  const gravest = rows.flatMap(({ issues }) => issues).find(({ severity }) => severity !== 'minor');
  const why = verdict === 'fail' && gravest ? `: ${truncate(gravest.description, 200)}` : '.';
  await build.log(step.id, {
    kind: 'review',
    text: `Review ${attempt} (${kind}) ${verdict === 'pass' ? 'passed' : 'failed'}${why}`,
    task,
  });
  const who = kind === 'panel' ? 'A panel of reviewers blocked your change' : 'A reviewer failed your change';
  return build.storeText(
    `${who}. Fix each critical and major issue, then submit again. ${ASK_FOR_A_TEST} If you think an issue is mistaken, say why in "reply".\n\n${mustFix(rows)}`,
  );
};

export const recordDispute: Activity<'recordDispute'> = async (build, { task, candidate }, step) => {
  const { summary, reply, commit } = await build.read('candidate', candidate);
  const implementer = reply || summary;
  const reviews = await build.ledger.evidence.reviews(build.id, task);
  const lastAttempt = reviews.at(-1)?.attempt;
  const panel = mustFix(
    reviews.filter((review) => review.kind === 'panel' && review.commit === commit && review.attempt === lastAttempt),
  );
  step.onStore((ledger) => ledger.evidence.addDispute(build.id, { task, implementer, panel }));
  return `The implementer says: ${truncate(implementer, 1000)}\nThe panel says:\n${truncate(panel, 2000)}`;
};
