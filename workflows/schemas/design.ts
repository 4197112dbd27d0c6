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

export interface Typeface {
  family: string;
  /** Its path in the store. */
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
]);

export const MAX_FIELD_LENGTH = 4000;

/** By field. */
export type Edits = Record<string, { original: string; value: string }>;
