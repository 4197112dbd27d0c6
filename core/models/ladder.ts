import { type Changes, guessedChanges, makesDifference, namedChanges, namedLimit, withChanges } from './changes.js';
import type { ModelRequest } from './conversation.js';
import type { Failure } from './failures.js';

// The recovery ladder decides what follows a failed model call: send it again, change it, compact the conversation, or
// open a card. It is a pure function of a state that can be stored, so a crash neither restarts nor skips a step.

/** A server error is waited out this often before a probe asks whether the endpoint answers at all. */
const ERRORS_BEFORE_PROBE = 4;
export const MAX_LOSSES = 3;
const MAX_NAMED_CHANGES = 10;
const MAX_COMPACTIONS = 2;
/** How long every request may fail with a 500 before a card says so. A model is proven once it has answered. */
const MINUTES_BEFORE_CARD = { unproven: 2, proven: 15 };
const MAX_QUICK_WAITS = 20;
const MAX_BACK_OFF_MS = 60_000;
const MAX_OUTAGE_CARD_MINUTES = 15;

/** How long to wait after a failure. `waits` counts this wait too. */
export function waitAfter({ afterMs }: Failure, waits: number): number {
  if (afterMs === undefined) return Math.min(MAX_BACK_OFF_MS, 250 * 2 ** waits);
  // A server that keeps saying "Retry-After: 0" must not be called in a tight loop for hours.
  return waits <= MAX_QUICK_WAITS ? afterMs : Math.max(afterMs, 1000);
}

/** When a call whose outage is on a card is tried again without an answer. */
export const outageRetryTime = (round: number): string =>
  new Date(Date.now() + Math.min(MAX_OUTAGE_CARD_MINUTES, 2 ** round) * 60_000).toISOString();

/** Whether server errors have been waited out for so long that a card should say so. */
export const isLastingOutage = (waitedMs: number, isProven: boolean): boolean =>
  waitedMs >= MINUTES_BEFORE_CARD[isProven ? 'proven' : 'unproven'] * 60_000;

export const outageCard = (problem: string, { quote }: Failure): string =>
  `${problem}: ${quote}\nIf this is an outage, do nothing: the build keeps trying by itself. Otherwise fix the server and retry, or retry with another --model.`;

export const lossesCard = (endpoint: string, { message }: Failure): string =>
  `${endpoint} lost the same call in flight ${MAX_LOSSES} times: ${message}\nEach counts as spent. Retry once the endpoint is sound.`;

export type Move =
  | { to: 'send' }
  /** A tiny request. `ifUp` is the move to make if it is answered. */
  | { to: 'probe'; ifUp: Move }
  | { to: 'compact' }
  /** `isOutage` says that the trouble may pass by itself, so the call should be tried again later without an answer. */
  | { to: 'card'; text: string; isOutage?: boolean };

export interface Ladder {
  move: Move;
  /** How long to wait before the move, and what for. */
  wait?: { ms: number; reason: string } | undefined;
  /** What the next try changes in the request. */
  changes: Changes;
  /** The names of the guesses that have been tried. */
  guesses: string[];
  /** The changes that errors have named, which outlast a guess and a compaction. */
  named: Changes;
  /** How many of those have been tried since the last compaction. */
  namedChanges: number;
  hasTriedOtherApi: boolean;
  /** The failure that no change has cured yet. Later ones may be caused by our guesses. */
  cause?: Failure | undefined;
  /** A probe was answered, so server errors are put down to the request. */
  isUp: boolean;
  waits: number;
  /** Server errors in a row. */
  errors: number;
  /** How long they have been waited out. */
  waitedMs: number;
  losses: number;
  compactions: number;
}

export interface Situation {
  /** The request without the ladder's changes. */
  request: ModelRequest;
  canCompact: boolean;
  /** The model has answered before in this build. */
  isProven: boolean;
}

const SEND: Move = { to: 'send' };

export const FIRST_TRY: Ladder = {
  move: SEND,
  changes: {},
  guesses: [],
  named: {},
  namedChanges: 0,
  hasTriedOtherApi: false,
  isUp: false,
  waits: 0,
  errors: 0,
  waitedMs: 0,
  losses: 0,
  compactions: 0,
};

