import type { CheckRun } from '../../core/ledger/evidence.js';
import { tryCommands } from '../../core/workspace/trial.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { recordBaseRuns } from './base.js';

/**
 * A remembered pass is not enough to blame a change for a failure: the date or a dependency may have changed since. So
 * the base's checks are run then, all in order, since one may need what another has built. Returns the runs on the base.
 */
export async function recheckBase({ build, name }: Workspace): Promise<CheckRun[]> {
  const tree = await build.clone.readTreeId(build.repository.base);
  const read = () => build.ledger.evidence.checkRuns(build.id, tree);
  const known = await read();
  const commands = await build.latest('base-commands');
  if (!commands?.checks.length || known.some(({ fresh }) => fresh)) return known;
  const workspace = new Workspace(build, workspaceNames.baseFor(name));
  const trial = await tryCommands(workspace, commands);
  await workspace.remove();
  await recordBaseRuns(build, trial);
  return read();
}
