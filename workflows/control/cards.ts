import { condition } from '@temporalio/workflow';
import { catchBlocked, sharedActivities } from '../effects.js';
import { update } from '../rules/update.js';
import type { Card, CardDraft, Decision } from '../schemas/card.js';
import { stepIds } from '../schemas/ids.js';
import { toNanos, truncate } from '../schemas/vocabulary.js';
import { type BuildRun, inBackground } from './build-run.js';

const STALE_LIMIT = '30 days';

/** Opens a card, unless the same question is open already: four tasks that meet one bad key ask once. */
export function openCard(run: BuildRun, draft: CardDraft): Card {
  const question = truncate(draft.question, 4000);
  const same = run.openCards.find((card) => card.kind === draft.kind && card.question === question);
  if (same) return same;

  const { cardTimeoutMs, webhook, movable } = run.state.policy;
  const expiresAt = new Date(Date.now() + cardTimeoutMs).toISOString();
  const card: Card = { ...draft, question, id: `c${run.nextNumber('card')}`, expiresAt, expired: false, state: 'open' };
  run.state.cards.push(card);
  run.log({ kind: 'card', text: `Card ${card.id} (${card.kind}): ${question}`, task: card.task });
  startCardTimer(run, card);
  // A team's workers may have a webhook that the client knows nothing of.
  if (webhook || movable) notifyWebhook(run, card);
  return card;
}

/** Sets the card's timers, for the time that it has left. */
export function startCardTimer(run: BuildRun, card: Card): void {
  const ifStillOpenAfter = (ms: number, summary: string, act: () => void) =>
    inBackground(async () => {
      if (!(await condition(() => card.state !== 'open', ms, { summary }))) act();
    });
  if (card.passesAt) {
    const wait = Math.max(1000, Date.parse(card.passesAt) - Date.now());
    ifStillOpenAfter(wait, `card ${card.id} passes`, () => withdrawCard(run, card));
  }
  const left = Date.parse(card.expiresAt) - Date.now();
  if (left <= 0) card.expired = true;
  if (card.expired) return;
  ifStillOpenAfter(left, `card ${card.id} · ${card.kind}`, () => {
    card.expired = true;
    run.log({ kind: 'card-expired', text: `Card ${card.id} has expired. It can still be answered.`, task: card.task });
  });
}

function notifyWebhook(run: BuildRun, card: Card): void {
  run.pendingNotifications++;
  inBackground(async () => {
    await run.statusWriter.flush();
    const input = { build: run.state.id, step: stepIds.webhook(card.id), card };
    await catchBlocked(() => sharedActivities(run.buildRef, `webhook · card ${card.id}`).notify(input));
    run.pendingNotifications--;
  });
}

export function withdrawCard(run: BuildRun, card: Card): void {
  card.state = 'withdrawn';
  run.log({
    kind: 'card-withdrawn',
    text: `Card ${card.id} no longer matters, and is withdrawn.`,
    task: card.task,
  });
}

/** Applies a decision that `validateDecision` has accepted. */
export function applyDecision(run: BuildRun, card: Card, decision: Decision): void {
  const { state } = run;
  update(card, { state: 'answered', answer: decision });
  const note = decision.note ? `: ${decision.note}` : '.';
  run.log({
    kind: 'card-answered',
    text: `Card ${card.id} was answered "${decision.option}"${note}`,
    data: { note: decision.note },
    task: card.task,
  });
  for (const text of decision.changes ?? []) run.log({ kind: 'settings', text });
  run.statusWriter.markBarrier();
  state.settings = decision.settings ?? state.settings;
  if (decision.budgetUsd !== undefined) update(state, { capNanos: toNanos(decision.budgetUsd), alerts: [] });
  if (decision.option === 'cancel') run.cancel(`Cancelled on card ${card.id}.`);
}

/** Waits for a card to close, and for the ledger to have the answer, because activities read the cap, settings and notes there. */
export async function awaitCard(run: BuildRun, card: Card): Promise<Decision | undefined> {
  await run.waitUntil(() => card.state !== 'open' && !run.state.paused);
  await run.statusWriter.awaitBarrier();
  return card.answer;
}

export const ask = (run: BuildRun, draft: CardDraft) => awaitCard(run, openCard(run, draft));

/** Cancels a build that stays stale too long. */
export async function watchStaleness(run: BuildRun): Promise<void> {
  const isStale = () => run.stateName === 'stale';
  for (;;) {
    await condition(isStale);
    run.log({ kind: 'stale', text: 'The build is stale. It spends nothing until you answer a card.' });
    if (await condition(() => !isStale(), STALE_LIMIT, { summary: 'stale' })) continue;
    return run.cancel(`Cancelled after ${STALE_LIMIT} without an answer.`);
  }
}
