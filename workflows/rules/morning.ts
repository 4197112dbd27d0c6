import type { Held, Morning, MorningBuild, Need } from '../schemas/morning.js';
import { count, dollars } from '../schemas/vocabulary.js';

// The morning's wording, which the terminal, the webhook and the dashboard share.

export function describeTotals({ totals, spentUsd }: Morning): string {
  const counted = (['ready', 'failed', 'held', 'running', 'queued'] as const).filter((name) => totals[name] > 0);
  const list = counted.map((name) => `${totals[name]} ${name}`).join(', ');
  return [list && `${list}.`, `${dollars(spentUsd)} spent.`].filter(Boolean).join(' ');
}

export const describeNeeds = ({ totals: { needsYou } }: Morning): string =>
  needsYou === 0 ? 'Nothing needs you' : `${count(needsYou, 'thing')} ${needsYou === 1 ? 'needs' : 'need'} you`;

export const describeProofLevel = ({ proof, verified }: MorningBuild): string =>
  `${proof?.level ?? 'no proof'}${verified === false ? ', not verified' : ''}`;

export const describeSize = ({ size }: MorningBuild): string =>
  size ? `${count(size.files, 'file')}, ${count(size.lines, 'line')}` : '';

export const describeOthers = ({ others, answersOthers }: Need): string =>
  `${count(others + 1, 'build')} are blocked for this cause. ${answersOthers ? 'One retry serves all.' : 'Each needs its own answer.'}`;

export const nameHeld = ({ ids, count: all }: Held): string =>
  all > 1 ? `${ids[0]} and ${all - 1} more` : `${ids[0]}`;
