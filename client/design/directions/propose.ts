import { createHash } from 'node:crypto';
import { coloursIn } from '../../../core/design/stated.js';
import type { Answers, Direction } from '../../../workflows/schemas/design.js';
import { hueOf, paletteOf } from './palette.js';
import { STYLES } from './styles.js';
import { type FontId, typeface } from './typefaces.js';

export interface Brief {
  project: string;
  answers: Answers;
  /** Raised to get other proposals for the same answers. */
  round: number;
  /** Its path in the store. */
  logo?: string | undefined;
  /** The fonts that the owner has chosen, which every direction uses. */
  fonts?: Partial<Direction['fonts']>;
  /** The colours of the owner's DESIGN.md. Those in the answers come before them. */
  colours?: string[];
}

const PROPOSALS = 6;

/** OKLCH hues. Purple is a stock choice, so it comes only when it is asked for. */
const HUES = {
  Rose: 5,
  Ember: 30,
  Copper: 55,
  Ochre: 85,
  Moss: 125,
  Fern: 150,
  Lagoon: 190,
  Harbour: 225,
  Cobalt: 258,
};
const NAMED_HUES = {
  pink: 5,
  red: 30,
  orange: 55,
  yellow: 85,
  gold: 85,
  green: 150,
  teal: 190,
  blue: 258,
  purple: 310,
};

const TONE_HUES: [RegExp, number][] = [
  [/\b(warm|cos[yi]|coz[yi]|earth|energ|cheer)/, 50],
  [/\b(natur|fresh|organic|garden)/, 145],
  [/\b(calm|cool|trust|serious|precise)/, 225],
];

/** What follows a "not" in its clause is what the owner does not want. */
const NEGATED = /\b(?:not|no|never|avoid|without|nothing|n't)\b[^,.;\n]*/g;
const wanted = (text: string) => text.toLowerCase().replace(NEGATED, '');
const unwanted = (text: string) => text.toLowerCase().match(NEGATED)?.join(' ') ?? '';
const huesIn = (text: string) =>
  Object.entries(NAMED_HUES).flatMap(([word, hue]) => (new RegExp(`\\b${word}\\b`).test(text) ? [hue] : []));
const apart = (one: number, other: number) => Math.abs(((one - other + 540) % 360) - 180);

/** The hex colours that the owner asks for, apart from those for text and backgrounds. */
const brandIn = (text: string) =>
  coloursIn(wanted(text))
    .filter(({ role }) => !role || role === 'primary' || role === 'accent')
    .map(({ colour }) => colour);

function namedHue(hue: number): [name: string, hue: number] {
  const named = Object.entries({ ...HUES, Plum: NAMED_HUES.purple });
  return [named.sort(([, a], [, b]) => apart(a, hue) - apart(b, hue))[0]?.[0] ?? '', hue];
}

/** Six directions, the best fit first. The same brief always gives the same six. */
export function propose({ project, answers, round, logo, fonts, colours = [] }: Brief): Direction[] {
  const seed = JSON.stringify([project, Object.entries(answers).sort(), round]);
  const chance = (what: string) => createHash('sha256').update(`${seed}${what}`).digest().readUInt32BE() / 2 ** 32;
  const ranked = <T>(items: T[], score: (item: T) => number) => items.toSorted((a, b) => score(b) - score(a));
  const [tone, rest] = [wanted(answers.tone), wanted(`${answers.audience}.${answers.memorable}`)];
  const hits = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

  const styles = ranked(
    STYLES,
    ({ id, suits }) => 2 * hits(tone, suits) + hits(rest, suits) - 4 * hits(unwanted(answers.tone), suits) + chance(id),
  ).slice(0, PROPOSALS);

  const wishes = `${answers.tone}.${answers.constraints}.${answers.memorable}`;
  const [asked, refused] = [huesIn(wanted(wishes)), huesIn(unwanted(wishes))];
  const brand = [...new Set([...brandIn(wishes), ...colours])];
  const brandHue = brand.map(hueOf).find((hue) => hue !== undefined);
  const toneHue = TONE_HUES.find(([pattern]) => pattern.test(tone))?.[1];
  const hues = ranked(
    Object.entries({ ...HUES, ...(asked.includes(NAMED_HUES.purple) && { Plum: NAMED_HUES.purple }) }),
    ([name, hue]) =>
      chance(name) +
      (asked.includes(hue) ? 4 : 0) -
      (refused.some((each) => apart(each, hue) < 35) ? 8 : 0) +
      (toneHue !== undefined && apart(toneHue, hue) < 45 ? 0.6 : 0),
  );
  const vividness = /\b(calm|quiet|muted|subtle|gentle|soft)/.test(tone) ? 0.8 : 1;

  const used = new Set<FontId>();
  return styles.map((style, index) => {
    const [colour, hue] = brandHue === undefined ? (hues[index] ?? namedHue(HUES.Ember)) : namedHue(brandHue);
    const pick = (ids: FontId[]) => ranked(ids, (id) => chance(style.id + id) - (used.has(id) ? 1 : 0))[0] ?? 'figtree';
    const display = pick(style.display);
    used.add(display);
    const echoes = tone.match(/\p{L}+/gu)?.filter((word) => hits(word, style.suits) > 0) ?? [];
    const aim = echoes.length > 0 ? ` It answers to “${[...new Set(echoes)].slice(0, 3).join('” and “')}”.` : '';
    return {
      name: `${colour} ${style.noun}`,
      style: style.id,
      rationale: style.idea + aim,
      palette: paletteOf(style.recipe, hue + 14 * (chance(`${style.id} hue`) - 0.5), vividness, brand),
      fonts: {
        display: typeface(display, style.weight),
        text: typeface(pick(style.text), 400),
        ...fonts,
      },
      shape: style.shape,
      layout: style.layout,
      motion: style.motion,
      ...(logo && { logo }),
    };
  });
}
