import { lookUpModel } from '../../activities/model/prices.js';
import type { ModelSettings } from '../../activities/settings.js';
import { isLoopback } from '../../activities/workspace/sandbox/gateway.js';
import type { Environment } from '../../worker/installation.js';
import { TIERS, type Tier } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { type Layer, type ModelLayer, mergeLayers } from './layers.js';

export const OPENAI = 'https://api.openai.com/v1';
export const DEFAULT_MODELS: Record<Tier, string> = {
  economy: 'gpt-6-luna',
  standard: 'gpt-6.2-sol',
  premium: 'gpt-6.3-astra',
};

/** Prices double above 272,000 tokens, so conversations are folded well before, whatever a model could hold. */
const DEFAULT_WINDOW = 200_000;
const UNKNOWN_MODEL_WINDOW = 128_000;

/** There is no key and no endpoint. On a terminal, the CLI then asks for them. */
export class NotConfigured extends InputError {}

export interface Models {
  tiers: Record<Tier, ModelSettings>;
  /** By endpoint. */
  keys: Record<string, string>;
}

/** `known` holds keys that were stored earlier, for an endpoint whose variable this shell does not have. */
export async function resolveModels(layers: Layer[], env: Environment, known: Record<string, string>): Promise<Models> {
  const keys: Record<string, string> = {};
  const general = mergeLayers(layers);
  const resolve = async (tier: Tier): Promise<[Tier, ModelSettings]> => {
    const own = layers.map((layer): ModelLayer => mergeLayers<ModelLayer>([layer.models?.[tier] ?? {}, layer]));
    const given = mergeLayers(own);
    const { model = DEFAULT_MODELS[tier], endpoint = OPENAI, reasoningEffort } = given;

    // The usual key goes only to the usual endpoint, never to one that a single tier names.
    const hasOwnEndpoint = endpoint !== (general.endpoint ?? OPENAI);
    const tierVariable = mergeLayers(layers.map((layer) => layer.models?.[tier] ?? {})).keyVariable;
    const variable = hasOwnEndpoint ? tierVariable : (given.keyVariable ?? 'OPENAI_API_KEY');
    const key = (variable && env[variable]?.trim()) || known[endpoint];
    if (key && /[^\x21-\x7e]/.test(key))
      throw new InputError(`${variable} holds a space or an unusual character. Set it to the key alone.`);
    if (key) keys[endpoint] = key;
    else if (!isLoopback(new URL(endpoint).hostname)) {
      const mend = variable ? `Set ${variable}` : `Name its variable in the setting models.${tier}.keyVariable`;
      const Kind = given.endpoint ? InputError : NotConfigured;
      throw new Kind(
        `There is no key for ${endpoint}. ${mend}, or set OPENAI_BASE_URL to a local server. \`nightyard demo\` needs neither.`,
      );
    }

    // A price or a window describes the model named beside or below it, not one that a higher layer has put in its place.
    const named = own.findIndex((layer) => layer.model !== undefined);
    const describing = mergeLayers(own.filter((layer, index) => named < 0 || index <= named || layer.model === model));
    const published = await lookUpModel(model, endpoint);
    const price = describing.price ?? published?.price;
    if (!price) {
      throw new InputError(
        `The model "${model}" has no known price, so the cap could not hold. Give --price IN,OUT in dollars per million tokens, or --price 0 if it is free.`,
      );
    }
    const contextWindow =
      describing.contextWindow ??
      own.find((layer) => layer.model === undefined && layer.contextWindow)?.contextWindow ??
      (published ? Math.min(published.contextWindow ?? DEFAULT_WINDOW, DEFAULT_WINDOW) : UNKNOWN_MODEL_WINDOW);
    const api = given.api ?? (new URL(endpoint).hostname.endsWith('api.openai.com') ? 'responses' : 'chat');
    return [tier, { model, endpoint, api, price, contextWindow, ...(reasoningEffort && { reasoningEffort }) }];
  };
  const tiers: [Tier, ModelSettings][] = [];
  for (const tier of TIERS) tiers.push(await resolve(tier));
  return { tiers: Object.fromEntries(tiers) as Models['tiers'], keys };
}
