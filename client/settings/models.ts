import { BUILT_IN_AGENTS } from '../../core/agents/index.js';
import type { ModelSettings } from '../../core/config/settings.js';
import { lookUpModel } from '../../core/models/prices.js';
import {
  ANTHROPIC as ANTHROPIC_RECORD,
  OPENAI as OPENAI_RECORD,
  providerAt,
  usualApi,
} from '../../core/models/providers.js';
import { isLoopback } from '../../core/system/network.js';
import type { Environment } from '../../worker/installation.js';
import { TIERS, type Tier } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import { type Layer, type ModelLayer, mergeLayers } from './layers.js';

/** The providers whose key alone is enough to start a build. */
export const PROVIDERS = [OPENAI_RECORD, ANTHROPIC_RECORD].map(({ name, defaults }) => ({ name, ...defaults }));
export const OPENAI = OPENAI_RECORD.defaults;
const ANTHROPIC = ANTHROPIC_RECORD.defaults;

const defaultsAt = (endpoint: string) => providerAt(endpoint)?.defaults;

/** Prices rise above 272,000 tokens, so conversations are compacted well before that, whatever the model. */
const DEFAULT_WINDOW = 200_000;
const UNKNOWN_MODEL_WINDOW = 128_000;

const builtInAgent = (layers: Layer[]) => BUILT_IN_AGENTS.get(mergeLayers(layers).agent ?? '');

/** There is no key and no endpoint. On a terminal, the CLI then asks for them. */
export class NotConfigured extends InputError {}

export interface Models {
  tiers: Record<Tier, ModelSettings>;
  /** Each endpoint's key, by the endpoint's URL. */
  keys: Record<string, string>;
}

interface Sources {
  layers: Layer[];
  env: Environment;
  /** Keys that were stored earlier, by endpoint, for a shell that does not have them. */
  known: Record<string, string>;
  /** Endpoints that this shell does not name. They have their own key or none, and never get the shell's key. */
  foreign: (string | undefined)[];
  /** Endpoints whose key the workers have. */
  workerEndpoints: string[];
}

/**
 * With no endpoint set, the available key picks the provider. A provider with a stored key comes first.
 * A built-in agent picks its own maker.
 */
function usualEndpoint({ layers, env, known, workerEndpoints }: Sources): string {
  const { endpoint, model = '' } = mergeLayers(layers);
  const agent = builtInAgent(layers);
  if (agent && !endpoint) return (agent.api === 'messages' ? ANTHROPIC : OPENAI).endpoint;
  const keyed = [
    ...PROVIDERS.filter((each) => known[each.endpoint]),
    ...PROVIDERS.filter((each) => env[each.keyVariable]),
    ...PROVIDERS.filter((each) => workerEndpoints.includes(each.endpoint)),
  ];
  const chosen =
    endpoint ??
    (keyed.find((each) => model.startsWith('claude') === (each.endpoint === ANTHROPIC.endpoint)) ?? keyed[0])?.endpoint;
  return chosen ?? OPENAI.endpoint;
}

/** A key goes only to its own endpoint. The default key never goes to an endpoint that a single tier names. */
function keyFor(tier: Tier, { endpoint, api }: ModelSettings, sources: Sources): string | undefined {
  const { layers, env, known } = sources;
  const isUsual = endpoint === usualEndpoint(sources);
  const naming = layers.flatMap((layer): ModelLayer[] => [layer.models?.[tier] ?? {}, ...(isUsual ? [layer] : [])]);
  const named = naming.find((layer) => layer.keyVariable && (layer.endpoint ?? endpoint) === endpoint)?.keyVariable;
  const usual = [
    api === 'messages' && ANTHROPIC.keyVariable,
    (api !== 'messages' || env.OPENAI_BASE_URL) && OPENAI.keyVariable,
  ];
  const variables = (named ? [named] : isUsual ? usual : [defaultsAt(endpoint)?.keyVariable]).flatMap(
    (name) => name || [],
  );
  const isForeign = sources.foreign.includes(endpoint) && !defaultsAt(endpoint);
  const variable = isForeign ? undefined : variables.find((name) => env[name]?.trim());
  const key = variable ? env[variable]?.trim() : known[endpoint];
  if (key && /[^\x21-\x7e]/.test(key))
    throw new InputError(`${variable} holds a space or an unusual character. Set it to the key alone.`);
  if (key || sources.workerEndpoints.includes(endpoint) || isLoopback(new URL(endpoint).hostname)) return key;

  const agent = builtInAgent(layers);
  if (isUsual && !mergeLayers(layers).endpoint && !agent) {
    throw new NotConfigured(
      'There is no key. Set OPENAI_API_KEY or ANTHROPIC_API_KEY, or set OPENAI_BASE_URL to a local server. `nightyard demo` needs none.',
    );
  }
  const fix = variables[0] ? `Set ${variables[0]}` : `Name its variable in the setting models.${tier}.keyVariable`;
  const noLogin = agent
    ? ` ${agent.title} cannot use a ${agent.subscription} subscription here, because a cap cannot be held on one.`
    : '';
  throw new InputError(`There is no key for ${endpoint}. ${fix}.${noLogin}`);
}

async function resolveTier(tier: Tier, sources: Sources): Promise<ModelSettings> {
  const usual = usualEndpoint(sources);
  const own = sources.layers.map((layer) => mergeLayers<ModelLayer>([layer.models?.[tier] ?? {}, layer]));
  const ofTier = mergeLayers(sources.layers.map((layer) => layer.models?.[tier] ?? {}));
  const given = mergeLayers(own);
  // A tier's own endpoint wins over the default endpoint, whichever layer set that.
  const endpoint = ofTier.endpoint ?? usual;
  const givenApi = endpoint === usual ? given.api : ofTier.api;
  const defaults = (givenApi ?? usualApi(endpoint)) === 'messages' ? ANTHROPIC : OPENAI;
  const { model = defaults.models[tier], reasoningEffort } = given;

  // A price applies to the model named in its own layer or a lower one, not to one that a higher layer names.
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
  // We cannot know whether another model accepts images, and a refused image would block every review.
  const isDefaultModel = PROVIDERS.some((provider) => Object.values(provider.models).includes(model));
  const images = given.images ?? (isDefaultModel && defaultsAt(endpoint) !== undefined);
  return {
    model,
    endpoint,
    api: givenApi ?? usualApi(endpoint, model),
    ...(givenApi && { apiIsSet: true }),
    price,
    contextWindow,
    ...(reasoningEffort && { reasoningEffort }),
    ...(images && { images }),
  };
}

export async function resolveModels(
  layers: Layer[],
  env: Environment,
  known: Record<string, string>,
  foreign: Sources['foreign'] = [],
  workerEndpoints: string[] = [],
): Promise<Models> {
  const sources = { layers, env, known, foreign, workerEndpoints };
  const tiers: Partial<Models['tiers']> = {};
  const keys: Models['keys'] = {};
  for (const tier of TIERS) {
    const settings = await resolveTier(tier, sources);
    const key = keyFor(tier, settings, sources);
    if (key) keys[settings.endpoint] = key;
    tiers[tier] = settings;
  }
  return { tiers: tiers as Models['tiers'], keys };
}
