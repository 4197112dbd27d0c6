import { Workspace } from '../../core/workspace/workspace.js';
import { setupBlocked } from '../checks/blocked.js';
import { ensureSetupAt } from '../checks/setup.js';
import type { Activity } from '../runtime/activity.js';

export const openWorkspace: Activity<'openWorkspace'> = async (build, input) => {
  const { commit, checksFrom, setup } = input;
  const workspace = await new Workspace(build, input.workspace).create(commit);
  const failed = setup && (await ensureSetupAt(workspace, commit, checksFrom));
  // On any other commit the cause may be work that has landed, which an implementer can fix. The gates will show it.
  if (failed && commit === build.repository.base) throw await setupBlocked(build, failed);
};

export const closeWorkspaces: Activity<'closeWorkspaces'> = async (build, { workspaces }) => {
  for (const name of workspaces) await new Workspace(build, name).remove();
};
