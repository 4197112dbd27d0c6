import type { BuildContext } from '../../core/context/build-context.js';
import { compareToBase } from '../../core/ecosystems/outcome.js';
import type { CheckResult } from '../../core/ledger/documents.js';
import type { CheckRun, CommandRun } from '../../core/ledger/evidence.js';
import { runProjectCommand, runSetup } from '../../core/workspace/commands.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { findChecks, findSetup } from './commands.js';
import { recheckBase } from './recheck.js';

const LEAST_TIMEOUT_MS = 5 * 60_000;
const TIMEOUT_FACTOR = 5;

interface CheckTarget {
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

/** Runs one check and records it. */
async function runCheck(workspace: Workspace, command: string, tree: string, fresh: boolean, timeoutMs: number) {
  const { ledger, id } = workspace.build;
  const ran = { ...(await runProjectCommand(workspace, command, timeoutMs)), tree, fresh };
  await ledger.evidence.addCheckRun(id, ran);
  return ran;
}

/** How a check fared on the base. One that a card's answer has added since is run there now. */
async function runOnBase(failedIn: Workspace, command: string) {
  const { build, name } = failedIn;
  const { base } = build.repository;
  const earlier = (await recheckBase(failedIn)).findLast((run) => run.command === command);
  if (earlier || !build.settings.checks) return earlier;
  const workspace = await new Workspace(build, workspaceNames.baseFor(name)).create(base);
  const tree = await build.clone.readTreeId(base);
  const failedSetup = await ensureSetupAt(workspace, base, base);
  const ran = failedSetup ? undefined : await runCheck(workspace, command, tree, true, build.settings.timeouts.checkMs);
  await workspace.remove();
  return ran;
}

/**
 * Runs the checks on the tree that the workspace holds, and judges each against the base. A pass is remembered by tree
 * and command. In a fresh workspace only a fresh pass counts, and a new failure is tried once more in case it is flaky.
 * A `narrower` command takes the place of the checks that were slow on the base.
 */
export async function runChecks(
  workspace: Workspace,
  subject: CheckTarget,
  { fresh, narrower }: { fresh: boolean; narrower?: string | undefined },
): Promise<CheckResult[]> {
  const { build } = workspace;
  const { tree, checksFrom } = subject;
  const failedSetup = await ensureSetup(workspace, subject);
  if (failedSetup) return [resultOf(failedSetup, 'new-failure')];

  const { evidence } = build.ledger;
  const known = await evidence.checkRuns(build.id, tree);
  const baseRuns = await evidence.checkRuns(build.id, await build.clone.readTreeId(build.repository.base));
  const { checkMs, slowCheckMs } = build.settings.timeouts;
  const onBase = (command: string) => baseRuns.findLast((run) => run.command === command);
  const all = await findChecks(build, checksFrom, tree);
  const slow = narrower ? all.filter((command) => (onBase(command)?.durationMs ?? 0) > slowCheckMs) : [];
  const commands = [...new Set(all.map((command) => (narrower && slow.includes(command) ? narrower : command)))];
  const passes = commands.flatMap(
    (command) =>
      known.find((run) => run.command === command && run.outcome === 'passed' && (run.fresh || !fresh)) ?? [],
  );
  // A later check may need what an earlier one built, so they are reused all together or not at all.
  if (passes.length === commands.length) return passes.map((run) => resultOf(run, 'passed'));

  const results: CheckResult[] = [];
  for (const command of commands) {
    // A narrower command has no run on the base, so it is compared with the one that it replaces.
    const whole = all.includes(command) ? command : (slow[0] ?? command);
    const baseMs = onBase(whole)?.durationMs;
    const timeoutMs =
      baseMs === undefined ? checkMs : Math.max(Math.min(checkMs, LEAST_TIMEOUT_MS), TIMEOUT_FACTOR * baseMs);
    const judge = async () => {
      const run = await runCheck(workspace, command, tree, fresh, timeoutMs);
      const baseRun = run.outcome === 'failed' ? await runOnBase(workspace, whole) : undefined;
      return resultOf(run, compareToBase(run, baseRun));
    };
    let result = await judge();
    if (fresh && result.standing === 'new-failure' && !result.passedLimit) {
      result = await judge();
      if (result.standing === 'passed')
        await build.log(`flaky/${tree}/${command}`, {
          kind: 'flaky',
          text: `\`${command}\` is flaky: it failed, then passed on the same tree.`,
        });
    }
    results.push(result);
  }
  return results;
}

const resultOf = (
  { command, exitCode, output, passedLimit }: Omit<CheckRun, 'tree' | 'fresh'> & Pick<CheckResult, 'passedLimit'>,
  standing: CheckResult['standing'],
): CheckResult => ({
  command,
  standing,
  exitCode,
  ...(passedLimit && { passedLimit }),
  // The end of a pass is usually its count of tests.
  output: standing === 'passed' ? output.trim().split('\n').slice(-8).join('\n').slice(-400) : output,
});

export const newFailures = (results: CheckResult[]): CheckResult[] =>
  results.filter(({ standing }) => standing === 'new-failure');

const RESULT_TEXTS = { passed: 'passed', 'old-failure': 'fails as it did before this work', 'new-failure': 'failed' };

/** Check results as text for an agent. */
export async function describeChecks(build: BuildContext, results: CheckResult[]): Promise<string> {
  const parts: string[] = [];
  for (const { command, standing, exitCode, output, passedLimit } of results) {
    const detail =
      standing === 'passed'
        ? output && `, ending:\n${output}`
        : ` (exit code ${exitCode ?? 'none'}):\n${await build.excerpt(output.trim(), 6000)}`;
    parts.push(
      `\`${command}\` ${passedLimit ? 'was stopped before it could pass or fail' : RESULT_TEXTS[standing]}${detail}`,
    );
  }
  return parts.join('\n') || 'The repository has no checks.';
}
