import type { TestCase } from '../../workflows/schemas/commands.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import { listAll } from '../ecosystems/index.js';
import type { Clone } from '../git/clone.js';
import { splitNul } from '../git/git.js';
import { asUnicode, holdsTests, readBlob, splitTests } from './changed-files.js';
import { casesOf, countRan, nameOf, nameOfCommand, type Run, subtract } from './compare.js';
import { type FindCode, findCodeIn, findUnpaired, markOf, pairTests, writtenName } from './pair-tests.js';

const MOST_FILES = 300;

/** Reads the files of a commit in which these tests may be written. */
async function readCode(clone: Clone, commit: string, tests: TestCase[]): Promise<FindCode> {
  const starts = new Set(tests.map(writtenName).map(markOf).filter(Boolean));
  const input = `${[...starts].join('\n')}\n`;
  const grep = ['grep', '-l', '-z', '-I', '--no-textconv', '-F', '-f', '-', commit];
  const names = starts.size > 0 ? splitNul((await clone.tryRun(grep, { input })).stdout) : [];
  const pathOf = (name: string) => name.slice(commit.length + 1);
  const sorted = names.toSorted((one, other) => Number(holdsTests(pathOf(other))) - Number(holdsTests(pathOf(one))));
  const texts: string[] = [];
  for (const name of sorted.slice(0, MOST_FILES)) {
    const text = (await readBlob(clone, name)) ?? '';
    texts.push(asUnicode(holdsTests(pathOf(name)) ? text : splitTests(pathOf(name), text).tests));
  }
  const found = new Map<string, string[]>();
  return (written) => {
    const code = found.get(written) ?? findCodeIn(texts, written);
    found.set(written, code);
    return code;
  };
}

/** The lines of a diff that start with one of these signs, without them. */
const linesWith = (signs: string, diff: string): string =>
  diff
    .split('\n')
    .flatMap((line) => (line && signs.includes(line.charAt(0)) ? line.slice(1) : []))
    .join('\n');

const FAILURE_MARKS = listAll(({ proof }) => proof?.expectsFailure);

/**
 * The tip's tests, in which those of the base count as skipped if the diff marks them as expected to fail. Some runners
 * report such a test as passed when it fails.
 */
export function skipExpectedFailures(before: TestCase[], after: TestCase[], diff: string): TestCase[] {
  const markedIn = (text: string) =>
    FAILURE_MARKS.flatMap((mark) => [...text.matchAll(mark)].map(({ groups }) => groups?.name));
  const marked = subtract(markedIn(linesWith(' +', diff)), markedIn(linesWith(' -', diff)), String);
  const existed = new Set(before.map(nameOf));
  const isMarked = (each: TestCase) => marked.includes(writtenName(each)) && existed.has(nameOf(each));
  return after.map((each) => (each.outcome === 'passed' && isMarked(each) ? { ...each, outcome: 'skipped' } : each));
}

export interface TestChanges {
  lost: string[];
  added: TestCase[];
  renamed: Map<string, string>;
}

/** How the tests of one check differ between the base and the tip. */
export async function compareTests(
  clone: Clone,
  commits: { base: string; tip: string },
  onBase: Run | undefined,
  onTip: Run,
): Promise<TestChanges> {
  // A check that passes and reports no tests, where it reported some before, has lost them all.
  const [before, reported] = [casesOf(onBase), onTip.tests ? casesOf(onTip) : []];
  if (!before || !reported) {
    const fewer = onBase ? countRan(onBase) - countRan(onTip) : 0;
    const lost = fewer > 0 ? [`${count(fewer, 'test')} of ${nameOfCommand(onTip)}`] : [];
    return { lost, added: onBase?.tests ? [] : (reported ?? []), renamed: new Map() };
  }
  const flags = ['--unified=5', '--no-color', '--no-ext-diff', '--no-textconv', '--find-renames'];
  const diff = await clone.run(['diff', ...flags, commits.base, commits.tip]);
  const after = skipExpectedFailures(before, reported, diff);
  const { gone, fresh } = findUnpaired(before, after);
  const needsCode = gone.length > 0 && fresh.length > 0;
  const base = await readCode(clone, commits.base, needsCode ? gone : []);
  const tip = await readCode(clone, commits.tip, needsCode ? [...gone, ...fresh] : []);
  const { lost, added, renamed } = pairTests(before, after, { base, tip, added: linesWith('+', diff) });
  return { lost: lost.map(nameOf), added, renamed };
}
