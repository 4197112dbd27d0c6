import { atCapCard, nearCapCard } from '../rules/cards.js';
import { ALL_ALERTS, alertsAt } from '../rules/thresholds.js';
import type { Card } from '../schemas/card.js';
import { dollars, type Nanos, toUsd } from '../schemas/vocabulary.js';
import type { BuildRun } from './build-run.js';
import { openCard, withdrawCard } from './cards.js';

/** Fires each alert that this spend calls for, once per cap. */
export function fireBudgetAlerts(run: BuildRun, spent: Nanos): void {
  const { capNanos, alerts, ending } = run.state;
  for (const percent of alertsAt(spent, capNanos).filter((alert) => !alerts.includes(alert))) {
    alerts.push(percent);
    const spend = `${dollars(toUsd(spent))} of ${dollars(toUsd(capNanos))}`;
    run.log({ kind: 'budget-alert', text: `Spend has passed ${percent}% of the cap: ${spend}.` });
    if (percent === 80 && !ending) openCard(run, nearCapCard(spent, capNanos));
  }
}

/** Returns the card for a model call that the cap has refused. That card replaces the one that opened at 80%. */
export function reachCap(run: BuildRun): Card {
  for (const card of run.openCards) if (card.kind === 'budget' && card.advisory) withdrawCard(run, card);
  run.state.alerts = [...ALL_ALERTS];
  // An open card is found by its kind and not by its text, since an earlier release may have worded it differently.
  return run.openCards.find(({ kind }) => kind === 'budget') ?? openCard(run, atCapCard(run.state.capNanos));
}

export const isAtCap = (run: BuildRun): boolean => run.state.alerts.includes(100);
