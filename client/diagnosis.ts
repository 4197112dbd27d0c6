import type { Tier } from '../workflows/schemas/vocabulary.js';

/** The result of one of `doctor`'s checks. */
export interface Diagnosis {
  name: string;
  ok: boolean;
  /** What was found, or else what is missing and how to fix it. */
  detail: string;
  /** The check has not failed, but it could not be made, or it found something that only costs money. */
  caveat?: 'untested' | 'warning';
  /** The tiers whose model was tried. */
  tiers?: Tier[];
  /** On the check named `spend`: what trying the models cost. */
  spentUsd?: number;
}
