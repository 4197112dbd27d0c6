const FILLER =
  /^(a|an|the|is|are|be|to|of|in|on|for|and|or|it|its|that|this|with|as|at|by|do|does|should|must|please|always)$/;
const NEGATION = /^(no|not|never|dont|doesnt|avoid|without|cannot)$/;

function wordsOf(text: string): string[] {
  const plain = text.toLowerCase().replace(/['’]/g, '');
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLER.test(word));
}

const isNegative = (text: string) => wordsOf(text).some((word) => NEGATION.test(word));

const singular = (word: string) => word.replace(/(?<=\w{3})s$/, '');

const termsOf = (text: string) => new Set(wordsOf(text).flatMap((word) => (NEGATION.test(word) ? [] : singular(word))));

/** The share of their words that two texts have in common, apart from fillers, plurals and negations. */
function overlap(a: string, b: string): number {
  const [left, right] = [termsOf(a), termsOf(b)];
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared / (left.size + right.size - shared) || Number(a.trim() === b.trim());
}

const formOf = (text: string) =>
  wordsOf(text)
    .map((word) => (NEGATION.test(word) ? 'not' : singular(word)))
    .join(' ') || text.trim();

/** Ignores only case, plurals and filler words, since one other word or another order can change what a text means. */
export const saysTheSame = (a: string, b: string): boolean => formOf(a) === formOf(b);

/** One is the other negated, or has its words in another order. */
export const saysTheOpposite = (a: string, b: string): boolean =>
  !saysTheSame(a, b) && overlap(a, b) >= (isNegative(a) === isNegative(b) ? 1 : 0.7);

/** Groups remarks that make about the same point. Each group keeps the order of its members. */
export function groupAlike<T>(members: T[], textOf: (member: T) => string): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  for (const member of members) {
    const group = groups.find(([first]) => overlap(textOf(first), textOf(member)) >= 0.65);
    if (group) group.push(member);
    else groups.push([member]);
  }
  return groups;
}
