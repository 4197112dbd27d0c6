import type { ProjectCommands } from '../../workflows/schemas/commands.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { findObstacleLine } from '../ecosystems/could-not-run.js';
import { runsTests, wasCutShort } from '../ecosystems/outcome.js';
import type { CommandRun, Trial } from '../ledger/evidence.js';
import { lastBy } from '../system/collections.js';
import { lastLines } from '../system/text.js';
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
  const isNewProject = (await clone.list(start)).length === 0;
  for (const check of found.checks) {
    const run = await runProjectCommand(workspace, check.command);
    // In a new project, all that a check lacks is still to be written, unless it is the program itself.
    if (isNewProject && run.outcome === 'could-not-run' && !wasCutShort(run)) run.outcome = 'failed';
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
 * Tries each candidate until one can run. If none can, the first trial that met an obstacle is returned. A check that
 * runs and fails is no reason to try another, and nor is one that was stopped, since weaker checks would hide that.
 */
export async function tryCandidates(
  workspace: Workspace<WorkspaceContext>,
  [first = { setup: [], checks: [], leftOut: [], services: [] }, ...others]: ProjectCommands[],
  options: TrialOptions = {},
): Promise<Trial> {
  let best = await tryCommands(workspace, first, options);
  if (isUsable(best)) return best;
  const leftOut = [...best.commands.leftOut];
  for (const candidate of others.filter(({ checks }) => checks.length > 0)) {
    const obstacle = findObstacle(best);
    if (obstacle?.passedLimit || obstacle?.timedOut) break;
    const next = await tryCommands(workspace, candidate, options);
    if (isUsable(next) && canReplace(next, best)) {
      leftOut.push(...(obstacle ? [leaveOut(obstacle)] : []), ...next.commands.leftOut);
      return { ...next, commands: { ...next.commands, leftOut: lastBy(leftOut, ({ command }) => command) } };
    }
    if (!obstacle) best = next;
  }
  return best;
}

/** A linter or a build is no stand-in for tests that cannot run. */
const canReplace = ({ checks }: Trial, { commands }: Trial): boolean =>
  checks.some(runsTests) ||
  commands.checks.every(({ command, optional }) => optional || checks.some((run) => run.command === command));

function leaveOut({ command, output, refusedHosts }: CommandRun): ProjectCommands['leftOut'][number] {
  const cause = truncate(findObstacleLine(output)?.trim() ?? lastLines(output, 1), 200);
  const reason =
    refusedHosts.length > 0
      ? `needs ${refusedHosts.join(' and ')}, which the sandbox does not allow without --allow`
      : `cannot run here: ${cause}`;
  return { command, reason };
}
