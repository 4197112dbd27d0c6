import { mkdir, realpath } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { installListener } from '../ecosystems/results/listener.js';
import { namedRunner, readTestResults, TEST_RUNNERS } from '../ecosystems/results/read.js';
import { type Listing, listFiles, readFiles } from '../ecosystems/results/report-files.js';
import type { TestRunner } from '../ecosystems/results/runner.js';
import type { CommandRun } from '../ledger/evidence.js';
import { removeTree } from '../system/files.js';
import type { WorkspaceContext } from './context.js';
import type { SandboxedResult, SandboxedRunOptions } from './sandboxed-command.js';
import type { Workspace } from './workspace.js';

/** Longer output gives no results, since with a gap in it the count would be too low. */
const MOST_OUTPUT_BYTES = 16 * 2 ** 20;
const MOST_CASES = 100_000;
const LONGEST_NAME = 500;

type AnyWorkspace = Workspace<WorkspaceContext>;
type Results = Pick<CommandRun, 'tests' | 'testCases'>;

/** Runs a check, and reads the results of its tests. If they cannot be had, the check still runs, and has none. */
export async function runWithTestResults(
  workspace: AnyWorkspace,
  command: string,
  options: SandboxedRunOptions,
): Promise<SandboxedResult & Results> {
  const run = async (mayListen: boolean) => {
    const plan = await prepare(workspace, command, mayListen).catch(() => undefined);
    const { wholeOutput = '', ...finished } = await workspace.run(command, { ...options, ...plan?.options });
    // The tests that ran before a command was stopped say nothing about the rest.
    const results = finished.exitCode === null ? undefined : await plan?.read(wholeOutput).catch(() => undefined);
    return { ...finished, tests: null, ...results };
  };
  const first = await run(true);
  // A listener can be in the way, as when Node is denied the permission to read it. The error then names its file.
  const blamesListener = first.exitCode && first.output.includes(workspace.resultsFolder);
  return blamesListener ? run(false) : first;
}

/** Installs the listeners, and notes the reports that are there already. */
async function prepare(workspace: AnyWorkspace, command: string, mayListen: boolean) {
  const { root, resultsFolder, build } = workspace;
  const { escapePath } = await import('tinyglobby');
  const inProject = (pattern: string) => escapePath(build.repository.subdir) + pattern;
  const named = build.settings.testReports && namedRunner(build.settings.testReports.map(inProject));
  const expected = named ? [named] : [];
  // Runners that share their signs are looked for once.
  for (const signs of new Set(TEST_RUNNERS.flatMap((runner) => runner.signs ?? [])))
    if (signs.pattern.test(command) || (await anyFileMatches(root, signs.files.map(inProject), signs.pattern)))
      expected.push(...TEST_RUNNERS.filter((runner) => runner.signs === signs && (mayListen || !runner.listener)));

  await removeTree(resultsFolder);
  await mkdir(resultsFolder);
  const changes: NonNullable<SandboxedRunOptions['changeVariables']>[] = [];
  for (const listener of new Set(expected.flatMap((runner) => runner.listener ?? []))) {
    const folder = await installListener(listener, resultsFolder);
    changes.push((env) => ({ ...env, ...listener.variables(folder, env) }));
  }
  const earlier = new Map<TestRunner, Listing>();
  for (const runner of expected)
    if (runner.reports && !runner.listener) earlier.set(runner, await listFiles(root, runner.reports.patterns));

  const options: Partial<SandboxedRunOptions> = {
    wholeOutputBytes: MOST_OUTPUT_BYTES,
    writable: changes.length > 0 ? [resultsFolder] : [],
    changeVariables: (env) => changes.reduce((all, change) => change(all), env),
  };
  const readReports = (runner: TestRunner) =>
    runner.reports && expected.includes(runner)
      ? readFiles(runner.listener ? resultsFolder : root, runner.reports.patterns, earlier.get(runner))
      : [];

  async function read(output: string): Promise<Results> {
    const results = await readTestResults({ output: stripVTControlCharacters(output), readReports }, named);
    if (!results) return { tests: null };
    // A path in a name would differ from workspace to workspace.
    const prefix = `${workspace.seenRoot === root ? await realpath(root) : workspace.seenRoot}/`;
    const clean = (text: string) => truncate(build.mask(text.replaceAll(prefix, '')), LONGEST_NAME);
    const cases = results.cases.length > MOST_CASES ? [] : results.cases;
    const testCases = cases.map((each) => ({ ...each, suite: clean(each.suite), name: clean(each.name) }));
    return { tests: results.counts, testCases };
  }
  return { options, read };
}

async function anyFileMatches(folder: string, files: string[], pattern: RegExp): Promise<boolean> {
  for await (const text of readFiles(folder, files)) if (pattern.test(text)) return true;
  return false;
}
