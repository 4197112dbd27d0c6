import { type Edits, isFontDetail, kindOf, labelOf } from '../../workflows/schemas/design.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import { mentions, statedIn, statesIn, type Texts } from './stated.js';
import type { DocumentName } from './store.js';
import { includesWords, linesOf, wordsOf } from './words.js';

export interface Rewrite {
  name: DocumentName;
  before: string;
  after: string;
}

type OldValue = [field: string, value: string];

const quote = (text: string) => JSON.stringify(truncate(text, 200));
const textsOf = (rewrites: Rewrite[], side: 'before' | 'after'): Texts =>
  Object.fromEntries(rewrites.map((each) => [each.name, each[side]]));

export const hasRequest = (edits: Edits): boolean => Object.keys(edits).some((field) => kindOf(field) === 'request');

/** What the edits replace. If the owner changed a colour or a font by hand, that is the value in the document. */
function oldValuesOf(rewrites: Rewrite[], edits: Edits): OldValue[] {
  const stated = statedIn(textsOf(rewrites, 'before'));
  const states = statesIn(textsOf(rewrites, 'before'));
  const all = Object.entries(edits).flatMap(([field, { original, value }]) => {
    const isByHand = ['colour', 'font'].includes(kindOf(field)) && !(original && states(field, original));
    const licence = kindOf(field) === 'file' ? original.replace(/\.woff2$/, '.LICENSE.txt') : '';
    const values = [original, licence, (isByHand && stated[field]?.[0]) || '', value ? '' : labelOf(field)];
    return [...new Set(values)].map((each): OldValue => [field, each]);
  });
  return all.filter(([, value]) => value !== '');
}

/** The lines of one text that the other lacks. A line that is there twice counts twice. */
function linesOnlyIn(one: string, other: string): string[] {
  const left = new Map<string, number>();
  for (const line of linesOf(other)) left.set(line, (left.get(line) ?? 0) + 1);
  return linesOf(one).filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}

function isSubsequence(words: string[], among: string[]): boolean {
  let at = 0;
  return words.every((word) => {
    at = among.indexOf(word, at) + 1;
    return at > 0;
  });
}

const keepsHalf = (words: string[], among: Set<string>): boolean =>
  words.filter((word) => among.has(word)).length >= Math.max(1, Math.floor(words.length / 2));

const marksOf = (line: string) => [...line.replace(/\s/g, '')];

/**
 * The owner's lines that have lost words other than an old value. A line may gain words or be wrapped anew. One that
 * held an old value and keeps half of its other words is only reworded, as when "a deep green" becomes "a deep red".
 */
export function lossesIn(rewrites: Rewrite[], edits: Edits) {
  const oldValues = oldValuesOf(rewrites, edits);
  // The old colour or font is unknown if its label is not English. Then it was in the line that now has the new one.
  const unlabelled = Object.entries(edits).filter(
    ([field]) => ['colour', 'font'].includes(kindOf(field)) && !oldValues.some(([each]) => each === field),
  );
  return rewrites.flatMap(({ name, before, after }) => {
    const addedLines = linesOnlyIn(after, before);
    const added = wordsOf(addedLines.join('\n'));
    const addedSet = new Set(added);
    const successors = addedLines
      .filter((line) => unlabelled.some(([field, { value }]) => mentions(line, field, value)))
      .map(wordsOf);
    return linesOnlyIn(before, after).flatMap((line) => {
      // A line with no words still counts: it may end the front matter or a block of code, or make a table a table.
      if (wordsOf(line).length === 0) {
        const isKept = addedLines.some((each) => isSubsequence(marksOf(line), marksOf(each)));
        return isKept || oldValues.some(([, value]) => value.includes(line)) ? [] : { name, line, isReworded: false };
      }
      const held = oldValues.filter(([field, value]) => mentions(line, field, value) || includesWords(value, line));
      const replaced = new Set(held.flatMap(([, value]) => wordsOf(value)));
      const words = wordsOf(line).filter((word) => !replaced.has(word));
      if (words.every((word) => addedSet.has(word)) && isSubsequence(words, added)) return [];
      const hasSuccessor = successors.some((each) => each[0] === words[0] && keepsHalf(words, new Set(each)));
      return { name, line, isReworded: hasSuccessor || (held.length > 0 && keepsHalf(words, addedSet)) };
    });
  });
}

