import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { StartedCommand } from '../../core/context/record-command.js';
import { runsTests } from '../../core/ecosystems/outcome.js';
import { Clone } from '../../core/git/clone.js';
import type { CommandRun } from '../../core/ledger/evidence.js';
import { compareWithBase } from '../../core/proof/against-base.js';
import { changeIn, type Step } from '../../core/proof/change.js';
import { runAll } from '../../core/proof/checks.js';
import { proofOf, runExperiments } from '../../core/proof/prove.js';
import { searchGaps } from '../../core/proof/search.js';
import { adviseOn } from '../../core/workspace/advice.js';
import { findCandidates } from '../../core/workspace/candidates.js';
import type { WorkspaceContext } from '../../core/workspace/context.js';
import { tryCandidates } from '../../core/workspace/trial.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { summarize } from '../../workflows/rules/proof.js';
import type { FoundCommand } from '../../workflows/schemas/commands.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import type { Proof } from '../../workflows/schemas/proof.js';
import type { ClientContext } from '../context.js';
import { withDraft, withWorkspaces } from '../draft-build.js';
import { InputError } from '../errors.js';
import type { StartOptions } from '../options.js';
import { printTime } from '../print-command.js';
import { flagLayer } from '../settings/layers.js';
import { gitEnvironment, userEnvironment } from '../settings/user.js';
import { copySubmodules } from '../start/contents.js';
import { locate } from '../start/repository.js';
import { openChange } from './open-change.js';

export interface VerifyOptions extends Pick<StartOptions, 'repo' | 'checks' | 'setup' | 'allow' | 'sandbox'> {
  /** A branch or commit. Without it, the checkout is verified with its uncommitted changes. */
  ref?: string;
  /** The change is what `ref` has added since it parted from this. By default it is the default branch. */
  base?: string;
  /** Accepts the loss of the tests whose names contain one of these. `*` stands for any text. */
  retire?: string[];
  /** Stops the commands. The call then rejects, and leaves nothing behind. */
  signal?: AbortSignal;
}

export interface VerifyResult extends Proof {
  /** The proof in one sentence. */
  summary: string;
  /** The commits that were compared. If `uncommitted` is set, the checkout's changes lay on top of the tip. */
  compared: { base: string; tip: string; uncommitted: boolean };
  checks: string[];
  /** The commands that fail anew or cannot run, each with the end of its output and what it probably lacks. */
  faults: { command: string; output: string; advice: string[] }[];
}

const LAST_LINES = 30;

const STEPS: Record<Step, string> = {
  base: 'Running the checks on the base.',
  tip: 'Running the checks with the change.',
  again: 'Running them again, to see whether a test is flaky.',
  broken: 'Running the tests with the changed source broken on purpose.',
  without: "Running the tests against the base's source.",
  files: 'Breaking the changed files one by one.',
  hunks: 'Undoing the change hunk by hunk.',
};

