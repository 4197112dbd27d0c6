import { gistOf } from '../../workflows/rules/questions.js';
import type { DecisionDraft } from '../../workflows/schemas/evidence.js';
import type { BuildContext } from '../context.js';
import { deadRefs } from '../plans/sources.js';
import { PERSON, PHASES, readRows, rowsOf } from './log.js';
import { findPrecedent } from './precedents.js';

export const implementerOf = (task: string): string => `implementer of ${task}`;

/** What is wrong with an agent's decisions. `read` gives a document's text by its path. */
export async function decisionFaults(
  build: BuildContext,
  drafts: DecisionDraft[],
  read: (path: string) => Promise<string | null>,
): Promise<string[]> {
  if (drafts.length === 0) return [];
  const rows = await readRows(build);
  const wrong = drafts.flatMap(({ supersedes: id }) => {
    const row = rows.find(({ decision_id }) => decision_id === id);
    if (!id || (row && row.decided_by !== PERSON)) return [];
    return row
      ? `${id} is the user's own decision, which no agent can supersede.`
      : `There is no decision ${id} to supersede.`;
  });
  return [
    ...wrong,
    ...(await deadRefs(
      build,
      drafts.map(({ ref }) => ref),
      read,
    )),
  ];
}

/** The first departure that contradicts another implementer of this build, and that no ruling has upheld. */
export async function findConflict(build: BuildContext, task: string, departures: DecisionDraft[]) {
  if (departures.length === 0) return undefined;
  const log = await build.ledger.decisions.records(build.id);
  const inherited = new Set(
    log.filter(({ origin }) => origin === 'repository').map(({ record }) => record.decision_id),
  );
  const peers = rowsOf(log).filter(
    ({ decision_id: id, phase, status, decided_by: by }) =>
      phase === PHASES.build && status === 'open' && !inherited.has(id) && ![PERSON, implementerOf(task)].includes(by),
  );
  for (const { decision, chosen_approach: own, supersedes } of departures) {
    const row = peers.find((peer) => peer.decision_id === supersedes || gistOf(peer.decision) === gistOf(decision));
    if (!row || gistOf(row.chosen_approach) === gistOf(own)) continue;
    const conflict = { row, question: row.decision, options: [row.chosen_approach, own] };
    const ruling = await findPrecedent(build, conflict.question, conflict.options);
    if (!ruling || gistOf(ruling.choice) !== gistOf(own)) return conflict;
  }
  return undefined;
}
