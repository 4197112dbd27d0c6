import * as z from 'zod/mini';
import type { Card, CardDraft, CardOption, Decision } from '../schemas/card.js';
import type { CardStatus } from '../schemas/status.js';
import type { TaskSummary } from '../schemas/task-summary.js';
import { count, dollars, type Nanos, toNanos, toUsd, truncate } from '../schemas/vocabulary.js';
import { describeFails, type RubricFail } from './rubric.js';

const CANCEL: CardOption = { id: 'cancel', label: 'Cancel the build and keep its branch' };
const SKIP: CardOption = { id: 'skip', label: 'Skip this task and those that depend on it' };
const RAISE: CardOption = { id: 'raise', label: 'Raise the cap', needs: 'budgetUsd' };

export function clarificationCard(fails: RubricFail[]): CardDraft {
  const dimensions = fails.map(({ dimension }) => dimension);
  const answer: CardOption = { id: 'answer', label: 'Answer, and run intake again' };
  // A missing program is mended by installing it, which needs no words.
  if (dimensions.some((dimension) => dimension !== 'capabilities')) answer.needs = 'note';
  return {
    kind: 'clarification',
    question: `Not ready to build (${dimensions.join(', ')}):\n${describeFails(fails)}`,
    options: [answer, CANCEL],
  };
}

export const approvalCard = (branch: string, unmet: string[], skipped: string[]): CardDraft => ({
  kind: 'approval',
  question: [
    unmet.length === 0 ? `${branch} is verified.` : `${branch} is not verified:`,
    ...unmet.map((line) => `- ${line}`),
    ...(skipped.length > 0 ? [`Skipped: ${skipped.join(', ')}.`] : []),
    'Deliver it?',
  ].join('\n'),
  options: [
    { id: 'approve', label: 'Deliver it' },
    { id: 'revise', label: 'Ask for a change', needs: 'note' },
    { id: 'reject', label: 'End the build and keep its branch' },
  ],
});

const MAX_LISTED_TASKS = 25;

export const planCard = (place: string, tasks: TaskSummary[]): CardDraft => ({
  kind: 'approval',
  ofPlan: true,
  question: [
    `The plan has ${count(tasks.length, 'task')}. Its documents are in ${place}.`,
    ...tasks
      .slice(0, MAX_LISTED_TASKS)
      .map(({ id, title, dependsOn }) =>
        truncate(`- ${id}: ${title}${dependsOn.length > 0 ? ` (after ${dependsOn.join(', ')})` : ''}`, 140),
      ),
    ...(tasks.length > MAX_LISTED_TASKS ? ['- and more'] : []),
    'Build it?',
  ].join('\n'),
  options: [
    { id: 'approve', label: 'Build it' },
    { id: 'revise', label: 'Plan again', needs: 'note' },
    { id: 'reject', label: 'End the build and keep its branch' },
  ],
});

export const nearCapCard = (spent: Nanos, cap: Nanos): CardDraft => ({
  kind: 'budget',
  advisory: true,
  question: `Spend has passed 80% of the cap: ${dollars(toUsd(spent))} of ${dollars(toUsd(cap))}. Work goes on.`,
  options: [RAISE, { id: 'continue', label: 'Go on under this cap' }, CANCEL],
});

export const atCapCard = (cap: Nanos): CardDraft => ({
  kind: 'budget',
  question: `The next model call does not fit under the cap of ${dollars(toUsd(cap))}. Work has stopped, and is kept.`,
  options: [RAISE, CANCEL],
});

export const disputeCard = (task: string, views: string): CardDraft => ({
  kind: 'dispute',
  task,
  question: `The panel keeps blocking ${task}.\n${views}`,
  options: [
    { id: 'retry', label: 'One more attempt and panel, guided by your note' },
    { id: 'accept', label: 'Waive the review and land it' },
    SKIP,
    CANCEL,
  ],
});

