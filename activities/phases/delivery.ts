import type { BuildContext } from '../../core/context/build-context.js';
import { findStrayFiles } from '../../core/learning/proposals.js';
import { quoteIfNeeded } from '../../core/system/command.js';
import { describeFilterFaults } from '../../core/workspace/refused-files.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { workspaceNames } from '../../workflows/schemas/ids.js';
import { describeChecks, newFailures, runChecks } from '../checks/run.js';
import type { Activity } from '../runtime/activity.js';
import { CONFLICTED } from '../task/gates.js';

/** Returns why the remote refused, or null. */
async function push({ clone, repository }: BuildContext, tip: string, branch: string): Promise<string | null> {
  const refspec = `${tip}:refs/heads/${branch}`;
  const { ok, stderr } = await clone.tryRun(['push', '--quiet', '--', repository.location, refspec]);
  return ok ? null : stderr;
}

export const publish: Activity<'publish'> = async (build, { tip }) => {
  const { clone, repository } = build;
  const { branch, remote } = repository;
  await clone.pinCommit(tip);
  const reason = remote ? await push(build, tip, branch) : await build.checkout.receiveBranch(clone, tip, branch);
  if (reason === null) return null;
  const fix = remote
    ? 'Check that you may push there and that nobody has moved the branch, then retry.'
    : 'If it is checked out, switch to another branch; if you have moved it, rename it. Then retry.';
  return build.mask(`The branch ${branch} could not be moved to ${tip.slice(0, 7)}:\n${reason}\n${fix}`);
};

async function storeFinding(build: BuildContext, step: string, title: string, files: string[], detail: string) {
  const spec = { brief: `${title}.\n${detail}`, acceptance: [`${title}.`, 'No test or check is weakened.'] };
  return { title, files, spec: await build.write('spec', `${step}/fix`, spec) };
}

/** Runs the checks on the tip in a fresh workspace, which is then left for the verifier. */
export const checkTip: Activity<'checkTip'> = async (build, { step, tip, checksFrom, ...input }) => {
  const workspace = await new Workspace(build, input.workspace).create(tip);
  const tree = await build.clone.readTreeId(tip);
  const checks = await runChecks(workspace, { start: tip, tree, checksFrom }, { fresh: true });
  const failures = newFailures(checks);
  const title = `Make ${failures.map(({ command }) => `\`${command}\``).join(' and ')} pass in a fresh checkout`;
  return {
    ref: await build.write('tip-checks', step, { commit: tip, checks }),
    count: checks.length,
    oldFailures: checks.filter(({ standing }) => standing === 'old-failure').map(({ command }) => command),
    findings:
      failures.length > 0 ? [await storeFinding(build, step, title, [], await describeChecks(build, failures))] : [],
  };
};

/** Fast-forwards the target branch to the tip; or, if the target has moved, makes and checks the merge that it needs first. */
export const mergeIntoTarget: Activity<'mergeIntoTarget'> = async (build, { step, tip, checksFrom }) => {
  const { clone, repository } = build;
  const { location, remote, branch } = repository;
  const name = repository.target ?? '';
  const command = remote ? `git merge origin/${branch}` : `git -C ${quoteIfNeeded(location)} merge ${branch}`;
  const decline = (reason: string) =>
    ({ kind: 'declined', reason: build.mask(`${reason}\nTo merge it yourself: ${command}`) }) as const;

  const refspec = `+refs/heads/${name}:refs/nightyard/target`;
  const fetched = await clone.tryRun(['fetch', '--quiet', '--no-tags', '--update-shallow', '--', location, refspec]);
  if (!fetched.ok) return decline(`The branch ${name} could not be read: ${fetched.stderr}`);
  const target = await clone.pinCommit(await clone.run(['rev-parse', 'refs/nightyard/target']));
  if (await clone.contains(target, tip)) return { kind: 'merged' };
  if (await clone.contains(tip, target)) {
    const strays = await findStrayFiles(build, target, tip);
    if (strays.length > 0)
      return {
        ...decline(`It changed files that the proposal was not classed for: ${strays.join(', ')}.`),
        strayFiles: strays,
      };
    const reason = remote ? await push(build, tip, name) : await build.checkout.fastForward(clone, tip, name);
    return reason === null ? { kind: 'merged' } : decline(`Git would not move ${name}: ${reason}`);
  }
  if (!(await clone.tryRun(['merge-base', tip, target])).ok)
    return decline(`The branch ${name} no longer shares any history with the work.`);

  const workspace = await new Workspace(build, workspaceNames.merge()).create(tip);
  const { tree, conflicts } = await workspace.git.combine(tip, target, 'merge');
  // No command is offered, since merging by hand would bypass the filter too.
  const filtered = await describeFilterFaults(build, target, tree);
  if (filtered) return { kind: 'declined', reason: `The merge into ${name} would bypass a git filter. ${filtered}` };
  const checks =
    conflicts.length > 0 ? [] : await runChecks(workspace, { start: tip, tree, checksFrom }, { fresh: true });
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
};

export const describeRevision: Activity<'describeRevision'> = (build, { step, note }) =>
  build.write('spec', step, {
    brief: `The user looked at the result, and asks for this change:\n${note}`,
    acceptance: [note],
  });
