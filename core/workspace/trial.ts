import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { findObstacleLine } from '../ecosystems/could-not-run.js';
import type { CommandRun, Trial } from '../ledger/evidence.js';
import { runProjectCommand, runSetup } from './commands.js';
import type { WorkspaceContext } from './context.js';
import { type TrialOptions, withOwnCaches } from './warm-trial.js';
import type { Workspace } from './workspace.js';

/** The run that makes these commands useless here, if there is one. A check that merely fails is not such a run. */
export const findObstacle = ({ setup, checks }: Trial): CommandRun | undefined =>
  setup.find(({ outcome }) => outcome !== 'passed') ?? checks.find(({ outcome }) => outcome === 'could-not-run');

export const isUsable = (trial: Trial): boolean => trial.checks.length > 0 && !findObstacle(trial);

/** Makes the workspace anew at the base, and runs the commands there. */
export const tryCommands = (
  workspace: Workspace<WorkspaceContext>,
  found: ProjectCommands,
  options: TrialOptions = {},
) => withOwnCaches(workspace, found, options, (caches) => runTrial(workspace, found, caches));

async function runTrial(
  workspace: Workspace<WorkspaceContext>,
  found: ProjectCommands,
  caches: string,
): Promise<Trial> {
  const { clone, repository } = workspace.build;
  const [start, tree] = [repository.base, await clone.readTreeId(repository.base)];
  await workspace.create(start, caches);
  const setupCommands = found.setup.map(({ command }) => command);
  const setup = await runSetup(workspace, setupCommands, { start, tree }, { save: true });
  if (setup.some(({ outcome }) => outcome !== 'passed')) return { commands: found, setup, checks: [] };

  const trial: Trial = { commands: { ...found, checks: [], leftOut: [...found.leftOut] }, setup, checks: [] };
  const hasRequired = found.checks.some(({ optional }) => !optional);
  for (const check of found.checks) {
    const run = await runProjectCommand(workspace, check.command);
    const cannotRun = run.outcome === 'could-not-run' || (run.outcome === 'failed' && run.refusedHosts.length > 0);
    if (cannotRun && !run.passedLimit && check.optional && hasRequired) trial.commands.leftOut.push(leaveOut(run));
    else {
      trial.commands.checks.push(check);
      trial.checks.push(run);
    }
  }
  return trial;
}

/**
 * Tries each candidate until one can run. If none can, the first one's trial is returned. A check that runs and fails
 * is no reason to try another, and nor is one that passes a limit, since weaker checks would hide the failure.
 */
export async function tryCandidates(
  workspace: Workspace<WorkspaceContext>,
  [first = { setup: [], checks: [], leftOut: [], services: [] }, ...others]: ProjectCommands[],
  options: TrialOptions = {},
): Promise<Trial> {
  const trial = await tryCommands(workspace, first, options);
  const obstacle = findObstacle(trial);
  const rest = others.filter(({ checks }) => checks.length > 0);
  if (isUsable(trial) || obstacle?.passedLimit || rest.length === 0) return trial;
  const next = await tryCandidates(workspace, rest, options);
  if (!isUsable(next)) return obstacle ? trial : next;
  const leftOut = [...trial.commands.leftOut, ...(obstacle ? [leaveOut(obstacle)] : []), ...next.commands.leftOut];
  const unique = [...new Map(leftOut.map((each) => [each.command, each])).values()];
  return { ...next, commands: { ...next.commands, leftOut: unique } };
}

function leaveOut({ command, output, refusedHosts }: CommandRun): ProjectCommands['leftOut'][number] {
  const cause = truncate(findObstacleLine(output)?.trim() ?? output.trim().split('\n').at(-1) ?? '', 200);
  const reason =
    refusedHosts.length > 0
      ? `needs ${refusedHosts.join(' and ')}, which the sandbox does not allow without --allow`
      : `cannot run here: ${cause}`;
  return { command, reason };
}
