import ms from 'ms';
import { z } from 'zod';
import type { Price } from '../../core/config/settings.js';
import { MAX_CAP_USD } from '../../workflows/rules/decisions.js';

// Values as people type them, in a flag, a variable or a file.

/** A schema from a function that returns the value, or else says what is wrong. */
const readable = <T>(read: (text: string) => { value: T } | string) =>
  z.unknown().transform((given, context) => {
    const text = ['string', 'number', 'boolean'].includes(typeof given) ? String(given).trim() : JSON.stringify(given);
    const result = read(text ?? '');
    if (typeof result !== 'string') return result.value;
    context.addIssue({ code: 'custom', message: `"${text?.slice(0, 60)}" ${result}`, input: given });
    return z.NEVER;
  });

function readDollars(text: string): { value: number } | string {
  const bare = text.replace(/^(US\$|\$|USD)\s*|\s*(\$|USD|dollars?)$/gi, '');
  if (/^\d+,\d+$/.test(bare)) return `is ambiguous. Write ${bare.replace(',', '.')} or ${bare.replace(',', '')}`;
  const plain = /^\d{1,3}(,\d{3})+\.\d+$/.test(bare) ? bare.replaceAll(',', '') : bare;
  if (!/^(\d+\.?\d*|\.\d+)(e-\d+)?$/.test(plain)) return 'is not an amount of US dollars, such as 5, $5 or 2.50 USD';
  return Number(plain) > MAX_CAP_USD ? `is over the limit of $${MAX_CAP_USD}` : { value: Number(plain) };
}

const dollars = readable(readDollars);

export const cap = dollars.refine((usd) => usd > 0, 'must be more than 0');

const MAX_DURATION_MS = ms('365d');

/** In milliseconds. */
export const duration = readable((text) => {
  if (/^0+$/.test(text)) return { value: 0 };
  if (/^[\d.]+$/.test(text)) return `has no unit. Write ${text}s, ${text}m, ${text}h or ${text}d`;
  const parts =
    /^(\d[\d.]* ?[a-z]+ ?)+$/i.test(text) && text.length < 100 ? (text.match(/[\d.]+ ?[a-z]+/gi) ?? []) : ['?'];
  const total = parts.reduce((sum, part) => sum + (ms(part as ms.StringValue) ?? Number.NaN), 0);
  if (Number.isNaN(total)) return 'is not a duration, such as 90s, 2h, 3d or 24 hours';
  return total > MAX_DURATION_MS ? 'is over the limit of 365 days' : { value: Math.round(total) };
});

/** A duration that a timer in this process can hold. */
export const deadline = duration.refine(
  (length) => length > 0 && length <= ms('12h'),
  'must be more than 0, and at most 12 hours',
);

/** In bytes. As in most tools that measure memory, a gigabyte is 1,024 megabytes. */
export const size = readable((text) => {
  const [, number, unit = ''] = /^(\d+(?:\.\d+)?) ?([mgt])(?:i?b)?$/i.exec(text) ?? [];
  const value = Math.round(Number(number) * 1024 ** (2 + 'mgt'.indexOf(unit.toLowerCase())));
  return value >= 2 ** 20 ? { value } : 'is not a size of 1 MB or more, such as 500 MB or 8 GB';
});

export const count = (least: number, most: number) =>
  readable((text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    return value >= least && value <= most ? { value } : `is not a whole number from ${least} to ${most}`;
  });

export const flag = readable((text) => {
  const value = /^(true|1|yes|on)$/i.test(text);
  return value || /^(false|0|no|off)$/i.test(text) ? { value } : 'is neither true nor false';
});

const isHttpUrl = (text: string) => URL.canParse(text) && /^https?:\/\//i.test(text);
const NOT_A_URL = 'must be a URL that starts with http:// or https://';
export const httpUrl = z.string().trim().refine(isHttpUrl, { message: NOT_A_URL, abort: true });

export const endpoint = httpUrl
  .refine(
    (url) => !new URL(url).username && !new URL(url).password && !new URL(url).search,
    'must hold no user, password or query; keys are set apart',
  )
  .transform((url) => url.replace(/\/(chat\/completions|responses)?\/*$/, ''));

/** `IN,OUT`, or `IN,OUT,CACHED`, in dollars per million tokens; or `0`. */
export const price = readable((text): { value: Price } | string => {
  const parts = text
    .replace(/^\[|\]$/g, '')
    .split(',')
    .map((part) => readDollars(part.trim()));
  const rates = parts.flatMap((part) => (typeof part === 'string' ? [] : part.value));
  const isFree = parts.length === 1 && rates[0] === 0;
  if (!isFree && (rates.length !== parts.length || rates.length < 2 || rates.length > 4)) {
    return 'is not a price. Write IN,OUT in dollars per million tokens, as in 2,10, or 0 for a free model';
  }
  // OpenAI and Anthropic both charge a quarter more for input that they write to their cache.
  const [input = 0, output = 0, cached = input, cacheWrite = input * 1.25] = rates;
  return { value: { input, output, cached, cacheWrite } };
});

export const word = z.string().trim().min(1, 'must not be empty');

/** One value stands for a list of one. */
export const words = z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(word));

export const choice = <const T extends readonly [string, ...string[]]>(values: T) =>
  z.preprocess((given) => (typeof given === 'string' ? given.trim().toLowerCase() : given), z.enum(values));
