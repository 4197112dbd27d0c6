import type { BuildContext } from '../../core/context/build-context.js';
import type { CheckResult } from '../../core/ledger/documents.js';
import type { CommandRun } from '../../core/ledger/evidence.js';
import { type Comparison, compareWithBase } from '../../core/proof/against-base.js';
import { casesOf, failuresOf, nameOfCommand } from '../../core/proof/compare.js';
import { findNewOutput } from '../../core/proof/linter-findings.js';
import { hash } from '../../core/system/hash.js';
import { lastLines } from '../../core/system/text.js';
import type { Workspace } from '../../core/workspace/workspace.js';
import type { Retirement } from '../../workflows/schemas/proof.js';
import { findChecks } from './commands.js';
import { readRuns, runAndRecord, runsOnEarlier } from './earlier-runs.js';
import { type CheckTarget, ensureSetup } from './setup.js';

const LEAST_TIMEOUT_MS = 5 * 60_000;
const TIMEOUT_FACTOR = 5;

interface CheckOptions {
  /** The commit that the tree is compared with. A build that began under 0.1.0 always compares with its base. */
  against: string;
  /** No agent has touched the workspace. Then only a pass in such a workspace is reused. */
  fresh: boolean;
  /** Takes the place of the checks that were slow on the base. */
  narrower?: string | undefined;
  retired?: Retirement[];
  /** The tree holds other people's commits, so a test that it lacks may have been removed by them. */
  mayLoseTests?: boolean;
  /** A test that was flaky earlier in the build is no fault, even if it fails twice. */
  excusesFlaky?: boolean;
}

export interface Checked {
  results: CheckResult[];
  comparison: Comparison;
  /** The comparison names every test that is lost. It cannot after a narrower check or a merge, or if a runner only counts. */
  namesLosses: boolean;
}

/** Whether a build is held to the proof. One that began under 0.1.0 finishes without it. */
export const needsProof = ({ record }: BuildContext): boolean => record.input.policy.proves === true;

/** The tests and commands that have given two results on the same tree in this build. */
export const listFlaky = async ({ ledger, id }: BuildContext): Promise<string[]> =>
  (await ledger.content.all(id, 'flaky')).map(({ body }) => body);

async function noteFlaky(build: BuildContext, name: string): Promise<void> {
  const key = `flaky/${hash(name)}`;
  await build.write('flaky', key, name);
  await build.log(key, { kind: 'flaky', text: `${name} is flaky: it gave two results on the same tree.` });
}

/**
 * Runs the checks on the tree that the workspace holds, and compares them with an earlier commit, test by test. A pass is
 * remembered by tree and command.
 */
