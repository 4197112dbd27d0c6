import type { ModelApi } from '../config/settings.js';
import type { ReplyReader } from '../models/conversation.js';
import type { Model } from '../models/providers.js';
import { isRecord } from '../system/collections.js';

export type Json = Record<string, unknown>;

/** A request that the meter does not forward. The message says why, to the agent and in the build's log. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

/** What a request holds that its size in bytes does not price. */
export interface Contents {
  /** The length of each image's data. */
  images: number[];
  hasDocument: boolean;
  cachesForAnHour: boolean;
}

/** The meter's rules for one wire format. */
export interface Wire {
  api: ModelApi;
  name: string;
  /** Without `/v1`. */
  path: string;
  /** The fields that are forwarded. Any other is left out, which cannot make a call dearer. */
  fields: string[];
  /** The fields that cannot be left out without changing what the request means, each with why it is refused. */
  refusedFields: Record<string, string>;
  /** The fields that choose a price, each with the values that have the usual one. */
  usualValues: Record<string, unknown[]>;
  /** The fields that can hold the output limit. */
  limitFields: string[];
  /** Throws a `Refusal` for any content or tool that is not known to be safe, and notes the rest in `contents`. */
  inspect(body: Json, contents: Contents): void;
  /** The lowest output limit with which the request is valid. */
  leastOutput(body: Json): number;
  /** The body as it is sent. */
  prepare(body: Json, outputLimit: number, model: Model): Json;
  /** The endpoint's address for this format, and the headers that it needs. `given` are the agent's. */
  target(model: Model, key: string | undefined, given: Headers): { url: string; headers: Record<string, string> };
  read: ReplyReader;
  /** Whether the usage is final once this event has come. */
  isFinal(event: Json): boolean;
  /** An event of a stream as it goes to the agent, whose request was `body`. */
  encodeEvent(event: Json, body: Json): string;
  /** What ends a whole stream. */
  streamEnd: string;
}

export const STORED = 'it refers to context stored at the provider, whose size is unknown';
export const REMOTE = 'the provider would fetch it from another host';
export const SERVER_SIDE = 'it runs at the provider, where its cost and the hosts that it reaches cannot be limited';
export const UNPRICED = 'it has no known price';
export const UNKNOWN = 'its cost cannot be bounded';

/** A value of the agent's, short enough for a message. */
export const quoted = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 100);

export function refuse(what: string, why: string): never {
  throw new Refusal(`Nightyard's meter does not forward ${what}, because ${why}. Set the agent up to do without it.`);
}

export const isSet = (value: unknown): boolean =>
  value !== undefined && value !== null && value !== false && !(Array.isArray(value) && value.length === 0);

/** The objects of a list. A text in its place has none. */
export function objectsIn(list: unknown, name: string): Json[] {
  if (list === undefined || list === null || typeof list === 'string') return [];
  if (Array.isArray(list) && list.every(isRecord)) return list;
  throw new Refusal(`In this request, ${name} is not a list of objects.`);
}

export const fieldOf = (value: unknown, name: string): unknown => (isRecord(value) ? value[name] : undefined);

export const isOneOf = (value: unknown, known: readonly unknown[]): boolean => known.includes(value);

export const only = (from: Json, names: string[]): Json =>
  Object.fromEntries(Object.entries(from).filter(([name]) => names.includes(name)));

export function noteCaching(part: Json, contents: Contents): void {
  const ttl = fieldOf(part.cache_control, 'ttl') ?? '5m';
  if (!isOneOf(ttl, ['5m', '1h'])) refuse(`the cache lifetime ${quoted(ttl)}`, UNPRICED);
  contents.cachesForAnHour ||= ttl === '1h';
}

export function noteImageUrl(url: unknown, contents: Contents): void {
  if (typeof url !== 'string' || !url.startsWith('data:')) refuse('an image given by URL', REMOTE);
  if (!url.startsWith('data:image/')) refuse('data that is no image in the place of one', UNKNOWN);
  contents.images.push(url.length);
}

/** A file of OpenAI's two formats. Some gateways also take a URL in the place of its data. */
export function noteFile(file: unknown, contents: Contents): void {
  if (isSet(fieldOf(file, 'file_id'))) refuse('a file id', STORED);
  const data = fieldOf(file, 'file_data');
  if (isSet(fieldOf(file, 'file_url')) || typeof data !== 'string' || !/^data:|^[^:]*$/.test(data))
    refuse('a file given by URL', REMOTE);
  contents.hasDocument = true;
}

export const namedEvent = (event: Json): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

export const bearer = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {};
