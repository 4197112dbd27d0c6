import type { Status } from '../../../workflows/schemas/status.js';
import { dollars } from '../../../workflows/schemas/vocabulary.js';

export { count, dollars, firstLine, hasEnded } from '../../../workflows/schemas/vocabulary.js';

type Time = string | number;

const clock = (time: Time): string =>
  new Date(time).toLocaleTimeString([], { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });

export const day = (time: Time): string =>
  new Date(time).toLocaleDateString([], { weekday: 'short', day: 'numeric', month: 'short' });

/** The day is named only when it is not today. */
export const moment = (time: Time): string =>
  day(time) === day(Date.now()) ? clock(time) : `${day(time)} ${clock(time)}`;

export function span(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (ms < 90_000) return `${Math.round(ms / 1000)} s`;
  if (minutes < 90) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;

export const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export const repoName = (repo: string): string =>
  repo
    .replace(/(\.git)?\/*$/, '')
    .split(/[/:]/)
    .at(-1) || repo;

/** Unconfirmed spend is set aside for calls whose real cost never came back. */
export function describeSpend(budget: { spentUsd: number; unconfirmedUsd?: number; capUsd?: number }): string {
  const { spentUsd, unconfirmedUsd, capUsd } = budget;
  const spent = capUsd === undefined ? dollars(spentUsd) : `${dollars(spentUsd)} of ${dollars(capUsd)}`;
  return unconfirmedUsd ? `${spent} (${dollars(unconfirmedUsd)}\u00a0unconfirmed)` : spent;
}

export const describeWait = ({ waitingFor, waitingSince }: Pick<Status, 'waitingFor' | 'waitingSince'>): string =>
  `Waiting${waitingSince ? ` since ${moment(waitingSince)}` : ''} for ${waitingFor}`;
