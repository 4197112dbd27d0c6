import type { BuildContext } from '../../core/context/build-context.js';
import type { Trial } from '../../core/ledger/evidence.js';
import { hash } from '../../core/system/hash.js';
import { adviseOn, servicesFor } from '../../core/workspace/advice.js';
import { findCandidates } from '../../core/workspace/candidates.js';
import { findObstacle, isUsable, tryCandidates } from '../../core/workspace/trial.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { HostActivities } from '../../workflows/ports.js';
import { USER_SOURCE } from '../../workflows/schemas/commands.js';
import { commandBlocked, FIX_SETUP } from './blocked.js';
import { listSource, tryProposal } from './proposal.js';

type Input = Parameters<HostActivities['checkBase']>[0] & { workspace: string };

/**
 * Finds the setup and the checks, and runs them on the base so that old failures are known. If they cannot run, an agent
 * may propose others, and after that a card opens.
 */
export async function checkBase(build: BuildContext, input: Input): ReturnType<HostActivities['checkBase']> {
  const { round, agent } = input;
  const workspace = new Workspace(build, input.workspace);
  // Nothing has changed since the trial that called for the agent, until a person has answered a card.
  const earlier = agent === 'asked' && round === 1 ? await build.latest('failed-trial') : undefined;
  let trial = earlier ?? (await tryCandidates(workspace, await findCandidates(build), { recall: true }));
  if (!isUsable(trial)) {
    if (agent === 'available' && (await canAgentHelp(build, trial))) {
      await build.write('failed-trial', 'failed-trial', trial);
      return 'ask-agent';
    }
    if (agent === 'asked' && !build.settings.checks) trial = (await tryProposal(workspace)) ?? trial;
  }
  await assertCanRun(build, trial, round);
  await recordTrial(build, trial);
  return trial.checks.length > 0;
}

/** An agent cannot widen the sandbox, must not replace what the user named, and has nothing to check in a new project. */
async function canAgentHelp(build: BuildContext, trial: Trial): Promise<boolean> {
  const obstacle = findObstacle(trial);
  if (build.settings.checks) return false;
  if (!obstacle) return (await listSource(build)).length > 0;
  const isUsers = trial.commands.setup.some((each) => each.source === USER_SOURCE && each.command === obstacle.command);
  return !isUsers && (await adviseOn(build, obstacle, servicesFor(trial, obstacle))).length === 0;
}

async function assertCanRun(build: BuildContext, trial: Trial, round: number): Promise<void> {
  const obstacle = findObstacle(trial);
  if (obstacle) {
    const [what, fix] = trial.setup.includes(obstacle)
      ? [`The setup \`${obstacle.command}\` failed`, FIX_SETUP]
      : [
          `The check \`${obstacle.command}\` cannot run on the base`,
          'Install what it lacks, or name other checks with --check.',
        ];
    const proposal = await build.latest('proposed-commands');
    const agentSays = proposal?.checks.length === 0 ? [`An agent looked into it: ${proposal.summary}`] : [];
    throw commandBlocked(what, obstacle, [
      ...agentSays,
      ...(await adviseOn(build, obstacle, servicesFor(trial, obstacle))),
      obstacle.passedLimit || obstacle.timedOut ? 'Then retry.' : fix,
    ]);
  }
  for (const run of trial.checks.filter(({ outcome }) => outcome === 'failed')) {
    const advice = await adviseOn(build, run, servicesFor(trial, run));
    if (advice.length === 0 || !(await shouldAsk(build, [run.command, ...advice], round))) continue;
    const what = `The check \`${run.command}\` fails on the base, perhaps because of the sandbox`;
    throw commandBlocked(what, run, [...advice, 'If it fails outside too, just retry.']);
  }
}

/** A failure that may be the sandbox's doing is asked about once. If the person just retries, it is an old failure. */
async function shouldAsk(build: BuildContext, question: string[], round: number): Promise<boolean> {
  const key = `base/doubt/${hash(question.join())}`;
  const askedIn = await build.ledger.content.get(build.id, 'text', key);
  if (askedIn === undefined) await build.write('text', key, `${round}`);
  return Number(askedIn ?? round) === round;
}

async function recordTrial(build: BuildContext, trial: Trial): Promise<void> {
  const { commands, checks, remembered } = trial;
  await build.write('base-commands', 'base-commands', commands);
  for (const { command, reason } of commands.leftOut)
    await build.log(`base/left-out/${hash(command)}`, {
      kind: 'left-out',
      text: `\`${command}\` is left out: ${reason}`,
    });
  await recordBaseRuns(build, trial);
  const names = checks.map(({ command }) => command).join('; ');
  const earlier = remembered ? ' (they passed on this base earlier, and were not run again)' : '';
  await build.log('base', { kind: 'checks', text: names ? `Checks: ${names}${earlier}` : 'The base has no checks.' });
}

export async function recordBaseRuns(build: BuildContext, { checks, remembered }: Trial): Promise<void> {
  const tree = await build.clone.readTreeId(build.repository.base);
  for (const run of checks) {
    await build.ledger.evidence.addCheckRun(build.id, { ...run, tree, fresh: !remembered });
    const text = `\`${run.command}\` already fails on the base.`;
    if (run.outcome === 'failed') await build.log(`base/${run.command}`, { kind: 'old-failure', text });
  }
}
