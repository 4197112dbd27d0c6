import type { Clone } from '../git/clone.js';
import type { WorkspaceContext } from '../workspace/context.js';
import type { Workspace } from '../workspace/workspace.js';
import { type ChangedFiles, readChangedFiles } from './changed-files.js';
import { Experiments } from './experiments.js';

/** What the experiments are about to do. */
export type Step = 'base' | 'tip' | 'again' | 'broken' | 'without' | 'files' | 'hunks';

/** A change to prove, and the workspace to do it in. */
export interface Change {
  clone: Clone;
  /** Both are commits in the clone. */
  base: string;
  tip: string;
  files: ChangedFiles;
  experiments: Experiments;
  onStep?(step: Step): void;
}

/** The workspace is not made until an experiment needs it. The caller removes it. */
export async function changeIn(
  workspace: Workspace<WorkspaceContext>,
  { base, tip, setup, onStep }: Pick<Change, 'base' | 'tip' | 'onStep'> & { setup: string[] },
): Promise<Change> {
  const { clone } = workspace.build;
  const files = await readChangedFiles(clone, base, tip);
  return { clone, base, tip, files, experiments: new Experiments(workspace, tip, setup), onStep };
}
