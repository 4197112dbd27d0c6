import { levelOf } from '../../workflows/rules/proof.js';
import type { TestCase } from '../../workflows/schemas/commands.js';
import type { Proof, Silence } from '../../workflows/schemas/proof.js';
import { findObstacleLine } from '../ecosystems/could-not-run.js';
import { matchAny } from '../ecosystems/index.js';
import { ENDED_EARLY } from '../ecosystems/results/runner.js';
import type { CommandRun } from '../ledger/evidence.js';
import type { Comparison } from './against-base.js';
import type { Change } from './change.js';
import {
  asUnicode,
  breakSource,
  type ChangedFile,
  type ChangedFiles,
  packageNamesIn,
  splitTests,
  undoSource,
} from './changed-files.js';
import { type Check, chooseChecks, runChecks } from './checks.js';
import { countRan, isWhole, namedTestsOf, nameOf, notices, subtractNames } from './compare.js';
import { SetupFailsError } from './experiments.js';
import { findCodeIn, writtenName } from './pair-tests.js';
import { findFailingWithout, type TestOrigins } from './without-change.js';

/** What the experiments on a change have found. */
export type Findings = Pick<Proof, 'silence' | 'unexercised' | 'failWithoutChange' | 'flaky' | 'complete'>;

const NOTHING_FOUND: Findings = { silence: null, unexercised: [], failWithoutChange: [], flaky: [], complete: true };

/** Puts a proof together. A change that is broken or weakened needs no experiments. */
export function proofOf(comparison: Comparison, findings = NOTHING_FOUND): Proof {
  const { baseRuns, runs, lost, newFailures, oldFailures } = comparison;
  const ran = (all: CommandRun[]) =>
    all.some(({ tests }) => tests) ? all.reduce((sum, run) => sum + countRan(run), 0) : null;
  const tests = { base: ran(baseRuns), tip: ran(runs) };
  const flaky = [...new Set([...comparison.flaky, ...findings.flaky])];
  const failWithoutChange = findings.failWithoutChange.filter((name) => !flaky.includes(name));
  const { silence, unexercised, complete } = findings;
  return {
    level: levelOf({ newFailures, lost, silence, failWithoutChange }),
    tests: tests.base === null && tests.tip === null ? null : tests,
    failWithoutChange,
    lost,
    unexercised,
    unguarded: [],
    criteria: [],
    complete,
    newFailures,
    oldFailures,
    flaky,
    silence,
    untestable: [],
  };
}

/**
 * Runs the experiments that decide a change's level: the checks with the changed source broken, and then without the
 * change. They run once more only to see whether a test is flaky. The findings are not complete if `searchGaps` has
 * something left to do.
 */
export const runExperiments = (change: Change, comparison: Comparison): Promise<Findings> =>
  findLevel(change, comparison).catch((error: unknown) => {
    if (error instanceof SetupFailsError) return { ...NOTHING_FOUND, silence: 'cannot-run' };
    throw error;
  });

async function findLevel(change: Change, comparison: Comparison): Promise<Findings> {
  const { clone, tip, files } = change;
  const { baseRuns, runs, added, flaky: known } = comparison;
  if (proofOf(comparison).level !== 'passing' || files.source.length === 0) return NOTHING_FOUND;

  const checks = await chooseChecks(clone, tip, runs);
  const present = files.source.filter(({ after }) => after !== null);
  if (present.length > 0) {
    const silence =
      (await findSilence(change, checks, comparison)) ?? (await findReach(change, checks, present, known));
    if (silence) return { ...NOTHING_FOUND, silence, unexercised: present.map(({ path }) => path) };
  }
  const { failing, flaky } = await runWithoutChange(change, checks, baseRuns, originsOf(files, added, runs));
  return { ...NOTHING_FOUND, failWithoutChange: [...new Set(failing)], flaky, complete: present.length === 0 };
}

const declaresTests = matchAny(({ proof }) => proof?.declaresTests);

/** Why the runs on the tip can say nothing about any source, if they cannot. */
async function findSilence(
  { clone, tip }: Change,
  checks: Check[],
  { baseRuns, runs, added }: Comparison,
): Promise<Silence | null> {
  if (checks.length === 0) return runs.some(({ outcome }) => outcome === 'could-not-run') ? 'cannot-run' : 'no-checks';
  const reporting = runs.filter(({ tests }) => tests);
  if (reporting.length > 0 && reporting.every((run) => countRan(run) === 0)) return 'no-tests';
  const endedEarly = (all: CommandRun[]) =>
    all.flatMap(namedTestsOf).flatMap(({ suite, name }) => (name === ENDED_EARLY ? suite : []));
  if (endedEarly(runs).some((suite) => !endedEarly(baseRuns).includes(suite))) return 'no-tests';
  // A file that ends the process before its tests have run passes as a whole.
  for (const { name, outcome } of added.filter(isWhole)) {
    const text =
      outcome === 'passed' && ((await clone.read(tip, clone.fromRoot(name))) ?? (await clone.read(tip, name)));
    if (text && declaresTests(text)) return 'no-tests';
  }
  return null;
}

