import type { BuildContext } from '../../core/context/build-context.js';
import { codeOf } from '../../core/system/errors.js';
import { readIfPresent } from '../../core/system/files.js';
import { OutsideWorkspaceError } from '../../core/workspace/resolve-path.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import type { Agent, Assignments, RoleName } from '../../workflows/schemas/agent.js';

/** What a role can use to check and store a submitted result. */
export interface SubmitContext<R extends RoleName = RoleName> {
  build: BuildContext;
  agent: Agent;
  workspace: Workspace;
  /** What the run was given to start with. A run that release 0.1.0 began has none stored. */
  assignment(): Promise<Assignments[R]>;
}

/** A file as the workspace holds it now. */
export function readWorkspaceFile(workspace: Workspace, path: string): string | null {
  try {
    const text = readIfPresent(workspace.resolve(path));
    return text && workspace.build.mask(text);
  } catch (error) {
    const isBadPath = /^(ENAMETOOLONG|EACCES|ERR_INVALID_ARG_VALUE)$/.test(codeOf(error) ?? '');
    if (isBadPath || error instanceof OutsideWorkspaceError) return null;
    throw error;
  }
}
