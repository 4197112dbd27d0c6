import type { BuildContext } from '../../core/context/build-context.js';
import { logDecisions, PERSON, PHASES, readRows, rowsOf } from '../../core/learning/decision-log.js';
import { findPrecedent } from '../../core/learning/precedents.js';
import { normalizeQuestion } from '../../workflows/rules/questions.js';
import type { Agent } from '../../workflows/schemas/agent.js';
import type { DecisionDraft } from '../../workflows/schemas/evidence.js';
import { deadRefs } from './sources.js';

const isSame = (a: string, b: string) => normalizeQuestion(a) === normalizeQuestion(b);
const implementerOf = (task: string): string => `implementer of ${task}`;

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
  return [...wrong, ...(await deadRefs(build, drafts, read))];
}

/** Each departure, with the open decision of another agent of this build that it contradicts. */
async function withRivals(build: BuildContext, task: string, departures: DecisionDraft[]) {
  if (departures.length === 0) return [];
  const log = await build.ledger.decisions.records(build.id);
  const inherited = log.filter(({ origin }) => origin === 'repository').map(({ record }) => record.decision_id);
  const others = rowsOf(log).filter(
    ({ decision_id: id, status, decided_by: by }) =>
      status === 'open' && !inherited.includes(id) && ![PERSON, implementerOf(task)].includes(by),
  );
  const contradicts = (draft: DecisionDraft, row: (typeof others)[number]) =>
    (row.decision_id === draft.supersedes || isSame(row.decision, draft.decision)) &&
    !isSame(row.chosen_approach, draft.chosen_approach);
  return departures.map((draft) => ({ draft, rival: others.find((row) => contradicts(draft, row)) }));
}

/** The first departure that contradicts another agent, and that no ruling has upheld. */
export async function findConflict(build: BuildContext, task: string, departures: DecisionDraft[]) {
  for (const { draft, rival: row } of await withRivals(build, task, departures)) {
    if (!row) continue;
    const conflict = { row, question: row.decision, options: [row.chosen_approach, draft.chosen_approach] };
    const ruling = await findPrecedent(build, conflict.question, conflict.options);
    if (!ruling || !isSame(ruling.choice, draft.chosen_approach)) return conflict;
  }
  return undefined;
}

/** Logs the departures of a task that lands. One that was upheld supersedes the decision that it was ruled over. */
export async function logDepartures(build: BuildContext, task: string, departures: DecisionDraft[]): Promise<void> {
  const drafts = (await withRivals(build, task, departures)).map(({ draft, rival }) => ({
    ...draft,
    supersedes: rival?.decision_id ?? draft.supersedes,
  }));
  await logDecisions(build, `${task}/departure`, PHASES.build, implementerOf(task), drafts);
}

/** The departures of a run's last submission that are not now in dispute. They apply unless the run submits others. */
export async function undisputedDepartures(build: BuildContext, { id, task = '' }: Agent): Promise<DecisionDraft[]> {
  const last = (await build.ledger.content.all(build.id, 'report')).findLast(({ ref }) => ref.startsWith(`${id}/`));
  const undisputed: DecisionDraft[] = [];
  for (const draft of last?.body.departures ?? [])
    if (!(await findConflict(build, task, [draft]))) undisputed.push(draft);
  return undisputed;
}
