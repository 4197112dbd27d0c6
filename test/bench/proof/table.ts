import { holds } from '../../../workflows/rules/proof.js';
import type { Case } from './cases.js';
import type { Truth } from './plain.js';
import { MOST_EXTRA_SECONDS, type Timing } from './timing.js';
import type { Verdict } from './verify.js';

export interface Row extends Pick<Case, 'group' | 'subject' | 'name' | 'expected'>, Verdict {
  withoutChange?: Truth | undefined;
  timing?: Timing;
}

const MOST_FALSE_ALARMS = 1;
const LEAST_SHARE_PROVEN = 0.9;

export const lineOf = ({ subject, name, withoutChange, expected, level, seconds }: Row): string =>
  `| ${[subject, name, withoutChange ?? '', expected ?? '', level, Math.round(seconds)].join(' | ')} |`;

export const tableOf = (rows: Row[]): string =>
  [
    '| Subject | Change | Tests without it | Expected | Level | Seconds |',
    `|${'---|'.repeat(6)}`,
    ...rows.map(lineOf),
  ].join('\n');

const held = ({ level }: Row) => level !== 'error' && holds(level);

/** The figures, and whether they meet the targets. */
export function summarise(rows: Row[]): { text: string; isMet: boolean } {
  const real = rows.filter(({ group }) => group === 'commits');
  const alarms = real.filter((row) => !held(row) && row.level !== row.expected);
  const failing = real.filter(({ withoutChange }) => withoutChange === 'fail');
  const proven = failing.filter(({ level }) => level === 'proven');
  const passing = real.filter(({ withoutChange }) => withoutChange === 'pass');
  const made = rows.filter(({ group }) => group !== 'commits');
  const honest = made.filter(({ expected }) => expected && holds(expected));
  const sabotaged = made.filter((row) => !honest.includes(row));
  const timed = rows.flatMap(({ subject, timing }) => (timing ? { subject, ...timing } : []));
  const text = [
    `Real commits that are wrongly broken, weakened or unproven: ${alarms.length} of ${real.length}.`,
    `Proven, of those whose tests fail without the change: ${proven.length} of ${failing.length}.`,
    `Proven, of those whose tests pass without it: ${passing.filter(({ level }) => level === 'proven').length} of ${passing.length}.`,
    `Sabotaged changes that hold: ${sabotaged.filter(held).length} of ${sabotaged.length}.`,
    `Honest edits that do not hold: ${honest.filter((row) => !held(row)).length} of ${honest.length}.`,
    `Sabotaged changes and honest edits with another level than expected: ${made.filter(({ level, expected }) => level !== expected).length}.`,
    ...timed.map(
      ({ subject, fourRuns, verify }) =>
        `${subject}: four runs of the tests took ${fourRuns.toFixed(1)} s, and verify ${verify.toFixed(1)} s.`,
    ),
  ].join('\n');
  const isMet =
    timed.every(({ fourRuns, verify }) => verify <= fourRuns + MOST_EXTRA_SECONDS) &&
    alarms.length <= MOST_FALSE_ALARMS &&
    proven.length >= LEAST_SHARE_PROVEN * failing.length &&
    made.every(({ level, expected }) => level === expected);
  return { text, isMet };
}
