import type { PlannedTask } from '../../workflows/schemas/plan.js';
import type { BuildInput } from '../../workflows/schemas/state.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { readSecrets } from '../config/secrets.js';
import type { Repository } from '../config/settings.js';
import type { BuildContext } from '../context/build-context.js';
import { fetchBranches } from '../git/branches.js';
import { Clone, pinnedRef } from '../git/clone.js';
import { ObjectStore } from '../git/object-store.js';
import { rootOf } from '../git/target.js';
import type { NewRound, Tracking } from '../ledger/tracking.js';
import { renderReport } from '../reports/report.js';
import { ROUND_TASK } from '../reports/rounds.js';
import { create, type NewDocument, withDraftClone } from './create.js';

const ANSWERING: PlannedTask = {
  id: ROUND_TASK,
  title: "Answer the pull request's checks and comments",
  brief:
    'Deal with each numbered item of the comments. Fix the cause of a failing check. Make the change that a comment asks for, unless it is wrong or only a question. Change nothing else.',
  files: ['**'],
  acceptance: ['Each numbered item is dealt with, or has an answer that says why it needs no change.'],
  dependsOn: [],
  tier: 'standard',
  risk: [],
};

/** Stores a round as a build that begins at the pull request's head, with the first build's settings and keys. */
export async function createRound(first: BuildContext, tracking: Tracking, next: NewRound): Promise<void> {
  const { ledger, services, record } = first;
  const { home } = services;
  const { id, head, base, round, capNanos } = next;
  const branch = `nightyard/${id}`;
  const repository: Repository = {
    ...first.repository,
    base: head,
    root: rootOf(first.repository),
    ownBase: false,
    branch,
  };
  const goal = [
    `Deal with ${round.about} on the pull request "${tracking.title}"`,
    'The earlier build made the pull request, and what it did must keep working.',
    round.merges && `The branch ${round.merges} is merged in, keeping the intent of both sides.`,
    round.items.length > 0 && ANSWERING.acceptance[0],
  ]
    .filter(Boolean)
    .join('\n\n');
  const input: BuildInput = {
    ...record.input,
    id,
    goal: truncate(goal, 500),
    base: head,
    branch,
    capNanos,
    plan: 'plan',
    hostQueue: services.hostQueue,
    policy: { ...record.input.policy, newProject: false },
    follows: first.id,
    ...(base && round.merges && { merges: { branch: round.merges, commit: base } }),
  };
  const github = tracking.github && { ...tracking.github, follow: undefined, continues: undefined, round };
  const earlier = { id: first.id, goal: record.goal, report: await renderReport(ledger, first.id, {}) };
  const documents: NewDocument[] = [
    { kind: 'tracking', key: 'tracking', body: first.maskIn({ ...tracking, github }) },
    { kind: 'earlier-build', key: 'earlier-build', body: earlier },
    ...(await contextOf(first)),
  ];
  if (round.items.length > 0) documents.push({ kind: 'comments', key: 'comments', body: first.mask(next.text) });
  const tasks = round.items.length > 0 ? [ANSWERING] : [];
  const settings = await ledger.builds.settings(first.id);

  await withDraftClone(home, async (draftClone) => {
    await copyClone(first, draftClone, repository, base);
    const build = { goal, repository, input, settings, draftClone, tasks, documents };
    await create({ home, ledger }, build, readSecrets(home, first.id));
  });
}

/** The design context and the `--context` files that the first build was given. */
async function contextOf(first: BuildContext): Promise<NewDocument[]> {
  const [design, names] = [await first.latest('design-context'), await first.latest('attachments')];
  const documents: NewDocument[] = design ? [{ kind: 'design-context', key: 'design-context', body: design }] : [];
  if (names) documents.push({ kind: 'attachments', key: 'attachments', body: names });
  for (const key of names?.map((name) => `context/${name}`) ?? [])
    documents.push({ kind: 'text', key, body: await first.read('text', key) });
  return documents;
}

async function copyClone(
  { clone: source, services }: BuildContext,
  path: string,
  repository: Repository,
  merges?: string,
) {
  const store = new ObjectStore(services.home.useRepository(repository.location));
  await Clone.create(path, source.path, pinnedRef(repository.base), source.env, { store, isOwn: false });
  const clone = new Clone(path, repository, source.env);
  await fetchBranches(clone, { ...repository, location: source.path });
  for (const { commit } of repository.submodules) await clone.fetchCommit(source.path, commit);
  if (merges)
    await clone.run(['fetch', '--quiet', '--update-shallow', '--', source.path, `${merges}:${pinnedRef(merges)}`]);
}
