import type { BuildContext } from '../../../core/context/build-context.js';
import type { Comparison } from '../../../core/proof/against-base.js';
import { type Change, changeIn } from '../../../core/proof/change.js';
import { proofOf, runExperiments } from '../../../core/proof/prove.js';
import { hash } from '../../../core/system/hash.js';
import { Workspace } from '../../../core/workspace/workspace.js';
import { workspaceNames } from '../../../workflows/schemas/ids.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import { findSetup } from '../commands.js';

export interface ChangeToProve {
  base: string;
  tip: string;
  checksFrom: string | null;
  /** The workspace that holds the change. The experiments get one of their own beside it, which no agent has touched. */
  workspace: string;
}

export async function withExperiments<T>(
  build: BuildContext,
  { base, tip, checksFrom, workspace: beside }: ChangeToProve,
  work: (change: Change) => Promise<T>,
): Promise<T> {
  const workspace = new Workspace(build, workspaceNames.proofFor(beside));
  const result = await work(await changeIn(workspace, { base, tip, setup: await findSetup(build, checksFrom, tip) }));
  await workspace.remove();
  return result;
}

/**
 * Finds the level of a change whose checks have run. The experiments are remembered by trees and commands, so a build of
 * one task runs them at its gates, and not again at its verification.
 */
export async function prove(build: BuildContext, change: ChangeToProve, comparison: Comparison): Promise<Proof> {
  const withoutExperiments = proofOf(comparison);
  if (withoutExperiments.level !== 'passing') return withoutExperiments;
  const { clone, ledger, settings } = build;
  const trees = await Promise.all([change.base, change.tip].map((commit) => clone.readTreeId(commit)));
  const runs = comparison.runs.map(({ command, outcome, tests }) => [command, outcome, tests?.passed, tests?.failed]);
  const key = `experiments/${hash(JSON.stringify([trees, runs, settings.setup, settings.allow, settings.testReports]))}`;
  let findings = await ledger.content.get(build.id, 'experiments', key);
  if (!findings) {
    findings = await withExperiments(build, change, (opened) => runExperiments(opened, comparison));
    // A setup that has failed may work the next time.
    if (findings.silence !== 'cannot-run') await build.write('experiments', key, findings);
  }
  return proofOf(comparison, findings);
}
