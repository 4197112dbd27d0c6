import { answerWords, cardStatus } from '../../workflows/rules/cards.js';
import { summarizeGaps } from '../../workflows/rules/heading.js';
import { summarize } from '../../workflows/rules/proof.js';
import type { Held, Morning, MorningBuild, Need } from '../../workflows/schemas/morning.js';
import { currentProof } from '../../workflows/schemas/proof.js';
import type { QueueEntry, WatchEntry } from '../../workflows/schemas/queue.js';
import type { CardStatus } from '../../workflows/schemas/status.js';
import { firstLine, toUsd, truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildOutline, BuildOverview } from '../ledger/overview.js';
import type { LedgerStore } from '../ledger/store.js';
import { groupByCause, planQueue, readQueue } from '../queue/plan.js';
import { listWatches } from '../queue/watches.js';
import { groupBy } from '../system/collections.js';

function describeBuild({ id, goal, repo, branch, headline, spent, ...found }: BuildOverview): MorningBuild {
  const { state, verified, outcome, delivered } = headline;
  const proof = currentProof(found.proof ?? undefined, headline);
  const size = proof && found.proof?.size;
  const gaps = summarizeGaps(found.tasks);
  const pullRequest = found.trackers?.pullRequest;
  return {
    ...{ id, goal: firstLine(goal, 120), repo, state, branch, verified },
    proof: proof && { level: proof.level, summary: summarize(proof) },
    size: size ? { files: size.files, lines: size.lines } : null,
    spentUsd: toUsd(spent),
    ...(found.unconfirmed > 0 && { unconfirmedUsd: toUsd(found.unconfirmed) }),
    capUsd: toUsd(headline.capNanos),
    ...(gaps && { gaps }),
    ...(outcome && { outcome: truncate(outcome, 500) }),
    ...(delivered && { delivered }),
    ...(pullRequest && { pullRequest, branch: pullRequest.branch }),
  };
}

function answerCommand(build: string, card: CardStatus): string {
  const [first] = card.options;
  return `nightyard answer ${build} ${card.id} ${first ? answerWords(card, first) : ''}`;
}

/** The cards and pauses that only a person can end. Those that hold up the most builds come first. */
export function listNeeds(open: BuildOverview[], fromQueue: Set<string>): Need[] {
  const blocked = open.map(({ id, cards }) => ({
    id,
    blockedBy: cards.filter(({ kind, passesAt }) => kind === 'blocked' && !passesAt),
  }));
  // Only queued builds share an answer, so the two kinds are never in one group. The oldest build stands for its group.
  const groups = [true, false].flatMap((isQueued) =>
    groupByCause(blocked.filter(({ id }) => fromQueue.has(id) === isQueued).reverse()),
  );
  const groupOf = new Map(groups.flatMap((group) => group.map(({ build, card }) => [`${build}/${card}`, group])));

  const needs = open.flatMap((overview): Need[] => {
    const { id, cards, headline } = overview;
    const alone = { build: describeBuild(overview), others: 0, answersOthers: false };
    const asked = cards.flatMap((card) => {
      const group = groupOf.get(`${id}/${card.id}`) ?? [{ build: id }];
      if (card.passesAt || group[0]?.build !== id) return [];
      const others = new Set(group.map(({ build }) => build)).size - 1;
      const answersOthers = others > 0 && fromQueue.has(id);
      const shown = cardStatus(card, overview.tasks);
      return { ...alone, card: shown, command: answerCommand(id, shown), others, answersOthers };
    });
    const resume = { ...alone, card: null, command: `nightyard resume ${id}` };
    return headline.state === 'paused' ? [...asked, resume] : asked;
  });
  return needs.sort((a, b) => b.others - a.others);
}

interface Holdups {
  entries: QueueEntry[];
  watches: WatchEntry[];
  open: BuildOverview[];
  /** The builds whose pull requests are no longer being fixed. */
  stopped: BuildOverview[];
}

/** What does not move and has no card for a person, by reason. */
export function listHeld({ entries, watches, open, stopped }: Holdups): Held[] {
  const passing = open.map(({ id, cards }) => ({ id, blockedBy: cards.filter(({ passesAt }) => passesAt) }));
  const all = [
    ...watches.map(({ name, label, problem }) => ({ id: `${name} (label ${label})`, reason: problem })),
    ...stopped.map(({ id, trackers }) => ({ id, reason: trackers?.following?.reason })),
    // An item whose start was cut off counts as started, and has the problem as its reason.
    ...entries.filter(({ state }) => state !== 'queued'),
  ].filter(({ reason }) => reason);
  return [
    ...groupByCause(passing).map((group) => ({
      reason: group[0]?.question ?? '',
      ids: [...new Set(group.map(({ build }) => build))],
    })),
    ...[...groupBy(all, ({ reason }) => reason ?? '')].map(([reason, alike]) => ({
      reason,
      ids: alike.map(({ id }) => id),
    })),
  ]
    .map((group) => ({ ...group, count: group.ids.length }))
    .sort((a, b) => b.count - a.count);
}

/** What these builds have spent. A round spends from the build that it follows, and is counted once. */
export function totalSpent(builds: BuildOutline[]): number {
  const ids = new Set(builds.map(({ id }) => id));
  return toUsd(builds.reduce((sum, { follows, spent }) => sum + (follows && ids.has(follows) ? 0 : spent), 0));
}

/** Reads the morning from the ledger alone. `limit` is the most entries that each list has. */
export const readMorning = (ledger: LedgerStore, since: Date, limit?: number): Promise<Morning> =>
  ledger.snapshot(async (tx) => {
    const { entries } = planQueue(await readQueue(tx));
    const all = await tx.overview.outlines();
    const stopped = await tx.overview.of(all.flatMap(({ id, hasStopped }) => (hasStopped ? id : [])));
    const outlines = all.filter(({ endedAt }) => !endedAt || endedAt >= since);
    const open = await tx.overview.of(outlines.flatMap(({ id, endedAt }) => (endedAt ? [] : id)));
    const ended = outlines.filter(({ endedAt }) => endedAt);
    const ready = ended.filter((each) => each.state === 'done' && each.hasBranch && !each.follows && !each.hasStopped);
    const failed = ended.filter(({ state }) => state !== 'done');
    const describeFirst = async (builds: { id: string }[]) =>
      (await tx.overview.of(builds.slice(0, limit).map(({ id }) => id))).map(describeBuild);

    const needs = listNeeds(open, new Set(entries.map(({ id }) => id)));
    const held = listHeld({ entries, open, stopped, watches: await listWatches(tx) });
    const queued = entries.filter(({ state }) => state === 'queued');
    return {
      since: since.toISOString(),
      needsYou: needs.slice(0, limit),
      ready: await describeFirst(ready),
      failed: await describeFirst(failed),
      held: held.slice(0, limit).map((group) => ({ ...group, ids: group.ids.slice(0, limit) })),
      queued: queued.slice(0, limit).map(({ id, goal, reason }) => ({ id, goal: firstLine(goal, 120), reason })),
      totals: {
        needsYou: needs.length,
        ready: ready.length,
        failed: failed.length,
        held: held.reduce((sum, { count }) => sum + count, 0),
        queued: queued.length,
        running: outlines.filter(({ state }) => state === 'running').length,
      },
      spentUsd: totalSpent(outlines),
    };
  });
