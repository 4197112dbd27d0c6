import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as plainText } from 'mdast-util-to-string';
import { familyField, kindOf, MAX_FIELD_LENGTH, type Palette, toColour } from '../../workflows/schemas/design.js';
import type { DocumentName } from './store.js';
import { includesWords, linesOf, remembering } from './words.js';

export type Texts = Partial<Record<DocumentName, string>>;

/** The headings and labels under which people write each field. */
const TITLES: Record<string, RegExp> = {
  'answers.name': /^(product )?name$/,
  'answers.purpose': /^(product )?(purpose|mission|overview|about|summary|vision)$|^what it (is|does)( for)?$/,
  'answers.audience': /^(target |primary |our )?(audiences?|users|customers)$|^who (it is|it's|is it) for$/,
  'answers.tone': /^(brand )?(tone|voice|personality)(( of| and| &) (tone|voice))?$/,
  'answers.constraints': /^(design )?(constraints|requirements|non-negotiables)$/,
  'answers.memorable': /memorable/,
  'cue.shape': /^shapes?$/,
  'cue.layout': /^layout$/,
  'cue.motion': /^(motion|animation)$/,
};

/** Of two that match at the same place, the first wins. */
const COLOUR_LABELS: [keyof Palette, RegExp][] = [
  ['onPrimary', /\b(text )?on.?primary|\bprimary.foreground/i],
  ['onAccent', /\b(text )?on.?accent|\baccent.foreground/i],
  ['muted', /\b(text.)?muted|\bsecondary.text|\btext.secondary/i],
  ['text', /\b(primary.)?text\b|\b(foreground|ink)\b/i],
  ['surface', /\b(surface|card|panel)s?\b/i],
  ['background', /\b(backgrounds?|bg|canvas|paper)\b/i],
  ['accent', /\b(accents?|highlight)\b/i],
  ['primary', /\b(primary|brand)\b/i],
];

/** A reference such as "issue #412" and a link's anchor are no colours. */
const HEX = /(?<![\w&]|\]\(|\b(?:issue|ticket|bug|PR|pull request)s? )#(?:[0-9a-f]{6}|[0-9a-f]{3})\b/gi;
const FONT_LABELS = { display: /\b(head(ing|line)s?|display|titles?)\b/i, text: /\b(body|text)\b/i };
const FAMILY = /(?::|\||\b(?:is|are|in|uses?)\b)[\s*`"']*(\p{Lu}[\p{L}\p{N}]*(?: [\p{Lu}\p{N}][\p{L}\p{N}]*)*)/u;
const ABOUT_FONTS = /\b(type|typography|typefaces?|fonts?)\b/i;

const VARIANT = '(?:hover|active|focus|disabled|border|outline|shadow|danger|error|warning|success)';
/** "Card border" and "danger text" name other colours than the card's and the text's. */
const VARIANTS = new RegExp(`\\w+[ _-]${VARIANT}\\b|\\b${VARIANT}[ _-]\\w+`, 'gi');
const NO_FAMILY = /^(Title|Sentence|Upper|Lower|All|Bold|Semibold|Medium|Regular)(\b|case)/i;
const FRONT_MATTER = /^---\n.*?\n---\n/s;
const FONT_TOKEN = /^\s*(?:(h1|display|head)|body)[\w-]*:\n(?:[^:\n]*: .*\n)*?\s*font-?family: *["']?([^"',\n]+)/gim;

/** The parser's offsets do not count a byte-order mark. */
const sourceOf = (markdown: string) => markdown.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

function roleIn(label: string): keyof Palette | undefined {
  const found = COLOUR_LABELS.map(([role, pattern]) => ({ role, at: label.replaceAll('_', ' ').search(pattern) }));
  return found.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at)[0]?.role;
}

/** Each hex colour in a text, with the role that the words before it give it, or else the words after it. */
export const coloursIn = (text: string): { colour: string; role: keyof Palette | undefined }[] =>
  linesOf(text).flatMap((line) => {
    const [colours, between] = [line.match(HEX) ?? [], line.split(HEX)];
    const isLabelFirst = roleIn(between[0] ?? '') !== undefined;
    return colours.map((hex, at) => ({
      colour: toColour(hex) ?? hex,
      role: roleIn(between[isLabelFirst ? at : at + 1]?.replace(VARIANTS, '') ?? ''),
    }));
  });

/** Each heading, with the blocks between it and the next heading. */
const sectionsOf = remembering((markdown) => {
  // Front matter would be read as a heading.
  const source = sourceOf(markdown).replace(FRONT_MATTER, '');
  const sections = [{ title: '', depth: 0, blocks: [] as string[] }];
  for (const node of fromMarkdown(source).children) {
    if (node.type === 'heading') sections.push({ title: plainText(node), depth: node.depth, blocks: [] });
    else sections.at(-1)?.blocks.push(source.slice(node.position?.start.offset, node.position?.end.offset));
  }
  return sections;
});

function fieldTitled(title: string): string | undefined {
  const plain = title.toLowerCase().replace(/^[^\p{L}]+|[^\p{L}]+$/gu, '');
  return Object.keys(TITLES).find((field) => TITLES[field]?.test(plain));
}

/** The subsections of the section at an index, with their headings, up to one that gives a field of its own. */
function subsectionsOf(sections: ReturnType<typeof sectionsOf>, index: number): string {
  const [section, ...rest] = sections.slice(index);
  const end = rest.findIndex(({ title, depth }) => depth <= (section?.depth ?? 0) || fieldTitled(title));
  return rest
    .slice(0, end < 0 ? undefined : end)
    .flatMap(({ title, depth, blocks }) => [`${'#'.repeat(depth)} ${title}`, ...blocks])
    .join('\n\n');
}

function* proseIn(markdown: string): Generator<[field: string | undefined, value: string]> {
  const sections = sectionsOf(markdown);
  for (const [index, { title, blocks }] of sections.entries()) {
    if (blocks.length === 0 && fieldTitled(title)) yield [fieldTitled(title), subsectionsOf(sections, index)];
    const body = blocks.join('\n\n');
    yield [fieldTitled(title), body.length <= MAX_FIELD_LENGTH ? body : (blocks[0] ?? '')];
    for (const [, label = '', value = ''] of body.matchAll(/^([^:\n]{1,40}):\** +(.+)$/gm))
      yield [fieldTitled(label), value];
  }
}

function* fontsIn(markdown: string): Generator<[field: string, family: string]> {
  for (const [, isDisplay, family = ''] of FRONT_MATTER.exec(sourceOf(markdown))?.[0].matchAll(FONT_TOKEN) ?? [])
    yield [familyField(isDisplay ? 'display' : 'text'), family];
  for (const { title, blocks } of sectionsOf(markdown))
    for (const line of linesOf(blocks.join('\n')).filter((each) => ABOUT_FONTS.test(`${title} ${each}`)))
      for (const clause of line.split(/[.;,] /))
        for (const [face, label] of Object.entries(FONT_LABELS)) {
          const at = clause.search(label);
          const family = at >= 0 && FAMILY.exec(clause.slice(at))?.[1];
          if (family && !NO_FAMILY.test(family)) yield [`cue.fonts.${face}.family`, family];
        }
}

/** A title such as "Toolshed: design notes" holds the product's name, and its first paragraph says what it is for. */
function* openingOf(markdown: string): Generator<[field: string, value: string]> {
  const { title = '', blocks = [] } = sectionsOf(markdown).find(({ depth }) => depth === 1) ?? {};
  const generic =
    /^(product|design)( (of|for|system|notes|guide|context|brief))*(\.md)?\b\W*|\W+(product|design)\b.*$/i;
  yield ['answers.name', title.replace(generic, '')];
  yield ['answers.purpose', blocks.find((block) => /^\p{L}/u.test(block)) ?? ''];
}

/** All that the documents give for each field, the likeliest first. It finds only what an English label names. */
export function statedIn({ 'DESIGN.md': design = '', 'PRODUCT.md': product = '' }: Texts): Record<string, string[]> {
  const stated: Record<string, string[]> = {};
  const found = [
    ...proseIn(product),
    ...proseIn(design),
    ...openingOf(product),
    ...[...openingOf(design)].filter(([field]) => field === 'answers.name'),
    ...fontsIn(design),
    ...coloursIn(design).map(({ role, colour }) => [role && `cue.palette.${role}`, colour] as const),
  ];
  for (const [field, value] of found)
    if (field && value.trim() && value.length <= MAX_FIELD_LENGTH)
      stated[field] = [...(stated[field] ?? []), value.trim()];
  return stated;
}

export const firstStatedIn = (documents: Texts): Record<string, string> =>
  Object.fromEntries(Object.entries(statedIn(documents)).map(([field, [value = '']]) => [field, value]));

export const mentions = (text: string, field: string, value: string): boolean =>
  kindOf(field) === 'colour'
    ? coloursIn(text).some(({ colour }) => colour === toColour(value))
    : includesWords(text, value);

/** Returns a test of whether the documents give a field a value. Where they label a colour or a font, the label decides. */
export function statesIn(documents: Texts): (field: string, value: string) => boolean {
  const stated = statedIn(documents);
  return (field, value) => {
    const [kind, labelled] = [kindOf(field), stated[field]];
    if (labelled && kind === 'colour') return labelled.includes(toColour(value) ?? value);
    const isRecognisable = kind === 'font' && FAMILY.exec(`:${value}`)?.[1] === value && !NO_FAMILY.test(value);
    if (labelled && isRecognisable) return labelled.some((each) => includesWords(each, value));
    return Object.values(documents).some((text) => mentions(text, field, value));
  };
}
