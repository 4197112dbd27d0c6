import { BlockedError } from '../../core/system/errors.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { isAllowed } from '../../workflows/rules/allowed-paths.js';
import { isLongDiff } from '../../workflows/rules/ladder.js';
import { summarize } from '../../workflows/rules/proof.js';
import { describeChecks, describeFaults } from '../checks/describe.js';
import { proveCandidate } from '../checks/proof/candidate.js';
import { retirementsOf, settleRetirements } from '../checks/proof/retirements.js';
import { needsProof, runChecks } from '../checks/run.js';
import { ensureSetup } from '../checks/setup.js';
import type { Activity } from '../runtime/activity.js';
import { readCandidateFacts } from './candidate-facts.js';
import { CONFLICTED, findConflictMarkers } from './conflicts.js';
import { findFlags } from './flags.js';
import { failGate, listed } from './gate-failure.js';
import { passHooks } from './hooks.js';

const FIX_SETUP =
  'Nobody else will fix this, whoever caused it. If that takes a file outside your allowed paths, change it: it is let through if no other task holds it, unless the user chose the allowed paths.';

/** Runs the repository's hooks and checks on a submission. If they accept it, it is proven and becomes a candidate. */
export const runGates: Activity<'runGates'> = async (build, input, step) => {
  const { start, task, report, checksFrom } = input;
  const { clone } = build;
  const workspace = new Workspace(build, input.workspace);
  const sendBack = async (reason: string, tree = input.tree) => {
    await workspace.git.restore(start, tree);
    return failGate(build, input, reason);
  };

  await workspace.git.restore(start, input.tree);
  const isMerge = (await clone.readMessage(start)).startsWith(CONFLICTED);
  const marked = await findConflictMarkers(build, isMerge ? build.repository.base : start, input.tree);
  if (marked.length > 0) return failGate(build, input, `These files still hold conflict markers: ${listed(marked)}.`);
  // Hooks often run installed tools, so setup comes before them.
  const failedSetup = await ensureSetup(workspace, { start, tree: input.tree, checksFrom });
  if (failedSetup) {
    const failure = await describeChecks(build, [{ ...failedSetup, standing: 'new-failure' }]);
    return sendBack(`${failure}\n${FIX_SETUP}`);
  }

  const submitted = await build.read('report', report);
  const { commitSubject = '', summary, reply } = submitted;
  const hooked = await passHooks(workspace, step, { task, start, tree: input.tree, subject: commitSubject, summary });
  if ('reason' in hooked) return sendBack(hooked.reason);
  const { tree } = hooked;
  const changes = await clone.changes(start, tree);
  if (tree !== input.tree) {
    const own = new Set(await clone.changedPaths(start, input.tree));
    const added = changes.map(({ path }) => path).filter((path) => !own.has(path));
    // An implementer could neither keep these files nor stop the hooks from changing them.
    const { fixedPaths } = input;
    const barred = fixedPaths ? added.filter((path) => !isAllowed(fixedPaths, path)) : [];
    if (barred.length > 0 && !step.blockedBy.includes('hook-paths'))
      throw new BlockedError(
        `The repository's commit hooks also change ${listed(barred)}, outside the paths that you allowed task ${task}. Retry to let that through, or change the hooks first.`,
        { cause: 'hook-paths' },
      );
    if (added.length > 0 && barred.length === 0)
      return sendBack(
        `The repository's hooks also changed ${listed(added)}. Look at that, and list it in "files".`,
        tree,
      );
    if (changes.length === 0) return sendBack("The diff is empty once the repository's hooks have run.", tree);
  }

  const spec = await build.read('spec', input.spec);
  // The commit that a merge's task begins at may hold conflict markers, so the tip before the merge stands in for it.
  const against = isMerge ? await clone.run(['rev-parse', `${start}^`]) : start;
  const tests = { retired: retirementsOf(submitted), mayLoseTests: isMerge, excusesFlaky: true };
  const options = { against, fresh: false, narrower: spec.check, ...tests };
  const checked = await runChecks(workspace, { start, tree, checksFrom }, options);
  const faults = await describeFaults(build, checked);
  if (faults) return sendBack(faults, tree);
  await workspace.git.restore(start, tree);

  const commit = await clone.pinCommit(await clone.commit(tree, [start], hooked.message, { deliverable: false }));
  const retired = settleRetirements(tests.retired, spec, checked);
  const flags = [...(await findFlags(build, changes, { start, tree, checksFrom })), ...retired.flags];
  const submission = {
    task,
    spec,
    report: submitted,
    base: against,
    tip: commit,
    checksFrom,
    workspace: workspace.name,
  };
  const comparison = { ...checked.comparison, lost: retired.lost };
  const proven = needsProof(build) ? await proveCandidate(build, submission, comparison) : undefined;
  if (proven) await build.log(`${input.step}/proof`, { kind: 'proof', text: summarize(proven.evidence.proof), task });
  const { results: checks } = checked;
  const compared = { base: against, checksFrom, retired: retired.accepted, ...proven?.evidence };
  const evidence = { task, start, commit, summary, reply, flags, checks, report, ...compared };
  const facts = await readCandidateFacts(build, input, changes, tree);
  const candidate = {
    commit,
    ref: await build.write('candidate', input.step, evidence),
    ...facts,
    sensitive: flags.length > 0,
    oldFailures: checks.some(({ standing }) => standing === 'old-failure'),
    ...(proven && { lacksProof: proven.lacksProof, isLong: isLongDiff(facts.codeLines) }),
  };
  return { kind: 'passed', candidate, ...(proven?.wantsTest && { wantsTest: proven.wantsTest }) };
};
