import type { BuildOverview } from '../../core/ledger/overview.js';
import { planQueue, readQueue } from '../../core/queue/plan.js';
import { totalSpent } from '../../core/reports/morning.js';
import type { Morning } from '../../workflows/schemas/morning.js';
import type { QueueEntry, QueueSettings } from '../../workflows/schemas/queue.js';
import type { Status } from '../../workflows/schemas/status.js';
import { firstLine, type TaskState, toUsd } from '../../workflows/schemas/vocabulary.js';
import type { Nightyard } from '../nightyard.js';

export interface BoardRow extends Pick<Status, 'id' | 'goal' | 'repo' | 'state' | 'phase' | 'verified'> {
  budget: Pick<Status['budget'], 'spentUsd' | 'capUsd' | 'alerts'>;
  tasks: TaskState[];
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
  open: Part<BoardRow>;
  ended: Part<BoardRow>;
  /** The items that have not started. */
  queue: Part<QueueEntry> & { settings: QueueSettings };
  repos: string[];
  spentUsd: number;
}

function rowOf({ id, goal, repo, headline, spent, tasks }: BuildOverview): BoardRow {
  const { state, phase, verified, capNanos, alerts } = headline;
  return {
    ...{ id, goal: firstLine(goal, 120), repo, state, phase, verified },
    budget: { spentUsd: toUsd(spent), capUsd: toUsd(capNanos), alerts },
    tasks: tasks.map((task) => task.state).filter((each) => each !== 'split'),
    reviews: tasks.flatMap(({ reviews }) => reviews).length,
  };
}

export async function readBoard(yard: Nightyard, limit: number): Promise<BoardData> {
  const morning = await yard.morning({ limit });
  const { ledger } = await yard.session();
  const outlines = await ledger.overview.outlines();
  const partOf = async (builds: { id: string }[]) => ({
    first: (await ledger.overview.of(builds.slice(0, limit).map(({ id }) => id))).map(rowOf),
    total: builds.length,
  });
  const facts = await readQueue(ledger);
  const waiting = planQueue(facts).entries.filter(({ state }) => state !== 'started');
  const first = waiting.slice(0, limit).map((entry) => ({ ...entry, goal: firstLine(entry.goal, 120) }));
  return {
    morning,
    open: await partOf(outlines.filter(({ endedAt }) => !endedAt)),
    ended: await partOf(outlines.filter(({ endedAt }) => endedAt)),
    queue: { first, total: waiting.length, settings: facts.settings },
    repos: [...new Set([...outlines, ...waiting].map(({ repo }) => repo))],
    spentUsd: totalSpent(outlines),
  };
}
