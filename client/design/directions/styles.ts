import type { Recipe } from './palette.js';
import type { FontId } from './typefaces.js';

export interface Style {
  /** Its sample's class on the page. */
  id: string;
  noun: string;
  /** The words of a tone that call for it. */
  suits: RegExp;
  idea: string;
  recipe: Recipe;
  display: FontId[];
  weight: number;
  text: FontId[];
  shape: string;
  layout: string;
  motion: string;
}

export const STYLES: Style[] = [
  {
    id: 'journal',
    noun: 'Journal',
    suits: /\b(editorial|thoughtful|serious|trust|literary|classic|honest|authorit|scholar)/g,
    idea: 'Reads like a well-edited paper: large serif headlines, fine rules and one colour of ink.',
    recipe: { background: [0.97, 0.012], surface: [0.93, 0.022], primary: [0.45, 0.15], accent: [0.84, 0.14, 170] },
    display: ['newsreader', 'fraunces'],
    weight: 560,
    text: ['source-serif-4'],
    shape: 'Square corners and no shadows. Hairlines divide the content, and a double rule closes the masthead.',
    layout: 'A masthead over a wide lead column and a narrow side column. Lines stay under 70 characters.',
    motion: 'Almost still: the headline fades in over 300 ms, and underlines thicken on hover.',
  },
  {
    id: 'poster',
    noun: 'Poster',
    suits: /\b(bold|loud|energ|confident|young|daring|urgent|punch|sport|direct)/g,
    idea: 'Speaks from across the street: a field of flat colour, huge capitals and hard edges.',
    recipe: { background: [0.82, 0.17], surface: [0.97, 0.02], primary: [0.2, 0.05], accent: [0.6, 0.22, 150] },
    display: ['oswald'],
    weight: 700,
    text: ['instrument-sans', 'figtree'],
    shape: 'Square corners, 3 px outlines and solid shadows offset by 5 px. One element is tilted.',
    layout: 'The headline fills the width in capitals. Blocks sit under it, slightly out of line.',
    motion: 'Blocks snap into place 60 ms apart. A pressed button drops onto its shadow.',
  },
  {
    id: 'console',
    noun: 'Console',
    suits: /\b(technical|precise|develop|engineer|expert|fast|data|nerd|hacker|dense)/g,
    idea: 'An instrument panel: dark, dense and exact, with one lit colour for what matters now.',
    recipe: { background: [0.18, 0.02], surface: [0.24, 0.03], primary: [0.84, 0.17], accent: [0.78, 0.15, 130] },
    display: ['jetbrains-mono'],
    weight: 650,
    text: ['ibm-plex-sans'],
    shape: '2 px corners and 1 px outlines on a faint grid. Labels are small monospaced capitals.',
    layout: 'A status bar on top, then rows of label and value. Dense, and aligned to an 8 px grid.',
    motion: 'Rows appear one by one, 40 ms apart, with no easing. A changed value flashes once.',
  },
  {
    id: 'playground',
    noun: 'Playground',
    suits: /\b(playful|friendly|fun\b|cheer|kid|child|gentle|welcom|casual|happy)/g,
    idea: 'Round, bright and forgiving, so that nobody is afraid to press anything.',
    recipe: { background: [0.94, 0.05], surface: [0.99, 0.008], primary: [0.5, 0.18], accent: [0.86, 0.14, 110] },
    display: ['fredoka'],
    weight: 600,
    text: ['nunito-sans'],
    shape: 'Pill buttons, 24 px corners on cards, and large soft circles behind the content.',
    layout: 'One centred column with big targets and plenty of air. Cards lean a little towards each other.',
    motion: 'Cards spring in with a small overshoot, 80 ms apart. Buttons swell on hover.',
  },
  {
    id: 'salon',
    noun: 'Salon',
    suits: /\b(elegant|luxur|refined|premium|exclusive|sophist|timeless|grace|formal)/g,
    idea: 'Unhurried and sure of itself: a deep ground, a fine frame and high-contrast letters.',
    recipe: { background: [0.28, 0.07], surface: [0.33, 0.07], primary: [0.87, 0.07, 25], accent: [0.72, 0.11, 180] },
    display: ['bodoni-moda'],
    weight: 500,
    text: ['figtree', 'instrument-sans'],
    shape: 'A hairline frame inside the page, outlined buttons, and small capitals spaced wide.',
    layout: 'Centred and symmetrical, with wide margins and one thought to a screen.',
    motion: 'Slow fades of 600 ms, the frame first and the words after it. Nothing bounces.',
  },
  {
    id: 'grid',
    noun: 'Grid',
    suits: /\b(minimal|clean|clear|modern|simple|professional|efficient|plain|practical|precise)/g,
    idea: 'Order made visible: a strict grid, plain surfaces and one solid block of colour.',
    recipe: { background: [0.99, 0.002], surface: [0.95, 0.006], primary: [0.54, 0.21], accent: [0.88, 0.16, 70] },
    display: ['bricolage-grotesque'],
    weight: 750,
    text: ['instrument-sans', 'ibm-plex-sans'],
    shape: 'No corners and no shadows. Heavy rules open each section, and sections are numbered.',
    layout: 'A 3 to 2 split: words flush left, and the details in a full-height block of the primary colour.',
    motion: 'The colour block wipes in from the right in 250 ms. Hover swaps foreground and background.',
  },
  {
    id: 'workshop',
    noun: 'Workshop',
    suits: /\b(warm|natur|craft|hand|calm|earth|local|neighbo|human|cos[yi]|coz[yi]|communit)/g,
    idea: 'Made by hand and meant to be used: tinted paper, stitched labels and a soft, sturdy serif.',
    recipe: { background: [0.91, 0.04], surface: [0.97, 0.018], primary: [0.4, 0.1], accent: [0.72, 0.13, 165] },
    display: ['fraunces', 'newsreader'],
    weight: 720,
    text: ['figtree', 'nunito-sans'],
    shape: '10 px corners, dashed outlines like stitching, and notes held by a strip of accent tape.',
    layout: 'A band of the primary colour on top. Words on the left, and notes pinned askew on the right.',
    motion: 'Notes settle into their tilt over 350 ms, one after the other, and straighten on hover.',
  },
  {
    id: 'orbit',
    noun: 'Orbit',
    suits: /\b(futur|ambiti|experiment|creative|music|night|dramatic|cinema|game|myster)/g,
    idea: 'A night sky with one bright body in it: wide letters, deep space and rings of light.',
    recipe: { background: [0.2, 0.06], surface: [0.28, 0.07], primary: [0.8, 0.15, 160], accent: [0.66, 0.2] },
    display: ['unbounded', 'syne'],
    weight: 700,
    text: ['instrument-sans', 'figtree'],
    shape: 'Circles and rings that run off the edge, pill buttons, and panels with 14 px corners.',
    layout: 'The headline sits low on the left, against a large disc at the top right. Details run along the foot.',
    motion: 'The disc rises over 700 ms and the headline follows it. Rings widen on hover.',
  },
];
