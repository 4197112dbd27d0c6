import { summarize } from '../../../workflows/rules/proof.js';
import type { QueueEntry } from '../../../workflows/schemas/queue.js';
import type { Status } from '../../../workflows/schemas/status.js';
import { truncate } from '../../../workflows/schemas/vocabulary.js';
import type { WatchedIssue } from '../../ledger/watches.js';
import type { IssueComment } from './source.js';

const MAX_QUESTIONS = 10;
const AGAIN = 'To start a new build, take the label off and put it on again.';

export const questionsOf = ({ cards }: Status): string[] =>
  cards.slice(0, MAX_QUESTIONS).map(({ id, kind, question, options }) => {
    const choices = options.map((option) => `${option.id}: ${option.label}`).join('; ');
    return `${id} (${kind}): ${truncate(question, 1500)} Options: ${truncate(choices, 600)}`;
  });

function describeBuild(status: Status, calledOff: string | undefined): string[] {
  const { id, state, outcome = '', proof, pullRequest, trackers, tip, base } = status;
  if (state === 'running') return [`Building, as ${id}.`];
  if (state === 'paused') return [`Paused: the build ${id} goes on at \`nightyard resume ${id}\`.`];
  if (state === 'waiting' || state === 'stale')
    return [
      `Needs a person: the build ${id} waits for an answer. Where it runs, \`nightyard answer ${id} CARD OPTION\` lets it continue. Or answer in a comment, and then take the label off and put it on again.`,
    ];
  if (state === 'cancelled' && calledOff) return [`Cancelled: the build ${id} was stopped. ${calledOff}`];
  if (state !== 'done') return [`The build ${id} has ended: it is ${state}. ${outcome}`, AGAIN];
  const [problem] = trackers?.problems ?? [];
  const place = tip === base ? 'Nothing has landed, so there is no pull request.' : `Its branch is ${status.branch}.`;
  return [
    `Done: the build ${id} has ended.`,
    ...(proof ? [summarize(proof)] : []),
    ...(pullRequest ? [] : [place, ...(problem ? [`Its delivery is held up: ${problem}`] : [])]),
  ];
}

/** What an issue's comment says of its item. It holds no spend, time or place in the queue, which change all the time. */
export function describeIssue(
  { item, calledOff, questions = [] }: Pick<WatchedIssue, 'item' | 'calledOff' | 'questions'>,
  entry: Pick<QueueEntry, 'state' | 'reason'> | undefined,
  status: Status | undefined,
): IssueComment {
  if (status)
    return {
      paragraphs: describeBuild(status, calledOff),
      questions: questionsOf(status),
      link: status.pullRequest?.url,
    };
  if (!entry)
    return {
      paragraphs: [`Withdrawn: ${item} is not built. ${calledOff ?? 'It was taken out of the queue.'}`, AGAIN],
      questions: [],
    };
  const place = `${entry.state === 'held' ? 'Held' : 'Queued'}, as ${item}. ${entry.reason ?? ''}`.trim();
  return { paragraphs: [place, ...(questions.length > 0 ? ['The build before it asked:'] : [])], questions };
}