/** Proves any change, whoever wrote it. It needs no model and no stack, and changes nothing in the checkout. */
export async function verifyChange(context: ClientContext, options: VerifyOptions): Promise<VerifyResult> {
  const { installation, onProgress } = context;
  const { repo = '.', ref, base, retire = [], signal = new AbortController().signal, ...settingFlags } = options;
  const flags = flagLayer(settingFlags);
  if (retire.some((pattern) => !pattern.trim())) throw new InputError("--retire needs a part of a test's name.");
  const user = userEnvironment(installation);
  const gitEnv = gitEnvironment(installation, user);
  const place = await locate(repo, gitEnv);
  if (place.vacant)
    throw new InputError(`${place.location} is not a repository, so it has no change to verify. Name one with --repo.`);

  return withDraft(context, async ({ id, clonePath }) => {
    const { repository, clone, tip, head } = await openChange(context, { place, id, ref, base, clonePath, gitEnv });
    const changes = await clone.changes(repository.base, tip);
    if (changes.length === 0)
      onProgress('Nothing differs from the base. To verify the last commit, add --base HEAD~1.');
    // A change must not choose the checks that judge it.
    const settingsFromBase = changes.some(({ path }) => posix.basename(path) === 'nightyard.json');
    if (settingsFromBase)
      onProgress("The change includes nightyard.json, so the base's settings are used in its place.");
    const watchCommand = (started: StartedCommand) => printTime(started, onProgress);
    const given = { id, repository, clone, user, flags, signal, watchCommand, settingsFromBase };

    return withWorkspaces(context, given, async (onBase) => {
      const onStep = (step: Step) => onProgress(STEPS[step]);
      onStep('base');
      const { setup, checks, runs: baseRuns } = await tryBase(onBase, tip);
      const build = changes.some(({ isRepository }) => isRepository) ? await withSubmodulesOf(onBase, tip) : onBase;
      const retired = retire.map((pattern) => ({ pattern, reason: `--retire ${pattern}` }));
      const sides = { base: repository.base, tip };
      const change = await changeIn(new Workspace(build, 'proof'), { ...sides, setup, onStep });
      const runOnTip = (step: Step, commands: string[]) => {
        onStep(step);
        return runAll(change.experiments, commands);
      };
      const runs = changes.length === 0 ? baseRuns : await runOnTip('tip', checks);
      const runAgain = (commands: string[]) => runOnTip('again', commands);
      const comparison = await compareWithBase(clone, { ...sides, baseRuns, runs, runAgain, retired });
      const findings = await runExperiments(change, comparison);
      const proof = await searchGaps(change, comparison.runs, proofOf(comparison, findings));
      return {
        ...proof,
        summary: summarize(proof),
        compared: { base: repository.base, tip: head, uncommitted: tip !== head },
        checks: checks.map(build.mask),
        faults: await Promise.all(comparison.faults.map((run) => describeFault(build, run))),
      };
    });
  });
}

/** Finds the commands on the base, as a build would, and runs them there. */
async function tryBase(build: WorkspaceContext, tip: string) {
  const workspace = new Workspace(build, workspaceNames.baseChecks());
  const trial = await tryCandidates(workspace, await findCandidates(build), { recall: true });
  const list = (commands: FoundCommand[] = []) => commands.map(({ command }) => command);
  const [setup, checks] = [list(trial.commands.setup), list(trial.commands.checks)];
  const failedSetup = trial.setup.find(({ outcome }) => outcome !== 'passed');
  const runs = failedSetup ? [{ ...failedSetup, outcome: 'could-not-run' as const }] : trial.checks;

  // A change may bring a project's first dependency, another package manager, or its first tests.
  const onTip = await findCandidates({ ...build, repository: { ...build.repository, base: tip } });
  const keepsSetup = onTip.some((each) => isDeepStrictEqual(list(each.setup), setup));
  const hasTests = failedSetup !== undefined || trial.checks.some(runsTests);
  return {
    setup: keepsSetup && hasTests ? setup : list(onTip[0]?.setup),
    checks: hasTests ? checks : [...new Set([...checks, ...list(onTip[0]?.checks)])],
    runs,
  };
}

async function withSubmodulesOf(build: WorkspaceContext, tip: string): Promise<WorkspaceContext> {
  const { repository, clone } = build;
  const { location, remote } = repository;
  const atRoot = new Clone(clone.path, { ...repository, subdir: '' }, clone.env);
  const sourceOf = (path: string) => (remote ? null : posix.join(location, path, '.git'));
  const submodules = await copySubmodules(atRoot, tip, { location, sourceOf });
  return { ...build, repository: { ...repository, submodules } };
}

const describeFault = async (build: WorkspaceContext, run: CommandRun) => ({
  command: build.mask(run.command),
  output: run.output.trimEnd().split('\n').slice(-LAST_LINES).join('\n'),
  advice: await adviseOn(build, run, []),
});
