import type { Tier } from '../../workflows/schemas/vocabulary.js';
import type { ModelApi, ModelSettings } from '../config/settings.js';

/** How requests must be worded for one model at one endpoint. Each field departs from the usual wording. */
export interface Dialect {
  api?: ModelApi;
  /** The usual field is `max_tokens`, since Ollama knows only that one and ignores the other without a word. */
  limitField?: 'max_tokens' | 'max_completion_tokens';
  /** The highest output limit that is accepted. */
  maxOutput?: number | undefined;
  omitsStreamUsage?: boolean;
  omitsEffort?: boolean;
  omitsImages?: boolean;
  /** Over Chat Completions, the prompt is cached only up to a `cache_control` mark. */
  marksCache?: boolean;
  /** A call's id must be nine letters or digits. */
  shortCallIds?: boolean;
  /** Fields that a message, or its first call, must have when its own reasoning cannot be sent back. */
  withoutReasoning?: { message?: object; call?: object };
  /** The most tokens of instructions that the provider adds to a request with tools. */
  toolPromptTokens?: number;
  /** A call can be billed at this many times its price. */
  markup?: number;
}

/** A model's settings, with what has been learned about its endpoint. */
export type Model = ModelSettings & { dialect?: Dialect };

/** All that is particular to one provider. Its models are known by name too, since a gateway hides the host. */
export interface Provider {
  name: string;
  hosts: RegExp;
  /** Matches the whole name of its models, with or without a gateway's prefix. */
  models?: RegExp;
  /** The API to use on its hosts, if it is not Chat Completions. `only` limits that to some models. */
  api?: { name: ModelApi; only?: RegExp };
  dialect?: Dialect;
  /** The models that accept the reasoning efforts low, medium and high. */
  takeEffort?: RegExp;
  /** The models that refuse tools over Chat Completions. */
  needResponses?: RegExp;
  /** What is used when the user has set nothing but this provider's key. */
  defaults?: { endpoint: string; keyVariable: string; models: Record<Tier, string> };
}

const OPENAI_REASONING_MODELS = /(^|\/)(gpt-[5-9]|o[134]\b)/i;

export const OPENAI = {
  name: 'OpenAI',
  hosts: /(^|\.)api\.openai\.com$/,
  api: { name: 'responses' },
  takeEffort: /(^|\/)(gpt-[5-9]|o[34]\b)(?!.*-(chat|pro|search|deep))/i,
  needResponses: /(^|\/)gpt-(5\.[4-9]|[6-9]|5.*-(pro|codex))/i,
  defaults: {
    endpoint: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
    models: { economy: 'gpt-6-luna', standard: 'gpt-6.2-sol', premium: 'gpt-6.3-astra' },
  },
} satisfies Provider;

export const ANTHROPIC = {
  name: 'Anthropic',
  hosts: /(^|\.)api\.anthropic\.com$/,
  models: /claude/i,
  api: { name: 'messages' },
  dialect: { marksCache: true, toolPromptTokens: 500 },
  takeEffort: /claude-(opus-4[.-][5-9]|sonnet-4[.-][6-9]|[a-z]+-[5-9])\b/i,
  defaults: {
    endpoint: 'https://api.anthropic.com',
    keyVariable: 'ANTHROPIC_API_KEY',
    models: { economy: 'claude-haiku-5-5', standard: 'claude-sonnet-5-5', premium: 'claude-opus-5-5' },
  },
} satisfies Provider;

export const PROVIDERS: Provider[] = [
  OPENAI,
  ANTHROPIC,
  {
    name: 'Azure',
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    api: { name: 'responses', only: OPENAI_REASONING_MODELS },
  },
  {
    name: 'OpenRouter',
    hosts: /(^|\.)openrouter\.ai$/,
    models: /^(openai|anthropic|google|deepseek|mistralai|x-ai)\//,
    // With the user's own provider key, its fee comes on top of the provider's charge.
    dialect: { markup: 1.05 },
  },
  {
    name: 'Gemini',
    hosts: /(^|[.-])(generativelanguage|aiplatform)\.googleapis\.com$/,
    models: /gemini-[3-9]/i,
    // Google provides this value for calls that the model did not sign.
    dialect: {
      withoutReasoning: {
        call: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
      },
    },
    takeEffort: /gemini-(2\.5|3\.\d|3-flash|[4-9])(?!.*-image)/i,
  },
  {
    name: 'Mistral',
    hosts: /(^|\.)mistral\.ai$/,
    models: /(mis|mix|dev|code|magi|mini|pix)s?tral/i,
    dialect: { shortCallIds: true },
  },
  {
    name: 'DeepSeek',
    hosts: /(^|\.)api\.deepseek\.com$/,
    models: /deepseek/i,
    dialect: { withoutReasoning: { message: { reasoning_content: '' } } },
  },
];

export const providerAt = (endpoint: string): Provider | undefined =>
  PROVIDERS.find(({ hosts }) => hosts.test(new URL(endpoint).hostname));

/** The API to begin with, if the user has not set one. */
export function usualApi(endpoint: string, model = ''): ModelApi {
  const api = providerAt(endpoint)?.api;
  return api && (api.only?.test(model) ?? true) ? api.name : 'chat';
}

/** What has been learned wins over what the records of the model's maker and of its host say. */
export function dialectOf({ model, endpoint, dialect }: Model): Dialect {
  const host = providerAt(endpoint);
  const records = PROVIDERS.filter((provider) => provider === host || provider.models?.test(model));
  return Object.assign({}, ...records.map((provider) => provider.dialect), dialect);
}

export const takesEffort = (model: string): boolean => PROVIDERS.some(({ takeEffort }) => takeEffort?.test(model));

export const needsResponses = (model: string): boolean =>
  PROVIDERS.some(({ needResponses }) => needResponses?.test(model));
