import { join } from 'node:path';
import { findProposals, isDue, isProposed, type Proposed, readProposalQueue } from '../../core/learning/proposals.js';
import { readStats } from '../../core/learning/stats.js';
import type { SelfReview } from '../../core/ledger/learning.js';
import { writeAtomically } from '../../core/system/files.js';
import { dollars, toUsd } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { startBuild } from '../start/start.js';
import { type ApplyContext, apply, followToEnd } from './apply.js';
import { renderDigest } from './digest.js';
import { checkoutAt, isNightyard } from './itself.js';

const MAX_LIGHT_PROPOSALS = 10;
const DAY_MS = 86_400_000;
/** A smaller budget would not pay for one useful model call. */
const MIN_BUDGET_USD = 0.05;

export interface ReviewContext extends Omit<ApplyContext, 'branch' | 'ofItself'> {
  mode: SelfReview['mode'];
  days: number;
  dryRun: boolean;
  autonomy: 'propose' | 'apply_local' | 'apply_push';
  budget: number;
}

export type Reviewed = SelfReview & { dryRun: boolean; file: string | null; proposals: Proposed[] };

/** Has a model look over the queue, and then builds what is still SAFE, one at a time. Returns what a person should know. */
async function triageAndApply(reviewing: ReviewContext, began: Date): Promise<string[]> {
  const { yard, context, repository, id, autonomy, budget } = reviewing;
  const { ledger } = await context.session();
  const ofItself = isNightyard(repository);
  const branch = (await checkoutAt(context.installation, repository).defaultBranch()) ?? 'HEAD';
  if (!ofItself && !(await readProposalQueue(ledger, repository)).some(isDue)) return [];

  const options = { id, repo: repository, base: branch, goal: 'Deep self-review', budget };
  await startBuild(context, { ...options, timeout: 0, deliver: 'branch' }, { survey: { kind: 'review', ofItself } });
  const { outcome = '', asked } = await followToEnd(yard, id);
  if ((await ledger.content.events(id, { kind: 'triaged' })).length === 0)
    return [`No model looked at the queue, so it is kept as it is. ${asked?.question ?? outcome}`];

  // The spending is read from the ledger, so that a resumed review counts what it spent before.
  const spent = async () => {
    const own = (await ledger.history.documents({ repository, since: began }, 'errand')).filter(
      ({ body }) => body.kind === 'proposal',
    );
    const rows = await Promise.all([id, ...own.map(({ build }) => build)].map((build) => ledger.money.byTask(build)));
    return toUsd(rows.flat().reduce((sum, row) => sum + row.spent, 0));
  };
  const notes: string[] = [];
  // Proposals that were tried before go last, so that none of them blocks the rest.
  const due = (await readProposalQueue(ledger, repository))
    .filter(isDue)
    .sort((a, b) => a.proposal.builds.length - b.proposal.builds.length);
  for (const item of autonomy === 'propose' ? [] : due) {
    const left = Math.floor((budget - (await spent())) * 1e4) / 1e4;
    if (left < MIN_BUDGET_USD) break;
    const tried = await apply({ ...reviewing, branch, ofItself }, item, left);
    if (!isDue(tried)) continue;
    notes.push(`${item.id} stays queued, and no more was built: ${tried.proposal.failure}`);
    break;
  }
  return [...notes, `${outcome} This review cost ${dollars(await spent())} of its ${dollars(budget)}.`];
}

/** Runs one self-review. If it is run again with the same id, it resumes where it stopped. */
export async function review(reviewing: ReviewContext): Promise<Reviewed> {
  const { context, repository, id, mode, days, dryRun, autonomy } = reviewing;
  const { ledger } = await context.session();
  const began = (await ledger.builds.find(id))?.createdAt ?? new Date();
  const since = new Date(began.getTime() - days * DAY_MS);
  const before = (await ledger.items.list(repository)).filter(isProposed);
  const isOwn = ({ proposal }: Proposed) => proposal.foundBy === id;
  const fresh = (await findProposals(ledger, repository, since))
    .slice(0, mode === 'light' ? MAX_LIGHT_PROPOSALS - before.filter(isOwn).length : undefined)
    .map((item) => ({ ...item, proposal: { ...item.proposal, foundBy: id } }));
  if (!dryRun) for (const item of fresh) await ledger.items.add(repository, item);

  const notes = dryRun ? ['This is a dry run: nothing was queued, built or spent.'] : [];
  const stopped = (error: unknown) =>
    error instanceof InputError
      ? [`Nothing could be built, so the queue is kept. ${error.message}`]
      : Promise.reject(error);
  if (mode === 'deep' && !dryRun) notes.push(...(await triageAndApply(reviewing, began).catch(stopped)));

  const all = [...(await ledger.items.list(repository)).filter(isProposed), ...(dryRun ? fresh : [])];
  const tried = (state: string) => all.filter(({ proposal }) => proposal.state === state && proposal.builtBy === id);
  const [applied, undone] = [tried('applied'), tried('undone')];
  const checkout = checkoutAt(context.installation, repository);
  const shouldPush = autonomy === 'apply_push' && applied.length > 0;
  const refusal = shouldPush ? await checkout.push((await checkout.defaultBranch()) ?? '') : undefined;
  if (refusal)
    notes.push(`The push was refused, and the changes stay local: ${refusal.replace(/\/\/[^/\s@]+@/g, '//')}`);

  const earlier = (item: Proposed) => before.find((each) => each.id === item.id);
  const queued = [...(await readProposalQueue(ledger, repository)), ...(dryRun ? fresh : [])].filter(
    (item) => !undone.some((each) => each.id === item.id),
  );
  const ends = { applied, queued, undone, pushed: refusal === null ? applied : [] };
  const found = all.filter(isOwn);
  const digest = renderDigest({
    title: `${mode === 'light' ? 'Light' : 'Deep'} self-review of ${repository}`,
    days,
    notes,
    found,
    ...ends,
    stats: await readStats(ledger, { repository, since }),
    audited: all.filter((item) => item.proposal.verdicts?.audit && !earlier(item)?.proposal.verdicts?.audit),
  });
  const idsOf = (items: Proposed[]) => items.map((item) => item.id);
  const record = {
    id,
    mode,
    at: began.toISOString(),
    days,
    digest,
    applied: idsOf(applied),
    queued: idsOf(queued),
    undone: idsOf(undone),
    pushed: idsOf(ends.pushed),
  };
  const file = dryRun ? null : join(context.installation.home.folder('self-review'), `${id}.md`);
  if (file) {
    writeAtomically(file, digest);
    await ledger.selfReviews.put(repository, record);
  }
  return { ...record, dryRun, file, proposals: found };
}
