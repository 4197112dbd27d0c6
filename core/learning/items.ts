import { isUnfinished } from '../../workflows/rules/graph.js';
import { normalizeQuestion } from '../../workflows/rules/questions.js';
import { ITEM_KINDS, type Item } from '../../workflows/schemas/learning.js';
import type { TaskStatus } from '../../workflows/schemas/status.js';
import { firstLine, hasEnded, truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context/build-context.js';
import type { Scope } from '../ledger/learning.js';
import { upgradeBrowserCheck } from '../ledger/legacy.js';
import type { LedgerStore } from '../ledger/store.js';
import { lastBy } from '../system/collections.js';
import { hash } from '../system/hash.js';
import { groupAlike, saysTheSame } from './likeness.js';

// A repository's open work. Bugs, the backlog and proposals are stored. The rest is derived from its builds on each read.

const RECURRING = 3;
const MAX_REMARKS = 500;

/** The id is a hash of the text, so the same thing found twice is one item, and stays closed once it is closed. */
export function itemOf(kind: Item['kind'], text: string, more: Partial<Item> = {}): Item {
  const id = `${kind}-${hash(normalizeQuestion(text)).slice(0, 6)}`;
  return { id, kind, title: firstLine(text, 120), detail: text, files: [], ...more };
}

/** A bug that is known already, in these words or nearly, is not recorded again. */
export async function reportBugs(build: BuildContext, bugs: string[] = [], task?: string): Promise<void> {
  const { items } = build.ledger;
  const { location } = build.repository;
  for (const text of bugs.map((bug) => truncate(build.mask(bug.trim()), 2000)).filter(Boolean)) {
    const known = (await items.list(location)).find(({ kind, detail }) => kind === 'bug' && saysTheSame(detail, text));
    // A bug that a build was thought to have fixed is reopened. One that a person closed stays closed.
    const closure = known && (await items.closed(location)).find(({ id }) => id === known.id)?.closed;
    if (known && closure?.builtBy) await items.reopen(location, known.id);
    if (known) continue;
    const item = itemOf('bug', text, { build: build.id });
    const line = `A bug outside the task is recorded as ${item.id}: ${text}`;
    await build.log(`bug/${item.id}`, { kind: 'bug', text: line, task });
    await items.add(location, item);
  }
}

async function interfaceFindings({ history }: LedgerStore, scope: Scope, landed: Set<string>): Promise<Item[]> {
  const checks = lastBy(await history.documents(scope, 'spot-check'), ({ build, body }) => `${build} ${body.task}`);
  const critiques = await history.events(scope, ['critique']);
  const items = (build: string, task: string | undefined, texts: string[]) =>
    landed.has(`${build} ${task}`) ? texts.map((text) => itemOf('ui', text, { build })) : [];
  return [
    ...checks.flatMap(({ build, body }) => items(build, body.task, upgradeBrowserCheck(body).findings)),
    ...critiques.flatMap(({ build, task, data }) => items(build, task, [data.warning])),
  ];
}

/** What the last verifier and the last launch review of a build that ended unverified still found. */
export async function unmetFindings({ history }: LedgerStore, scope: Scope, unverified: Set<string>): Promise<Item[]> {
  const verifications = lastBy(await history.documents(scope, 'verification'), ({ build }) => build);
  const judgements = lastBy(
    await history.documents(scope, 'judgement'),
    ({ build, body }) => `${build} ${body.source}`,
  );
  const stillOpen = new Set(judgements.flatMap(({ build, body }) => body.findings.map((id) => `${build} ${id}`)));
  const launch = (await history.documents(scope, 'finding')).filter(
    ({ build, body }) => stillOpen.has(`${build} ${body.id}`) && body.severity !== 'minor',
  );
  return [
    ...verifications.flatMap(({ build, body }) =>
      (body.met ? [] : body.findings).map((finding) => ({ build, ...finding })),
    ),
    ...launch.map(({ build, body }) => ({ build, description: body.description, files: body.target })),
  ]
    .filter(({ build }) => unverified.has(build))
    .map(({ build, description, files }) => itemOf('follow-up', description, { build, files }));
}

/** Issues that reviews have raised in about the same words. A panel's three votes on one submission are one sighting. */
export async function recurringIssues({ history }: LedgerStore, scope: Scope, isWanted: (severity: string) => boolean) {
  const remarks = (await history.reviews(scope)).flatMap(({ build, task, attempt, issues }) =>
    issues
      .filter(({ severity }) => isWanted(severity))
      .map(({ description }) => ({ build, place: `${build} ${task} ${attempt}`, description })),
  );
  return groupAlike(remarks.slice(-MAX_REMARKS), ({ description }) => description).map((group) => ({
    ...group[0],
    times: new Set(group.map(({ place }) => place)).size,
  }));
}

/** One item for each unfinished task, or one for the whole build if it has no such task. */
function itemsInProgress(build: string, tasks: TaskStatus[]): Item[] {
  const unfinished = tasks.filter(isUnfinished);
  if (unfinished.length === 0)
    return [{ id: build, kind: 'in-flight', title: `The build ${build}`, detail: '', files: [], build }];
  return unfinished.map(({ id, title, state, step = '' }) => {
    const kind = state === 'pending' ? 'queued' : 'in-flight';
    return { id: `${build}/${id}`, kind, title, detail: step, files: [], build };
  });
}

async function skippedItem({ content }: LedgerStore, build: string, { id, title }: TaskStatus): Promise<Item> {
  const planned = (await content.all(build, 'plan')).flatMap(({ body }) => body).findLast((task) => task.id === id);
  const spec = planned && (await content.get(build, 'spec', planned.spec));
  const lines = [title, `It was skipped in the build ${build}.`, spec?.brief, ...(spec?.acceptance ?? [])];
  const detail = lines.filter(Boolean).join('\n');
  return itemOf('follow-up', `${build} ${id}`, { title, detail, files: planned?.files ?? [], build });
}

async function everyItem(ledger: LedgerStore, repository: string): Promise<Item[]> {
  const { history } = ledger;
  const scope = { repository };
  const [builds, tasks] = [await history.builds(scope), await history.tasks(scope)];
  const landed = new Set(
    tasks.filter(({ task }) => task.state === 'landed').map(({ build, task }) => `${build} ${task.id}`),
  );
  const unverified = builds.filter(({ state, verified }) => hasEnded(state) && verified === false);
  const current = builds
    .filter(({ state }) => !hasEnded(state))
    .flatMap(({ build }) =>
      itemsInProgress(
        build,
        tasks.flatMap((row) => (row.build === build ? row.task : [])),
      ),
    );
  const skipped: Item[] = [];
  for (const { build, task } of tasks)
    if (task.state === 'skipped') skipped.push(await skippedItem(ledger, build, task));
  const minors = (await recurringIssues(ledger, scope, (severity) => severity === 'minor')).filter(
    ({ times }) => times >= RECURRING,
  );
  return [
    ...current,
    ...(await interfaceFindings(ledger, scope, landed)),
    ...skipped,
    ...(await unmetFindings(ledger, scope, new Set(unverified.map(({ build }) => build)))),
    ...minors.map(({ build, description }) => itemOf('follow-up', description, { build })),
    ...(await ledger.items.list(repository)),
  ];
}

/** Sorts the items by the priority of their kind, and then oldest first. */
export async function openItems(ledger: LedgerStore, repository: string): Promise<Item[]> {
  const closed = new Set((await ledger.items.closed(repository)).map(({ id }) => id));
  const open = (await everyItem(ledger, repository)).filter(({ id }) => !closed.has(id));
  return lastBy(open, ({ id }) => id).sort((a, b) => ITEM_KINDS.indexOf(a.kind) - ITEM_KINDS.indexOf(b.kind));
}
