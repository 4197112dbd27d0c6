import type { EventKind } from '../../workflows/schemas/events.js';
import type { Item, Proposal } from '../../workflows/schemas/learning.js';
import { count, dollars, firstLine, toUsd, truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context/build-context.js';
import type { EventRecord } from '../ledger/events.js';
import type { Scope } from '../ledger/learning.js';
import { legacySubject } from '../ledger/legacy.js';
import type { LedgerStore } from '../ledger/store.js';
import { groupBy } from '../system/collections.js';
import { itemOf, recurringIssues } from './items.js';
import { groupAlike } from './likeness.js';
import { classify } from './proposal-rules.js';
import { repeatedSequences } from './sequences.js';

// The proposals that code can make from a repository's builds without a model. A proposal's id is a hash of its text,
// so rewording one here makes it a new proposal, even for a user who has closed the old one.

const RULES = ['AGENTS.md'];
const REPEATED = 2;
const OFTEN = 3;
const UNDELIVERED = ['cancelled', 'failed', 'rejected'];

export type Proposed = Item & { proposal: Proposal };

export const isProposed = (item: Item): item is Proposed => item.proposal !== undefined;

/** Whether a deep review may build a proposal without asking. */
export const isDue = ({ proposal }: Proposed): boolean => proposal.class === 'SAFE' && proposal.state === 'queued';

/** `change` gives the id, so `evidence` may grow from one review to the next without making a second proposal. */
export function propose(origin: Proposal['origin'], change: string, files: string[], evidence = ''): Proposed {
  const proposal: Proposal = { origin, ...classify(change, files), state: 'queued', builds: [] };
  return { ...itemOf('proposal', change, { detail: `${change}\n${evidence}`.trim(), files }), proposal };
}

/** The open proposals, oldest first. */
export async function readProposalQueue({ items }: LedgerStore, repository: string): Promise<Proposed[]> {
  const closed = new Set((await items.closed(repository)).map(({ id }) => id));
  return (await items.list(repository)).filter(isProposed).filter(({ id }) => !closed.has(id));
}

type Found = { times: number; item: Proposed };

const rule = (origin: Proposal['origin'], what: string, times: number, seen: string): Found => ({
  times,
  item: propose(origin, `Add a short rule to AGENTS.md, ${what}`, RULES, `${seen} ${times} times.`),
});

function correction(purpose: string, text: string, times: number, seen: string): Found {
  const subject = truncate(text, 500);
  const found = rule('correction', `${purpose}: ${subject}`, times, seen);
  found.item.proposal.subject = subject.split('\n')[0] ?? '';
  return found;
}

async function corrections(ledger: LedgerStore, scope: Scope): Promise<Found[]> {
  const issues = await recurringIssues(ledger, scope, (severity) => severity !== 'minor');
  const events = await ledger.history.events(scope, ['steer', 'card-answered']);
  const notes = events.flatMap((event) => (event.kind === 'steer' ? event.text : (event.data.note ?? [])));
  const fromReviews = issues.map(({ description, times }) =>
    correction('so that this stops recurring', description, times, 'Reviews raised it'),
  );
  const fromUser = groupAlike(notes, (text) => text).map(({ 0: first, length }) =>
    correction('so that the user need not say it again', first, length, 'They said it'),
  );
  return [...fromReviews, ...fromUser].filter(({ times }) => times >= REPEATED);
}

async function sequences({ history }: LedgerStore, scope: Scope): Promise<Found[]> {
  const runs = groupBy(await history.commands(scope), ({ build, run }) => `${build} ${run}`);
  const commands = [...runs.values()].map((rows) => rows.map(({ command }) => command));
  return repeatedSequences(commands).map(({ steps, times }) => {
    const what = `that gives this as one command, and says when to run it: ${steps.join(' && ')}`;
    return rule('sequence', what, times, 'Implementers went through it');
  });
}

async function waste({ history }: LedgerStore, scope: Scope): Promise<Found[]> {
  const tally = async <K extends EventKind>(kind: K, least: number, keyOf = (event: EventRecord<K>) => event.text) =>
    [...groupBy(await history.events(scope, [kind]), keyOf)]
      .map(([text, events]) => ({ text, times: events.length }))
      .filter(({ times }) => times >= least);
  const found: Found[] = [];
  const fix = (change: string, times: number, evidence: string) =>
    found.push({ times, item: propose('waste', change, [], evidence) });

  for (const { text, times } of await tally('gate-failed', OFTEN)) {
    const what = `that tells agents how to avoid this before they submit: ${firstLine(text, 300)}`;
    found.push(rule('waste', what, times, 'It cost a round'));
  }
  for (const { text, times } of await tally('widened', OFTEN, ({ data }) => data.paths.join(', ')))
    found.push(rule('waste', `that says when a task must change ${text}.`, times, 'Plans left it out'));
  for (const { text, times } of await tally('flaky', 1))
    fix(`Make a check reliable. ${text}`, times, `It was run again ${count(times, 'time')}.`);
  for (const { text, times } of await tally('old-failure', REPEATED))
    fix(`Make a check pass. ${text}`, times, `It kept ${times} builds from being verified.`);

  const lost = (await history.builds(scope)).flatMap(({ build, state }) => (UNDELIVERED.includes(state) ? build : []));
  const costs = (await history.costs(scope)).filter(({ build }) => lost.includes(build));
  const cost = costs.reduce((sum, { spent }) => sum + spent, 0);
  const evidence = `${lost.slice(-10).join(', ')} cost ${dollars(toUsd(cost))} in all.`;
  if (lost.length >= OFTEN && cost > 0) fix('Find out why builds end undelivered.', lost.length, evidence);
  return found;
}

/** Finds proposals that have never been in the queue, the most frequent first. */
export async function findProposals(ledger: LedgerStore, repository: string, since: Date): Promise<Proposed[]> {
  const scope = { repository, since };
  const found = [
    ...(await corrections(ledger, scope)),
    ...(await sequences(ledger, scope)),
    ...(await waste(ledger, scope)),
  ];
  const known = await ledger.items.list(repository);
  const fresh = found.sort((a, b) => b.times - a.times).map(({ item }) => item);
  // The window moves, so the same recurring issue may now be quoted in another reviewer's words.
  const subject = ({ id, detail, proposal }: Proposed) =>
    proposal.origin === 'correction' ? (proposal.subject ?? legacySubject(detail)) : id.slice(-6);
  return groupAlike([...known.filter(isProposed), ...fresh], subject).flatMap(([first]) =>
    fresh.includes(first) ? first : [],
  );
}

/** A fix task may change any file, so the class of a proposal is checked against the whole diff before it is merged. */
export async function findStrayFiles(build: BuildContext, from: string, to: string): Promise<string[]> {
  const purpose = await build.latest('errand');
  if (purpose?.kind !== 'proposal') return [];
  return (await build.clone.changedPaths(from, to)).filter((path) => !purpose.files.includes(path));
}

/** The two verdicts on a build that changed Nightyard itself. */
export async function readVerdicts(ledger: LedgerStore, build: string): Promise<Proposal['verdicts']> {
  const [task] = await ledger.builds.tasks(build);
  const adversary = (await ledger.content.events(build, { kind: 'adversary' })).at(-1)?.text ?? 'none';
  return { review: task?.reviews.at(-1)?.verdict ?? 'none', adversary: truncate(adversary, 1000) };
}
