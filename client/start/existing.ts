import { existsSync } from 'node:fs';
import { masker, readSecrets } from '../../core/config/secrets.js';
import { pinnedRef } from '../../core/git/clone.js';
import { describeIfMissing } from '../../core/git/missing.js';
import type { BuildRecord } from '../../core/ledger/store.js';
import { recordFile } from '../../worker/stack/record.js';
import type { ClientContext } from '../context.js';
import { InputError } from '../errors.js';
import { readReport } from '../records.js';
import { retryThroughRestarts, type Session } from '../session.js';
import { requireClone } from '../team.js';
import type { RepositoryLocation } from './repository.js';

/** A home whose stack has never run holds no build, so the stack is not started to find that out. */
const mayHaveBuilds = ({ installation }: ClientContext) =>
  installation.databaseUrl || existsSync(recordFile(installation));

export async function findBuild(context: ClientContext, id: string): Promise<BuildRecord | undefined> {
  return mayHaveBuilds(context) ? retryThroughRestarts(context, ({ ledger }) => ledger.builds.find(id)) : undefined;
}

/** An issue has one pull request, so of two builds at once, one would be spent in vain. */
export async function assertOnlyBuildOf(context: ClientContext, issue: string | undefined): Promise<void> {
  if (issue === undefined || !mayHaveBuilds(context)) return;
  const builds = await retryThroughRestarts(context, ({ ledger }) => ledger.watches.buildsOf(issue));
  const { id } = builds.find(({ state }) => state === 'running') ?? {};
  if (id)
    throw new InputError(
      `The build ${id} of this issue is still running. Wait for it with \`nightyard watch ${id}\`, or cancel it.`,
    );
}

export async function attach(session: Session, record: BuildRecord, goal?: string, location?: string) {
  const { id, repository, revision } = record;
  const clash = (what: string) =>
    new InputError(
      `The build ${id} exists already, with another ${what}. Choose another --id, or follow it with \`nightyard watch ${id}\`.`,
    );
  const mask = masker(readSecrets(session.installation.home, id));
  if (goal !== undefined && mask(goal) !== record.goal) throw clash('goal');
  if (location && location !== repository.location) throw clash(`repository (${repository.location})`);
  if (revision === 0) await session.startWorkflow(record);
  return { id, attached: true };
}

export async function earlierBuild(context: ClientContext, id: string, named: RepositoryLocation | undefined) {
  if (!(await findBuild(context, id)))
    throw new InputError(`--from: there is no build "${id}". \`nightyard status\` lists them.`);
  return retryThroughRestarts(context, (session) => readEarlierBuild(session, id, named));
}

async function readEarlierBuild(session: Session, id: string, named: RepositoryLocation | undefined) {
  const { home } = session.installation;
  const record = await session.build(id);
  const { goal, repository, headline, input } = record;
  if (input.kind) throw new InputError(`--from: ${id} made no branch to continue from. Name a build that did.`);
  const { location, remote, base } = repository;
  const missing = describeIfMissing(repository);
  if (missing) throw new InputError(missing);
  if (named && named.location !== location)
    throw new InputError(`The build ${id} is of another repository, ${location}. Leave out --repo.`);
  const { path: clone } = await requireClone(session, record);
  return {
    place: { location, remote, prefix: '', vacant: false },
    from: { clone, ref: headline.tip === base ? base : pinnedRef(headline.tip), repository },
    wasMerged: headline.delivered === 'merge',
    settings: await session.ledger.builds.settings(id),
    secrets: readSecrets(home, id),
    context: { id, goal, report: await readReport(session, id) },
  };
}
