import { isQuestion } from '../../workflows/rules/cards.js';
import type { Hours, QueueEntry, QueueSettings } from '../../workflows/schemas/queue.js';
import { dollars, firstLine, hasEnded, type Nanos, toUsd } from '../../workflows/schemas/vocabulary.js';
import type { QueueItem } from '../ledger/queue.js';
import type { LedgerStore } from '../ledger/store.js';
import { groupBy } from '../system/collections.js';

export interface QueueFacts {
  items: QueueItem[];
  settings: QueueSettings;
  today: { spent: Nanos; cap: Nanos | null };
  now: Date;
}

export interface QueuePlan {
  entries: QueueEntry[];
  /** The item to start now, if there is one. */
  next: QueueItem | undefined;
  /** No queued build runs, and no item will start unless a person does something. */
  isDry: boolean;
}

export interface BlockedBuild {
  build: string;
  card: string;
  question: string;
}

export const readQueue = (ledger: LedgerStore): Promise<QueueFacts> =>
  ledger.snapshot(async ({ queue, money }) => ({
    items: await queue.list(),
    settings: await queue.settings(),
    today: await money.today(),
    now: new Date(),
  }));

export function isDuring({ from, to, timeZone }: Hours, now: Date): boolean {
  const time = now.toLocaleTimeString('en-GB', { timeZone, hourCycle: 'h23', hour: '2-digit', minute: '2-digit' });
  return from < to ? from <= time && time < to : from <= time || time < to;
}

/**
 * The `blocked` cards of queued builds, in groups that differ only in ids, counts and times. An implementer's question
 * is in no group, because its answer is meant for one build.
 */
export function groupByCause(items: Pick<QueueItem, 'id' | 'blockedBy'>[]): BlockedBuild[][] {
  const blocked = items.flatMap(({ id: build, blockedBy }) =>
    blockedBy.filter((card) => !isQuestion(card)).map(({ id: card, question }) => ({ build, card, question })),
  );
  const causeOf = ({ build, question }: BlockedBuild) =>
    question.replaceAll(`/${build}`, '').replace(/[\w-]*\d[\w-]*/g, '');
  return [...groupBy(blocked, causeOf).values()];
}

interface Hold {
  reason: string;
  /** It ends without anyone's help. */
  passes: boolean;
}

/** What keeps every item from starting, because each would only meet the same problem. */
function findHold({ items, today }: QueueFacts): Hold | undefined {
  if (today.cap !== null && today.spent >= today.cap)
    return {
      reason: `The daily cap of ${dollars(toUsd(today.cap))} is spent. The queue goes on at 00:00 UTC, or when you raise it with \`nightyard daily-cap USD\`.`,
      passes: true,
    };
  for (const { id, blockedBy } of items) {
    const card = blockedBy.find(({ passesAt }) => passesAt);
    if (card) return { reason: `The queue goes on when ${id} does: ${firstLine(card.question, 300)}`, passes: true };
  }
  const buildsOf = (group: BlockedBuild[]) => new Set(group.map(({ build }) => build)).size;
  const shared = groupByCause(items).find((group) => buildsOf(group) > 1);
  if (!shared?.[0]) return undefined;
  const { build, card, question } = shared[0];
  return {
    reason: `${buildsOf(shared)} builds are blocked for one cause: ${firstLine(question, 300)}\nOne answer lets them all go on: \`nightyard answer ${build} ${card} retry\``,
    passes: false,
  };
}

type ItemStatus = Pick<QueueEntry, 'state' | 'reason'>;

const held = (reason: string): ItemStatus => ({ state: 'held', reason });

/** The status of an item that begins at another's tip, unless that one is done. `earlier` is the other's own status. */
function waitForEarlier({ after, afterBuild }: QueueItem, earlier: ItemStatus | undefined): ItemStatus | undefined {
  if (after === null || afterBuild === 'done') return undefined;
  const fix = 'Remove this item, or add it again without --after.';
  if (afterBuild && hasEnded(afterBuild)) return held(`It begins after ${after}, which ended ${afterBuild}. ${fix}`);
  if (!afterBuild && !earlier) return held(`It begins after ${after}, which was removed from the queue. ${fix}`);
  if (afterBuild && afterBuild !== 'running')
    return { state: 'queued', reason: `It begins after ${after}, which waits for a person.` };
  if (earlier?.state === 'held') return held(`It begins after ${after}, which is held.`);
  return { state: 'queued', reason: `It begins after ${after}.` };
}

export function planQueue(facts: QueueFacts): QueuePlan {
  const { items, settings, now } = facts;
  const { paused, between, atOnce } = settings;
  const hold = findHold(facts);
  const isClosed = between !== null && !isDuring(between, now);
  const pause = paused
    ? 'The queue is paused. `nightyard queue resume` starts it again.'
    : isClosed && `Builds start between ${between.from} and ${between.to}.`;

  const byId = new Map(items.map((item) => [item.id, item]));
  const ownStatuses = new Map<string, ItemStatus | undefined>();
  /** What keeps this item in particular from starting. */
  function ownStatus(item: QueueItem): ItemStatus | undefined {
    if (ownStatuses.has(item.id)) return ownStatuses.get(item.id);
    // An item that was removed and added again can make a circle, and this entry ends the search there.
    ownStatuses.set(item.id, held(`It begins after ${item.after}, which in turn waits for it. Remove one of them.`));
    const earlier = byId.get(item.after ?? '');
    const status =
      waitForEarlier(item, earlier && (ownStatus(earlier) ?? { state: 'queued', reason: null })) ??
      (item.problem === null ? undefined : held(item.problem));
    ownStatuses.set(item.id, status);
    return status;
  }
  function statusOf(item: QueueItem): ItemStatus {
    if (item.stage !== 'queued') return { state: 'started', reason: item.problem };
    const own = ownStatus(item);
    if (own?.state === 'held') return own;
    return hold ? held(hold.reason) : (own ?? { state: 'queued', reason: pause || null });
  }

  const isDue = ({ retryAt }: QueueItem) => retryAt === null || retryAt <= now;
  const ready = items.filter(
    (item) => item.stage === 'queued' && isDue(item) && (item.after === null || item.afterBuild === 'done'),
  );
  // A build that only waits for a person has given up its place.
  const running = items.filter(
    ({ stage, build }) => stage === 'starting' || (stage === 'started' && build === 'running'),
  );
  const mayStart = !hold && !pause && running.length < atOnce;
  // Starts that are slow to fail would otherwise take turns for ever, and those behind them would get none.
  const [first] = ready.toSorted((a, b) => (a.retryAt?.getTime() ?? 0) - (b.retryAt?.getTime() ?? 0));
  const willStart = (hold?.passes ?? true) && !paused && ready.some(({ problem }) => problem === null);
  const waitsForRunning = items.some(({ stage, afterBuild }) => stage === 'queued' && afterBuild === 'running');
  return {
    entries: items.map((item) => {
      const { id, goal, repo, after } = item;
      return { id, goal, repo, after, ...statusOf(item) };
    }),
    // A start that was cut off is finished before anything else.
    next: items.find((item) => item.stage === 'starting' && isDue(item)) ?? (mayStart ? first : undefined),
    isDry: running.length === 0 && !willStart && !waitsForRunning && !hold?.passes,
  };
}
