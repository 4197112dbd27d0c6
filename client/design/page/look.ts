import {
  type Answers,
  COLOURS,
  type Face,
  familyField,
  type Palette,
  QUESTIONS,
} from '../../../workflows/schemas/design.js';
import { isColour } from '../contrast.js';
import type { View } from '../view.js';
import type { Look } from './sample.js';

const under = (fields: View['fields'], prefix: string, labels: object) =>
  Object.fromEntries(Object.keys(labels).map((key) => [key, fields[`${prefix}.${key}`] ?? '']));

export const answersIn = (fields: View['fields']) => under(fields, 'answers', QUESTIONS) as Answers;

/** Stands in for the colours that the owner's own look does not give. */
const NEUTRAL: Palette = {
  background: '#ffffff',
  surface: '#f2f2f2',
  text: '#111111',
  muted: '#555555',
  primary: '#333333',
  onPrimary: '#ffffff',
  accent: '#dddddd',
  onAccent: '#111111',
};

/** Null if the store's cue cannot be drawn. */
export function lookOf({ look, fonts, staged }: View, fields: View['fields']): Look | null {
  const given = Object.entries(under(fields, 'cue.palette', COLOURS)).filter(([, colour]) => colour);
  const palette = { ...NEUTRAL, ...Object.fromEntries(given) };
  if (!look || !Object.values(palette).every(isColour)) return null;
  const fontOf = (face: Face) => ({
    ...(fonts.find(({ family }) => family === staged[familyField(face)]?.value) ?? look.fonts[face]),
    weight: look.fonts[face].weight,
  });
  return {
    ...look,
    palette,
    fonts: { display: fontOf('display'), text: fontOf('text') },
    logo: fields['cue.logo'] ?? '',
  };
}
