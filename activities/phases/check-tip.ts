import type { BuildContext } from '../../core/context/build-context.js';
import { Workspace } from '../../core/workspace/workspace.js';
import { describeFaults, missingTests, newFailures } from '../checks/describe.js';
import { findLosses, readLanded } from '../checks/proof/landed.js';
import { proveTip } from '../checks/proof/tip.js';
import { needsProof, runChecks } from '../checks/run.js';
import type { Activity } from '../runtime/activity.js';
import { storeFinding } from './delivery.js';

/**
 * The commit that the build's own work is compared with. That is its base, until the target branch has been merged in:
 * other people's changes are not the build's to prove.
 */
async function findOwnBase({ clone, repository, record }: BuildContext, tip: string) {
  const { base } = repository;
  const merge = await clone.run(['rev-list', '--first-parent', '--merges', '-n1', `${base}..${tip}`]);
  const target = merge && (await clone.run(['rev-parse', `${merge}^2`]));
  const holdsBase = target !== '' && (await clone.contains(target, base));
  // A round begins at a pull request's head, which the target never holds.
  const isOwnBase = holdsBase || (target !== '' && record.input.merges !== undefined);
  return { against: isOwnBase ? target : base, mayLoseTests: target !== '' && !holdsBase };
}

/** Runs the checks on the tip in a fresh workspace, which is then left for the verifier, and proves the whole change. */
export const checkTip: Activity<'checkTip'> = async (build, { step, tip, checksFrom, onlyChecks, ...input }) => {
  const workspace = await new Workspace(build, input.workspace).create(tip);
  const tree = await build.clone.readTreeId(tip);
  const proves = needsProof(build) && !onlyChecks;
  const [{ against, mayLoseTests }, tasks] = await Promise.all([findOwnBase(build, tip), readLanded(build, tip)]);
  const options = {
    against,
    fresh: true,
    mayLoseTests: mayLoseTests || !proves,
    retired: tasks.flatMap(({ retired = [] }) => retired),
  };
  const found = await runChecks(workspace, { start: tip, tree, checksFrom }, options);
  const { results, comparison } = found;
  const lost = proves ? await findLosses(build, tip, comparison, tasks) : [];
  const checked = { ...found, comparison: { ...comparison, lost } };

  const failed = newFailures(results).map(({ command }) => `\`${command}\``);
  const title =
    failed.length > 0 || missingTests(checked).length === 0
      ? `Make ${failed.join(' and ')} pass in a fresh checkout`
      : 'Bring back the tests that no longer run in a fresh checkout';
  const faults = await describeFaults(build, checked);
  const change = { base: against, tip, checksFrom, workspace: input.workspace };
  return {
    ref: await build.write('tip-checks', step, { commit: tip, base: against, checks: results, checksFrom }),
    count: results.length,
    oldFailures: results.filter(({ standing }) => standing === 'old-failure').map(({ command }) => command),
    findings: faults ? [await storeFinding(build, step, title, [], faults, missingTests(checked))] : [],
    ...(proves && (await proveTip(build, step, change, checked.comparison, tasks))),
  };
};
