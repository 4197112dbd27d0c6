import { hasEnded, truncate } from '../../../workflows/schemas/vocabulary.js';
import { isBehind, pushBranch } from '../../git/remote.js';
import type { Round, RoundItem } from '../../ledger/tracking.js';
import { prose } from '../../reports/markdown.js';
import { proofHeadline } from '../../reports/proof.js';
import { ROUND_TASK, readAnswers } from '../../reports/rounds.js';
import { pullRequestOf, pullShape } from '../github/api.js';
import { cardLines } from '../github/bodies.js';
import { cloneOf, gitError, type PullJob, readBranch } from '../github/push.js';
import type { SyncContext } from '../sync-context.js';
import { putPullComment, replyOnce } from './comments.js';

const MAX_ANSWER = 2000;

/** Once a round has ended, pushes its work to the pull request and answers what it was started for. */
export async function syncRound(job: PullJob, round: Round): Promise<void> {
  const { api, target, sync } = job;
  const { id, state, base, tip, proof } = sync.status;
  if (state !== 'stale' && !hasEnded(state)) return;
  const pull = await api.get(`/repos/${target.repo}/pulls/${round.pull}`, pullShape);
  await sync.save({ pullRequest: pullRequestOf(pull) });
  if (pull.state !== 'open') return sync.note(`${pull.html_url} is closed, so nothing more is written to it.`);
  const report = (...parts: (string | null | false)[]) =>
    putPullComment(job, pull, 'round', parts.filter(Boolean).join('\n\n'));
  const subject = `The build ${id}, for ${prose(round.about)},`;
  if (state === 'stale') {
    const how = `Where it runs, \`nightyard answer ${id} CARD OPTION\` lets it continue.`;
    return report(`${subject} needs a person.`, cardLines(sync.status).join('\n'), how);
  }

  const hasWork = state === 'done' && tip !== base;
  if (hasWork && (sync.state.overtaken || !(await pushRound(job, pull.head.ref)))) {
    await sync.save({ overtaken: true });
    return report(
      `${subject} is not pushed, because the branch got other commits meanwhile. The next round begins at those.`,
    );
  }
  const outcome = `${subject} ${hasWork ? `pushed ${tip.slice(0, 7)}` : 'pushed nothing'}.`;
  const answers = await answersOf(sync, round);
  for (const { thread, answer } of answers)
    if (thread !== undefined) await replyOnce(job, pull, thread, `${answer}\n\n${outcome}`);
  const others = answers.filter(({ thread }) => thread === undefined);
  await report(
    outcome,
    hasWork && proof && proofHeadline(proof),
    hasWork && !sync.status.verified && 'It is not verified, but a person approved it.',
    state !== 'done' && answers.length === 0 && whyNot(sync),
    others.map((item) => `- ${nameOf(item)}: ${item.answer}`).join('\n'),
  );
}

const nameOf = ({ kind, name, opening = '' }: RoundItem) =>
  kind === 'check' ? `The check "${prose(name)}"` : `To ${prose(name)}, on "${prose(opening)}"`;

const whyNot = ({ status: { state, outcome = '' } }: SyncContext) =>
  `Nothing was changed for this, because ${state === 'done' ? 'a person skipped the task.' : `the build is ${state}. ${prose(outcome)}`}`;

/** What the implementer said counts only if its work was pushed, or if it chose to change nothing. */
async function answersOf(sync: SyncContext, { items }: Round) {
  const { build, status } = sync;
  const isSkipped = status.tasks.some(({ id, state }) => id === ROUND_TASK && state === 'skipped');
  const answerTo = await readAnswers(build.ledger, build.id);
  return items.map((item, index) => ({
    ...item,
    answer: status.state !== 'done' || isSkipped ? whyNot(sync) : prose(truncate(answerTo(index + 1), MAX_ANSWER)),
  }));
}

/** Returns false if the branch is no longer where the round began, since no check has seen the two together. */
async function pushRound(job: PullJob, branch: string): Promise<boolean> {
  const { sync, target } = job;
  const { base, tip } = sync.status;
  if (sync.recall('pushed')) return true;
  const head = await readBranch(job, target.pushUrl, branch);
  if (!(await sync.build.clone.contains(head, tip))) {
    if (head !== base) return false;
    const failure = await pushBranch(cloneOf(job), { url: target.pushUrl, commit: tip, branch });
    if (failure && isBehind(failure)) return false;
    if (failure) throw gitError(`The branch ${branch} could not be pushed`, failure);
  }
  await sync.remember('pushed', tip);
  return true;
}
