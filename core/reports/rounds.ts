import type { Following } from '../../workflows/schemas/tracking.js';
import { toUsd } from '../../workflows/schemas/vocabulary.js';
import { accountOf } from '../ledger/money.js';
import type { BuildRecord, LedgerStore } from '../ledger/store.js';
import type { FollowState, Round, TrackerState } from '../ledger/tracking.js';

// A round is a build that answers what has happened on an earlier build's pull request.

/** The task of a round that deals with its checks and comments. */
export const ROUND_TASK = 'T1';

export interface PastRound {
  id: string;
  record: BuildRecord;
  round: Round;
  state: TrackerState;
}

/**
 * A build's rounds, and the id of its next. Nothing else records that a round exists, and the ledger stores a build of
 * one id only once, so no crash can lose a round or start one twice.
 */
export async function readRounds({ builds, content }: LedgerStore, first: string) {
  const rounds: PastRound[] = [];
  for (let number = 1; ; number++) {
    const id = `${first}-round-${number}`;
    const record = await builds.find(id);
    if (!record) return { rounds, nextId: id };
    const round = (await content.get(id, 'tracking', 'tracking'))?.github?.round;
    const state = (await content.get(id, 'tracker-state', 'tracker-state')) ?? { asked: 0, problems: {} };
    // A user may have given a build of their own that id.
    if (round && record.input.follows === first) rounds.push({ id, record, round, state });
  }
}

export async function followingStatus(ledger: LedgerStore, build: string, now?: FollowState): Promise<Following> {
  const { state = 'waiting', reason = 'It begins once the build is done.', leftAlone = [] } = now ?? {};
  const { spent, cap } = await ledger.money.balance(accountOf(build));
  const rounds = (await readRounds(ledger, build)).rounds.map(({ id, record, round }) => ({
    id,
    state: record.headline.state,
    about: round.about,
  }));
  return { state, reason, rounds, leftAlone, spentUsd: toUsd(spent), capUsd: toUsd(cap) };
}

/** Returns what a round's implementer last said to each numbered item. If it said nothing, its summary stands in. */
export async function readAnswers({ content }: LedgerStore, build: string): Promise<(item: number) => string> {
  const reports = (await content.all(build, 'report')).filter(({ ref }) => ref.startsWith(`${ROUND_TASK}/`));
  const answers = reports.flatMap(({ body }) => body.answers ?? []);
  return (item) => answers.findLast((each) => each.item === item)?.text ?? reports.at(-1)?.body.summary ?? '';
}
