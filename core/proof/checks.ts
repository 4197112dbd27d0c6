import { NOT_INSTALLED } from '../ecosystems/command-rules.js';
import { listAll } from '../ecosystems/index.js';
import { runsTests } from '../ecosystems/outcome.js';
import { classify } from '../ecosystems/sources/classify.js';
import { listCalls } from '../ecosystems/sources/shell.js';
import type { Clone } from '../git/clone.js';
import type { CommandRun } from '../ledger/evidence.js';
import type { Experiment, Experiments } from './experiments.js';

/** A check that takes part in the experiments, with its run on the tip. */
export interface Check {
  onTip: CommandRun;
  /** It runs the project's code. Any other only builds what a later check may run. */
  executes: boolean;
}

const COMPILERS = listAll(({ proof }) => proof?.linters?.compilers);

/** The id of a script whose name leaves open whether it lints or tests. One called test may only call such a script. */
const VAGUE = /^script (.* )?(checks?|verify|validate|ci|tests?)\b/;

/** The checks that execute code, and the builds that come before them. A linter says nothing about what code does. */
export async function chooseChecks(clone: Clone, tip: string, runs: CommandRun[]): Promise<Check[]> {
  const all: (Check & { builds: boolean; isVague: boolean })[] = [];
  for (const onTip of runs.filter(({ outcome }) => outcome !== 'could-not-run')) {
    const around = { read: (path: string) => clone.read(tip, path), missing: [], opened: new Set<string>() };
    const { kind, id, reaches, reason } = await classify(listCalls(onTip.command), around);
    // The tools that CI installs apart from the project are nearly all linters.
    const lints = kind === 'lint' || (reason === NOT_INSTALLED && !runsTests(onTip));
    const mayBuild = kind === 'build' || ((kind === 'needless' || kind === 'setup') && !runsTests(onTip));
    all.push({
      onTip,
      executes: Boolean(onTip.tests) || !(lints || mayBuild),
      builds: mayBuild || reaches.some((each) => COMPILERS.includes(each)),
      isVague: kind === 'lint' && VAGUE.test(id),
    });
  }
  const hasNoOther = !all.some(({ executes }) => executes);
  const checks = all.flatMap(({ onTip, executes, builds, isVague }): Check[] =>
    executes || (hasNoOther && isVague) ? [{ onTip, executes: true }] : builds ? [{ onTip, executes: false }] : [],
  );
  return checks.slice(0, checks.findLastIndex(({ executes }) => executes) + 1);
}

/** The runs of these commands on files that have not been damaged, or that of the setup command which fails before them. */
export async function runAll(experiments: Experiments, commands: string[]): Promise<CommandRun[]> {
  if (commands.length === 0) return [];
  const failedSetup = await experiments.prepare({ edits: [] });
  if (failedSetup) return [{ ...failedSetup, outcome: 'could-not-run' }];
  const runs: CommandRun[] = [];
  for (const command of commands) runs.push(await experiments.run(command));
  return runs;
}

/** Damaged code may loop for ever, so it gets only some multiple of the time that the check took on the tip. */
export const patienceFor = ({ durationMs }: CommandRun): number => 20_000 + 5 * durationMs;

/** Runs the checks in an experiment, and yields each run. If setup fails there, that counts as the run of every check. */
export async function* runChecks(
  experiments: Experiments,
  experiment: Experiment,
  checks: Check[],
): AsyncGenerator<Check & { run: CommandRun }> {
  const failedSetup = await experiments.prepare(experiment);
  const { checkMs } = experiments.workspace.build.settings.timeouts;
  for (const check of checks) {
    const { command } = check.onTip;
    const run = failedSetup ?? (await experiments.run(command, Math.min(checkMs, patienceFor(check.onTip))));
    yield { ...check, run: { ...run, command } };
  }
}
