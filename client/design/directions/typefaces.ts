import { readdirSync, readFileSync } from 'node:fs';
import { FOLDERS } from '../../../core/design/store.js';
import type { Typeface } from '../../../workflows/schemas/design.js';

/** Each bundled font's family, and the notice with which its licence begins. */
export const FONTS = {
  'bodoni-moda': [
    'Bodoni Moda',
    'Copyright 2020 The Bodoni Moda Project Authors (https://github.com/indestructible-type/Bodoni)',
  ],
  'bricolage-grotesque': [
    'Bricolage Grotesque',
    'Copyright 2022 The Bricolage Grotesque Project Authors (https://github.com/ateliertriay/bricolage)',
  ],
  figtree: ['Figtree', 'Copyright 2022 The Figtree Project Authors (https://github.com/erikdkennedy/figtree)'],
  fraunces: ['Fraunces', 'Copyright 2020 The Fraunces Project Authors (github.com/undercasetype/Fraunces)'],
  fredoka: ['Fredoka', 'Copyright 2016 The Fredoka Project Authors (https://github.com/hafontia/Fredoka-One)'],
  'ibm-plex-sans': ['IBM Plex Sans', 'Copyright 2019 IBM Corp. All rights reserved.'],
  'instrument-sans': [
    'Instrument Sans',
    'Copyright 2022 The Instrument Sans Project Authors (https://github.com/Instrument/instrument-sans)',
  ],
  'jetbrains-mono': [
    'JetBrains Mono',
    'Copyright 2020 The JetBrains Mono Project Authors (https://github.com/JetBrains/JetBrainsMono)',
  ],
  newsreader: [
    'Newsreader',
    'Copyright 2020 The Newsreader Project Authors (http://github.com/productiontype/Newsreader)',
  ],
  'nunito-sans': [
    'Nunito Sans',
    'Copyright 2016 The Nunito Sans Project Authors (https://github.com/Fonthausen/NunitoSans)',
  ],
  oswald: ['Oswald', 'Copyright 2016 The Oswald Project Authors (https://github.com/googlefonts/OswaldFont)'],
  'source-serif-4': ['Source Serif 4', 'Google Inc.'],
  syne: ['Syne', 'Copyright 2019 The Syne Project Authors (https://gitlab.com/bonjour-monde/fonderie/syne-typeface)'],
  unbounded: ['Unbounded', 'Copyright 2022 The Unbounded Project Authors (https://github.com/googlefonts/unbounded)'],
} as const;
export type FontId = keyof typeof FONTS;

const BUNDLED = new URL('../page/', import.meta.url);

export const fontPath = (id: FontId): string => `${FOLDERS.font}/${id}.woff2`;

export const typeface = (id: FontId, weight: number): Typeface => ({
  family: FONTS[id][0],
  file: fontPath(id),
  weight,
});

/** Returns the bundled font that has this path in a store. */
export const bundledFontAt = (path: string): FontId | undefined =>
  (Object.keys(FONTS) as FontId[]).find((id) => fontPath(id) === path);

export const licencePath = (id: FontId): string => `${FOLDERS.font}/${id}.LICENSE.txt`;

export const licenceOf = (id: FontId): string =>
  `${FONTS[id][1]}\n\n${readFileSync(new URL('OFL.txt', import.meta.url), 'utf8')}`;

export function readFont(id: FontId): Buffer {
  const name = readdirSync(BUNDLED).find((each) => each.startsWith(`${id}-latin-`));
  if (!name) throw new Error(`This installation lacks the font ${FONTS[id][0]}. Install Nightyard again.`);
  return readFileSync(new URL(name, BUNDLED));
}
