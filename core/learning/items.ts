import { isUnfinished } from '../../workflows/rules/graph.js';
import { normalizeQuestion } from '../../workflows/rules/questions.js';
import { ITEM_KINDS, type Item } from '../../workflows/schemas/learning.js';
import { firstLine, hasEnded, truncate } from '../../workflows/schemas/vocabulary.js';
import type { BuildContext } from '../context/build-context.js';
import type { Scope } from '../ledger/learning.js';
import { upgradeBrowserCheck } from '../ledger/legacy.js';
import type { LedgerStore } from '../ledger/store.js';
import { hash } from '../system/hash.js';
import { groupAlike, saysTheSame } from './likeness.js';

// What is open for a repository. All but bugs, the backlog and proposals is read off its builds' records each time.

const RECURRING = 3;
const MAX_REMARKS = 500;

/** The id comes from what it says, so the same thing found twice is one item, and stays closed once it is closed. */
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
    // One that a build was thought to have mended is open again. One that a person closed stays closed.
    const closure = known && (await items.closed(location)).find(({ id }) => id === known.id)?.closed;
    if (known && closure?.builtBy) await items.reopen(location, known.id);
    if (known) continue;
    const item = itemOf('bug', text, { build: build.id });
    await build.log(`bug/${item.id}`, {
      kind: 'bug',
      text: `A bug outside the task is recorded as ${item.id}: ${text}`,
      task,
    });
    await items.add(location, item);
  }
}

const lastBy = <T>(rows: T[], keyOf: (row: T) => string): T[] => [
  ...new Map(rows.map((row) => [keyOf(row), row])).values(),
];

async function interfaceFindings({ history }: LedgerStore, scope: Scope, landed: Set<string>): Promise<Item[]> {
  const checks = lastBy(await history.documents(scope, 'spot-check'), ({ build, body }) => `${build} ${body.task}`);
  const found = [
    ...checks.flatMap(({ build, body }) =>
      upgradeBrowserCheck(body).findings.map((text) => ({ build, task: body.task, text })),
    ),
    ...(await history.events(scope, ['critique'])).map(({ build, task, data }) => ({
      build,
      task,
      text: data.warning,
    })),
  ];
  return found
    .filter(({ build, task }) => landed.has(`${build} ${task}`))
    .map(({ build, text }) => itemOf('ui', text, { build }));
}

/** What the last verifier and the last launch review of a build that ended unverified still found. */
export async function unmetFindings({ history }: LedgerStore, scope: Scope, unverified: Set<string>): Promise<Item[]> {
  const verifications = lastBy(await history.documents(scope, 'verification'), ({ build }) => build);
  const judgements = lastBy(
    await history.documents(scope, 'judgement'),
    ({ build, body }) => `${build} ${body.source}`,
  );
  const standing = new Set(judgements.flatMap(({ build, body }) => body.findings.map((id) => `${build} ${id}`)));
  const launch = (await history.documents(scope, 'finding')).filter(
    ({ build, body }) => standing.has(`${build} ${body.id}`) && body.severity !== 'minor',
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

async function everyItem(ledger: LedgerStore, repository: string): Promise<Item[]> {
  const { history } = ledger;
  const scope = { repository };
  const [builds, tasks] = [await history.builds(scope), await history.tasks(scope)];
  const ended = builds.filter(({ state }) => hasEnded(state));
  const landed = new Set(
    tasks.filter(({ task }) => task.state === 'landed').map(({ build, task }) => `${build} ${task.id}`),
  );
  const unverified = new Set(ended.filter(({ verified }) => verified === false).map(({ build }) => build));

  const current = builds
    .filter(({ state }) => !hasEnded(state))
    .flatMap(({ build }): Item[] => {
      const own = tasks.filter((row) => row.build === build && isUnfinished(row.task)).map(({ task }) => task);
      return own.length === 0
        ? [{ id: build, kind: 'in-flight', title: `The build ${build}`, detail: '', files: [], build }]
        : own.map(({ id, title, state, step = '' }) => ({
            id: `${build}/${id}`,
            kind: state === 'pending' ? 'queued' : 'in-flight',
            title,
            detail: step,
            files: [],
            build,
          }));
    });
  const skipped: Item[] = [];
  for (const { build, task } of tasks.filter((row) => row.task.state === 'skipped')) {
    const outline = (await ledger.content.all(build, 'plan'))
      .flatMap(({ body }) => body)
      .findLast(({ id }) => id === task.id);
    const spec = outline && (await ledger.content.get(build, 'spec', outline.spec));
    const detail = [task.title, `It was skipped in the build ${build}.`, spec?.brief, ...(spec?.acceptance ?? [])]
      .filter(Boolean)
      .join('\n');
    skipped.push(
      itemOf('follow-up', `${build} ${task.id}`, { title: task.title, detail, files: outline?.files ?? [], build }),
    );
  }
  const minors = (await recurringIssues(ledger, scope, (severity) => severity === 'minor')).filter(
    ({ times }) => times >= RECURRING,
  );
  return [
    ...current,
    ...(await interfaceFindings(ledger, scope, landed)),
    ...skipped,
    ...(await unmetFindings(ledger, scope, unverified)),
    ...minors.map(({ build, description }) => itemOf('follow-up', description, { build })),
    ...(await ledger.items.list(repository)),
  ];
}

/** By priority, and within a kind the oldest first. */
export async function openItems(ledger: LedgerStore, repository: string): Promise<Item[]> {
  const closed = new Set((await ledger.items.closed(repository)).map(({ id }) => id));
  const open = (await everyItem(ledger, repository)).filter(({ id }) => !closed.has(id));
  return lastBy(open, ({ id }) => id).sort((a, b) => ITEM_KINDS.indexOf(a.kind) - ITEM_KINDS.indexOf(b.kind));
}
