import type { BuildContext } from '../../core/context/build-context.js';
import { isLockFile } from '../../core/ecosystems/paths.js';
import type { Documents } from '../../core/ledger/documents.js';
import type { Comparison } from '../../core/proof/against-base.js';
import { searchGaps } from '../../core/proof/search.js';
import { Workspace } from '../../core/workspace/workspace.js';
import type { TipChecks } from '../../workflows/ports.js';
import { isLongDiff } from '../../workflows/rules/ladder.js';
import { summarize } from '../../workflows/rules/proof.js';
import type { Proof } from '../../workflows/schemas/proof.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { findChecks } from '../checks/commands.js';
import { describeFaults, missingTests, newFailures } from '../checks/describe.js';
import { readRuns } from '../checks/earlier-runs.js';
import { listFlaky, needsProof, runChecks } from '../checks/run.js';
import { storeFinding } from '../phases/delivery.js';
import type { Activity } from '../runtime/activity.js';
import { retirementsOf } from './candidate.js';
import { explainLosses, gatherCriteria, type Landed, readLanded } from './landed.js';
import { type ChangeToProve, prove, withExperiments } from './prove.js';

const MOST_IN_HISTORY = 50;

export const proofKey = (checks: string): string => `${checks}/proof`;

/**
 * The commit that the build's own work is compared with. That is its base, until the target branch has been merged in:
 * other people's changes are not the build's to prove.
 */
async function findOwnBase({ clone, repository }: BuildContext, tip: string) {
  const { base } = repository;
  const merge = await clone.run(['rev-list', '--first-parent', '--merges', '-n1', `${base}..${tip}`]);
  const target = merge && (await clone.run(['rev-parse', `${merge}^2`]));
  const holdsBase = target !== '' && (await clone.contains(target, base));
  return { against: holdsBase ? target : base, mayLoseTests: target !== '' && !holdsBase };
}

/** Runs the checks on the tip in a fresh workspace, which is then left for the verifier, and proves the whole change. */
export const checkTip: Activity<'checkTip'> = async (build, { step, tip, checksFrom, onlyChecks, ...input }) => {
  const workspace = await new Workspace(build, input.workspace).create(tip);
  const tree = await build.clone.readTreeId(tip);
  const proves = needsProof(build) && !onlyChecks;
  const [{ against, mayLoseTests }, tasks] = await Promise.all([findOwnBase(build, tip), readLanded(build, tip)]);
  const reports = await Promise.all(tasks.flatMap(({ report }) => (report ? build.read('report', report) : [])));
  const options = {
    against,
    fresh: true,
    mayLoseTests: mayLoseTests || !proves,
    retired: reports.flatMap(retirementsOf),
  };
  const { results, comparison: found } = await runChecks(workspace, { start: tip, tree, checksFrom }, options);
  const checked = { results, comparison: { ...found, lost: explainLosses(found, tasks) } };

  const failed = newFailures(results).map(({ command }) => `\`${command}\``);
  const title =
    failed.length > 0 || missingTests(checked).length === 0
      ? `Make ${failed.join(' and ')} pass in a fresh checkout`
      : 'Bring back the tests that no longer run in a fresh checkout';
  const faults = await describeFaults(build, checked);
  const change = { base: against, tip, checksFrom, workspace: input.workspace };
  return {
    ref: await build.write('tip-checks', step, { commit: tip, checks: results, checksFrom }),
    count: results.length,
    oldFailures: results.filter(({ standing }) => standing === 'old-failure').map(({ command }) => command),
    findings: faults ? [await storeFinding(build, step, title, [], faults)] : [],
    ...(proves && (await proveTip(build, step, change, checked.comparison, tasks))),
  };
};

async function proveTip(
  build: BuildContext,
  step: string,
  change: ChangeToProve,
  comparison: Comparison,
  tasks: Landed[],
): Promise<Pick<TipChecks, 'proof' | 'unproven' | 'isLong'>> {
  const { clone, settings } = build;
  const found = await prove(build, change, { ...comparison, flaky: await listFlaky(build) });
  const untestable = tasks.flatMap(({ proof }) => proof?.untestable ?? []);
  const proof = build.maskIn({ ...found, criteria: gatherCriteria(comparison, tasks), untestable });
  await build.write('proof', proofKey(step), { commit: change.tip, base: change.base, proof });
  await build.log(proofKey(step), { kind: 'proof', text: summarize(proof) });

  const changes = (await clone.changes(change.base, change.tip)).filter(({ path }) => !isLockFile(path));
  const userNamedChecks = settings.checks !== undefined && !settings.checksWereDetected;
  const withholds = proof.level === 'unproven' && !userNamedChecks && comparison.runs.length > 0;
  return {
    proof: forHistory(proof),
    isLong: isLongDiff(changes.reduce((sum, { lines }) => sum + (lines ?? 0), 0)),
    ...(withholds && { unproven: summarize(proof) }),
  };
}

/** Completes the proof that `checkTip` has stored, with the files and lines that the tests miss. */
export const searchProof: Activity<'searchProof'> = async (build, { checks, checksFrom, workspace }) => {
  const stored = await build.read('proof', proofKey(checks));
  const { base, commit: tip } = stored;
  const runs = await readRuns(build, tip, await findChecks(build, checksFrom, tip));
  const search = withExperiments(build, { base, tip, checksFrom, workspace }, (change) =>
    searchGaps(change, runs, stored.proof),
  );
  const completed: Documents['proof'] = { ...stored, proof: build.maskIn(await search) };
  await build.write('proof', proofKey(checks), completed);
  return forHistory(completed.proof);
};

/** Temporal's history holds only small results, so a long list or text is cut there. */
const forHistory = (proof: Proof): Proof =>
  JSON.parse(JSON.stringify(proof), (key, value: unknown) => {
    if (Array.isArray(value)) return value.slice(0, key === 'tests' ? 5 : MOST_IN_HISTORY);
    return typeof value === 'string' ? truncate(value, 200) : value;
  });
