import { cardStatus } from '../../workflows/rules/cards.js';
import { currentProof } from '../../workflows/schemas/proof.js';
import type { RunningCommand, Status } from '../../workflows/schemas/status.js';
import { hasEnded, toUsd, truncate } from '../../workflows/schemas/vocabulary.js';
import type { CommandRecord } from '../ledger/commands.js';
import type { LedgerStore } from '../ledger/store.js';
import { asShown } from '../system/capture.js';
import { trackerStatus } from './tracker-state.js';

const LAST_LINES = 6;

/** A build's status, from the ledger alone. It outlasts Temporal's retention, and needs no worker. */
export async function readLedgerStatus(ledger: LedgerStore, id: string): Promise<Status> {
  // One snapshot, or a card could be seen without the state that it brought.
  const { record, tasks, cards, spending, problem } = await ledger.snapshot(async ({ builds, money }) => ({
    record: await builds.find(id),
    tasks: await builds.tasks(id),
    cards: await builds.cards(id),
    spending: await money.spending(id),
    problem: await money.pendingProblem(id),
  }));
  if (!record) throw new Error(`The ledger has no build ${id}.`);
  const { capNanos, alerts, settings: _, ...headline } = record.headline;
  const { location: repo, base, branch } = record.repository;
  const commands = hasEnded(headline.state) ? [] : await ledger.commands.running(id);
  const { agent } = record.input.kind ? {} : await ledger.builds.settings(id);
  const proof = currentProof((await ledger.content.all(id, 'proof')).at(-1)?.body, headline);
  return {
    id,
    goal: record.goal,
    repo,
    base,
    branch,
    ...headline,
    proof,
    ...(record.input.kind && { kind: record.input.kind }),
    ...(agent && { agent: agent.name }),
    ...(record.input.follows && { follows: record.input.follows }),
    budget: { capUsd: toUsd(capNanos), ...spending, alerts },
    tasks,
    cards: cards.filter(({ state }) => state === 'open').map(cardStatus),
    ...(headline.state === 'running' && problem && { waitingFor: truncate(problem, 300) }),
    ...(commands.length > 0 && { commands: commands.map(runningCommand) }),
    ...(record.input.policy.tracked && (await trackerStatus(ledger, id))),
  };
}

function runningCommand({ kind, command, task, startedAt, durationMs, output }: CommandRecord): RunningCommand {
  const lines = output.split('\n').map(asShown).filter(Boolean);
  return {
    kind,
    command,
    ...(task && { task }),
    startedAt: startedAt.toISOString(),
    seconds: Math.round(durationMs / 1000),
    lastLines: lines.slice(-LAST_LINES).map((line) => truncate(line, 200)),
  };
}
