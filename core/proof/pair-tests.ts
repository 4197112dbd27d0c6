import type { TestCase } from '../../workflows/schemas/commands.js';
import { groupBy } from '../system/collections.js';
import { isWhole, nameOf, subtract, subtractNames, thatRan, withOutcome } from './compare.js';

// Finds, for each test that ran on the base, the test on the tip that it has become.

/** The code of the tests that have a name, as it is written there. There is none if the name is put together as they run. */
export type FindCode = (written: string) => string[];

export interface Pairing {
  /** The base's tests that have no counterpart among those that ran on the tip. */
  lost: TestCase[];
  /** The tip's tests that have no counterpart on the base. */
  added: TestCase[];
  /** The earlier name of each test that was renamed or moved. */
  renamed: Map<string, string>;
}

/** A test's name without its groups, its parameters and its subtests. */
export function writtenName({ name }: TestCase): string {
  const own = name.split(' > ').at(-1) ?? name;
  return /^(?:[\w.]+::)*(\w+)(?:\[.*\]|\(.*\).*|\/\S*)?$/s.exec(own)?.[1] ?? own;
}

/** GoogleTest calls a test `Suite.Name` that is written as `TEST(Suite, Name)`. */
const DOTTED = /^(\w+)\.(\w+)$/;

/** A text that is in every file that has this test. A quotation mark in a name may be escaped, so the text ends before it. */
export const markOf = (written: string): string => DOTTED.exec(written)?.[2] ?? written.split(/['"`\n]/)[0] ?? '';

const MOST_PLACES = 10;

/** Each line of these files that may declare a test, with the lines that are indented below it. */
export function findCodeIn(texts: string[], written: string): string[] {
  const forms = [...`'"\``].map((mark) => mark + written.replaceAll(mark, `\\${mark}`) + mark);
  if (/^\w+$/.test(written)) forms.push(` ${written}(`);
  if (DOTTED.test(written)) forms.push(written.replace(DOTTED, '($1, $2)'));
  const hasName = (text: string) => forms.some((form) => text.includes(form));
  const places = texts.filter(hasName).flatMap((text) => {
    const lines = text.split('\n');
    return lines.flatMap((line, index) => (hasName(line) ? [lines.slice(index, index + 200)] : []));
  });
  return places.slice(0, MOST_PLACES).map(([first = '', ...rest]) => {
    // A name on a line of its own is an argument, and the test's code is the next one.
    const depth = first.search(/\S/) - Number(/^\s*['"`]/.test(first));
    const end = rest.findIndex((line) => /^\s*[^\s{)]/.test(line) && line.search(/\S/) <= depth);
    return [first, ...rest.slice(0, end < 0 ? undefined : end)].join('\n');
  });
}

/** The words that any test has, and that therefore do not make two of them alike. */
const COMMON = /^(tests?|testing|it|t|should|assert|expect|def|fn|func|function|async|void|public|self|const|let)$/;

const wordsOf = (text: string): string[] =>
  (text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\p{ASCII}]/gu) ?? [])
    .map((word) => word.toLowerCase())
    .filter((word) => !COMMON.test(word));

/** The tests of one file share most of their words, so code is compared by pairs of words that follow each other. */
const phrasesOf = (text: string): string[] =>
  wordsOf(text).flatMap((word, at, all) => (at > 0 ? `${all[at - 1]} ${word}` : []));

/** How much of a test's code, or of its code and its name, another must have to count as the same test under a new name. */
const ALIKE = 0.5;
/** A test needs to keep more if it is to count as moved into another test's file, or as one case of a parametrised test. */
const NEARLY_ALL = 0.8;
/** Comparing each test with each takes too long beyond this many pairs. */
const MOST_PAIRS = 1_000_000;

const shareKept = (old: Set<string>, now: Set<string>) =>
  [...old].filter((word) => now.has(word)).length / Math.max(old.size, 1);

const withoutNumbers = (text: string) => text.replace(/[\da-f-]*\d[\da-f-]*/gi, '0');

/** The tests of the base that no longer run under their names, and those of the tip whose names are new. */
export function findUnpaired(base: TestCase[], tip: TestCase[]): { gone: TestCase[]; fresh: TestCase[] } {
  const [before, after] = [thatRan(base), thatRan(tip)];
  // A file that could not be loaded is no test, and is not missed once it can be.
  const gone = subtract(before, after, nameOf).filter((each) => !(isWhole(each) && each.outcome === 'failed'));
  return { gone, fresh: subtract(after, before, nameOf) };
}

export interface Code {
  base: FindCode;
  tip: FindCode;
  /** The lines that the change adds. */
  added?: string;
}

export function pairTests(base: TestCase[], tip: TestCase[], code: Code): Pairing {
  const [before, after] = [base, tip].map((cases) => new Set(cases.map(({ suite }) => suite)));
  /** All the files that only one side has count as one, since they may have been renamed. */
  const placeOf = ({ suite }: TestCase) => (before?.has(suite) && after?.has(suite) ? suite : '\n');
  const isGenerated = (each: TestCase, side: FindCode) => side(writtenName(each)).length === 0;
  const unpaired = findUnpaired(base, tip);
  const newlySkipped = subtract(withOutcome(tip, 'skipped'), withOutcome(base, 'skipped'), nameOf);
  // No other test can stand for one that is still there, and is now skipped.
  const gone = new Set(subtract(unpaired.gone, newlySkipped, nameOf));
  const skipped = unpaired.gone.filter((each) => !gone.has(each));
  const fresh = new Set(unpaired.fresh);
  const renamed = new Map<string, string>();
  const pair = (old: TestCase, now: TestCase) => {
    gone.delete(old);
    fresh.delete(now);
    renamed.set(nameOf(now), nameOf(old));
  };
  const pairBy = (
    keyOf: (each: TestCase) => string,
    applies = (_: TestCase) => true,
    accepts = (_: TestCase) => true,
  ) => {
    const waiting = groupBy([...fresh].filter(accepts), keyOf);
    for (const old of [...gone].filter(applies)) {
      const candidates: TestCase[] = waiting.get(keyOf(old)) ?? [];
      // A file that ends before its tests have run is reported as one test that passes.
      const index = candidates.findIndex((now) => isWhole(old) || !isWhole(now));
      for (const now of index < 0 ? [] : candidates.splice(index, 1)) pair(old, now);
    }
  };

  // The test has moved, its group has another name, or its parameters have changed.
  pairBy(({ name }) => name);
  pairBy((each) => `${each.suite}\n${writtenName(each)}`);
  pairBy(writtenName);

  if (gone.size * fresh.size <= MOST_PAIRS) {
    const describe = (each: TestCase, texts: string[]) => {
      const name = writtenName(each);
      const phrases = texts.flatMap((text) => phrasesOf(text.replace(name, '')));
      return { each, name: new Set(wordsOf(name)), code: new Set(phrases) };
    };
    const candidates = [...fresh].flatMap((each) => (isWhole(each) ? [] : describe(each, code.tip(writtenName(each)))));
    const edited: { each: TestCase; words: Set<string> }[] = [];
    for (const each of [...gone]) {
      // A test whose code is as it was has not been renamed. It has stopped running.
      const changed = subtractNames(code.base(writtenName(each)), code.tip(writtenName(each)));
      if (changed.length === 0) continue;
      const old = describe(each, changed);
      let best: { each?: TestCase; share: number } = { share: 0 };
      for (const now of candidates.filter((candidate) => fresh.has(candidate.each))) {
        const byCode = shareKept(old.code, now.code);
        const share = Math.max(byCode, (byCode + shareKept(old.name, now.name)) / 2);
        const isNear = placeOf(now.each) === placeOf(each) || !before?.has(now.each.suite);
        if (share >= (isNear ? ALIKE : NEARLY_ALL) && share > best.share) best = { each: now.each, share };
      }
      if (best.each) pair(each, best.each);
      else
        edited.push({ each, words: new Set(changed.flatMap((text) => wordsOf(text.replace(writtenName(each), '')))) });
    }

    // A test that has become one case of a parametrised test keeps its words, but some of them now stand in a table.
    const added = new Set(wordsOf(code.added ?? ''));
    const folded = new Set(edited.flatMap(({ each, words }) => (shareKept(words, added) >= NEARLY_ALL ? each : [])));
    const isCase = (each: TestCase) => isGenerated(each, code.tip) || !each.name.endsWith(writtenName(each));
    pairBy(placeOf, (each) => folded.has(each), isCase);
  }

  // Names that are put together as the tests run may differ each time, so these tests are counted by file.
  const varies = (each: TestCase) => isGenerated(each, code.base);
  pairBy((each) => withoutNumbers(nameOf(each)), varies);
  pairBy(placeOf, varies, (each) => before?.has(each.suite) || isGenerated(each, code.tip));
  return { lost: [...skipped, ...gone], added: [...fresh], renamed };
}
