import type { Palette } from '../../../workflows/schemas/design.js';
import { AA, contrast, linearChannels } from '../contrast.js';

/** OKLCH lightness and chroma, and how many degrees the hue is turned from the direction's own. */
type Tint = [lightness: number, chroma: number, turn?: number];

export type Recipe = Record<'background' | 'surface' | 'primary' | 'accent', Tint>;

/** A colour that a screen cannot show loses chroma until it can. */
function toHex(lightness: number, chroma: number, hue: number): string {
  const [a, b] = [chroma * Math.cos((hue * Math.PI) / 180), chroma * Math.sin((hue * Math.PI) / 180)];
  const l = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3;
  const m = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3;
  const s = (lightness - 0.0894841775 * a - 1.291485548 * b) ** 3;
  const linear = [
    4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
    -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
    -0.0041960863 * l - 0.7034186147 * m + 1.707614701 * s,
  ];
  if (chroma > 0 && linear.some((value) => value < 0 || value > 1))
    return toHex(lightness, Math.max(0, chroma - 0.005), hue);
  const byte = (value: number) => {
    const encoded = value <= 0.0031308 ? 12.92 * value : 1.055 * value ** (1 / 2.4) - 0.055;
    return Math.round(255 * Math.min(1, Math.max(0, encoded)));
  };
  return `#${linear.map((value) => byte(value).toString(16).padStart(2, '0')).join('')}`;
}

/** The OKLCH hue of a colour. A grey has none. */
export function hueOf(hex: string): number | undefined {
  const [r, g, b] = linearChannels(hex);
  const l = Math.cbrt(0.4122214708 * r + 0.5363325363 * g + 0.0514459929 * b);
  const m = Math.cbrt(0.2119034982 * r + 0.6806995451 * g + 0.1073969566 * b);
  const s = Math.cbrt(0.0883024619 * r + 0.2817188376 * g + 0.6299787005 * b);
  const x = 1.9779984951 * l - 2.428592205 * m + 0.4505937099 * s;
  const y = 0.0259040371 * l + 0.7827717662 * m - 0.808675766 * s;
  return Math.hypot(x, y) < 0.02 ? undefined : ((Math.atan2(y, x) * 180) / Math.PI + 360) % 360;
}

/**
 * `vividness` scales the chroma. Each text colour moves away from its backgrounds until it meets AA. The owner's `brand`
 * colours never move, so one that is too faint to be the primary colour is the accent.
 */
export function paletteOf(recipe: Recipe, hue: number, vividness: number, brand: string[] = []): Palette {
  const paint = ([lightness, chroma, turn = 0]: Tint) => toHex(lightness, chroma * vividness, hue + turn);
  const legible = ([lightness, chroma, turn = 0]: Tint, grounds: string[]): string => {
    const colour = paint([lightness, chroma, turn]);
    if (lightness <= 0 || lightness >= 1 || grounds.every((ground) => contrast(colour, ground) >= AA)) return colour;
    return legible([lightness + (isDark(grounds[0] ?? '') ? 0.01 : -0.01), chroma, turn], grounds);
  };
  const inkOn = (ground: string) => legible(isDark(ground) ? [0.98, 0.01] : [0.2, 0.03], [ground]);
  const [background, surface] = [paint(recipe.background), paint(recipe.surface)];
  const [grounds, turn = 0] = [[background, surface], recipe.background[2]];
  const own = brand.slice(0, 2).find((colour) => grounds.every((ground) => contrast(colour, ground) >= AA));
  const primary = own ?? legible(recipe.primary, grounds);
  const accent = brand.find((colour) => colour !== own) ?? paint(recipe.accent);
  return {
    background,
    surface,
    text: legible([isDark(background) ? 0.95 : 0.22, 0.025, turn], grounds),
    muted: legible([isDark(background) ? 0.76 : 0.46, 0.03, turn], grounds),
    primary,
    onPrimary: inkOn(primary),
    accent,
    onAccent: inkOn(accent),
  };
}

const isDark = (colour: string) => contrast(colour, '#ffffff') > contrast(colour, '#000000');