/** The named lines of a text. A heading stands for its whole section. */
function linesNamed(text: string, named: string[]): string[] {
  let openDepth = 0;
  return linesOf(text).filter((line) => {
    const depth = /^(#+) /.exec(line)?.[1]?.length ?? 0;
    if (depth > 0 && depth <= openDepth) openDepth = 0;
    if (named.includes(line)) openDepth ||= depth;
    return openDepth > 0 || named.includes(line);
  });
}

/** Code cannot tell what a request means. So the agent names the lines that it is about, and all others must stay. */
function lossFaults(rewrites: Rewrite[], edits: Edits, requested: string[]): string[] {
  const mayName = hasRequest(edits);
  const advice = mayName ? ', or list it in "requested" if the request asks for that' : '';
  const losses = lossesIn(rewrites, edits).filter(({ isReworded }) => !isReworded);
  return rewrites.flatMap(({ name, before, after }) => {
    if (mayName && wordsOf(after).length < wordsOf(before).length / 2)
      return `${name} has lost most of its text. Put back all that the request does not name, or decline it.`;
    const named = mayName ? linesNamed(before, requested.flatMap(linesOf)) : [];
    return losses
      .filter((each) => each.name === name && !named.includes(each.line))
      .map(({ line }) => `${name} has lost the owner's line ${quote(line)}. Put it back${advice}.`);
  });
}

function missingFaults(rewrites: Rewrite[], edits: Edits): string[] {
  const states = statesIn(textsOf(rewrites, 'after'));
  const isWanted = (field: string) => kindOf(field) !== 'request' && !isFontDetail(field);
  return Object.entries(edits)
    .filter(([field, { value }]) => value && isWanted(field) && !states(field, value))
    .map(
      ([field, { value }]) =>
        `No document gives ${labelOf(field)} as ${quote(value)}. Write it word for word, after its label.`,
    );
}

/** Whether the line is one of the text's lines, with or without a label before it. */
function isLineOf(text: string, line: string): boolean {
  const forms = [line, line.replace(/^[^:]*:/, '')].map((each) => wordsOf(each).join(' ')).filter(Boolean);
  return linesOf(text).some((each) => forms.includes(wordsOf(each).join(' ')));
}

/** Fewer words than this may well be used elsewhere by chance, so they are left over only where they fill a line. */
const DISTINCT_WORDS = 4;

function isLeftOver(line: string, field: string, { original, value }: Edits[string], current: string[]): boolean {
  if (!original || field.endsWith('.weight')) return false;
  if (kindOf(field) === 'text') {
    const isDistinct =
      wordsOf(original).length >= DISTINCT_WORDS && !current.some((each) => includesWords(each, original));
    if (isDistinct && includesWords(line, original)) return true;
    return isLineOf(original, line) && !current.some((each) => isLineOf(each, line));
  }
  if (!mentions(line, field, original) || includesWords(value, original)) return false;
  if (current.some((each) => includesWords(each, line))) return false;
  const isLabelled = statedIn({ 'DESIGN.md': line })[field]?.includes(original);
  return isLabelled || !current.includes(original);
}

const leftOverFaults = (rewrites: Rewrite[], edits: Edits, current: string[], unrelated: string[]): string[] =>
  Object.entries(edits).flatMap(([field, edit]) =>
    rewrites.flatMap(({ name, after }) =>
      linesOf(after)
        .filter((line) => isLeftOver(line, field, edit, current) && !unrelated.some((each) => each.trim() === line))
        .map(
          (line) =>
            `${name} still has the old ${labelOf(field)} in ${quote(line)}. Change it, or list the line in "unrelated" if it means something else.`,
        ),
    ),
  );

/** What is wrong with an agent's documents. `current` holds all the store's values, since two fields may share one. */
export const faultsIn = (
  rewrites: Rewrite[],
  edits: Edits,
  current: string[],
  { unrelated = [], requested = [] }: { unrelated?: string[]; requested?: string[] } = {},
): string[] => [
  ...missingFaults(rewrites, edits),
  ...leftOverFaults(rewrites, edits, current, unrelated),
  ...lossFaults(rewrites, edits, requested),
];
