import type { BuildRecord } from '../core/ledger/store.js';
import { readLedgerStatus } from '../core/reports/status.js';
import { isUnfinished } from '../workflows/rules/graph.js';
import type { Status } from '../workflows/schemas/status.js';
import { type Ending, hasEnded } from '../workflows/schemas/vocabulary.js';
import type { Session } from './session.js';
import { describeDelay } from './workflow-delay.js';

export async function readStatus({ ledger, servers }: Session, id: string): Promise<Status> {
  const { ui, namespace } = servers.temporal;
  return {
    ...(await readLedgerStatus(ledger, id)),
    ...(ui && { ui: `${ui}/namespaces/${namespace}/workflows/${id}` }),
  };
}

/**
 * Brings the ledger and Temporal into agreement: a terminated workflow could not record its end, and a client that
 * died may not have started its workflow. Returns what the build waits for, if one of its workflows is delayed.
 */
export async function reconcile(session: Session, record: BuildRecord): Promise<string | undefined> {
  if (hasEnded(record.headline.state)) return undefined;
  const described = await session.describe(record.id);
  if (!described && record.revision === 0) return void (await session.startWorkflow(record));
  if (!described) return `its workflow, which Temporal at ${session.servers.temporal.address} does not know`;
  const { name } = described.status;
  if (name === 'RUNNING' || name === 'CONTINUED_AS_NEW') {
    const children = (described.raw.pendingChildren ?? []).map(({ workflowId }) => session.describe(`${workflowId}`));
    const workflows = [described, ...(await Promise.all(children))];
    return workflows.map((workflow) => (workflow ? describeDelay(workflow, Date.now()) : undefined)).find(Boolean);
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

/** Reads a build's status, after reconciling the ledger with Temporal. */
export async function checkedStatus(session: Session, id: string): Promise<Status> {
  const waitingFor = await reconcile(session, await session.build(id));
  return { ...(await readStatus(session, id)), ...(waitingFor && { waitingFor }) };
}
