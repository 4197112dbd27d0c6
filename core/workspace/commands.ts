import { failingTests, outcomeOf } from '../ecosystems/outcome.js';
import type { CommandRun } from '../ledger/evidence.js';
import { describeExit } from '../system/command.js';
import { inTurn } from '../system/in-turn.js';
import type { WorkspaceContext } from './context.js';
import { hashSetupInputs } from './project-files.js';
import type { Workspace } from './workspace.js';

/** Runs a setup command or a check, and reads its result. */
export async function runProjectCommand(
  workspace: Workspace<WorkspaceContext>,
  command: string,
  timeoutMs = workspace.build.settings.timeouts.checkMs,
): Promise<CommandRun> {
  const run = () => workspace.run(command, { timeoutMs });
  // Checks that share a port of the host would overwrite each other's data, so they take turns.
  const finished = await (workspace.build.settings.allow.ports.length > 0 ? inTurn('host ports', run) : run());
  const { exitCode, durationMs, refusedHosts } = finished;
  if (exitCode !== 0) workspace.assertRoom();
  const output = finished.timedOut ? `${finished.output}\n[${describeExit(finished)}]` : finished.output;
  const outcome = outcomeOf(finished);
  return { command, outcome, exitCode, durationMs, failures: failingTests(output), output, refusedHosts, tests: null };
}

/**
 * Runs the setup commands until one fails, unless they have run here on the same manifests. The workspace is at the
 * commit `start`, and holds the files of `tree`. Returns the runs that were made.
 */
export async function runSetup(
  workspace: Workspace<WorkspaceContext>,
  commands: string[],
  { start, tree }: { start: string; tree: string },
): Promise<CommandRun[]> {
  if (commands.length === 0) return [];
  const inputs = await hashSetupInputs(workspace.build.clone, tree, commands);
  if (workspace.setupMark.inputs === inputs) return [];
  workspace.markSetup({});
  const runs: CommandRun[] = [];
  for (const command of commands) {
    runs.push(await runProjectCommand(workspace, command));
    if (runs.at(-1)?.outcome !== 'passed') return runs;
  }
  await workspace.git.ignoreUntracked();
  await workspace.git.restore(start, tree);
  workspace.markSetup({ inputs, hooksPath: await workspace.git.hooksPath() });
  return runs;
}