/** The state after the request or the probe has failed. */
export function afterFailure(before: Ladder, failure: Failure, situation: Situation): Ladder {
  const waitedMs = before.errors > 0 ? before.waitedMs + (before.wait?.ms ?? 0) : 0;
  const ladder = { ...before, wait: undefined, waitedMs };
  const { model } = situation.request;
  if (failure.kind === 'lost') return afterLoss(ladder, failure, model.endpoint);
  if (failure.kind === 'wait' && !failure.mayBeRequest) return waiting({ ...ladder, move: SEND, errors: 0 }, failure);
  if (ladder.move.to === 'probe' && failure.kind !== 'blocked') {
    if (failure.kind === 'wait') return afterFailedProbe(ladder, failure, situation);
    return afterRefusedProbe(ladder, failure, situation);
  }
  // Whatever the other API says, the first one may still be made to work.
  if (failure.kind === 'blocked' && !ladder.changes.api) {
    const affordable =
      failure.status === 402 && namedLimit(withChanges(situation.request, ladder.changes), failure.quote ?? '');
    return affordable && ladder.namedChanges < MAX_NAMED_CHANGES
      ? withNamedChange(ladder, affordable)
      : { ...ladder, move: { to: 'card', text: failure.message } };
  }
  if (!failure.mayBeRequest) return { ...climb(ladder, failure, situation), wait: askedWait(failure) };

  const errors = ladder.errors + 1;
  if (!ladder.isUp)
    return waiting({ ...ladder, errors, move: errors < ERRORS_BEFORE_PROBE ? SEND : probeThen(SEND) }, failure);
  const next = climb(ladder, failure, situation);
  // An outage may have begun since the last probe, and it is no reason to open a card.
  return { ...next, move: next.move.to === 'card' ? probeThen(next.move) : next.move, wait: askedWait(failure) };
}

/** The state after the probe was answered. */
export const afterProbe = (ladder: Ladder): Ladder => ({
  ...ladder,
  move: ladder.move.to === 'probe' ? ladder.move.ifUp : SEND,
  wait: undefined,
  isUp: true,
  errors: 0,
});

export const afterCompaction = (ladder: Ladder): Ladder => ({
  ...ladder,
  move: SEND,
  namedChanges: 0,
  compactions: ladder.compactions + 1,
});

const probeThen = (ifUp: Move): Move => ({ to: 'probe', ifUp });

const askedWait = ({ afterMs, message }: Failure) => (afterMs ? { ms: afterMs, reason: message } : undefined);

function waiting(ladder: Ladder, failure: Failure): Ladder {
  const waits = ladder.waits + 1;
  return { ...ladder, waits, wait: { ms: waitAfter(failure, waits), reason: failure.message } };
}

function afterLoss(ladder: Ladder, failure: Failure, endpoint: string): Ladder {
  const losses = ladder.losses + 1;
  if (losses >= MAX_LOSSES) return { ...ladder, losses, move: { to: 'card', text: lossesCard(endpoint, failure) } };
  // Each of these tries is paid for, so the last one gets the change that is likeliest to help. A server that
  // hangs up on the other API does not serve it.
  const addsNote = failure.mayBeRequest && losses === MAX_LOSSES - 1;
  const changes = ladder.changes.api && !failure.quote ? {} : { ...ladder.changes, ...(addsNote && { addsNote }) };
  return waiting({ ...ladder, losses, move: SEND, changes }, failure);
}

/**
 * Nothing but its words tells an outage from a server that can never load the model. So a lasting 500 is put on a card,
 * and is still tried again without an answer.
 */
function afterFailedProbe(ladder: Ladder, failure: Failure, { request, isProven }: Situation): Ladder {
  const errors = ladder.errors + 1;
  const next = waiting({ ...ladder, errors, isUp: false, move: SEND }, failure);
  if (failure.status !== 500 || !isLastingOutage(ladder.waitedMs, isProven)) return next;
  const { endpoint, model } = request.model;
  const text = outageCard(`${endpoint} fails every request for ${model}, even a tiny one`, failure);
  return { ...next, move: { to: 'card', text, isOutage: true }, wait: askedWait(failure) };
}

