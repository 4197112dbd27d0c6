import { z } from 'zod';
import type { Card } from '../../workflows/schemas/card.js';
import type { DecisionDraft } from '../../workflows/schemas/evidence.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context/build-context.js';
import type { DecisionRecord, LoggedDecision } from '../ledger/decisions.js';
import type { LedgerStore } from '../ledger/store.js';
import { lastBy } from '../system/collections.js';
import { orNull } from '../system/errors.js';

// This file is the only writer of the decision log, and assigns every id and timestamp.

export const PHASES = { product: 1, architecture: 2, design: 3, build: 4 } as const;
export const PERSON = 'user';

const MAX_IN_PHASE = 5;
const MAX_IN_BUILD = 25;
const LATEST = 5;

const idOf = ({ record }: LoggedDecision) => record.decision_id;

/** The latest record of each decision, in the order in which the decisions were made. */
export const rowsOf = (log: LoggedDecision[]): DecisionRecord[] => lastBy(log, idOf).map(({ record }) => record);

export const readRows = async ({ ledger, id }: BuildContext): Promise<DecisionRecord[]> =>
  rowsOf(await ledger.decisions.records(id));

function changed(log: LoggedDecision[], id: string | undefined, status: DecisionRecord['status']): LoggedDecision[] {
  const row = rowsOf(log).find(({ decision_id }) => decision_id === id);
  if (!row || row.status === status || row.status === 'resolved') return [];
  return [{ origin: 'agent', record: { ...row, timestamp: new Date().toISOString(), status } }];
}

function hasRoom(log: LoggedDecision[], phase: number): boolean {
  const own = lastBy(log.toReversed(), idOf).filter(({ origin }) => origin !== 'repository');
  const inPhase = own.filter(({ origin, record }) => origin === 'agent' && record.phase === phase);
  return own.length < MAX_IN_BUILD && inPhase.length < MAX_IN_PHASE;
}

/** The records that one more decision adds to a log. If the log is full, an agent's decision only resolves the one it replaces. */
export function recordsFor(log: LoggedDecision[], phase: number, by: string, draft: DecisionDraft): LoggedDecision[] {
  const origin = by === PERSON ? 'person' : 'agent';
  if (origin === 'agent' && !hasRoom(log, phase)) return changed(log, draft.supersedes, 'resolved');
  const prefix = `D-${phase}-`;
  const last = log
    .filter(({ record }) => record.decision_id.startsWith(prefix))
    .reduce((highest, { record }) => Math.max(highest, Number(record.decision_id.slice(prefix.length)) || 0), 0);
  const { decision, chosen_approach, rejected_alternatives, ref } = draft;
  const record: DecisionRecord = {
    decision_id: `${prefix}${`${last + 1}`.padStart(2, '0')}`,
    phase,
    timestamp: new Date().toISOString(),
    decision,
    chosen_approach,
    rejected_alternatives,
    decided_by: by,
    ref,
    status: 'open',
  };
  return [{ origin, record }, ...changed(log, draft.supersedes, 'resolved')];
}

export async function logDecisions(
  build: BuildContext,
  key: string,
  phase: number,
  by: string,
  drafts: DecisionDraft[],
) {
  for (const [index, draft] of drafts.entries()) {
    let isFull = false;
    await build.ledger.decisions.append(build.id, `${key}/${index}`, (log) => {
      const records = recordsFor(log, phase, by, build.maskIn(draft));
      isFull = !records.some(({ record }) => record.status === 'open');
      return records;
    });
    const text = `The decision log is full, so this is not in it. ${by}: ${draft.decision} Chosen: ${draft.chosen_approach}`;
    if (isFull) await build.log(`${key}/${index}/full`, { kind: 'warning', text });
  }
}

/** A raised cap or a bare retry decides nothing about the product, and is in the build's log. */
export async function logAnswer(build: BuildContext, card: Card): Promise<void> {
  const { answer, kind } = card;
  if (!answer || (!answer.note && (kind === 'budget' || kind === 'blocked'))) return;
  const phase = kind === 'clarification' ? PHASES.product : card.ofPlan ? PHASES.architecture : PHASES.build;
  const label = kind === 'clarification' ? '' : card.options.find(({ id }) => id === answer.option)?.label;
  const draft = {
    decision: truncate(card.matter ?? card.question, 500),
    chosen_approach: [label, answer.note].filter(Boolean).join(': ') || answer.option,
    rejected_alternatives: [],
    ref: `card ${card.id} of build ${build.id}`,
  };
  await logDecisions(build, `card/${card.id}`, phase, PERSON, [draft]);
}

/** Records that a decision's condition for being revisited has come true. */
export const markTriggered = ({ ledger, id: build }: BuildContext, key: string, id: string): Promise<void> =>
  ledger.decisions.append(build, `${key}/${id}`, (log) => changed(log, id, 'triggered'));

const recordShape = z.object({
  decision_id: z.string().regex(/^D-\d-\d{1,6}$/),
  phase: z.coerce.number().int().min(1).max(4),
  timestamp: z.string(),
  decision: z.string(),
  chosen_approach: z.string(),
  rejected_alternatives: z.array(z.object({ approach: z.string(), reason: z.string(), revisit_criterion: z.string() })),
  decided_by: z.string(),
  ref: z.string(),
  status: z.enum(['open', 'triggered', 'resolved']),
});

/** Reads a `decisions.jsonl`. `skipped` has the numbers of its malformed lines. */
export function parseLog(text: string): { records: DecisionRecord[]; skipped: number[] } {
  const records: DecisionRecord[] = [];
  const skipped: number[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (!line.trim()) continue;
    const record = orNull(() => recordShape.parse(JSON.parse(line.trim())));
    if (record) records.push(record);
    else skipped.push(index + 1);
  }
  return { records, skipped };
}

export const importLog = (ledger: LedgerStore, build: string, records: DecisionRecord[]): Promise<void> =>
  ledger.decisions.append(build, 'repository', () => records.map((record) => ({ origin: 'repository', record })));

export const asLines = (log: LoggedDecision[]): string =>
  log.map(({ record }) => `${JSON.stringify(record)}\n`).join('');

export function describeDecision(row: DecisionRecord): string {
  const alternatives = row.rejected_alternatives.map(
    ({ approach, reason, revisit_criterion }) =>
      `\n  Rejected: ${approach}. ${reason} Revisit when: ${revisit_criterion}`,
  );
  const head = `${row.decision_id} (${row.status}, by ${row.decided_by}, ${row.ref}) ${row.decision}`;
  return `${head}\n  Chosen: ${truncate(row.chosen_approach, 1500)}${alternatives.join('')}`;
}

/** What an agent is told when it takes work up again, or takes it over. */
export const latestRows = async (build: BuildContext): Promise<string> =>
  (await readRows(build)).slice(-LATEST).map(describeDecision).join('\n');
