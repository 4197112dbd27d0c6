import type { BuildContext } from '../../../core/context/build-context.js';
import type { CandidateEvidence } from '../../../core/ledger/documents.js';
import type { Comparison } from '../../../core/proof/against-base.js';
import { namedTestsOf, nameOf, thatRan } from '../../../core/proof/compare.js';
import { compareTests } from '../../../core/proof/lost-tests.js';
import { reasonForLoss } from '../../../core/proof/retire.js';
import type { Proof } from '../../../workflows/schemas/proof.js';
import { readRuns } from '../earlier-runs.js';
import { passedTests } from './criteria.js';

// A build's proof compares its two ends. What the tasks in between did to the tests comes from their own proofs.

export type Landed = Pick<CandidateEvidence, 'commit' | 'proof' | 'added' | 'renamed' | 'retired'>;

/** The evidence of the tasks that a tip holds, in the order in which they landed. */
export async function readLanded(build: BuildContext, tip: string): Promise<Landed[]> {
  const commits = await build.clone.run([
    'rev-list',
    '--first-parent',
    '--reverse',
    `${build.repository.base}..${tip}`,
  ]);
  const landings = new Map(
    (await build.ledger.content.all(build.id, 'landing')).map(({ body }) => [body.commit, body]),
  );
  const refs = commits.split('\n').flatMap((commit) => landings.get(commit)?.candidate ?? []);
  return Promise.all(refs.map((ref) => build.read('candidate', ref)));
}

/** What these tasks have made of a test: its latest name, and the reason if one of them retired it. */
function follow(test: string, tasks: Landed[]): { name: string; reason: string | null } {
  let name = test;
  for (const { retired = [], renamed = [] } of tasks) {
    const reason = reasonForLoss(name, retired);
    if (reason) return { name, reason };
    name = renamed.find(({ was }) => was === name)?.now ?? name;
  }
  return { name, reason: null };
}

/** A test that has changed a little in each of several tasks may be past recognising, but it is not lost. */
export function explainLosses({ lost, runs }: Pick<Comparison, 'lost' | 'runs'>, tasks: Landed[]): Proof['lost'] {
  const passing = new Set(passedTests(runs).map(nameOf));
  return lost.flatMap(({ test, reason }) => {
    const fate = follow(test, tasks);
    return fate.name !== test && passing.has(fate.name) ? [] : { test, reason: reason ?? fate.reason };
  });
}

/** The tests that a task added, and that the tip does not run. */
async function findLostSince(build: BuildContext, tip: string, { runs }: Comparison, { commit, added = [] }: Landed) {
  const ran = new Set(thatRan(runs.flatMap(namedTestsOf)).map(nameOf));
  const absent = new Set(added.filter((name) => !ran.has(name)));
  const lost: string[] = [];
  for (const onTip of absent.size > 0 ? runs : []) {
    const [earlier] = await readRuns(build, commit, [onTip.command]);
    lost.push(...(await compareTests(build.clone, { base: commit, tip }, earlier, onTip)).lost);
  }
  return lost.filter((name) => absent.has(name));
}

/**
 * The tests that the build has lost: those of its base, and those that its own tasks added. The gates of a later task do
 * not see such a loss if they ran a narrower check, or if the task settled a merge.
 */
export async function findLosses(
  build: BuildContext,
  tip: string,
  comparison: Comparison,
  tasks: Landed[],
): Promise<Proof['lost']> {
  const { runs, faults } = comparison;
  const losses = explainLosses(comparison, tasks);
  // A run that fails may have been cut short.
  for (const [index, task] of faults.length > 0 ? [] : tasks.entries()) {
    const lost = (await findLostSince(build, tip, comparison, task)).map((test) => ({ test, reason: null }));
    const others = explainLosses({ lost, runs }, tasks.slice(index + 1));
    losses.push(...others.filter(({ test }) => !losses.some((each) => each.test === test)));
  }
  return losses;
}

/** The criteria of all the tasks, each with those of its tests that still pass. */
export function gatherCriteria({ runs }: Pick<Comparison, 'runs'>, tasks: Landed[]): Proof['criteria'] {
  const passing = new Set(passedTests(runs).map(nameOf));
  return tasks.flatMap(({ proof }, index) =>
    (proof?.criteria ?? []).map(({ text, tests }) => ({
      text,
      tests: tests.map((test) => follow(test, tasks.slice(index + 1)).name).filter((name) => passing.has(name)),
    })),
  );
}
