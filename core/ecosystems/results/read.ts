import type { TestCase, TestCounts } from '../../../workflows/schemas/commands.js';
import { listAll } from '../index.js';
import { parseJUnit } from './junit.js';
import { addCounts, countCases, linesOf, type TestRunner, totalOf } from './runner.js';
import { parseTap, tap } from './tap.js';

/** Two ecosystems may list the same runner, whose tests must not count twice. */
export const TEST_RUNNERS = [...new Set([...listAll(({ testRunners }) => testRunners), tap])];

/** The runner whose reports the `testReports` setting names. */
export const namedRunner = (patterns: string[]): TestRunner => ({
  reports: { patterns, parse: (text) => (text.trimStart().startsWith('<') ? parseJUnit(text) : parseTap(text)) },
});

export interface TestResults {
  counts: TestCounts;
  /** Fewer than the counts say if a runner gave only a summary. */
  cases: TestCase[];
}

/** What a command left behind. */
export interface Traces {
  output: string;
  /** The texts of the reports that a runner wrote during the command. */
  readReports?(runner: TestRunner): AsyncIterable<string> | string[];
}

/**
 * The results of all the runners that one command started, or null if there is no trace of any. Reports that the user
 * has named come first and count alone, since they may hold the same tests as a known runner's output.
 */
export async function readTestResults(traces: Traces, named?: TestRunner): Promise<TestResults | null> {
  const sorted = { ...traces, output: sortByPackage(linesOf(traces.output)).join('\n') };
  const fallbacks = TEST_RUNNERS.filter(({ isFallback }) => isFallback);
  for (const runners of [named ? [named] : [], TEST_RUNNERS.filter(({ isFallback }) => !isFallback), fallbacks]) {
    const found: TestResults[] = [];
    for (const runner of runners) found.push(...(await readRunner(runner, sorted)));
    if (found.length > 0)
      return { counts: addCounts(found.map(({ counts }) => counts)), cases: found.flatMap(({ cases }) => cases) };
  }
  return null;
}

/** In a workspace, pnpm and Yarn run several packages' scripts at once, and start each line with the package's name. */
function sortByPackage(lines: string[]): string[] {
  const packages = new Map<string, string[]>([['', []]]);
  for (const line of lines) {
    const started = /^(\S+ \S+)\$ |^(\[\S+\]): Process started$/.exec(line);
    const name = started?.[1] ?? started?.[2];
    if (name && !packages.has(name)) packages.set(name, []);
    const [, prefix = '', rest = ''] = /^(\[\S+\]|\S+ \S+):(?: (.*))?$/.exec(line) ?? [];
    if (prefix && packages.has(prefix)) packages.get(prefix)?.push(rest);
    else packages.get('')?.push(line);
  }
  return [...packages.values()].flat();
}

async function readRunner(runner: TestRunner, traces: Traces): Promise<TestResults[]> {
  // With one report unreadable, the others would give a count that looks whole and is not.
  const cases = (await parseReports(runner, traces).catch(() => null)) ?? (await runner.parseOutput?.(traces.output));
  const summaries = runner.parseSummaries?.(traces.output) ?? [];
  if (!cases && summaries.length === 0) return [];
  const [named, summed] = [countCases(cases ?? []), addCounts(summaries)];
  return [{ counts: totalOf(summed) > totalOf(named) ? summed : named, cases: cases ?? [] }];
}

async function parseReports(runner: TestRunner, { readReports }: Traces): Promise<TestCase[] | null> {
  const parsed: TestCase[][] = [];
  for await (const text of readReports?.(runner) ?? []) {
    const cases = await runner.reports?.parse(text);
    if (cases) parsed.push(cases);
  }
  return parsed.length > 0 ? parsed.flat() : null;
}