/** Breaks all the changed source files at once, and sees whether any check notices. */
async function findReach(
  { experiments, onStep }: Change,
  checks: Check[],
  files: ChangedFile[],
  flaky: string[],
): Promise<Silence | null> {
  onStep?.('broken');
  let silence: Silence = 'not-reached';
  for await (const { onTip, executes, run } of runChecks(experiments, { edits: files.map(breakSource) }, checks)) {
    // A runner that reports only now did not get to its tests on the tip. The source ended it, or a linter failed first.
    const reportsOnlyNow = !onTip.tests && Boolean(run.tests);
    if (reportsOnlyNow && onTip.outcome !== 'passed') silence = 'no-tests';
    else if (reportsOnlyNow && namedTestsOf(run).some(isWhole)) return 'no-tests';
    else if (executes && notices(onTip, run, flaky)) return null;
  }
  return silence;
}

function originsOf({ tests }: ChangedFiles, added: TestCase[], runs: CommandRun[]): TestOrigins {
  const names = new Set(added.map(nameOf));
  const textsOf = (files: ChangedFile[]) => files.map(({ after }) => asUnicode(after ?? ''));
  const newSource = tests.filter(({ path, before, after }) => before === null && splitTests(path, after).tests);
  const [changed, inNewSource] = [textsOf(tests), textsOf(newSource)];
  const isNew = (test: TestCase) => names.has(nameOf(test));
  const isWrittenIn = (texts: string[], test: TestCase) =>
    [writtenName(test), test.suite].some((name) => name && findCodeIn(texts, name).length > 0);
  const isTouched = (test: TestCase) =>
    isNew(test) || tests.some(({ path }) => nameOf(test).includes(path)) || isWrittenIn(changed, test);
  // A changed snapshot, or a test program of CTest's, does not tell which tests it belongs to.
  const mayBeAny = tests.length > 0 && !runs.flatMap(namedTestsOf).some(isTouched);
  return {
    isNew,
    isTouched: (test) => mayBeAny || isTouched(test),
    isInNewSource: (test) => isNew(test) && isWrittenIn(inNewSource, test),
  };
}

/** Runs the tip's tests against the base's source. The manifests stay the tip's, so the tests have their new dependencies. */
async function runWithoutChange(
  { files, experiments, onStep }: Change,
  checks: Check[],
  baseRuns: CommandRun[],
  origins: TestOrigins,
): Promise<{ failing: string[]; flaky: string[] }> {
  const reporting = checks.slice(0, checks.findLastIndex(({ onTip }) => onTip.tests) + 1);
  // The base's source may need a package that the change has dropped, and then any test would fail.
  const lacksPackage = ({ output }: CommandRun) =>
    packageNamesIn(findObstacleLine(output) ?? '').some((name) => files.droppedNames.includes(name));
  const failingIn = (runs: CommandRun[]) =>
    reporting.flatMap(({ onTip }) => {
      const without = runs.find(({ command }) => command === onTip.command);
      return without && !lacksPackage(without) ? findFailingWithout(onTip, without, origins) : [];
    });
  const experiment = async () => {
    const runs: CommandRun[] = [];
    for await (const { run } of runChecks(experiments, { edits: files.source.map(undoSource) }, reporting))
      runs.push(run);
    return runs;
  };
  if (reporting.length === 0) return { failing: [], flaky: [] };
  // If only source has changed, the base's own runs are this experiment.
  const isBase =
    files.isOnlySource && reporting.every(({ onTip }) => baseRuns.some(({ command }) => command === onTip.command));
  if (!isBase) onStep?.('without');
  const failing = failingIn(isBase ? baseRuns : await experiment());
  if (failing.length === 0 || failing.some(origins.isTouched)) return { failing: failing.map(nameOf), flaky: [] };

  // The change has touched none of these tests, so they may have failed by chance.
  onStep?.('again');
  const names = failing.map(nameOf);
  return { failing: names, flaky: subtractNames(names, failingIn(await experiment()).map(nameOf)) };
}
