import { escapeRegExp } from '../../core/system/text.js';
import type { FixedPoint } from '../../workflows/schemas/evidence.js';

// Reads placement, prominence and weight off HTML, JSX and their like. Where it cannot tell, it says so and never guesses.

const BRACES = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const TAG = new RegExp(String.raw`<(/?)([A-Za-z][\w.:-]*)((?:[^<>"'{]|"[^"]*"|'[^']*'|${BRACES})*)>`, 'g');
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;

interface Tag {
  name: string;
  text: string;
}

/** The tags around a place in the text, innermost first. */
function tagsAround(text: string, place: number): Tag[] {
  const open: Tag[] = [];
  for (const { 0: whole, 1: closes, 2: name = '', index } of text.matchAll(TAG)) {
    if (index > place) break;
    const isHere = place < index + whole.length;
    const opener = open.findLastIndex((tag) => tag.name === name);
    if (closes && opener >= 0) open.length = opener;
    else if (!closes && (isHere || !(whole.endsWith('/>') || VOID.test(name)))) open.push({ name, text: whole });
  }
  return open.reverse();
}

const LEVELS: Record<string, Record<string, RegExp>> = {
  prominence: {
    primary: /^((btn|button|is)-+)?primary$/,
    secondary: /^((btn|button|is)-+)?(secondary|outlined?)(-\w+)?$/,
    tertiary: /^((btn|button|is)-+)?(tertiary|ghost|link)$/,
  },
  weight: {
    heavy: /^(h1|h2|b|strong|hero|font-(semibold|bold|extrabold|black)|fw-bold|text-\d?xl|display-\d)$/,
    normal: /^(font-normal|fw-normal|text-base)$/,
    light: /^(small|caption|muted|text-muted(-\w+)?|font-(thin|extralight|light)|fw-light|text-(xs|sm))$/,
  },
};

function levelOf(aspect: string, tags: Tag[]): string | null {
  for (const { text } of tags.slice(0, 2)) {
    const words = text
      .toLowerCase()
      .replace(/\s(href|src|title|aria-label)=("[^"]*"|'[^']*')/g, '')
      .split(/[^\w:-]+/);
    const levels = Object.entries(LEVELS[aspect] ?? {}).filter(([, pattern]) =>
      words.some((word) => pattern.test(word)),
    );
    if (levels.length > 0) return levels.length === 1 ? (levels[0]?.[0] ?? null) : null;
  }
  return null;
}

function placementOf(text: string, place: number, value: string): string | null {
  const [, relation, given = ''] = /^(\w+) (.*)$/s.exec(value) ?? [];
  const landmark = given.replace(/^["'`<#.]+|["'`>]+$/g, '');
  const pattern = new RegExp(`(?<![\\w/-])${escapeRegExp(landmark)}(?![\\w-])`, 'g');
  // Styles, scripts and imports name it too, and say nothing of where it is.
  const markup = text.replace(/<(style|script)\b[\s\S]*?<\/\1>|^\s*import .*$/gm, (hidden, _, at: number) =>
    at <= place && place < at + hidden.length ? hidden : ' '.repeat(hidden.length),
  );
  if (relation === 'inside') {
    const names = (tag: string) => tag.search(pattern) >= 0;
    if (tagsAround(markup, place).some((tag) => names(tag.text))) return value;
    return [...markup.matchAll(TAG)].some(([tag]) => names(tag)) ? `outside ${given}` : null;
  }
  const sides = new Set([...markup.matchAll(pattern)].map(({ index }) => (place < index ? 'before' : 'after')));
  return sides.size === 1 ? `${[...sides][0]} ${given}` : null;
}

/** What the markup shows of a fixed point, in the point's own terms; or null if it does not tell. */
export function observe(point: Pick<FixedPoint, 'aspect' | 'value'>, text: string, element: string): string | null {
  const { aspect, value } = point;
  const place = text.indexOf(element);
  if (place < 0) return null;
  return aspect === 'placement' ? placementOf(text, place, value) : levelOf(aspect, tagsAround(text, place));
}
