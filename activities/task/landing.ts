import { describeDecision } from '../../core/learning/decision-log.js';
import { describeFilterFaults, UNDO_FILTERED } from '../../core/workspace/refused-files.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { findChecks } from '../checks/commands.js';
import { describeFaults } from '../checks/describe.js';
import { runChecks } from '../checks/run.js';
import { findConflict, logDepartures } from '../planning/departures.js';
import type { Activity } from '../runtime/activity.js';
import { failGate } from './gate-failure.js';

const MOVED = 'Other work landed first, and your workspace now holds your change on top of it.';

/** Makes the commit that puts a candidate on the tip, merging and checking again if the tip has moved. It moves no branch. */
export const land: Activity<'land'> = async (build, input) => {
  const { tip, candidate, checksFrom, mergeTarget } = input;
  const { clone } = build;
  const fail = (reason: string) => failGate(build, input, reason);
  const { report, retired } = input.evidence ? await build.read('candidate', input.evidence) : {};
  const { departures = [] } = report ? await build.read('report', report) : {};
  const conflict = await findConflict(build, input.task, departures);
  if (conflict)
    return fail(
      `Another task has decided otherwise than you. Follow it, or submit your departure again to have it ruled on.\n${MOVED}\n${describeDecision(conflict.row)}`,
    );
  let tree = await clone.readTreeId(candidate);
  const [start = '', startTree] = (await clone.run(['rev-parse', `${candidate}^`, `${candidate}^^{tree}`])).split('\n');
  // A candidate that only retires tests has nothing to merge.
  if (!mergeTarget && tree === startTree) tree = await clone.readTreeId(tip);
  else if (!mergeTarget && start !== tip) {
    const workspace = await new Workspace(build, workspaceNames.landing()).create(tip);
    const { conflicts, tree: merged } = await workspace.git.combine(tip, candidate, 'pick');
    tree = merged;
    if (conflicts.length > 0)
      return fail(
        `There is a merge conflict in ${conflicts.join(', ')}.\n${MOVED} The conflicts are marked in the files.`,
      );
    if (tree === (await clone.readTreeId(tip))) return fail(`The diff is empty on the merged tree.\n${MOVED}`);
    const { check: narrower } = await build.read('spec', input.spec);
    const options = { against: tip, fresh: true, narrower, retired, excusesFlaky: true };
    const faults = await describeFaults(build, await runChecks(workspace, { start: tip, tree, checksFrom }, options));
    await workspace.remove();
    if (faults) return fail(`A check fails on the merged tree.\n${MOVED}\n${faults}`);
  }
  // A merge can bring a file and its filter's rule together, and plan documents have been through no snapshot.
  const filtered = await describeFilterFaults(build, mergeTarget ?? tip, tree);
  if (filtered) return fail(`${filtered}\n${UNDO_FILTERED}`);
  const parents = mergeTarget ? [tip, mergeTarget] : [tip];
  const message = await clone.readMessage(candidate);
  const commit = await clone.pinCommit(await clone.commit(tree, parents, message, { deliverable: true }));
  if (input.evidence) await build.write('landing', `landing/${commit}`, { commit, candidate: input.evidence });
  await logDepartures(build, input.task, departures);
  return { kind: 'landed', commit, hasChecks: (await findChecks(build, checksFrom, tree)).length > 0 };
};

/** Moves a task's workspace onto the tip, with its change applied and any conflicts marked. */
export const rebase: Activity<'rebase'> = async (build, { workspace, start, candidate }) => {
  await new Workspace(build, workspace).git.combine(start, candidate, 'pick');
};
