import type { BuildContext } from '../../core/context/build-context.js';
import type { WorkspaceImage } from '../../core/ledger/hosts.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { ensureSetup } from '../checks/setup.js';
import type { Step } from '../runtime/step.js';

export const WORK_LOST =
  'The machine that held your workspace was lost. The workspace has been made again on another, as it was at your last submission, or at the start if you have made none. What you changed after that is gone, and absolute paths may differ. Look at the files, and redo what is missing.';

/** Makes a workspace that was last on another host again, from its checkpoint. */
export async function restoreWorkspace(build: BuildContext, name: string, image: WorkspaceImage): Promise<void> {
  const { start, files, setup, checksFrom = null } = image;
  const workspace = await new Workspace(build, name).create(start);
  // Setup runs at the start first, where no agent can have taken the hooks out of it. The gates will show a failure.
  for (const commit of new Set([start, files])) {
    const tree = await build.clone.readTreeId(commit);
    if (commit !== start) await workspace.git.restore(start, tree);
    if (setup) await ensureSetup(workspace, { start, tree, checksFrom });
  }
  workspace.provideDesignFiles((await build.latest('design-context'))?.files);
}

/**
 * A step that relies on an agent's changes, or may add to them, calls this first. If it returns false, some were lost in a
 * move, and the step must only report that. The loss is forgotten once a step with `reportsLoss` has been stored.
 */
export async function isWorkspaceIntact(step: Step, name: string, { reportsLoss }: { reportsLoss: boolean }) {
  const { placement } = step.build;
  if (await placement.touch(name)) return true;
  if (reportsLoss) step.onStore((ledger) => placement.acknowledgeLoss(ledger, name));
  return false;
}
