import type { TestCase } from '../../workflows/schemas/commands.js';
import { findObstacleLine } from '../ecosystems/could-not-run.js';
import { matchAny } from '../ecosystems/index.js';
import type { CommandRun } from '../ledger/evidence.js';
import type { WorkspaceContext } from '../workspace/context.js';
import { Workspace } from '../workspace/workspace.js';
import { compareWithBase } from './against-base.js';
import type { Change } from './change.js';
import {
  asUnicode,
  breakSource,
  type ChangedFile,
  type ChangedFiles,
  namesIn,
  readChangedFiles,
  splitTests,
  undoSource,
} from './changed-files.js';
import { type Check, chooseChecks, runAll, runChecks } from './checks.js';
import { countRan, isWhole, nameOf, notices, subtractNames } from './compare.js';
import { Experiments } from './experiments.js';
import { levelOf, type Proof, type Silence } from './level.js';
import { findCodeIn, writtenName } from './pair-tests.js';
import { findFailingWithout, type TestOrigins } from './without-change.js';

export interface Finding {
  /** It is not complete if `searchGaps` has something left to do. */
  proof: Proof;
  /** The runs on the tip that show a new failure, or that could not run. */
  faults: CommandRun[];
  /** What `searchGaps` goes on from. */
  rest: { tip: string; files: ChangedFiles; checks: Check[]; experiments: Experiments };
}

/**
 * Finds a change's level. A check runs on the base, on the tip, with the changed source broken, and without the change.
 * It runs once more only to see whether a test is flaky.
 */
export async function findLevel(build: WorkspaceContext, change: Change): Promise<Finding> {
  const { clone } = build;
  const base = await asCommit(build, change.base, build.repository.base);
  const tip = await asCommit(build, change.tip, base);
  const workspace = new Workspace(build, change.workspace);
  const experiments = new Experiments(workspace, tip, change.setup);
  const files = await readChangedFiles(clone, base, tip);

  if (!change.known?.base) change.onStep?.('base');
  const baseRuns = change.known?.base ?? (await runAll(new Experiments(workspace, base, change.setup), change.checks));
  const compared = await compareWithBase(clone, { ...change, base, tip }, baseRuns, experiments);
  const { runs, added, faults, ...facts } = compared;
  const ran = (all: CommandRun[]) =>
    all.some(({ tests }) => tests) ? all.reduce((sum, run) => sum + countRan(run), 0) : null;
  const tests = { base: ran(baseRuns), tip: ran(runs) };
  const proof: Proof = {
    level: 'passing',
    tests: tests.base === null && tests.tip === null ? null : tests,
    failWithoutChange: [],
    unexercised: [],
    unguarded: [],
    criteria: [],
    complete: true,
    silence: null,
    ...facts,
  };
  const checks = await chooseChecks(clone, tip, runs);
  const rest = { tip, files, checks, experiments };
  const finish = (found: Partial<Proof> = {}): Finding => ({
    proof: { ...proof, ...found, level: levelOf({ ...proof, ...found }) },
    faults,
    rest,
  });
  if (levelOf(proof) !== 'passing' || files.source.length === 0) return finish();

  const present = files.source.filter(({ after }) => after !== null);
  if (present.length > 0) {
    const silence =
      (await findSilence(build, rest, runs, added)) ?? (await findReach(rest, present, proof.flaky, change));
    if (silence) return finish({ silence, unexercised: present.map(({ path }) => path) });
  }
  const { failing, flaky } = await runWithoutChange(rest, baseRuns, originsOf(files, added, runs), change);
  const allFlaky = [...new Set([...proof.flaky, ...flaky])];
  const failWithoutChange = [...new Set(failing)].filter((name) => !allFlaky.includes(name));
  return finish({ failWithoutChange, flaky: allFlaky, complete: present.length === 0 });
}

/** A workspace needs a commit to stand at. */
async function asCommit({ clone }: WorkspaceContext, id: string, parent: string): Promise<string> {
  const isTree = (await clone.readTreeId(id)) === id;
  return isTree ? clone.commit(id, [parent], 'The change to prove\n', { deliverable: false }) : id;
}

const declaresTests = matchAny(({ proof }) => proof?.declaresTests);

/** Why the runs on the tip can say nothing about any source, if they cannot. */
async function findSilence(
  { clone }: WorkspaceContext,
  { tip, checks }: Finding['rest'],
  runs: CommandRun[],
  added: TestCase[],
): Promise<Silence | null> {
  if (checks.length === 0) return runs.some(({ outcome }) => outcome === 'could-not-run') ? 'cannot-run' : 'no-checks';
  const reporting = runs.filter(({ tests }) => tests);
  if (reporting.length > 0 && reporting.every((run) => countRan(run) === 0)) return 'no-tests';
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
  { checks, experiments }: Finding['rest'],
  files: ChangedFile[],
  flaky: string[],
  { onStep }: Change,
): Promise<Silence | null> {
  onStep?.('broken');
  for await (const { onTip, executes, run } of runChecks(experiments, { edits: files.map(breakSource) }, checks))
    if (executes && notices(onTip, run, flaky)) return null;
  return 'not-reached';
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
  const mayBeAny = tests.length > 0 && !runs.some(({ testCases }) => testCases?.some(isTouched));
  return {
    isNew,
    isTouched: (test) => mayBeAny || isTouched(test),
    isInNewSource: (test) => isNew(test) && isWrittenIn(inNewSource, test),
  };
}

/** Runs the tip's tests against the base's source. The manifests stay the tip's, so the tests have their new dependencies. */
async function runWithoutChange(
  { files, checks, experiments }: Finding['rest'],
  baseRuns: CommandRun[],
  origins: TestOrigins,
  { onStep }: Change,
): Promise<{ failing: string[]; flaky: string[] }> {
  const reporting = checks.slice(0, checks.findLastIndex(({ onTip }) => onTip.tests) + 1);
  // The base's source may need a package that the change has dropped, and then any test would fail.
  const lacksPackage = ({ output }: CommandRun) =>
    namesIn(findObstacleLine(output) ?? '').some((name) => files.droppedNames.includes(name));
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
  if (!files.isOnlySource) onStep?.('without');
  const failing = failingIn(files.isOnlySource ? baseRuns : await experiment());
  if (failing.length === 0 || failing.some(origins.isTouched)) return { failing: failing.map(nameOf), flaky: [] };

  // The change has touched none of these tests, so they may have failed by chance.
  onStep?.('again');
  const names = failing.map(nameOf);
  return { failing: names, flaky: subtractNames(names, failingIn(await experiment()).map(nameOf)) };
}
