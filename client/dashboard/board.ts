import { planQueue, readQueue } from '../../core/queue/plan.js';
import { totalSpent } from '../../core/reports/morning.js';
import { shownState, shownTaskState, summarizeGaps } from '../../workflows/rules/heading.js';
import type { Morning } from '../../workflows/schemas/morning.js';
import type { QueueEntry, QueueSettings } from '../../workflows/schemas/queue.js';
import type { Status } from '../../workflows/schemas/status.js';
import { firstLine } from '../../workflows/schemas/vocabulary.js';
import type { Nightyard } from '../nightyard.js';
import { LISTED_GOAL_LENGTH, listStatuses } from '../status.js';

export interface BoardRow
  extends Pick<Status, 'id' | 'goal' | 'repo' | 'state' | 'phase' | 'verified' | 'waitingFor' | 'waitingSince'> {
  shownState: ReturnType<typeof shownState>;
  /** In a few words, or empty. */
  gaps: string;
  budget: Pick<Status['budget'], 'spentUsd' | 'unconfirmedUsd' | 'capUsd' | 'alerts'>;
  tasks: ReturnType<typeof shownTaskState>[];
  reviews: number;
}

/** The first part of a list, and the length of the whole. */
export interface Part<T> {
  first: T[];
  total: number;
}

/** All that the first page shows. It is polled, so its size does not grow with the ledger, and goals are cut. */
export interface BoardData {
  morning: Morning;
  /** The phase of each build that needs a person, by its id. It tells an approval of work from one of a plan. */
  phases: Record<string, Status['phase']>;
  /** The builds that wait for something other than a person, such as an endpoint. */
  heldUp: Part<BoardRow>;
  open: Part<BoardRow>;
  ended: Part<BoardRow>;
  /** The items that have not started. */
  queue: Part<QueueEntry> & { settings: QueueSettings };
  repos: string[];
  spentUsd: number;
}

function rowOf(status: Status): BoardRow {
  const { id, goal, repo, state, phase, verified, waitingFor, waitingSince, tasks } = status;
  const { spentUsd, unconfirmedUsd, capUsd, alerts } = status.budget;
  return {
    ...{ id, goal: firstLine(goal, 120), repo, state, phase, verified, waitingFor, waitingSince },
    shownState: shownState(status),
    gaps: summarizeGaps(tasks),
    budget: { spentUsd, unconfirmedUsd, capUsd, alerts },
    tasks: tasks.map((task) => shownTaskState(status, task)).filter((each) => each !== 'split'),
    reviews: tasks.flatMap(({ reviews }) => reviews).length,
  };
}

const idsOf = (builds: { id: string }[]) => builds.map(({ id }) => id);

export async function readBoard(yard: Nightyard, limit: number): Promise<BoardData> {
  const morning = await yard.morning({ limit });
  const session = await yard.session();
  const { ledger } = session;
  const outlines = await ledger.overview.outlines();
  const [open, ended] = [outlines.filter(({ endedAt }) => !endedAt), outlines.filter(({ endedAt }) => endedAt)];
  const found = await listStatuses(session, LISTED_GOAL_LENGTH, idsOf([...open, ...ended.slice(0, limit)]));
  const statuses = new Map(found.map((status) => [status.id, status]));
  const rowsOf = (builds: { id: string }[]) => builds.flatMap(({ id }) => statuses.get(id) ?? []).map(rowOf);
  const partOf = (builds: { id: string }[]) => ({ first: rowsOf(builds.slice(0, limit)), total: builds.length });
  // Only a status has the evidence of an approval card.
  for (const need of morning.needsYou)
    need.card = statuses.get(need.build.id)?.cards.find(({ id }) => id === need.card?.id) ?? need.card;
  const facts = await readQueue(ledger);
  const waiting = planQueue(facts).entries.filter(({ state }) => state !== 'started');
  const first = waiting.slice(0, limit).map((entry) => ({ ...entry, goal: firstLine(entry.goal, 120) }));
  return {
    morning,
    phases: Object.fromEntries(rowsOf(morning.needsYou.map(({ build }) => build)).map(({ id, phase }) => [id, phase])),
    heldUp: partOf(found.filter(({ waitingFor }) => waitingFor)),
    open: partOf(open),
    ended: partOf(ended),
    queue: { first, total: waiting.length, settings: facts.settings },
    repos: [...new Set([...outlines, ...waiting].map(({ repo }) => repo))],
    spentUsd: totalSpent(outlines),
  };
}
