import type { Card, CardDraft, CardOption } from '../schemas/card.js';
import type { CardStatus, OptionStatus, TaskStatus } from '../schemas/status.js';
import type { TaskSummary } from '../schemas/task-summary.js';
import { count, dollars, type Nanos, toUsd, truncate } from '../schemas/vocabulary.js';
import { dependentsOf, isUnfinished } from './graph.js';
import { describeFails, type RubricFail } from './rubric.js';

// The terminal, the dashboard, trackers and webhooks all show these texts, often hours after the event. So a question
// says what happened and where the build stands, and a label says what its option will do.

const CANCEL: CardOption = { id: 'cancel', label: 'Cancel the build, and keep what has landed on its branch' };
const REJECT: CardOption = { id: 'reject', label: 'End the build without delivering, and keep its branch' };
const SKIP: CardOption = { id: 'skip', label: 'Skip this task and the tasks that depend on it' };
const RAISE: CardOption = { id: 'raise', label: 'Raise the cap and continue', needs: 'budgetUsd' };

export function clarificationCard(fails: RubricFail[]): CardDraft {
  const answer: CardOption = { id: 'answer', label: 'Check the goal again, with your answer' };
  // A person fixes a missing program by installing it, so that answer needs no note.
  if (fails.some(({ dimension }) => dimension !== 'capabilities')) answer.needs = 'note';
  return {
    kind: 'clarification',
    question: `Nightyard needs more from you before it can start to build:\n${describeFails(fails)}`,
    options: [answer, CANCEL],
  };
}

export const approvalCard = (branch: string, unmet: string[], skipped: string[]): CardDraft => ({
  kind: 'approval',
  question: [
    `The work on ${branch} is finished${unmet.length === 0 ? ' and verified.' : ', but it is not verified:'}`,
    ...unmet.map((line) => `- ${line}`),
    ...(skipped.length > 0 ? [`These tasks were skipped: ${skipped.join(', ')}.`] : []),
    'Deliver it?',
  ].join('\n'),
  options: [
    { id: 'approve', label: 'Deliver the work as it is' },
    { id: 'revise', label: 'Make the change that your note describes, then verify again', needs: 'note' },
    REJECT,
  ],
});

const MAX_LISTED_TASKS = 25;
const MAX_NAMED_TASKS = 10;

const planLine = ({ id, title, dependsOn }: TaskSummary) =>
  truncate(`- ${id}: ${title}${dependsOn.length > 0 ? ` (after ${dependsOn.join(', ')})` : ''}`, 140);

export const planCard = (place: string, tasks: TaskSummary[]): CardDraft => ({
  kind: 'approval',
  ofPlan: true,
  question: [
    `The plan is ready, and has ${count(tasks.length, 'task')}. You can read its documents in ${place}.`,
    ...tasks.slice(0, MAX_LISTED_TASKS).map(planLine),
    ...(tasks.length > MAX_LISTED_TASKS ? [`- and ${tasks.length - MAX_LISTED_TASKS} more`] : []),
    'Build it?',
  ].join('\n'),
  options: [
    { id: 'approve', label: 'Start building these tasks' },
    { id: 'revise', label: 'Revise the design and the plan to follow your note', needs: 'note' },
    REJECT,
  ],
});

export const nearCapCard = (spent: Nanos, cap: Nanos): CardDraft => ({
  kind: 'budget',
  advisory: true,
  question: `The build has spent ${dollars(toUsd(spent))}, which is at least 80% of its cap of ${dollars(toUsd(cap))}. It is still working, and will stop and ask you if it reaches the cap.`,
  options: [RAISE, { id: 'continue', label: 'Keep the cap as it is' }, CANCEL],
});

export const atCapCard = (cap: Nanos): CardDraft => ({
  kind: 'budget',
  question: `The build has stopped, because its next model call could take it over its cap of ${dollars(toUsd(cap))}. No work is lost. If you raise the cap, it continues from where it stopped.`,
  options: [RAISE, CANCEL],
});

export const disputeCard = (task: string, views: string): CardDraft => ({
  kind: 'dispute',
  task,
  question: `Task ${task} passes its gates, but a panel of reviewers keeps rejecting it, so it has not landed.\n${views}`,
  options: [
    { id: 'retry', label: 'Make one more attempt, with your note if you add one, and review it again' },
    { id: 'accept', label: 'Overrule the reviewers and land the change as it is' },
    SKIP,
    CANCEL,
  ],
});

export const stuckCard = (task: string, why: string): CardDraft => ({
  kind: 'stuck',
  task,
  question: `Task ${task} keeps failing, although its brief has been rewritten three times. ${why}`,
  options: [{ id: 'reassign', label: 'Start the task again, one model tier higher if there is one' }, SKIP, CANCEL],
});

