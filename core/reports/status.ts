import { cardStatus } from '../../workflows/rules/cards.js';
import { listGaps } from '../../workflows/rules/heading.js';
import { currentProof } from '../../workflows/schemas/proof.js';
import type { RunningCommand, Status } from '../../workflows/schemas/status.js';
import { hasEnded, toUsd, truncate } from '../../workflows/schemas/vocabulary.js';
import type { CommandRecord } from '../ledger/commands.js';
import type { StatusFacts } from '../ledger/overview.js';
import type { LedgerStore } from '../ledger/store.js';
import { asShown } from '../system/capture.js';
import { readEvidence } from './evidence.js';
import { trackerStatus } from './tracker-state.js';

const LAST_LINES = 6;

/** A build's status, from the ledger alone. It outlasts Temporal's retention, and needs no worker. */
export async function readLedgerStatus(ledger: LedgerStore, id: string): Promise<Status> {
  const [facts] = await ledger.overview.statusFacts({ ids: [id] });
  if (!facts) throw new Error(`The ledger has no build ${id}.`);
  return statusFrom(ledger, facts);
}

/** The facts come from one query, or a card could be seen without the state that it brought. Most ended builds need no other. */
export async function statusFrom(ledger: LedgerStore, facts: StatusFacts): Promise<Status> {
  const { id, goal, repo, branch, input, tasks, cards, spending } = facts;
  const { capNanos, alerts, settings: _, ...headline } = facts.headline;
  const isOpen = !hasEnded(headline.state);
  const commands = isOpen ? await ledger.commands.running(id) : [];
  const pending = headline.state === 'running' ? await ledger.money.pendingProblem(id) : undefined;
  const { agent } = input.policy.outsideAgent && !input.kind ? await ledger.builds.settings(id) : {};
  const gaps = listGaps(tasks);
  const status: Status = {
    id,
    goal,
    repo,
    base: input.base,
    branch,
    ...headline,
    proof: currentProof(facts.proof ?? undefined, headline),
    ...(input.kind && { kind: input.kind }),
    ...(agent && { agent: agent.name }),
    ...(input.follows && { follows: input.follows }),
    budget: { capUsd: toUsd(capNanos), ...spending, alerts },
    tasks,
    cards: cards.map((card) => cardStatus(card, tasks)),
    ...(gaps.length > 0 && { gaps }),
    ...(isOpen && facts.wasAskedToCancel && { cancelling: true }),
    ...(pending && { waitingFor: truncate(pending.problem, 300), waitingSince: pending.since.toISOString() }),
    ...(commands.length > 0 && { commands: commands.map(runningCommand) }),
    ...(input.policy.tracked && (await trackerStatus(ledger, id))),
  };
  for (const card of status.cards)
    if (card.kind === 'approval') card.evidence = await readEvidence(ledger, status, facts.proof?.size);
  return status;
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
