import { type Answers, COLOURS, type Palette, QUESTIONS } from '../../../workflows/schemas/design.js';
import { isColour } from '../contrast.js';
import type { View } from '../view.js';
import type { Look } from './sample.js';

const under = (fields: View['fields'], prefix: string, labels: object) =>
  Object.fromEntries(Object.keys(labels).map((key) => [key, fields[`${prefix}.${key}`] ?? '']));

export const answersIn = (fields: View['fields']) => under(fields, 'answers', QUESTIONS) as Answers;

/** Null if the store's cue cannot be drawn. */
export function lookOf({ look }: View, fields: View['fields']): Look | null {
  const palette = under(fields, 'cue.palette', COLOURS) as Palette;
  return look && Object.values(palette).every(isColour) ? { ...look, palette } : null;
}
