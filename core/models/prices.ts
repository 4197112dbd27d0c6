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

/** A model's published price and context window, if they are known. */
export async function lookUpModel(
  model: string,
  endpoint: string,
): Promise<{ price: Price; contextWindow?: number | undefined } | null> {
  const own = Object.hasOwn(OWN_PRICES, model) && OWN_PRICES[model];
  if (own) return { price: own };
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const provider = findProvider({ providerApiUrl: endpoint });
  const found = calcPrice({ input_tokens: 1 }, model, provider ? { providerId: provider.id } : {});
  const listed = found?.model_price;
  if (!found || listed?.input_mtok === undefined || listed.output_mtok === undefined) return null;

  const ratesAt = (level: 'base' | 'top'): Rates => {
    const rate = (name: string) => {
      const given = listed[`${name}_mtok`] ?? listed.input_mtok ?? 0;
      if (typeof given === 'number') return given;
      return level === 'base' ? given.base : Math.max(given.base, ...given.tiers.map(({ price }) => price));
    };
    return {
      input: rate('input'),
      cached: rate('cache_read'),
      cacheWrite: rate('cache_write'),
      output: rate('output'),
    };
  };
  const above = typeof listed.input_mtok === 'number' ? undefined : listed.input_mtok.tiers[0]?.start;
  return {
    price: { ...ratesAt('base'), ...(above && { long: { above, ...ratesAt('top') } }) },
    contextWindow: found.model.context_window,
  };
}
