import type { CommandKind } from '../../workflows/schemas/status.js';
import { failingTests, outcomeOf } from '../ecosystems/outcome.js';
import type { CommandRun } from '../ledger/evidence.js';
import { describeExit } from '../system/command.js';
import { inTurns } from '../system/in-turn.js';
import type { WorkspaceContext } from './context.js';
import { OutputMasker } from './output-masker.js';
import { hashSetupInputs } from './project-files.js';
import type { SandboxedRunOptions } from './sandboxed-command.js';
import { restoreSetup, saveSetup } from './saved-setup.js';
import { runWithTestResults } from './test-results.js';
import type { Workspace } from './workspace.js';

/** Runs a setup command or a check in sight of the user. */
export function runProjectCommand(
  workspace: Workspace<WorkspaceContext>,
  command: string,
  timeoutMs = workspace.build.settings.timeouts.checkMs,
  kind: CommandKind = 'check',
  shownAs = kind,
): Promise<CommandRun> {
  const { build } = workspace;
  // Commands that share a port of the host would overwrite each other's data, so they take turns.
  const ports = build.settings.allow.ports.map((port) => `port ${port}`);
  return inTurns(ports, build.signal, async () => {
    const watcher = build.watchCommand?.({ kind: shownAs, command: build.mask(command), workspace: workspace.name });
    const masker = new OutputMasker(build.secrets);
    const onOutput = (piece: string) => watcher?.onOutput(masker.add(piece));
    let run: CommandRun | undefined;
    try {
      run = await runAndRead(workspace, command, kind, { timeoutMs, onOutput });
      return run;
    } finally {
      if (run) watcher?.onOutput(masker.end());
      watcher?.onEnd(run);
    }
  });
}

async function runAndRead(
  workspace: Workspace<WorkspaceContext>,
  command: string,
  kind: CommandKind,
  options: SandboxedRunOptions,
): Promise<CommandRun> {
  const { tests, testCases, ...finished } =
    kind !== 'setup'
      ? await runWithTestResults(workspace, command, options)
      : { ...(await workspace.run(command, options)), tests: null, testCases: null };
  const { exitCode, durationMs, refusedHosts, passedLimit } = finished;
  if (exitCode !== 0) workspace.assertRoom();
  if (passedLimit) {
    // The tests that it reported before it was stopped say nothing about the rest.
    const unread = { outcome: 'could-not-run', failures: [], tests: null } satisfies Partial<CommandRun>;
    return { ...unread, command, exitCode, durationMs, output: finished.output, refusedHosts, passedLimit };
  }
  const output = finished.timedOut ? `${finished.output}\n[${describeExit(finished)}]` : finished.output;
  const outcome = outcomeOf(finished, tests);
  return {
    command,
    outcome,
    exitCode,
    durationMs,
    failures: failingTests(output),
    output,
    refusedHosts,
    ...(finished.timedOut && { timedOut: true }),
    tests,
    testCases,
  };
}

/**
 * Runs the setup commands until one fails, unless they have run here on the same manifests. The workspace is at the
 * commit `start`, and holds the files of `tree`. Returns the runs that were made: none, if a saved setup serves.
 */
export async function runSetup(
  workspace: Workspace<WorkspaceContext>,
  commands: string[],
  { start, tree }: { start: string; tree: string },
  { save = false, isExperiment = false } = {},
): Promise<CommandRun[]> {
  if (commands.length === 0) return [];
  const inputs = await hashSetupInputs(workspace.build.clone, tree, commands);
  if (workspace.setupMark.inputs === inputs) return [];
  const isFirst = !workspace.setupMark.hasBegun;
  workspace.markSetup({});
  const runs: CommandRun[] = [];
  const runAll = async () => {
    for (const command of commands) {
      runs.push(
        await runProjectCommand(
          workspace,
          command,
          workspace.build.settings.timeouts.checkMs,
          'setup',
          isExperiment ? 'experiment' : 'setup',
        ),
      );
      if (runs.at(-1)?.outcome !== 'passed') return false;
    }
    return true;
  };
  const isSetUp = save
    ? await saveSetup(workspace, commands, runAll)
    : (isFirst && (await restoreSetup(workspace, commands, { start, tree }))) || (await runAll());
  if (!isSetUp) return runs;
  await workspace.git.ignoreUntracked();
  await workspace.git.restore(start, tree);
  workspace.markSetup({ inputs, hooksPath: await workspace.git.hooksPath() });
  return runs;
}
