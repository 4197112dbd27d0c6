import type { BuildContext } from '../../../core/context/build-context.js';
import { isLockFile } from '../../../core/ecosystems/paths.js';
import type { Documents } from '../../../core/ledger/documents.js';
import type { Comparison } from '../../../core/proof/against-base.js';
import { searchGaps } from '../../../core/proof/search.js';
import type { TipChecks } from '../../../workflows/ports.js';
import { isLongDiff } from '../../../workflows/rules/ladder.js';
import { shortenProof, summarize } from '../../../workflows/rules/proof.js';
import type { Activity } from '../../runtime/activity.js';
import { findChecks } from '../commands.js';
import { readRuns } from '../earlier-runs.js';
import { listFlaky } from '../run.js';
import { gatherCriteria, type Landed } from './landed.js';
import { type ChangeToProve, prove, withExperiments } from './prove.js';

/** Temporal's history holds only small results, so a proof's lists are cut there. */
const MOST_IN_HISTORY = 50;

export const proofKey = (checks: string): string => `${checks}/proof`;

/** Proves a build's whole change, and stores the proof under the step that checked the tip. */
export async function proveTip(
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
  const changes = (await clone.changes(change.base, change.tip)).filter(({ path }) => !isLockFile(path));
  const total = (field: 'lines' | 'removed') => changes.reduce((sum, each) => sum + (each[field] ?? 0), 0);
  const size = { files: changes.length, lines: total('lines'), removed: total('removed') };
  await build.write('proof', proofKey(step), { commit: change.tip, base: change.base, proof, size });
  await build.log(proofKey(step), { kind: 'proof', text: summarize(proof) });

  const userNamedChecks = settings.checks !== undefined && !settings.checksWereDetected;
  const withholds = proof.level === 'unproven' && !userNamedChecks && comparison.runs.length > 0;
  return {
    proof: shortenProof(proof, MOST_IN_HISTORY),
    isLong: isLongDiff(size.lines),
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
  return shortenProof(completed.proof, MOST_IN_HISTORY);
};
