import { parse } from 'node:path';
import { type Records, textAt } from '../../core/design/records.js';
import type { DesignStore } from '../../core/design/store.js';
import { FACES, type Typeface } from '../../workflows/schemas/design.js';
import { truncate } from '../../workflows/schemas/vocabulary.js';
import {
  bundledFontAt,
  FONTS,
  type FontId,
  fontPath,
  licenceOf,
  licencePath,
  readFont,
  typeface,
} from './directions/typefaces.js';
import { mediaOf } from './uploads.js';

/** An uploaded font is named after its file. */
export const familyOf = (file: string): string => truncate(parse(file).name.replace(/[-_]+/g, ' '), 60);

/** The fonts that can be chosen: the owner's, then the bundled ones. */
export function fontsOf(store: DesignStore): Typeface[] {
  const own = mediaOf(store).filter(({ kind }) => kind === 'font');
  const all = [
    ...own.map(({ path }) => ({ family: familyOf(path), file: path, weight: 400 })),
    ...(Object.keys(FONTS) as FontId[]).map((id) => typeface(id, 400)),
  ];
  return all.filter(({ family }, at) => all.findIndex((each) => each.family === family) === at);
}

/** A family that only the documents name has no file. */
export const fontNamed = (store: DesignStore, family: string): Typeface =>
  fontsOf(store).find((each) => each.family === family) ?? { family, file: '', weight: 400 };

const bundledFontsOf = (records: Records) =>
  FACES.flatMap((face) => bundledFontAt(textAt(records, `cue.fonts.${face}.file`)) ?? []);

/** Copies in the bundled fonts that `next` uses, calls `save`, and removes those that only `earlier` used. */
export function swapBundledFonts(store: DesignStore, earlier: Records, next: Records, save: () => void): void {
  const fonts = bundledFontsOf(next);
  for (const id of fonts.filter((each) => !store.read(fontPath(each)))) {
    store.write(licencePath(id), licenceOf(id));
    store.write(fontPath(id), readFont(id));
  }
  save();
  for (const id of bundledFontsOf(earlier).filter((each) => !fonts.includes(each)))
    for (const path of [fontPath(id), licencePath(id)]) store.remove(path);
}
