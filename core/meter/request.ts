import type { ModelSettings, Settings } from '../config/settings.js';
import { ADDED_TOKENS, BYTES_PER_TOKEN, IMAGE_TOKENS, type Measure } from '../models/measure.js';
import { lookUpModel } from '../models/prices.js';
import { isRecord } from '../system/collections.js';
import { orNull } from '../system/errors.js';
import { chat } from './chat.js';
import { messages } from './messages.js';
import { responses } from './responses.js';
import {
  type Contents,
  fieldOf,
  isSet,
  type Json,
  only,
  quoted,
  Refusal,
  refuse,
  SERVER_SIDE,
  UNPRICED,
  type Wire,
} from './wire.js';

// The rules that hold for a request in any wire format.

export const WIRES = [messages, responses, chat];

/** The largest request that Anthropic takes. */
export const MAX_REQUEST_BYTES = 32 * 2 ** 20;
/** A small PDF can hold any number of pages, so only the context window bounds it. This is the largest in common use. */
const DOCUMENT_TOKENS = 1_050_000;
/** These models search the web, and charge for it, without any tool in the request. */
const SEARCHING_MODELS = /:online|search|sonar/i;
const MAX_MODEL_NAME = 200;

/** A request that may be forwarded. */
export interface AgentRequest {
  wire: Wire;
  model: string;
  /** As the agent sent it. */
  given: Json;
  /** The fields that are forwarded. */
  body: Json;
  /** Infinite if the agent set no output limit. */
  askedOutput: number;
  size: Measure;
  cachesForAnHour: boolean;
}

/** Throws a `Refusal` unless the request's cost can be bounded and it reaches no other host. */
export function readRequest(wire: Wire, text: string): AgentRequest {
  const given: unknown = orNull(() => JSON.parse(text));
  if (!isRecord(given))
    throw new Refusal('The body of this request is not a JSON object. Send it without compression.');
  const { model } = given;
  if (typeof model !== 'string' || !model || model.length > MAX_MODEL_NAME)
    throw new Refusal('This request names no model.');
  for (const [field, why] of Object.entries(wire.refusedFields)) if (isSet(given[field])) refuse(field, why);
  for (const [field, usual] of Object.entries(wire.usualValues))
    if (isSet(given[field]) && !usual.includes(given[field])) refuse(`the ${field} ${quoted(given[field])}`, UNPRICED);
  const contents: Contents = { images: [], hasDocument: false, cachesForAnHour: false };
  wire.inspect(given, contents);

  const limitFields = wire.limitFields.filter((field) => isSet(given[field]));
  const limits = limitFields.map((field) => {
    const limit = given[field];
    if (typeof limit === 'number' && Number.isInteger(limit) && limit > 0) return limit;
    throw new Refusal(`In this request, ${field} is ${quoted(limit)}. It must be a whole number above zero.`);
  });
  const body = only(given, [...wire.fields, ...Object.keys(wire.usualValues), ...limitFields]);
  const { cachesForAnHour } = contents;
  return { wire, model, given, body, askedOutput: Math.min(...limits), size: sizeOf(body, contents), cachesForAnHour };
}

/** Nothing says that a request continues an earlier one, so its bound is one token for each byte of all its text. */
function sizeOf(body: Json, { images, hasDocument }: Contents): Measure {
  const bytes = Buffer.byteLength(JSON.stringify(body)) - images.reduce((sum, length) => sum + length, 0);
  const most = Math.max(bytes + images.length * IMAGE_TOKENS.most, hasDocument ? DOCUMENT_TOKENS : 0);
  const hasTools = isSet(body.tools) || [body.input].flat().some((item) => fieldOf(item, 'tools'));
  return {
    bytes,
    bound: most + (hasTools ? ADDED_TOKENS : 0),
    estimate: Math.ceil(bytes / BYTES_PER_TOKEN) + images.length * IMAGE_TOKENS.usual,
    possible: most + ADDED_TOKENS,
  };
}

/** The output limit to reserve for: the lower of the agent's and ours, unless ours would make the request invalid. */
export const wantedOutput = ({ wire, body, askedOutput }: AgentRequest, ours: number): number =>
  Math.min(askedOutput, Math.max(ours, wire.leastOutput(body)));

/** The model that a request names, at the endpoint of `own`. A price from the settings covers only the model beside it. */
export async function pricedModel(name: string, own: ModelSettings, tiers: Settings['tiers']): Promise<ModelSettings> {
  const named = [own, ...Object.values(tiers)].find(
    ({ model, endpoint }) => model === name && endpoint === own.endpoint,
  );
  if (named) return named;
  if (SEARCHING_MODELS.test(name)) refuse(`a request for the model ${quoted(name)}`, SERVER_SIDE);
  const published = await lookUpModel(name, own.endpoint);
  if (published)
    return { ...own, model: name, price: published.price, contextWindow: published.contextWindow ?? own.contextWindow };
  throw new Refusal(
    `Nightyard's meter does not forward a request for the model ${quoted(name)}, because it has no known price, so the cap could not hold. Set the agent up to use ${own.model}, or give a tier that model and its price.`,
  );
}

/** They tell a gateway who is calling, or keep a session's calls on one cache. None chooses an account or a price. */
const HARMLESS_HEADERS = [
  ...['user-agent', 'x-app', 'originator', 'session-id', 'session_id', 'thread-id', 'x-claude-code-session-id'],
  // Codex sends this one with a request that has its tools and instructions in `input`.
  'x-openai-internal-codex-responses-lite',
];

export const harmlessHeaders = (given: Headers): Record<string, string> =>
  Object.fromEntries([...given].filter(([name]) => HARMLESS_HEADERS.includes(name)));

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  404: 'not_found_error',
  413: 'request_too_large',
};

/** The body of an error. All three formats read `error.type` and `error.message`, and Messages needs the outer `type`. */
export const errorBody = ({ status, message }: Refusal): Json => ({
  type: 'error',
  error: { type: ERROR_TYPES[status] ?? 'invalid_request_error', message, param: null, code: null },
});
