const FILLER = new Set(
  'a an the is are be to of in on for and or it its that this with as at by do does should must please always'.split(
    ' ',
  ),
);
const NEGATION = /^(no|not|never|dont|doesnt|avoid|without|cannot)$/;

const wordsOf = (text: string): string[] =>
  (
    text
      .toLowerCase()
      .replace(/['’]/g, '')
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).filter((word) => !FILLER.has(word));

const isNegative = (text: string) => wordsOf(text).some((word) => NEGATION.test(word));

/** The share of their words that two texts have in common, apart from fillers, plurals and negations. */
function overlap(a: string, b: string): number {
  const [left, right] = [a, b].map(
    (text) =>
      new Set(
        wordsOf(text)
          .filter((word) => !NEGATION.test(word))
          .map((word) => word.replace(/(?<=\w{3})s$/, '')),
      ),
  ) as [Set<string>, Set<string>];
  const shared = [...left].filter((word) => right.has(word)).length;
  return shared / (left.size + right.size - shared) || Number(a.trim() === b.trim());
}

/** Only a change of form counts: one other word can be the whole point of a lesson or a bug. */
export const saysTheSame = (a: string, b: string): boolean => overlap(a, b) === 1 && isNegative(a) === isNegative(b);

export const saysTheOpposite = (a: string, b: string): boolean =>
  overlap(a, b) >= 0.7 && isNegative(a) !== isNegative(b);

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
