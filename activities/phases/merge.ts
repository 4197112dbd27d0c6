import { setTimeout as sleep } from 'node:timers/promises';
import type { BuildContext } from '../../core/context/build-context.js';
import { localMergeCommand, remoteMergeCommand } from '../../core/git/merge-command.js';
import { assertPresent } from '../../core/git/missing.js';
import { describeDropped, fetchTarget, findDropped, heldByTarget } from '../../core/git/target.js';
import { findStrayFiles } from '../../core/learning/proposals.js';
import { describeFilterFaults } from '../../core/workspace/refused-files.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { HostActivities, MergeOutcome } from '../../workflows/ports.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { describeChecks, newFailures } from '../checks/describe.js';
import { runChecks } from '../checks/run.js';
import type { Activity } from '../runtime/activity.js';
import { CONFLICTED } from '../task/conflicts.js';
import { push, storeFinding } from './delivery.js';

type MergeInput = Parameters<HostActivities['mergeIntoTarget']>[0];

const MAX_REFUSALS = 8;
const LOCK_WAIT_MS = 250;
/** What git says if another git is changing the index or the branch. */
const LOCKED = /\.lock'|cannot lock ref|failed to update ref/;

/** Fast-forwards the target branch to the tip; or, if the target has moved, makes and checks the merge that it needs first. */
export const mergeIntoTarget: Activity<'mergeIntoTarget'> = async (build, input) => {
  const { clone, repository } = build;
  const { step, tip, isLastTry } = input;
  const name = repository.target ?? '';
  // Only the user's own repository has the target's reflog.
  const history = repository.remote ? clone : build.checkout;
  const decline = (reason: string) => declineToMerge(build, tip, reason);

  // Another build may move the target first. So after a refusal, this looks at the target again.
  const refusals: { at: string; reason: string }[] = [];
  for (;;) {
    assertPresent(repository);
    const fetched = await fetchTarget(clone, repository.location, name);
    if ('problem' in fetched) return decline(await describeUnread(build, fetched.problem));
    const target = await clone.pinCommit(fetched.commit);
    if (await clone.contains(target, tip)) return { kind: 'merged' };
    const last = refusals.at(-1);
    if (last && (refusals.length >= MAX_REFUSALS || (last.at === target && !LOCKED.test(last.reason))))
      return decline(`Git would not move ${name}: ${last.reason}`);

    const dropped = await findDropped(history, await heldByTarget(history, repository, tip), target);
    if (dropped) return decline(`${describeDropped(name, dropped)} A merge would bring that commit back.`);
    if (!(await clone.contains(tip, target))) {
      if (!(await clone.tryRun(['merge-base', tip, target])).ok)
        return decline(`The branch ${name} no longer shares any history with the work.`);
      if (isLastTry) return decline(`${name} kept moving while its merges with this work were being checked.`);
      return mergeAndCheck(build, input, name, target);
    }

    // A filter may have been set up since the work landed, or an earlier release may have landed it.
    const unsafe = await declineIfFiltered(build, step, target, await clone.readTreeId(tip));
    if (unsafe) return unsafe;
    const strayFiles = await findStrayFiles(build, target, tip);
    if (strayFiles.length > 0) {
      const reason = `It changed files that the proposal was not classed for: ${strayFiles.join(', ')}.`;
      return { ...(await decline(reason)), strayFiles };
    }
    const reason = repository.remote
      ? await push(build, tip, name, target)
      : await build.checkout.fastForward(clone, tip, name, target);
    if (reason === null) return { kind: 'merged' };
    refusals.push({ at: target, reason });
    if (LOCKED.test(reason)) await sleep(refusals.length * LOCK_WAIT_MS, undefined, { signal: build.signal });
  }
};

export const mergeBase: Activity<'mergeBase'> = (build, input) =>
  mergeAndCheck(build, input, input.branch, input.commit);

/** Git would call the files that a partial clone has not downloaded a corruption. */
async function describeUnread({ repository, checkout }: BuildContext, problem: string): Promise<string> {
  const { remote, target, location } = repository;
  return !remote && (await checkout.resolveCommit(`refs/heads/${target}`)) && (await checkout.isPartial())
    ? `${target} has moved, and ${location} is a partial clone that lacks some files of its commits, so the merge could not be checked.`
    : `The branch ${target} could not be read: ${problem}`;
}

async function declineToMerge(build: BuildContext, tip: string, reason: string) {
  const { repository } = build;
  const offer = await (repository.remote
    ? remoteMergeCommand(build.clone, { repository, tip })
    : localMergeCommand(build.checkout, { repository, tip }));
  const advice = offer ? `\nTo ${offer.effect}: ${offer.command}` : '';
  return { kind: 'declined', reason: build.mask(reason + advice) } as const;
}

/** No command is offered, since merging by hand would bypass the filter too. */
async function declineIfFiltered(build: BuildContext, step: string, target: string, tree: string) {
  const filtered = await describeFilterFaults(build, target, tree);
  if (!filtered) return null;
  const reason = `The merge into ${build.repository.target} would bypass a git filter. ${filtered}`;
  await build.log(`${step}/unsafe`, { kind: 'unsafe-merge', text: reason });
  return { kind: 'declined', reason } as const;
}

async function mergeAndCheck(
  build: BuildContext,
  { step, tip, checksFrom }: MergeInput,
  name: string,
  target: string,
): Promise<MergeOutcome> {
  const { clone } = build;
  const branch = build.record.input.follows ? 'the pull request' : build.repository.branch;
  const workspace = await new Workspace(build, workspaceNames.merge()).create(tip);
  const { tree, conflicts } = await workspace.git.combine(tip, target, 'merge');
  const unsafe = await declineIfFiltered(build, step, target, tree);
  if (unsafe) return unsafe;
  const options = { against: tip, fresh: true, mayLoseTests: true };
  const checks =
    conflicts.length > 0 ? [] : (await runChecks(workspace, { start: tip, tree, checksFrom }, options)).results;
  if (conflicts.length === 0 && newFailures(checks).length === 0) {
    const message = `Merge ${name} into ${branch}\n\nNightyard-Build: ${build.id}\n`;
    const commit = await clone.pinCommit(await clone.commit(tree, [tip, target], message, { deliverable: true }));
    await build.write('tip-checks', step, { commit, checks });
    return { kind: 'advanced', commit, allPassed: checks.every(({ standing }) => standing === 'passed') };
  }
  const conflicted = await clone.commit(tree, [tip, target], `${CONFLICTED}\n`, { deliverable: false });
  await clone.pinCommit(conflicted);
  const detail =
    conflicts.length > 0
      ? `These files conflict, and are marked: ${conflicts.join(', ')}.`
      : await describeChecks(build, newFailures(checks));
  const moved = `${name} moved while this work was done, and the workspace holds the two merged. ${detail}`;
  const title = `Settle the merge with ${name}, keeping the intent of both sides`;
  return { kind: 'clash', conflicted, target, finding: await storeFinding(build, step, title, conflicts, moved) };
}