export const decisionCard = (task: string, question: string, options: string[]): CardDraft => ({
  kind: 'decision',
  task,
  matter: question,
  question: `Task ${task} is waiting for you to choose: ${question}`,
  options: [...options.map((label, index) => ({ id: `option-${index + 1}`, label })), CANCEL],
});

export const contradictionCard = (task: string, text: string): CardDraft => ({
  kind: 'decision',
  task,
  question: `Task ${task} has not landed, because its code differs from what the plan requires of the interface.\n${text}`,
  options: [
    { id: 'undo', label: 'Have the code changed to match the plan' },
    { id: 'accept', label: 'Keep the code, and send it on to review' },
    { id: 'correct', label: 'Keep the code, but have the agent correct its report first' },
    CANCEL,
  ],
});

export const approachCard = (task: string, advice: string): CardDraft => ({
  kind: 'decision',
  task,
  question: `Task ${task} passes its gates, but the auditor has twice said that it needs a different approach. Its advice:\n${advice}`,
  options: [
    { id: 'keep', label: 'Keep this approach, and send it on to review' },
    { id: 'rework', label: "Discard this attempt, and start again with the auditor's advice" },
    SKIP,
    CANCEL,
  ],
});

/** `problem` is shown as it is, so it must name both the cause and the fix. */
export const blockedCard = (problem: string): CardDraft => ({
  kind: 'blocked',
  question: problem,
  options: [{ id: 'retry', label: 'Try again, once you have fixed the problem' }, CANCEL],
});

/** The note is not required, because some questions are answered by a fix, such as `--allow`. */
export const questionCard = (task: string, question: string): CardDraft => ({
  kind: 'blocked',
  task,
  question: `The implementer of task ${task} asks: ${question}`,
  options: [{ id: 'retry', label: 'Send your note as the answer, and let the task go on' }, CANCEL],
});

/** The flag of `nightyard answer` that gives what a card's option needs. */
export const FLAG_FOR = { note: '--note TEXT', budgetUsd: '--budget USD' };

/** Only an implementer's question is both a `blocked` card and about one task. */
export const isQuestion = ({ kind, task }: Pick<CardDraft, 'kind' | 'task'>): boolean =>
  kind === 'blocked' && task !== undefined;

/** Whether an agent is given the note that comes with this option. */
export function noteFor({ kind, task }: CardDraft, { id, needs }: CardOption): OptionStatus['note'] {
  if (needs === 'note') return 'required';
  const endsTheWork = id === 'cancel' || id === 'skip' || (kind === 'dispute' && id === 'accept');
  return !endsTheWork && (kind === 'clarification' || task !== undefined) ? 'optional' : undefined;
}

function listTitles(tasks: TaskStatus[]): string {
  const named = tasks.slice(0, MAX_NAMED_TASKS).map(({ id, title }) => `"${truncate(title, 80)}" (${id})`);
  return [...named, ...(tasks.length > named.length ? [`and ${tasks.length - named.length} more`] : [])].join(', ');
}

function describeLoss(card: Card, option: string, tasks: TaskStatus[]): string | undefined {
  if (option === 'reject') {
    const landed = tasks.filter(({ state }) => state === 'landed');
    const undelivered = landed.length > 0 ? ` without delivering ${listTitles(landed)}` : '';
    return `This ends the build${undelivered}. Its branch is kept.`;
  }
  const task = option === 'skip' && tasks.find(({ id }) => id === card.task);
  if (!task) return undefined;
  const graph = tasks.map((each) => ({ ...each, dependsOn: each.dependsOn ?? [] }));
  const dependents = dependentsOf(graph, task.id).filter(isUnfinished);
  const more = dependents.length > 0 ? `, and what depends on it: ${listTitles(dependents)}` : '';
  return `This drops ${listTitles([task])}${more}.`;
}

export function cardStatus(card: Card, tasks: TaskStatus[]): CardStatus {
  const { id, kind, question, expiresAt, task } = card;
  const options = card.options.map((option) => {
    const [note, confirm] = [noteFor(card, option), describeLoss(card, option.id, tasks)];
    return { ...option, ...(note && { note }), ...(confirm && { confirm }) };
  });
  return {
    id,
    kind,
    question,
    expiresAt,
    options,
    ...(task && { task }),
    ...(isQuestion(card) && { isQuestion: true }),
  };
}

/** The field that an answer with this option is expected to have. */
export const fieldFor = ({ isQuestion }: CardStatus, { needs, note }: OptionStatus): CardOption['needs'] =>
  needs ?? (isQuestion && note ? 'note' : undefined);

/** The words that follow `nightyard answer BUILD CARD` to choose an option. */
export function answerWords(card: CardStatus, option: OptionStatus): string {
  const field = fieldFor(card, option);
  return field ? `${option.id} ${FLAG_FOR[field]}` : option.id;
}
