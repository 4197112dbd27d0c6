import type { BuildContext } from '../../core/context/build-context.js';
import type { CheckRun, CommandRun } from '../../core/ledger/evidence.js';
import { runProjectCommand } from '../../core/workspace/commands.js';
import { tryCommands } from '../../core/workspace/trial.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { recordBaseRuns } from './base.js';
import { ensureSetupAt } from './setup.js';

// The runs of the checks that the ledger holds, and the runs on an earlier commit that a change is compared with.

export type RecordedRun = CheckRun & CommandRun;

/** Runs one check and records it. */
export async function runAndRecord(
  workspace: Workspace,
  command: string,
  { tree, fresh, timeoutMs }: Pick<CheckRun, 'tree' | 'fresh'> & { timeoutMs?: number },
): Promise<RecordedRun> {
  const { ledger, id } = workspace.build;
  const ran = { ...(await runProjectCommand(workspace, command, timeoutMs)), tree, fresh };
  await ledger.evidence.addCheckRun(id, ran);
  return ran;
}

/** One run of each of these commands that has run on a commit or tree. A fresh run is preferred, and then a pass. */
export async function readRuns(build: BuildContext, treeish: string, commands: string[]): Promise<RecordedRun[]> {
  const all = await build.ledger.evidence.checkRuns(build.id, await build.clone.readTreeId(treeish));
  return commands.flatMap((command) => {
    const tried = all.filter((run) => run.command === command);
    // A run that could not start knows no tests, so comparing with it would hide every loss.
    const ran = tried.filter(({ outcome }) => outcome !== 'could-not-run');
    const own = ran.length > 0 ? ran : tried;
    const trusted = own.some(({ fresh }) => fresh) ? own.filter(({ fresh }) => fresh) : own;
    const run = trusted.findLast(({ outcome }) => outcome === 'passed') ?? trusted.at(-1);
    return run ? { ...run, tests: run.tests ?? null, refusedHosts: [] } : [];
  });
}

interface Earlier {
  commit: string;
  checksFrom: string | null;
  commands: string[];
}

/**
 * The runs on the commit that the files of a workspace are compared with. Any that are missing are made now. With
 * `fresh`, so are those that are only remembered from an earlier build, or that ran in an agent's workspace: they are not
 * enough to blame a change, since the date, a dependency or an ignored file may make the difference.
 */
export async function runsOnEarlier(
  { build, name }: Workspace,
  { commit, checksFrom, commands }: Earlier,
  { fresh }: { fresh: boolean },
): Promise<RecordedRun[]> {
  const known = await readRuns(build, commit, commands);
  if (known.length === commands.length && known.every((run) => run.fresh || !fresh)) return known;
  // A check that a later commit has brought would only fail there, and that must excuse nothing.
  if (!build.settings.checks && !(checksFrom && (await build.clone.contains(commit, checksFrom)))) return known;

  const workspace = new Workspace(build, workspaceNames.baseFor(name));
  const found = commit === build.repository.base && known.length === commands.length;
  const onBase = found ? await build.latest('base-commands') : undefined;
  if (onBase) await recordBaseRuns(build, await tryCommands(workspace, onBase));
  else if (!(await ensureSetupAt(await workspace.create(commit), commit, checksFrom))) {
    const tree = await build.clone.readTreeId(commit);
    // They all run, in order, since one may need what another has built.
    for (const command of commands) await runAndRecord(workspace, command, { tree, fresh: true });
  }
  await workspace.remove();
  return readRuns(build, commit, commands);
}
