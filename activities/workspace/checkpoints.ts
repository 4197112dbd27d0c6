import type { BuildContext } from '../../core/context/build-context.js';
import type { WorkspaceImage } from '../../core/ledger/hosts.js';
import type { Step } from '../runtime/step.js';
import { ensureSetup } from './checks/run.js';
import { Workspace } from './workspace.js';

// How a workspace outlives its host. For a build that cannot move, all of this does nothing.

export const WORK_LOST =
  'The machine that held your workspace was lost. The workspace has been made again on another, as it was at your last submission, or at the start if you have made none. What you changed after that is gone, and absolute paths may differ. Look at the files, and redo what is missing.';

/** Notes what the workspace now holds. It is called within the step that made it so. */
export async function checkpointWorkspace({ build, name }: Workspace, image: WorkspaceImage): Promise<void> {
  if (build.lease) await build.ledger.hosts.saveWorkspace(build.lease, name, image);
}

/** Makes a workspace that was last on another host, as it was remembered. */
export async function restoreWorkspace(build: BuildContext, name: string): Promise<void> {
  const { id, lease, ledger, clone } = build;
  const known = await ledger.hosts.workspace(id, name);
  if (!lease || !known || known.epoch >= lease.epoch) return;
  const { start, files, setup, checksFrom = null } = known.image;
  const workspace = await new Workspace(build, name).create(start);
  // Setup runs at the start first, where no agent can have taken the hooks out of it. The gates will show a failure.
  for (const commit of new Set([start, files])) {
    const tree = await clone.readTreeId(commit);
    if (commit !== start) await workspace.git.restore(start, tree);
    if (setup) await ensureSetup(workspace, { start, tree, checksFrom });
  }
  const assets = Object.entries((await build.latest('design-context'))?.files ?? {});
  workspace.provide(assets.map(([path, data]) => [path, Buffer.from(data, 'base64')]));
  await ledger.hosts.markWorkspace(lease, name, 'touched', 'lost');
}

/**
 * Comes before a step that relies on an agent's changes, or may add to them. False if some were lost in a move: the
 * step must then do nothing but say so. Once a step that `tells` is stored, the agent knows.
 */
export async function isWorkspaceIntact(step: Step, name: string, { tells }: { tells: boolean }): Promise<boolean> {
  const { lease, ledger } = step.build;
  if (!lease || (await ledger.hosts.markWorkspace(lease, name, 'kept', 'touched')) !== 'lost') return true;
  if (tells) step.onStore(({ hosts }) => hosts.markWorkspace(lease, name, 'lost', 'kept'));
  return false;
}
