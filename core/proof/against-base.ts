import type { TestCase } from '../../workflows/schemas/commands.js';
import type { Clone } from '../git/clone.js';
import type { CommandRun } from '../ledger/evidence.js';
import type { Change } from './change.js';
import { runAll } from './checks.js';
import { failuresOf, findFlaky, findNewFailures, nameOf, subtractNames } from './compare.js';
import type { Experiments } from './experiments.js';
import { reasonForLoss } from './level.js';
import { compareTests } from './lost-tests.js';

/** One run of a check on the tip, compared with its run on the base. */
export interface Comparison {
  run: CommandRun;
  newFailures: string[];
  lost: string[];
  added: TestCase[];
}

const listTests = ({ run }: Comparison) => JSON.stringify(run.testCases?.map(nameOf).sort());

/** What two runs on the same files agree on. The rest is flaky. */
export function reconcile(one: Comparison, other: Comparison): Comparison & { flaky: string[] } {
  const bothFail = one.newFailures.length > 0 && other.newFailures.length > 0;
  // If the names differ too, the same failure may go by two of them.
  if (bothFail && listTests(one) !== listTests(other)) return { ...other, flaky: [] };
  const newFailures = one.newFailures.filter((name) => other.newFailures.includes(name));
  const isFirstBetter = (one.newFailures.length - other.newFailures.length || one.lost.length - other.lost.length) <= 0;
  const [better, worse] = isFirstBetter ? [one, other] : [other, one];
  const ranOnce = worse.newFailures.length === 0 ? subtractNames(worse.lost, better.lost) : [];
  return { ...better, newFailures, flaky: [...findFlaky(one.run, other.run), ...ranOnce] };
}

/** Runs the checks on the tip. One that fails anew or has lost a test runs twice, in case a test is flaky. */
export async function compareWithBase(clone: Clone, change: Change, baseRuns: CommandRun[], experiments: Experiments) {
  const { retired = [], onStep } = change;
  const compare = async (run: CommandRun): Promise<Comparison> => {
    const onBase = baseRuns.find(({ command }) => command === run.command);
    const { lost, added, renamed } = await compareTests(clone, change, onBase, run);
    return { run, lost, added, newFailures: findNewFailures(onBase, run, renamed) };
  };
  const isSame = (await clone.readTreeId(change.base)) === (await clone.readTreeId(change.tip));
  const known = change.known?.tip ?? (isSame ? baseRuns : undefined);
  if (!known) onStep?.('tip');
  const first = await Promise.all((known ?? (await runAll(experiments, change.checks))).map(compare));

  const isSuspect = ({ run, newFailures, lost }: Comparison) =>
    run.outcome !== 'could-not-run' && (newFailures.length > 0 || lost.some((test) => !reasonForLoss(test, retired)));
  // The checks before a suspect may build what it runs, so they run again too.
  const repeated = first.slice(0, first.findLastIndex(isSuspect) + 1).map(({ run }) => run.command);
  if (repeated.length > 0) onStep?.('again');
  const second = await runAll(experiments, repeated);
  const all = await Promise.all(
    first.map(async (one) => {
      const again = isSuspect(one) && second.find(({ command }) => command === one.run.command);
      return reconcile(one, again ? await compare(again) : one);
    }),
  );

  const [newFailures, flaky] = [all.flatMap((each) => each.newFailures), all.flatMap((each) => each.flaky)];
  const runs = all.map(({ run }) => run);
  // A new failure may have cut a run short, so the tests that it lacks are not known to be lost.
  const lost = all.flatMap((each) => (each.newFailures.length > 0 ? [] : each.lost));
  return {
    runs,
    added: all.flatMap(({ added }) => added),
    faults: runs.filter(({ outcome }, index) => outcome === 'could-not-run' || all[index]?.newFailures[0]),
    lost: lost.map((test) => ({ test, reason: reasonForLoss(test, retired) })),
    newFailures: [...new Set(newFailures)],
    oldFailures: [...new Set(subtractNames(runs.flatMap(failuresOf), [...newFailures, ...flaky]))],
    flaky: [...new Set(flaky)],
  };
}
