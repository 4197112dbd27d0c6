import type { Nanos } from '../../../workflows/schemas/vocabulary.js';
import type { Gathering, Round } from '../../ledger/tracking.js';

export const MAX_UNHEARD_ROUNDS = 3;
/** A check that never ends, or people who never pause, hold a round back for at most this long. */
const LONGEST_GATHERING_MS = 15 * 60_000;

/** A check run or a commit status. */
export interface Check {
  name: string;
  state: 'failed' | 'pending' | 'other';
}

/** A comment, a review, or a review's comment on some lines. */
export interface Remark {
  key: string;
  /** `team` is a person with write access, and `other` is a stranger or a bot. */
  by: 'team' | 'nightyard' | 'other';
  /** It approves the pull request, and so asks for nothing. */
  approves?: boolean;
}

/** An open pull request. The checks are those of its current head, and of its base branch's. */
export interface PullView<C extends Check = Check, R extends Remark = Remark> {
  head: string;
  /** Null while GitHub is still working that out. */
  conflicts: boolean | null;
  checks: C[];
  baseChecks: Check[];
  remarks: R[];
}

export interface Situation<C extends Check, R extends Remark> {
  pull: PullView<C, R>;
  /** The rounds so far, all of which are over. One that was overtaken by a push has dealt with nothing. */
  rounds: (Pick<Round, 'keys' | 'heard'> & { overtaken?: boolean | undefined })[];
  /** What the cap has left. */
  free: Nanos;
  gathering: Gathering | undefined;
  now: number;
  /** How long nothing new must have come before a round starts. */
  quietMs: number;
}

/** What one round is to deal with. */
export interface Events<C extends Check, R extends Remark> extends Pick<Round, 'keys' | 'heard'> {
  checks: C[];
  remarks: R[];
  conflicts: boolean;
}

export type Move<C extends Check, R extends Remark> =
  | { kind: 'idle' }
  | { kind: 'gather'; gathering: Gathering }
  | { kind: 'stop'; why: 'rounds' | 'cap' }
  | { kind: 'start'; events: Events<C, R> };

const hasAs = (checks: Check[], { name }: Check, state: Check['state']) =>
  checks.some((check) => check.name === name && check.state === state);

/** The failing checks that the pull request is not to blame for. */
export const failingOnBase = ({ checks, baseChecks }: PullView): string[] => [
  ...new Set(
    checks.flatMap((check) => (check.state === 'failed' && hasAs(baseChecks, check, 'failed') ? check.name : [])),
  ),
];

function findEvents<C extends Check, R extends Remark>({ pull, rounds }: Situation<C, R>): Events<C, R> {
  const handled = new Set(rounds.flatMap(({ keys, overtaken }) => (overtaken ? [] : keys)));
  const [checkKey, conflictKey] = [({ name }: Check) => `check ${pull.head} ${name}`, `conflict ${pull.head}`];
  const checks = pull.checks.filter(
    (check) => check.state === 'failed' && !hasAs(pull.baseChecks, check, 'failed') && !handled.has(checkKey(check)),
  );
  const ofTeam = pull.remarks.filter(({ by }) => by === 'team');
  const remarks = ofTeam.filter(({ key, approves }) => !approves && !handled.has(key));
  const conflicts = pull.conflicts === true && !handled.has(conflictKey);
  const keys = [...checks.map(checkKey), ...remarks.map(({ key }) => key), ...(conflicts ? [conflictKey] : [])];
  return { checks, remarks, conflicts, keys, heard: ofTeam.map(({ key }) => key) };
}

/** Decides what to do about a pull request while no round is under way. */
export function nextMove<C extends Check, R extends Remark>(situation: Situation<C, R>): Move<C, R> {
  const { pull, rounds, free, gathering: before, now, quietMs } = situation;
  const events = findEvents(situation);
  if (events.keys.length === 0) return { kind: 'idle' };
  if (free <= 0) return { kind: 'stop', why: 'cap' };
  const sinceLastWord = rounds.filter(({ heard }) => events.heard.every((key) => heard.includes(key)));
  if (sinceLastWord.length >= MAX_UNHEARD_ROUNDS) return { kind: 'stop', why: 'rounds' };

  const isNews = !before || events.keys.some((key) => !before.keys.includes(key));
  const gathering = { keys: events.keys, since: before?.since ?? now, lastNews: isNews ? now : before.lastNews };
  const moreMayCome =
    now - gathering.lastNews < quietMs ||
    pull.conflicts === null ||
    pull.checks.some(({ state }) => state === 'pending') ||
    events.checks.some((check) => hasAs(pull.baseChecks, check, 'pending'));
  return moreMayCome && now - gathering.since < Math.max(LONGEST_GATHERING_MS, quietMs)
    ? { kind: 'gather', gathering }
    : { kind: 'start', events };
}
