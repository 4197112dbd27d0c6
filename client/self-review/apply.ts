import { type Proposed, readVerdicts } from '../../core/learning/proposals.js';
import type { CheckResult } from '../../core/ledger/documents.js';
import type { LedgerStore } from '../../core/ledger/store.js';
import { repositoryKey } from '../../core/system/hash.js';
import { update } from '../../workflows/rules/update.js';
import type { Proposal } from '../../workflows/schemas/learning.js';
import type { CardStatus, Status } from '../../workflows/schemas/status.js';
import { hasEnded, truncate } from '../../workflows/schemas/vocabulary.js';
import type { ClientContext } from '../context.js';
import { startBuild } from '../start/start.js';
import type { Update } from '../watch.js';
import { prepareSelfChange } from './itself.js';

/** A build that can reach no model for this long is given up, and its proposal stays queued. */
const MAX_STALL_MS = 15 * 60_000;
const UNATTENDED = { profile: 'bounded', unattended: true, deliver: 'merge', timeout: 0, parallel: 1 } as const;

/** The methods of `Nightyard` with which a self-review follows the builds that it starts. */
export interface Builds {
  status(id: string): Promise<Status>;
  watch(id: string, signal?: AbortSignal): AsyncGenerator<Update>;
  cancel(id: string): Promise<void>;
  checks(id: string): Promise<CheckResult[]>;
}

export interface ApplyContext {
  /** The id of the review. */
  id: string;
  yard: Builds;
  context: ClientContext;
  repository: string;
  branch: string;
  ofItself: boolean;
}

/** `asked` is the card that was open when the build was cancelled. */
type EndedBuild = Status & { asked?: CardStatus | undefined };

/** Follows a build to its end. Nobody is there to answer a card, so one that needs a person is cancelled. */
export async function followToEnd(yard: Builds, id: string): Promise<EndedBuild> {
  for (;;) {
    const before = await yard.status(id);
    let status = before;
    for await ({ status } of yard.watch(id, AbortSignal.timeout(MAX_STALL_MS)))
      if (status.state !== 'running' && status.state !== 'paused') break;
    if (hasEnded(status.state)) return status;
    const isHeldUp = status.waitingFor && status.budget.tokens === before.budget.tokens;
    if (status.state === 'paused' || (status.state === 'running' && !isHeldUp)) continue;
    await yard.cancel(id);
    return { ...(await yard.status(id)), asked: status.cards.at(-1) };
  }
}

/** A lack of money, of a model or of passing checks is not the change's fault, nor is a dirty checkout. */
async function isChangeToBlame(yard: Builds, ledger: LedgerStore, { id, asked }: EndedBuild) {
  if (!asked) return (await ledger.content.events(id, { kind: 'ended' })).some(({ data }) => data.strayFiles);
  if (asked.kind !== 'approval') return asked.kind !== 'budget' && asked.kind !== 'blocked';
  const checks = await yard.checks(id);
  return checks.length > 0 && checks.every(({ standing }) => standing !== 'old-failure');
}

/** Builds one proposal, and merges it only if it is verified. The build's id is fixed, so a repeat attaches to it. */
export async function apply(
  { id: builtBy, yard, context, repository, branch, ofItself }: ApplyContext,
  item: Proposed,
  budget: number,
): Promise<Proposed> {
  const { ledger } = await context.session();
  const { builds, diagnosis, failure } = item.proposal;
  const id = `${item.id}-${repositoryKey(repository)}-${builds.length + 1}`;
  if (ofItself) await prepareSelfChange(context.installation, repository, id);
  const brief = [item.detail, diagnosis && `An earlier try failed: ${failure}\nThe diagnosis: ${diagnosis}`]
    .filter(Boolean)
    .join('\n\n');
  const acceptance = [`This is done: ${item.detail}`, 'Nothing else changes, and no test or check is weakened.'];
  const plan = { goal: item.detail, tasks: [{ id: 'T1', title: item.title, brief, files: item.files, acceptance }] };
  const purpose = { kind: 'proposal', item: item.id, ofItself, files: item.files } as const;
  await startBuild(context, { id, repo: repository, base: branch, budget, plan, ...UNATTENDED }, { purpose });
  const end = await followToEnd(yard, id);

  const proposal: Proposal = { ...item.proposal, builds: [...builds, id], builtBy };
  if (end.delivered === 'merge') update(proposal, { state: 'applied', failure: undefined });
  else proposal.failure = truncate(end.asked?.question ?? end.outcome ?? '', 1000);
  // Whatever the cause, a proposal is not built a third time until a person has diagnosed it.
  if (proposal.failure && (builds.length > 0 || (await isChangeToBlame(yard, ledger, end)))) proposal.state = 'undone';
  if (ofItself && proposal.state !== 'queued') proposal.verdicts = await readVerdicts(ledger, id);
  const changed = { ...item, proposal };
  await ledger.transaction(async ({ items }) => {
    await items.update(repository, changed);
    if (proposal.state === 'applied') await items.close(repository, changed, `Applied by ${id}.`);
  });
  return changed;
}