export async function runChecks(workspace: Workspace, target: CheckTarget, options: CheckOptions): Promise<Checked> {
  const { build } = workspace;
  const { start, tree, checksFrom } = target;
  const { fresh } = options;
  const { base } = build.repository;
  const { checkMs, slowCheckMs } = build.settings.timeouts;

  const all = await findChecks(build, checksFrom, tree);
  const onBase = await readRuns(build, base, all);
  const slow = options.narrower ? onBase.filter(({ durationMs }) => durationMs > slowCheckMs) : [];
  const whole = all.filter((command) => !slow.some((run) => run.command === command));
  const commands = [...new Set(all.map((command) => (whole.includes(command) ? command : `${options.narrower}`)))];
  const narrower = options.narrower && slow[0] ? { command: options.narrower, of: slow[0].command } : undefined;

  async function runOne(command: string): Promise<CommandRun> {
    const baseMs = (onBase.find((run) => run.command === command) ?? slow[0])?.durationMs;
    const timeoutMs =
      baseMs === undefined ? checkMs : Math.max(Math.min(checkMs, LEAST_TIMEOUT_MS), TIMEOUT_FACTOR * baseMs);
    const first = await runAndRecord(workspace, command, { tree, fresh, timeoutMs });
    // A failure runs again when it is compared. A hang or a broken download gets its second try here.
    if (!fresh || first.outcome !== 'could-not-run' || first.passedLimit) return first;
    const second = await runAndRecord(workspace, command, { tree, fresh, timeoutMs });
    if (second.outcome === 'passed') await noteFlaky(build, nameOfCommand(second));
    return second;
  }
  async function runEach(wanted: string[]): Promise<CommandRun[]> {
    const runs: CommandRun[] = [];
    for (const command of wanted) runs.push(await runOne(command));
    return runs;
  }
  async function runOrReuse(): Promise<CommandRun[]> {
    const failedSetup = await ensureSetup(workspace, target);
    if (failedSetup) return [{ ...failedSetup, outcome: 'could-not-run' }];
    const known = await readRuns(build, tree, commands);
    const passes = known.filter((run) => run.outcome === 'passed' && (run.fresh || !fresh));
    // A later check may need what an earlier one built, so they are reused all together or not at all.
    return passes.length === commands.length ? passes : runEach(commands);
  }

  const against = needsProof(build) ? options.against : base;
  // A slow check is not run there only to be compared with a narrower one. Its run on the base will do.
  const earlier = async (how: { fresh: boolean }) => [
    ...(await runsOnEarlier(workspace, { commit: against, checksFrom, commands: whole }, how)),
    ...(narrower ? [...(await readRuns(build, against, [narrower.of])), ...slow].slice(0, 1) : []),
  ];
  const mayLoseTests = options.mayLoseTests || !needsProof(build);
  // A whole command that is flaky must still pass once, or it could never fail again.
  const excusesFlaky = options.excusesFlaky === true && needsProof(build);
  const flaky = excusesFlaky ? (await listFlaky(build)).filter((name) => !/^`.*`$/s.test(name)) : [];
  const compared = await compareWithBase(build.clone, {
    base: against,
    tip: tree,
    runs: await runOrReuse(),
    baseRuns: await earlier({ fresh: false }),
    confirmBase: () => earlier({ fresh: true }),
    runAgain: (again) => workspace.git.restore(start, tree).then(() => runEach(again)),
    narrower,
    retired: mayLoseTests ? [{ pattern: '*', reason: 'It may go' }] : (options.retired ?? []),
    flaky,
  });
  for (const name of compared.flaky) if (!flaky.includes(name)) await noteFlaky(build, name);
  const comparison = mayLoseTests ? { ...compared, lost: [] } : compared;
  const results = comparison.runs.map((run) => resultOf(run, standingOf(run, comparison, excusesFlaky), comparison));
  const lacksNames = comparison.runs.some((run) => run.tests && !casesOf(run));
  return { comparison, results, namesLosses: !narrower && !mayLoseTests && !lacksNames };
}

function standingOf(run: CommandRun, { faults, flaky }: Comparison, excusesFlaky: boolean): CheckResult['standing'] {
  if (faults.includes(run)) return 'new-failure';
  if (run.outcome === 'passed') return 'passed';
  if (!failuresOf(run).every((name) => flaky.includes(name))) return 'old-failure';
  // Each of its runs has failed in another test, so the check has never been seen to pass.
  return excusesFlaky ? 'passed' : 'new-failure';
}

function resultOf(run: CommandRun, standing: CheckResult['standing'], comparison: Comparison): CheckResult {
  const { command, exitCode, output, passedLimit } = run;
  const before = comparison.baseRuns.find((each) => each.command === command);
  const newOutput = standing !== 'passed' && findNewOutput(before, run);
  return {
    command,
    standing,
    exitCode,
    ...(passedLimit && { passedLimit }),
    output: standing === 'passed' ? endingOf(output) : output,
    ...(newOutput && { newOutput }),
  };
}

/** The end of a check's output is usually its count of tests. */
export const endingOf = (output: string): string => lastLines(output, 8).slice(-400);
