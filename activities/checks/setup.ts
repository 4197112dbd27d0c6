import type { CommandRun } from '../../core/ledger/evidence.js';
import { runSetup } from '../../core/workspace/commands.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import { findSetup } from './commands.js';

export interface CheckTarget {
  /** The commit that the workspace's HEAD is at. */
  start: string;
  tree: string;
  checksFrom: string | null;
}

/** Runs setup, unless it has run here on the same manifests. Returns its failure, if it fails. */
export async function ensureSetup(workspace: Workspace, target: CheckTarget): Promise<CommandRun | undefined> {
  const runs = await runSetup(workspace, await findSetup(workspace.build, target.checksFrom, target.tree), target);
  return runs.find(({ outcome }) => outcome !== 'passed');
}

/** Runs setup in a workspace that was just created at this commit. */
export const ensureSetupAt = async (workspace: Workspace, commit: string, checksFrom: string | null) =>
  ensureSetup(workspace, { start: commit, tree: await workspace.build.clone.readTreeId(commit), checksFrom });
