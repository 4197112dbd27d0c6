import type { ModelSettings } from '../config/settings.js';
import { isRecord } from '../system/collections.js';
import { orNull } from '../system/errors.js';
import type { Model } from './providers.js';

export interface Usage {
  /** All input, the cached and cache-written parts included. */
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** Always valid JSON: a stand-in takes the place of anything else, which would spoil every later request. */
  arguments: string;
  broken?: boolean;
  /** It held a secret, so what is stored is not what the model sent. */
  masked?: boolean;
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  model: string;
  cutOff: boolean;
  /** What the provider wants echoed, such as its reasoning. It goes back only to the model that sent it. */
  raw?: { origin: string; body: unknown };
  /** The request that it answers left out all earlier reasoning, so later requests must too. */
  dropsReasoning?: boolean;
  /** The size of the request that it answers. */
  request?: { tokens: number; bytes: number };
}

export type Message =
  | { role: 'system'; text: string }
  /** `images` are keys of stored images. */
  | { role: 'user'; text: string; pinned?: boolean; images?: string[] }
  | AssistantMessage
  | { role: 'tool'; callId: string; text: string }
  /** A summary replaces every unpinned message before the entry `keepFrom`. */
  | { role: 'summary'; text: string; keepFrom: string };

export type Sendable = Exclude<Message, { role: 'summary' }>;

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Conversation {
  messages: Sendable[];
  tools: ToolSpec[];
  /** JPEGs in base64, by key. An image that is not here is not sent. */
  images?: Record<string, string> | undefined;
}

export const imagesOf = (message: Sendable, images: Conversation['images'] = {}): string[] =>
  message.role === 'user' ? (message.images ?? []).flatMap((key) => images[key] ?? []) : [];

export const dataUrl = (jpeg: string): string => `data:image/jpeg;base64,${jpeg}`;

export interface Reply {
  text: string;
  calls: ToolCall[];
  cutOff: boolean;
  raw?: unknown;
  usage?: Usage | undefined;
  /** How many of the tokens written to the cache are kept for an hour, if the endpoint says so. */
  hourCacheWrite?: number | undefined;
  /** The charge, if the endpoint states it. */
  costUsd?: number | undefined;
  /** A gateway's fee, if it states only that. */
  feeUsd?: number;
  /** Why the model or its provider's filter declined. */
  refusal?: string;
}

export interface ModelRequest {
  model: Model;
  conversation: Conversation;
  outputLimit: number;
}

export interface AdapterRequest extends ModelRequest {
  key: string | undefined;
  headers: Record<string, string>;
  idleMs: number;
  signal: AbortSignal;
}

export interface Progress {
  /** The model has begun to generate, so the call may be billed even if it fails. */
  hasOutput: boolean;
}

/** Joins the events of a reply, or reads its whole body if that is the only event. */
export type ReplyReader<Event = unknown> = (events: AsyncIterable<Event>, progress: Progress) => Promise<Reply>;

/** One wire format. */
export interface Adapter {
  /** The part of the request that the model reads, for measuring. */
  encode(conversation: Conversation, model: Model): unknown;
  body(request: ModelRequest): unknown;
  send(request: AdapterRequest): Promise<Reply>;
}

export const originOf = ({ api, endpoint, model }: ModelSettings): string => `${api} ${endpoint} ${model}`;

export const echoOf = ({ raw }: AssistantMessage, model: ModelSettings): unknown =>
  raw?.origin === originOf(model) ? raw.body : undefined;

/** Reasoning is signed together with all that came before it, so it cannot be sent back once any of that has changed. */
export function withoutReasoning(message: Sendable): Sendable {
  if (message.role !== 'assistant') return message;
  const { raw, ...rest } = message;
  return rest;
}

/** Makes a call as the model sent it safe to store and to send back. */
export function sanitizeToolCall(id: string, name: string, given: string): ToolCall {
  const text = given.trim() || '{}';
  const parsed: unknown = orNull(() => JSON.parse(text));
  // Some servers encode the arguments twice.
  if (typeof parsed === 'string' && parsed.trim()) return sanitizeToolCall(id, name, parsed);
  return {
    id,
    name: name || 'unnamed',
    ...(isRecord(parsed) ? { arguments: text } : { arguments: '{}', broken: true }),
  };
}
