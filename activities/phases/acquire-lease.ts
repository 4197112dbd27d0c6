import { join } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { syncClone } from '../../core/context/packs.js';
import { GitError } from '../../core/git/git.js';
import type { Lease } from '../../core/ledger/hosts.js';
import { BlockedError, BuildMovedError } from '../../core/system/errors.js';
import { readIfPresent, removeTree, writeAtomically } from '../../core/system/files.js';
import { inTurn } from '../../core/system/in-turn.js';
import { restoreWorkspace } from '../task/checkpoints.js';
import { movablePlacement } from './movable-placement.js';

/** Brings the build's commits, and the workspace if one is named, to this host. Returns this host's lease. */
export async function acquireLease(build: BuildContext, workspace: string | undefined): Promise<Lease> {
  const { id, ledger, services, settings, secrets } = build;
  const lease = await ledger.hosts.lease(id);
  if (lease?.host !== services.hostQueue) throw new BuildMovedError();
  const lacking = settings.allow.variables.filter((name) => !(name in secrets.variables));
  if (lacking.length > 0)
    throw new BlockedError(
      `The worker ${services.name} has no value for ${lacking.join(' or ')}, which --allow names. Set it there, list it in NIGHTYARD_SHARED_VARIABLES, and restart that worker. Then retry.`,
    );

  // All of a build's tasks get here at once, and only the first should fetch or restore anything.
  await inTurn(`fetch ${id}`, () => fetchFiles(build, lease));
  if (workspace && lease.epoch > 1)
    await inTurn(`restore ${id} ${workspace}`, async () => {
      const known = await ledger.hosts.workspace(id, workspace);
      if (!known || known.epoch >= lease.epoch) return;
      await restoreWorkspace(build.withPlacement(movablePlacement(build, lease)), workspace, known.image);
      await ledger.hosts.markWorkspace(lease, workspace, 'touched', 'lost');
    });
  return lease;
}

async function fetchFiles({ id, services, clone, repository }: BuildContext, { epoch }: Lease): Promise<void> {
  const { root, scratch } = services.home.build(id);
  const mark = join(root, 'epoch');
  const last = Number(readIfPresent(mark));
  if (last >= epoch) return;
  // The build has been elsewhere since these workspaces were made.
  if (last > 0) await removeTree(join(scratch, 'workspaces'));
  await syncClone(services, id, clone, repository).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new BlockedError(
      `The worker ${services.name} cannot fetch ${repository.location}: ${error.message}\nLet git on that worker reach it and log in, then retry.`,
    );
  });
  writeAtomically(mark, `${epoch}`);
}
