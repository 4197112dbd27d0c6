export const TIERS = ['economy', 'standard', 'premium'] as const;
export type Tier = (typeof TIERS)[number];

export const RISKS = ['security', 'data', 'architecture', 'untested-logic'] as const;
export type Risk = (typeof RISKS)[number];

export const DIMENSIONS = ['goal', 'scope', 'criteria', 'capabilities'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export type Phase =
  | 'intake'
  | 'research'
  | 'design'
  | 'plan'
  | 'execute'
  | 'quality'
  | 'verify'
  | 'launch'
  | 'deliver'
  | 'learn'
  | 'survey';
export type Delivery = 'branch' | 'merge' | 'pr';
export type Size = 'small' | 'medium' | 'large';
export type Verdict = 'pass' | 'fail';
export type ReviewKind = 'auto' | 'fast' | 'panel';
export type TaskState = 'pending' | 'running' | 'waiting' | 'landed' | 'skipped' | 'cancelled' | 'split';
export type Severity = 'critical' | 'major' | 'minor';

export const ENDINGS = ['done', 'rejected', 'cancelled', 'failed'] as const;
export type Ending = (typeof ENDINGS)[number];
export type BuildStateName = 'running' | 'waiting' | 'stale' | 'paused' | Ending;

export const hasEnded = (state: BuildStateName): state is Ending => ENDINGS.some((ending) => ending === state);

/** The key of a document in the ledger. History carries these in place of content. */
export type Ref = string;

/** Money is held as whole billionths of a dollar, so that sums are exact. */
export type Nanos = number;
export const toNanos = (usd: number): Nanos => Math.round(usd * 1e9);
export const toUsd = (nanos: Nanos): number => nanos / 1e9;

export function dollars(usd: number): string {
  const inWholeCents = Math.abs(usd * 100 - Math.round(usd * 100)) < 1e-9;
  return `$${usd.toFixed(inWholeCents || usd >= 0.1 ? 2 : 4)}`;
}

export const truncate = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;

/** A text's first line, without the marks of a Markdown heading. */
export const firstLine = (text: string, length = 80): string =>
  truncate(
    text
      .trim()
      .split('\n')[0]
      ?.trim()
      .replace(/^#+\s+/, '') ?? '',
    length,
  );

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** A length of time, such as `8 s` or `2 min 5 s`. */
export const elapsed = (seconds: number): string =>
  seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;

/** A text's first few words, fit for an id or a branch. */
export function slugOf(text: string): string {
  const words =
    text
      .slice(0, 200)
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = words
    .filter((word) => !['a', 'an', 'the', 'to', 'of'].includes(word))
    .slice(0, 4)
    .join('-')
    .slice(0, 32)
    .replace(/-$/, '');
  return slug || 'build';
}
