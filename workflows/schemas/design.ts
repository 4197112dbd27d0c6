export const DESIGN_SCHEMA_VERSION = 1;

export const QUESTIONS = {
  name: 'Name',
  purpose: 'Purpose',
  audience: 'Audience',
  tone: 'Tone',
  constraints: 'Constraints',
  memorable: 'What should be memorable',
} as const;
export type Answers = Record<keyof typeof QUESTIONS, string>;

export const COLOURS = {
  background: 'Background',
  surface: 'Surface',
  text: 'Text',
  muted: 'Muted text',
  primary: 'Primary',
  onPrimary: 'Text on primary',
  accent: 'Accent',
  onAccent: 'Text on accent',
} as const;
/** As `#rrggbb`. */
export type Palette = Record<keyof typeof COLOURS, string>;

export const NOTES = {
  name: 'Direction',
  rationale: 'Rationale',
  shape: 'Shape',
  layout: 'Layout',
  motion: 'Motion',
} as const;

/** Returns a hex colour of three or six digits as `#rrggbb`, and null for anything else. */
export function toColour(text: string): string | null {
  const digits = /^#?([0-9a-f]{3}|[0-9a-f]{6})$/.exec(text.trim().toLowerCase())?.[1];
  return digits ? `#${digits.length === 3 ? digits.replace(/./g, '$&$&') : digits}` : null;
}

export const FACES = ['display', 'text'] as const;
export type Face = (typeof FACES)[number];

export const familyField = (face: Face): string => `cue.fonts.${face}.family`;

export interface Typeface {
  family: string;
  /** Its path in the store. It is empty for a font that only the documents name. */
  file: string;
  weight: number;
}

/** A proposed direction, and once chosen, the store's cue. */
export interface Direction extends Record<keyof typeof NOTES, string> {
  /** Names the layout of its sample. */
  style: string;
  palette: Palette;
  fonts: { display: Typeface; text: Typeface };
  logo?: string;
}

const under = (prefix: string, labels: Record<string, string>) =>
  Object.entries(labels).map(([key, label]) => [`${prefix}.${key}`, label] as const);

/** The labels of what can be edited. A key is a record's name and a path in it. */
export const FIELDS: Record<string, string> = Object.fromEntries([
  ...under('answers', QUESTIONS),
  ...under('cue', NOTES),
  ...under('cue.palette', COLOURS),
  ...under('cue', { 'fonts.display.family': 'Heading font', 'fonts.text.family': 'Text font', logo: 'Logo' }),
  // A request in free words is for the documents alone, and no record holds it.
  ['request', 'Request'],
]);

/** The fields that the owner can keep when choosing another direction. */
export const KEEPABLE = Object.keys(FIELDS).filter((field) => /^cue\.(palette|shape|layout|motion)/.test(field));

/** A font's file and weight change with its family, and a document need not give them. */
export const isFontDetail = (field: string): boolean => /^cue\.fonts\.\w+\.(file|weight)$/.test(field);

/** Besides the fields, an edit may be to a font's detail, to a removed `file.PATH`, or one `request.HASH` of several. */
export function kindOf(field: string): 'colour' | 'font' | 'file' | 'request' | 'text' {
  if (/^file\.|^cue\.logo$/.test(field) || isFontDetail(field)) return 'file';
  if (field.startsWith('cue.palette.')) return 'colour';
  if (field.startsWith('cue.fonts.')) return 'font';
  return field.startsWith('request') ? 'request' : 'text';
}

export const labelOf = (field: string): string =>
  FIELDS[field] ?? (kindOf(field) === 'file' ? 'Files' : kindOf(field) === 'request' ? 'Request' : field);

export const MAX_FIELD_LENGTH = 4000;

/** By field. */
export type Edits = Record<string, { original: string; value: string }>;
