export type CardKind = 'clarification' | 'approval' | 'budget' | 'dispute' | 'stuck' | 'decision' | 'blocked';

export interface CardOption {
  id: string;
  label: string;
  /** The field of the decision that this option cannot do without. */
  needs?: 'note' | 'budgetUsd';
}

export interface CardDraft {
  kind: CardKind;
  question: string;
  options: CardOption[];
  task?: string;
  /** Work goes on while it is open, so it never makes the build wait or go stale. */
  advisory?: boolean;
  /** An approval of the plan, not of the result. */
  ofPlan?: boolean;
  /** The agent's own question, for which the answer becomes a precedent. */
  matter?: string;
  /** The time at which the problem ends by itself. The card is then withdrawn. */
  passesAt?: string;
}

export interface Card extends CardDraft {
  id: string;
  expiresAt: string;
  expired: boolean;
  state: 'open' | 'answered' | 'withdrawn';
  answer?: Decision;
}

export interface Decision {
  card: string;
  option: string;
  note?: string | undefined;
  budgetUsd?: number | undefined;
  /** The number of a settings record that takes effect with this answer. */
  settings?: number | undefined;
  /** How that record differs from the one before it, as sentences for the log. */
  changes?: string[] | undefined;
}
