import type { StartedCommand } from '../core/context/record-command.js';
import { Checkout } from '../core/git/checkout.js';
import type { CommandRun, Trial } from '../core/ledger/evidence.js';
import type { PassedLimit } from '../core/system/limits.js';
import { adviseOn, servicesFor } from '../core/workspace/advice.js';
import { findCandidates } from '../core/workspace/candidates.js';
import type { WorkspaceContext } from '../core/workspace/context.js';
import { isUsable, tryCandidates } from '../core/workspace/trial.js';
import { Workspace } from '../core/workspace/workspace.js';
import type { FoundCommand, ProjectCommands, TestCounts } from '../workflows/schemas/commands.js';
import { workspaceNames } from '../workflows/schemas/ids.js';
import type { ClientContext } from './context.js';
import { withDraft, withWorkspaces } from './draft-build.js';
import { InputError } from './errors.js';
import type { StartOptions } from './options.js';
import { printCommand } from './print-command.js';
import { flagLayer } from './settings/layers.js';
import { saveCommands } from './settings/save-commands.js';
import { gitEnvironment, userEnvironment } from './settings/user.js';
import { locate, openRepository } from './start/repository.js';

export interface InitOptions extends Pick<StartOptions, 'repo' | 'checks' | 'setup' | 'allow' | 'sandbox'> {
  /** Saves the commands in the project's `nightyard.json`, if they can all run. */
  write?: boolean;
  /** Stops the commands. The call then rejects, and leaves nothing behind. */
  signal?: AbortSignal;
}

export interface InitCommand {
  command: string;
  source: string;
  state: 'passed' | 'failed' | 'cannot-run';
  seconds: number;
  /** Set if the command was stopped at a limit. Its state is then `cannot-run`. */
  stoppedBy?: PassedLimit['kind'];
}

export interface InitResult {
  setup: InitCommand[];
  checks: (InitCommand & { tests: TestCounts | null })[];
  leftOut: ProjectCommands['leftOut'];
  /** Whether a build could use these commands: there is a check, and every check could run. */
  usable: boolean;
  /** What the commands that failed probably lack. */
  advice: string[];
  /** The file in which the commands were saved. */
  written: string | null;
}

/** Finds a repository's setup and checks as a build would, and runs them in the sandbox. It needs no model and no stack. */
export async function initRepository(context: ClientContext, options: InitOptions): Promise<InitResult> {
  const { installation, onProgress } = context;
  const { repo = '.', write, signal = new AbortController().signal, ...settingFlags } = options;
  const flags = flagLayer(settingFlags);
  const user = userEnvironment(installation);
  const gitEnv = gitEnvironment(installation, user);
  const place = await locate(repo, gitEnv);
  if (place.vacant)
    throw new InputError(`${place.location} is not a repository yet, so it has no checks. Name one with --repo.`);
  if (write && place.remote)
    throw new InputError('--write saves a file in a checkout, but --repo is a URL. Clone the repository first.');

  return withDraft(context, async ({ id, clonePath }) => {
    const start = { place, id, base: undefined, clonePath, gitEnv, onlyReads: true };
    const { repository, clone } = await openRepository(context, start);
    if (!place.remote && (await new Checkout(place.location, gitEnv).isDirty()))
      onProgress('Your checkout has uncommitted changes. The checks run without them, as they would in a build.');
    const watchCommand = (started: StartedCommand) => printCommand(started, onProgress);
    const given = { id, repository, clone, user, flags, signal, watchCommand, detectsAgain: write };
    return withWorkspaces(context, given, async (build) => {
      const candidates = await findCandidates(build);
      const trial = await tryCandidates(new Workspace(build, workspaceNames.baseChecks()), candidates);
      const written = write && isUsable(trial) ? await saveCommands(build, trial.commands, candidates) : null;
      return { ...describeTrial(trial), advice: await adviseOnTrial(build, trial), written };
    });
  });
}

const STATES = { passed: 'passed', failed: 'failed', 'could-not-run': 'cannot-run' } as const;

function describeTrial(trial: Trial) {
  // A command that has no run comes after a setup that failed.
  const describe = ({ command, source }: FoundCommand, run: CommandRun | undefined): InitCommand => ({
    command,
    source,
    state: STATES[run?.outcome ?? 'could-not-run'],
    seconds: Math.round((run?.durationMs ?? 0) / 100) / 10,
    ...(run?.passedLimit && { stoppedBy: run.passedLimit.kind }),
  });
  const { setup, checks, leftOut } = trial.commands;
  return {
    setup: setup.map((each, index) => describe(each, trial.setup[index])),
    checks: checks.map((each, index) => ({
      ...describe(each, trial.checks[index]),
      tests: trial.checks[index]?.tests ?? null,
    })),
    leftOut,
    usable: isUsable(trial),
  };
}

async function adviseOnTrial(build: WorkspaceContext, trial: Trial): Promise<string[]> {
  const failed = [...trial.setup, ...trial.checks].filter(({ outcome }) => outcome !== 'passed');
  return [...new Set((await Promise.all(failed.map((run) => adviseOn(build, run, servicesFor(trial, run))))).flat())];
}
