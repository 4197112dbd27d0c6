import type { Nanos } from '../../workflows/schemas/vocabulary.js';
import type { Price, Rates } from '../config/settings.js';
import type { Usage } from './conversation.js';

const ratesFor = (price: Price, input: number): Rates => (price.long && input > price.long.above ? price.long : price);

// A dollar per million tokens is a thousand nanos a token. Rounding first keeps 0.1 * 3 from being charged as more.
const nanos = (tokenDollars: number): Nanos => Math.ceil(Math.round(tokenDollars * 1e6) / 1e3);

export function costOf(price: Price, { input, cached, cacheWrite, output }: Usage): Nanos {
  const rates = ratesFor(price, input);
  const plain = Math.max(0, input - cached - cacheWrite);
  return nanos(plain * rates.input + cached * rates.cached + cacheWrite * rates.cacheWrite + output * rates.output);
}

/** The most that a call can cost, since nothing says beforehand how its input will be billed. */
export function worstCase(price: Price, input: number, output: number): Nanos {
  const rates = ratesFor(price, input);
  return nanos(input * Math.max(rates.input, rates.cached, rates.cacheWrite) + output * rates.output);
}

/** The largest output limit whose worst case fits in `headroom`. Negative if the input alone does not. */
export function affordableOutput(price: Price, input: number, headroom: Nanos): number {
  const left = headroom - worstCase(price, input, 0);
  return left < 0 ? -1 : Math.floor(left / (ratesFor(price, input).output * 1e3 || Number.MIN_VALUE));
}

const withRates = (price: Price, change: (rates: Rates) => Partial<Rates>): Price => ({
  ...price,
  ...change(price),
  ...(price.long && { long: { ...price.long, ...change(price.long) } }),
});

/** The price of a model whose calls can be billed at `markup` times the published rates. */
export const markedUp = (price: Price, markup = 1): Price =>
  withRates(price, ({ input, cached, cacheWrite, output }) => ({
    input: input * markup,
    cached: cached * markup,
    cacheWrite: cacheWrite * markup,
    output: output * markup,
  }));

/** Anthropic bills input that is cached for an hour at twice the rate of plain input. */
export const withHourCache = (price: Price): Price =>
  withRates(price, ({ input, cacheWrite }) => ({ cacheWrite: Math.max(cacheWrite, input * 2) }));

const withLongContext = (input: number, cached: number, cacheWrite: number, output: number): Price => ({
  input,
  cached,
  cacheWrite,
  output,
  long: { above: 272_000, input: input * 2, cached: cached * 2, cacheWrite: cacheWrite * 2, output: output * 1.5 },
});

/** Models that are newer than the price package, or that we use by default and so must always know. */
const OWN_PRICES: Record<string, Price> = {
  'gpt-6-luna': withLongContext(0.1, 0.01, 0.125, 0.5),
  'gpt-6.1-terra': withLongContext(1, 0.05, 1.25, 5),
  'gpt-6.2-sol': withLongContext(2, 0.1, 2.5, 10),
  'gpt-6.3-astra': withLongContext(8, 0.4, 10, 40),
};

/** A provider may charge more at some hours, or from a date that is near, so a build takes the dearest of its first week. */
const HOURS_AHEAD = 7 * 24;

type Listed = Record<string, number | { base: number; tiers: { start: number; price: number }[] } | undefined>;

/** The highest of each rate among some price lists. */
function dearestOf(lists: Listed[]): Price {
  const ratesAt = (level: 'base' | 'top'): Rates => {
    const rate = (name: string) =>
      Math.max(
        ...lists.flatMap((listed) => {
          const given = listed[`${name}_mtok`] ?? listed.input_mtok ?? 0;
          if (typeof given === 'number') return given;
          return level === 'base' ? given.base : [given.base, ...given.tiers.map(({ price }) => price)];
        }),
      );
    return {
      input: rate('input'),
      cached: rate('cache_read'),
      cacheWrite: rate('cache_write'),
      output: rate('output'),
    };
  };
  const starts = lists.flatMap(({ input_mtok: input }) => (typeof input === 'object' && input.tiers[0]?.start) || []);
  return { ...ratesAt('base'), ...(starts.length > 0 && { long: { above: Math.min(...starts), ...ratesAt('top') } }) };
}

interface Published {
  price: Price;
  contextWindow?: number | undefined;
}

async function lookUpAt(model: string, providerId: string | undefined, now: number): Promise<Published | null> {
  const own = Object.hasOwn(OWN_PRICES, model) && OWN_PRICES[model];
  if (own) return { price: own };
  const { calcPrice } = await import('@pydantic/genai-prices');
  const after = (hours: number) =>
    calcPrice({ input_tokens: 1 }, model, {
      ...(providerId && { providerId }),
      timestamp: new Date(now + hours * 3_600_000),
    });
  const found = after(0);
  if (found?.model_price.input_mtok === undefined || found.model_price.output_mtok === undefined) return null;
  const hours = Array.isArray(found.model.prices) ? HOURS_AHEAD : 0;
  const later = Array.from({ length: hours }, (_, hour) => after(hour + 1)?.model_price ?? {});
  return { price: dearestOf([found.model_price, ...later]), contextWindow: found.model.context_window };
}

/** A model's published price and context window, if they are known. A gateway's name for it may be `maker/model`. */
export async function lookUpModel(model: string, endpoint: string, now = Date.now()): Promise<Published | null> {
  if (Object.hasOwn(OWN_PRICES, model)) return lookUpAt(model, undefined, now);
  const { findProvider } = await import('@pydantic/genai-prices');
  const atHost = await lookUpAt(model, findProvider({ providerApiUrl: endpoint })?.id, now);
  if (atHost || !model.includes('/')) return atHost;
  return (await lookUpAt(model, 'openrouter', now)) ?? lookUpAt(model.replace(/.*\//, ''), undefined, now);
}
