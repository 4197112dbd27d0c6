import type { Proposed } from '../../activities/learning/proposals.js';
import { repositoryKey } from '../../activities/secrets.js';
import type { Proposal } from '../../workflows/schemas/learning.js';
import { clip, hasEnded } from '../../workflows/schemas/vocabulary.js';
import type { Nightyard, Status } from '../index.js';
import { type Starting, startBuild } from '../start/start.js';
import { prepareSelfChange } from './itself.js';

/** A build that can reach no model for this long is given up, and its proposal stays queued. */
const PATIENCE_MS = 15 * 60_000;

export interface Applying {
  yard: Nightyard;
  starting: Starting;
  repository: string;
  branch: string;
  ofItself: boolean;
}

/** Follows a build to its end. Nobody is there to answer a card, so one that needs a person is cancelled. */
export async function seeThrough(
  yard: Nightyard,
  id: string,
): Promise<Status & { asked?: Status['cards'][number] | undefined }> {
  for (;;) {
    const before = await yard.status(id);
    let status = before;
    for await ({ status } of yard.watch(id, AbortSignal.timeout(PATIENCE_MS)))
      if (status.state !== 'running' && status.state !== 'paused') break;
    if (hasEnded(status.state)) return status;
    const isHeldUp = status.waitingFor && status.budget.tokens === before.budget.tokens;
    if (status.state === 'paused' || (status.state === 'running' && !isHeldUp)) continue;
    await yard.cancel(id);
    return { ...(await yard.status(id)), asked: status.cards.at(-1) };
  }
}

/** Builds one proposal, and merges it only if it is verified. The build's id is fixed, so a repeat attaches to it. */
export async function apply(
  { yard, starting, repository, branch, ofItself }: Applying,
  item: Proposed,
  budget: number,
): Promise<Proposed> {
  const { ledger } = await starting.session();
  const { builds, diagnosis, failure } = item.proposal;
  const id = `${item.id}-${repositoryKey(repository)}-${builds.length + 1}`;
  if (ofItself) await prepareSelfChange(starting.installation, repository, id);
  const brief = [item.detail, diagnosis && `An earlier try failed: ${failure}\nThe diagnosis: ${diagnosis}`]
    .filter(Boolean)
    .join('\n\n');
  const acceptance = [`This is done: ${item.detail}`, 'Nothing else changes, and no test or check is weakened.'];
  await startBuild(
    { ...starting, errand: { kind: 'proposal', item: item.id, ofItself } },
    {
      ...{
        id,
        repo: repository,
        base: branch,
        budget,
        plan: { goal: item.detail, tasks: [{ id: 'T1', title: item.title, brief, files: item.files, acceptance }] },
      },
      ...({ profile: 'bounded', unattended: true, deliver: 'merge', timeout: 0, parallel: 1 } as const),
    },
  );
  const { delivered, outcome = '', asked, tasks } = await seeThrough(yard, id);

  const proposal: Proposal = { ...item.proposal, builds: [...builds, id] };
  // Want of money or of a model says nothing against the change.
  const wasTried = asked?.kind !== 'budget' && tasks.some(({ attempts }) => attempts > 0);
  if (delivered === 'merge') Object.assign(proposal, { state: 'applied', failure: undefined });
  else if (wasTried) Object.assign(proposal, { state: 'undone', failure: clip(asked?.question ?? outcome, 1000) });
  const adversary = (await ledger.content.events(id, { kind: 'adversary' })).at(-1)?.text ?? 'none';
  if (ofItself && wasTried)
    proposal.verdicts = { review: tasks[0]?.reviews.at(-1)?.verdict ?? 'none', adversary: clip(adversary, 1000) };
  const changed = { ...item, proposal };
  await ledger.transaction(async ({ items }) => {
    await items.update(repository, changed);
    if (proposal.state === 'applied') await items.close(repository, changed, `Applied by ${id}.`);
  });
  return changed;
}
