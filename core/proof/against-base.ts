import type { Proof, Retirement } from '../../workflows/schemas/proof.js';
import type { Clone } from '../git/clone.js';
import type { CommandRun } from '../ledger/evidence.js';
import { failuresOf, findFlaky, findNewFailures, namedTestsOf, nameOf, subtractNames } from './compare.js';
import { findNewFindings } from './linter-findings.js';
import { compareTests, type TestChanges } from './lost-tests.js';
import { reasonForLoss } from './retire.js';

/** One run of a check on the tip, compared with its run on the base. */
export interface CheckComparison extends TestChanges {
  run: CommandRun;
  newFailures: string[];
}

/** How all the checks fare on the tip, compared with the base. */
export interface Comparison
  extends Pick<Proof, 'lost' | 'newFailures' | 'oldFailures' | 'flaky'>,
    Pick<TestChanges, 'added' | 'renamed'> {
  baseRuns: CommandRun[];
  /** The runs on the tip. Of two runs of a check, it has the better. */
  runs: CommandRun[];
  /** Those of them that show a new failure, or that could not run. */
  faults: CommandRun[];
}

export interface Sides {
  /** Each is a commit or a tree. */
  base: string;
  tip: string;
  /** A check that has no run here is taken to be new. */
  baseRuns: CommandRun[];
  runs: CommandRun[];
  /** Runs these checks on the tip a second time. */
  runAgain(commands: string[]): Promise<CommandRun[]>;
  /** Is called before the tip is blamed for anything. It returns runs on the base that can be trusted for that. */
  confirmBase?(): Promise<CommandRun[]>;
  /** A check that runs only some of the tests of another. It is compared with that one, and can lose no test. */
  narrower?: { command: string; of: string } | undefined;
  retired?: Retirement[];
  /** Tests that are known to be flaky. Their failures do not count, but they may no more go missing than any other. */
  flaky?: string[];
}

const listTests = ({ run }: CheckComparison) => JSON.stringify(namedTestsOf(run).map(nameOf).sort());

/** What two runs on the same files agree on. The rest is flaky. */
export function reconcile(one: CheckComparison, other: CheckComparison): CheckComparison & { flaky: string[] } {
  const bothFail = one.newFailures.length > 0 && other.newFailures.length > 0;
  // If the names differ too, the same failure may go by two of them.
  if (bothFail && listTests(one) !== listTests(other)) return { ...other, flaky: [] };
  const newFailures = one.newFailures.filter((name) => other.newFailures.includes(name));
  const isFirstBetter = (one.newFailures.length - other.newFailures.length || one.lost.length - other.lost.length) <= 0;
  const [better, worse] = isFirstBetter ? [one, other] : [other, one];
  const ranOnce = worse.newFailures.length === 0 ? subtractNames(worse.lost, better.lost) : [];
  return { ...better, newFailures, flaky: [...findFlaky(one.run, other.run), ...ranOnce] };
}

/** Compares the checks' runs, test by test. One that fails anew or has lost a test runs again, in case a test is flaky. */
export async function compareWithBase(clone: Clone, sides: Sides): Promise<Comparison> {
  const { narrower, retired = [], flaky: known = [] } = sides;
  let { baseRuns } = sides;
  const counts = (name: string) => !known.includes(name);
  const compare = async (run: CommandRun): Promise<CheckComparison> => {
    const isNarrower = run.command === narrower?.command;
    const onBase = baseRuns.find(({ command }) => command === (isNarrower ? narrower.of : run.command));
    const { lost, added, renamed } = await compareTests(clone, sides, onBase, run);
    const failures = findNewFailures(onBase, run, renamed);
    // A narrower check may look at other things than the one that it stands for.
    const newFailures = (failures.length > 0 || isNarrower ? failures : findNewFindings(onBase, run)).filter(counts);
    return { run, lost: isNarrower ? [] : lost, added, renamed, newFailures };
  };
  const isSuspect = ({ run, newFailures, lost }: CheckComparison) =>
    run.outcome !== 'could-not-run' && (newFailures.length > 0 || lost.some((test) => !reasonForLoss(test, retired)));

  let first = await Promise.all(sides.runs.map(compare));
  if (sides.confirmBase && first.some(isSuspect)) {
    baseRuns = await sides.confirmBase();
    first = await Promise.all(sides.runs.map(compare));
  }
  // The checks before a suspect may build what it runs, so they run again too.
  const repeated = first.slice(0, first.findLastIndex(isSuspect) + 1).map(({ run }) => run.command);
  const second = repeated.length > 0 ? await sides.runAgain(repeated) : [];
  const all = await Promise.all(
    first.map(async (one) => {
      const again = isSuspect(one) && second.find(({ command }) => command === one.run.command);
      return reconcile(one, again ? await compare(again) : one);
    }),
  );

  const newFailures = all.flatMap((each) => each.newFailures);
  const flaky = [...known, ...all.flatMap((each) => each.flaky)];
  const runs = all.map(({ run }) => run);
  // A new failure may have cut a run short, so the tests that it lacks are not known to be lost.
  const lost = all.flatMap((each) => (each.newFailures.length > 0 ? [] : each.lost));
  return {
    baseRuns,
    runs,
    added: all.flatMap(({ added }) => added),
    renamed: new Map(all.flatMap(({ renamed }) => [...renamed])),
    faults: runs.filter(({ outcome }, index) => outcome === 'could-not-run' || all[index]?.newFailures[0]),
    lost: lost.map((test) => ({ test, reason: reasonForLoss(test, retired) })),
    newFailures: [...new Set(newFailures)],
    oldFailures: [...new Set(subtractNames(runs.flatMap(failuresOf), [...newFailures, ...flaky]))],
    flaky: [...new Set(flaky)],
  };
}