export const stuckCard = (task: string, why: string): CardDraft => ({
  kind: 'stuck',
  task,
  question: `${task} failed again after three rewrites of its brief. ${why}`,
  options: [{ id: 'reassign', label: 'Give it to a fresh specialist on the next tier' }, SKIP, CANCEL],
});

export const decisionCard = (task: string, question: string, options: string[]): CardDraft => ({
  kind: 'decision',
  task,
  matter: question,
  question: `${task} needs a choice: ${question}`,
  options: [...options.map((label, index) => ({ id: `option-${index + 1}`, label })), CANCEL],
});

export const contradictionCard = (task: string, text: string): CardDraft => ({
  kind: 'decision',
  task,
  question: `${task} has not built what its plan fixes.\n${text}`,
  options: [
    { id: 'undo', label: 'Undo it, and build it as planned' },
    { id: 'accept', label: 'Accept it as it is' },
    { id: 'correct', label: 'Keep it, and have the claim corrected' },
    CANCEL,
  ],
});

export const approachCard = (task: string, advice: string): CardDraft => ({
  kind: 'decision',
  task,
  question: `The auditor has twice called for a new approach to ${task}.\n${advice}`,
  options: [
    { id: 'keep', label: 'Keep this approach, and review it' },
    { id: 'rework', label: "Start afresh, on the auditor's advice" },
    SKIP,
    CANCEL,
  ],
});

export const blockedCard = (trouble: string): CardDraft => ({
  kind: 'blocked',
  question: trouble,
  options: [{ id: 'retry', label: 'Try again, now that it is mended' }, CANCEL],
});

const decisionShape = z.object({
  card: z.string(),
  option: z.string(),
  note: z.nullish(z.string()),
  budgetUsd: z.nullish(z.number()),
  settings: z.optional(z.int()),
});

export const MAX_CAP_USD = 1_000_000;

/** Checks an answer against the cards. Returns the card that it settles, or why it is refused. */
export function validateDecision(
  given: unknown,
  cards: Card[],
  cap: Nanos,
): { card: Card; decision: Decision } | { refusal: string } {
  const refuse = (refusal: string) => ({ refusal });
  const parsed = decisionShape.safeParse(given);
  if (!parsed.success) {
    return refuse('A decision looks like {"card": "c1", "option": "approve"}, and may add "note" or "budgetUsd".');
  }
  const { note, budgetUsd, ...rest } = parsed.data;
  const decision: Decision = { ...rest, note: note?.trim() || undefined, budgetUsd: budgetUsd ?? undefined };
  const open = cards.filter(({ state }) => state === 'open');
  const card = open.find(({ id }) => id === decision.card);
  if (!card) {
    const others = open.length > 0 ? `Open cards: ${open.map(({ id }) => id).join(', ')}.` : 'No card is open.';
    const fate = cards.find(({ id }) => id === decision.card)?.state;
    return refuse(`Card ${truncate(decision.card, 40)} ${fate ? `was already ${fate}` : 'is not open'}. ${others}`);
  }
  const option = card.options.find(({ id }) => id === decision.option);
  if (!option) {
    const ids = card.options.map(({ id }) => id).join(', ');
    return refuse(`Card ${card.id} has no option "${truncate(decision.option, 40)}". Choose one of: ${ids}.`);
  }
  if (option.needs === 'note' && !decision.note) return refuse(`"${option.id}" needs a note: add --note TEXT.`);
  const usd = decision.budgetUsd;
  if (option.needs !== 'budgetUsd' && usd !== undefined) {
    return refuse('A new cap (--budget) goes only with "raise" on a budget card.');
  }
  if (option.needs === 'budgetUsd' && (usd === undefined || toNanos(usd) <= cap || usd > MAX_CAP_USD)) {
    return refuse(`"raise" needs a cap above ${dollars(toUsd(cap))} and at most $${MAX_CAP_USD}: add --budget USD.`);
  }
  return { card, decision };
}

export function cardStatus({ id, kind, question, expiresAt, options, task }: Card): CardStatus {
  return { id, kind, question, expiresAt, options, ...(task && { task }) };
}
