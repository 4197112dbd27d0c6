import * as z from 'zod/mini';
import type { Card, CardOption, Decision } from '../schemas/card.js';
import { dollars, type Nanos, toNanos, toUsd, truncate } from '../schemas/vocabulary.js';

const decisionShape = z.object({
  card: z.string(),
  option: z.string(),
  note: z.nullish(z.string()),
  budgetUsd: z.nullish(z.number()),
  settings: z.optional(z.int()),
  changes: z.optional(z.array(z.string())),
});

export const MAX_CAP_USD = 1_000_000;

/** Checks a person's answer against the cards. Returns the card that it answers, or the reason for refusing it. */
export function validateDecision(
  given: unknown,
  cards: Card[],
  cap: Nanos,
): { card: Card; decision: Decision } | { refusal: string; missing?: CardOption['needs'] } {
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
    const closedAs = cards.find(({ id }) => id === decision.card)?.state;
    return refuse(
      `Card ${truncate(decision.card, 40)} ${closedAs ? `was already ${closedAs}` : 'is not open'}. ${others}`,
    );
  }
  const option = card.options.find(({ id }) => id === decision.option);
  if (!option) {
    const ids = card.options.map(({ id }) => id).join(', ');
    return refuse(`Card ${card.id} has no option "${truncate(decision.option, 40)}". Choose one of: ${ids}.`);
  }
  if (option.needs === 'note' && !decision.note) return { refusal: `"${option.label}" needs a note.`, missing: 'note' };
  const usd = decision.budgetUsd;
  if (option.needs !== 'budgetUsd' && usd !== undefined) {
    return refuse('A new cap goes only with raising the cap, on a budget card.');
  }
  if (option.needs === 'budgetUsd' && (usd === undefined || toNanos(usd) <= cap || usd > MAX_CAP_USD)) {
    const refusal = `The new cap must be above ${dollars(toUsd(cap))} and at most $${MAX_CAP_USD}.`;
    return { refusal, missing: 'budgetUsd' };
  }
  return { card, decision };
}
