import { posix } from 'node:path';
import type { BuildContext } from '../../core/context/build-context.js';
import { isSource } from '../../core/ecosystems/paths.js';
import type { CommandRun, Trial } from '../../core/ledger/evidence.js';
import { rememberCommands, withUsersCommands } from '../../core/workspace/candidates.js';
import { runProjectCommand } from '../../core/workspace/commands.js';
import { isUsable, tryCommands } from '../../core/workspace/trial.js';
import type { Workspace } from '../../core/workspace/workspace.js';

/** Text that no compiler or interpreter accepts. */
const BROKEN = '}{ ]( "this file is broken on purpose\n';
const INTERPRETER = /^((ba|da|z)?sh|source|\.|node|bun|tsx|python|perl|ruby|php|lua|tclsh|Rscript)[\d.]*$/;

export const listSource = async ({ clone, repository }: BuildContext): Promise<string[]> =>
  (await clone.list(repository.base, '', true)).filter(isSource);

/**
 * Tries the commands that the setup agent proposed. Returns their trial only if they can be believed: they pass on the
 * base, or fail with named tests, and they fail when the source is broken. They are then remembered for the repository.
 */
export async function tryProposal(workspace: Workspace): Promise<Trial | undefined> {
  const { build } = workspace;
  const proposal = await build.latest('proposed-commands');
  if (!proposal || proposal.checks.length === 0) return undefined;
  const source = `${proposal.sources[0] ?? 'the repository'}, read by an agent`;
  const found = (commands: string[]) => commands.map((command) => ({ command, source, byAgent: true }));
  const commands = { setup: found(proposal.setup), checks: found(proposal.checks), leftOut: [], services: [] };
  const trial = await tryCommands(workspace, withUsersCommands(build, commands));

  const ran =
    isUsable(trial) && trial.checks.every((run) => run.outcome === 'passed' || run.failures[0] || run.tests?.failed);
  const fault = !ran
    ? 'they do not run on the base'
    : !(await noticesBrokenSource(workspace, trial)) && 'they give the same result when the source is broken';
  if (fault) {
    const text = `An agent proposed other commands, but ${fault}: ${proposal.checks.join('; ')}`;
    return build.log('base/proposal-refused', { kind: 'setup-agent', text }).then(() => undefined);
  }
  await build.log('base/proposal', {
    kind: 'setup-agent',
    text: `An agent worked out the commands. ${proposal.summary}`,
  });
  // What an agent concludes from a model's work, such as the base of `--from`, must not steer other builds.
  if (build.repository.ownBase ?? !build.repository.root) await rememberCommands(build, commands, proposal.sources);
  return trial;
}

/** The files that a command runs, itself or with an interpreter. The files that it hands to a compiler are not among them. */
export const calledScripts = (command: string): string[] =>
  command.split(/[;&|()\n]/).flatMap((part) => {
    const words = part.split(/[\s'"]+/).filter((word) => word && !/^(-|\w+=)/.test(word));
    const [program = '', script = ''] = words.map((word) => posix.normalize(word));
    return (INTERPRETER.test(posix.basename(program)) ? script : program) || [];
  });

async function noticesBrokenSource(workspace: Workspace, { checks }: Trial): Promise<boolean> {
  const { build } = workspace;
  const { base } = build.repository;
  const text = 'The proposed checks now run with the source broken on purpose, and should fail.';
  await build.log('base/proposal-broken', { kind: 'setup-agent', text });
  // A script that a check calls is spared, or the check would fail whatever that script does.
  const called = checks.flatMap(({ command }) => calledScripts(command));
  await workspace.git.overwrite(
    (await listSource(build)).filter((path) => !called.includes(path)).map(build.clone.toRoot),
    BROKEN,
  );
  const resultOf = ({ outcome, failures, tests }: CommandRun) => JSON.stringify([outcome, failures, tests?.failed]);
  try {
    for (const before of checks) {
      const after = await runProjectCommand(workspace, before.command);
      if (resultOf(after) !== resultOf(before)) return true;
    }
    return false;
  } finally {
    await workspace.git.restore(base, base);
  }
}
