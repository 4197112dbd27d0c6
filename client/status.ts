import type { BuildRecord } from '../core/ledger/store.js';
import { readLedgerStatus, statusFrom } from '../core/reports/status.js';
import { isUnfinished } from '../workflows/rules/graph.js';
import type { Status } from '../workflows/schemas/status.js';
import { type Ending, hasEnded } from '../workflows/schemas/vocabulary.js';
import type { Session } from './session.js';
import { delayedSince, describeDelay } from './workflow-delay.js';

type Delay = Pick<Status, 'waitingFor' | 'waitingSince'>;

function withLink({ servers }: Session, status: Status): Status {
  const { ui, namespace } = servers.temporal;
  return { ...status, ...(ui && { ui: `${ui}/namespaces/${namespace}/workflows/${status.id}` }) };
}

export const readStatus = async (session: Session, id: string): Promise<Status> =>
  withLink(session, await readLedgerStatus(session.ledger, id));

/**
 * Brings the ledger and Temporal into agreement: a terminated workflow could not record its end, and a client that
 * died may not have started its workflow. Returns what the build waits for, if one of its workflows is delayed.
 */
export async function reconcile(session: Session, record: BuildRecord): Promise<Delay | undefined> {
  if (hasEnded(record.headline.state)) return undefined;
  const described = await session.describe(record.id);
  if (!described && record.revision === 0) return void (await session.startWorkflow(record));
  if (!described)
    return { waitingFor: `its workflow, which Temporal at ${session.servers.temporal.address} does not know` };
  const { name } = described.status;
  if (name === 'RUNNING' || name === 'CONTINUED_AS_NEW') {
    const children = (described.raw.pendingChildren ?? []).map(({ workflowId }) => session.describe(`${workflowId}`));
    const workflows = [described, ...(await Promise.all(children))];
    if (described.raw.workflowExtendedInfo?.cancelRequested) await noteCancelling(session, record.id);
    for (const workflow of workflows) {
      const waitingFor = workflow && describeDelay(workflow, Date.now());
      if (waitingFor) return { waitingFor, waitingSince: delayedSince(workflow) };
    }
    return undefined;
  }
  if (name === 'TERMINATED' || name === 'CANCELLED')
    await endInLedger(session, record.id, 'cancelled', 'Terminated in Temporal.');
  else await endInLedger(session, record.id, 'failed', `Its workflow ended as ${name}.`);
  return undefined;
}

export async function endInLedger(session: Session, build: string, state: Ending, outcome: string): Promise<void> {
  const { ledger } = session;
  const record = await ledger.builds.find(build);
  if (!record || hasEnded(record.headline.state)) return;
  const tasks = (await ledger.builds.tasks(build)).map((task, position) => ({ ...task, position }));
  const cards = await ledger.builds.cards(build);
  await ledger.money.abandon(build);
  await ledger.builds.record({
    build,
    // The revision must exceed that of any write from the workflow that is still in flight.
    revision: record.revision + 1000,
    headline: { ...record.headline, state, outcome },
    tasks: tasks.filter(isUnfinished).map(({ step: _, ...task }) => ({ ...task, state: 'cancelled' })),
    cards: cards.filter((card) => card.state === 'open').map((card) => ({ ...card, state: 'withdrawn' })),
    events: [{ key: 'ended', kind: 'ended', text: outcome, data: {} }],
  });
  if (record.input.policy.tracked) await session.nudgeTrackers(record.input, {});
}

/** Notes in the ledger that Temporal has been asked to cancel the build, which its workflow may take a while to do. */
export const noteCancelling = ({ ledger }: Session, id: string): Promise<void> =>
  ledger.content.addEvents(id, [{ key: 'cancelling', kind: 'cancelling', text: 'Cancelling.' }]);

/** Reads a build's status, after reconciling the ledger with Temporal. */
export async function checkedStatus(session: Session, id: string): Promise<Status> {
  const delay = await reconcile(session, await session.build(id));
  return { ...(await readStatus(session, id)), ...delay };
}

/** Enough of a goal for a list to show its first line. */
export const LISTED_GOAL_LENGTH = 500;

/** The statuses of all builds or of `ids`, newest first, from one query. Builds that have not ended are reconciled first. */
export async function listStatuses(session: Session, goalLength?: number, ids?: string[]): Promise<Status[]> {
  const { ledger } = session;
  const delays = new Map<string, Delay | undefined>();
  for (const id of await ledger.overview.open()) delays.set(id, await reconcile(session, await session.build(id)));
  const statuses: Status[] = [];
  for (const facts of await ledger.overview.statusFacts({ ids, goalLength }))
    statuses.push({ ...withLink(session, await statusFrom(ledger, facts)), ...delays.get(facts.id) });
  return statuses;
}
