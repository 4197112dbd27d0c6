import type { TestCase } from '../../workflows/schemas/commands.js';
import { count } from '../../workflows/schemas/vocabulary.js';
import type { Clone } from '../git/clone.js';
import { splitNul } from '../git/git.js';
import { asUnicode, holdsTests, readBlob, splitTests } from './changed-files.js';
import { casesOf, countRan, nameOf, nameOfCommand, type Run } from './compare.js';
import { type FindCode, findCodeIn, findUnpaired, pairTests, writtenName } from './pair-tests.js';

const MOST_FILES = 300;

/** Reads the files of a commit in which these tests may be written. */
async function readCode(clone: Clone, commit: string, tests: TestCase[]): Promise<FindCode> {
  // A quotation mark in a name may be escaped in the code, so only the text before it is looked for.
  const starts = new Set(tests.map((each) => writtenName(each).split(/['"`\n]/)[0]).filter(Boolean));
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
  const [before, after] = [casesOf(onBase), onTip.tests ? casesOf(onTip) : []];
  if (!before || !after) {
    const fewer = onBase ? countRan(onBase) - countRan(onTip) : 0;
    const lost = fewer > 0 ? [`${count(fewer, 'test')} of ${nameOfCommand(onTip)}`] : [];
    return { lost, added: onBase?.tests ? [] : (after ?? []), renamed: new Map() };
  }
  const { gone, fresh } = findUnpaired(before, after);
  const needsCode = gone.length > 0 && fresh.length > 0;
  const base = await readCode(clone, commits.base, needsCode ? gone : []);
  const tip = await readCode(clone, commits.tip, needsCode ? [...gone, ...fresh] : []);
  const { lost, added, renamed } = pairTests(before, after, { base, tip });
  return { lost: lost.map(nameOf), added, renamed };
}