/**
 * An endpoint that finds fault with the probe is up. But unless it names something that we can change, it would refuse
 * any conversation, as for a model that it no longer serves, and a compaction would lose turns for nothing.
 */
function afterRefusedProbe(ladder: Ladder, failure: Failure, { request }: Situation): Ladder {
  const next = afterProbe(ladder);
  if (next.move.to !== 'compact' || namedChanges(request, failure).length > 0) return next;
  return { ...next, move: { to: 'card', text: refusedCard(request, failure, ladder) } };
}

const withNamedChange = (ladder: Ladder, changes: Changes): Ladder => ({
  ...ladder,
  move: SEND,
  changes: { ...ladder.changes, ...changes },
  // A guess returns to the first API, so it needs nothing that the other one has asked for.
  named: changes.api || ladder.changes.api ? ladder.named : { ...ladder.named, ...changes },
  namedChanges: ladder.namedChanges + 1,
  hasTriedOtherApi: ladder.hasTriedOtherApi || changes.api !== undefined,
});

/** A named change has helped if the error no longer points to its field. */
const thoseThatHelped = (named: Changes, pointedTo: Changes[]): Changes =>
  Object.fromEntries(Object.entries(named).filter(([field]) => !pointedTo.some((changes) => field in changes)));

/** The request is at fault. A guess keeps only the changes that have helped, so that a wrong one does not spoil the next. */
function climb(ladder: Ladder, failure: Failure, { request, canCompact }: Situation): Ladder {
  if (failure.kind === 'overflow' && canCompact) return { ...ladder, move: { to: 'compact' } };

  const sent = withChanges(request, ladder.changes);
  const isUntried = ({ api }: Changes) => !(api && ladder.hasTriedOtherApi);
  const pointedTo = namedChanges(sent, failure);
  const named = pointedTo.find((changes) => isUntried(changes) && makesDifference(sent, changes));
  if (named && ladder.namedChanges < MAX_NAMED_CHANGES) return withNamedChange(ladder, named);

  const isOnOtherApi = ladder.changes.api !== undefined;
  const cause = ladder.cause ?? (isOnOtherApi && failure.status !== 400 ? undefined : failure);
  const kept = thoseThatHelped(ladder.named, pointedTo);
  const next = { ...ladder, cause, move: SEND, changes: kept, named: kept };
  const isFirstRefusal = ladder.guesses.length === 0 && failure.kind === 'rejected';
  if (isFirstRefusal) return { ...next, guesses: ['the same request'] };

  const unchanged = withChanges(request, kept);
  const [name, changes] =
    guessedChanges(unchanged, cause ?? failure).find(
      ([each, guess]) => !ladder.guesses.includes(each) && isUntried(guess) && makesDifference(unchanged, guess),
    ) ?? [];
  if (name && changes) {
    const hasTriedOtherApi = ladder.hasTriedOtherApi || changes.api !== undefined;
    return { ...next, changes: { ...kept, ...changes }, guesses: [...ladder.guesses, name], hasTriedOtherApi };
  }
  if (canCompact && ladder.compactions < MAX_COMPACTIONS) return { ...next, move: probeThen({ to: 'compact' }) };
  return { ...next, move: { to: 'card', text: refusedCard(request, cause ?? failure, ladder) } };
}

function refusedCard({ model }: ModelRequest, { kind, status, quote }: Failure, { compactions }: Ladder): string {
  const fix =
    kind === 'overflow'
      ? "The task alone is too long for the model. Raise the server's context window and retry"
      : status === 404
        ? "Check the endpoint's path and the model's name, then retry"
        : `Sending it again${compactions > 0 ? ', changing it and compacting it' : ' and changing it'} did not help. Fix what the endpoint names and retry`;
  return `${model.endpoint} refused a request for ${model.model}: ${quote}\n${fix}, or retry with another --model.`;
}
