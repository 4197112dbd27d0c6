import type { ModelSettings } from '../config/settings.js';
import { orNull } from '../system/errors.js';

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
  images?: Record<string, string>;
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
  /** The charge, if the endpoint states it. */
  costUsd?: number | undefined;
}

export interface AdapterRequest {
  model: ModelSettings;
  conversation: Conversation;
  outputLimit: number;
  key: string | undefined;
  headers: Record<string, string>;
  idleMs: number;
  signal: AbortSignal;
}

/** One wire format. */
export interface Adapter {
  /** The part of the request that the model reads, for measuring. */
  encode(conversation: Conversation, model: ModelSettings): unknown;
  send(request: AdapterRequest): Promise<Reply>;
  /** Learns from a refusal of one of our parameters. True if the next request will differ. */
  adapt?(model: ModelSettings, complaint: string): boolean;
}

export const originOf = ({ api, endpoint, model }: ModelSettings): string => `${api} ${endpoint} ${model}`;

export const echoOf = ({ raw }: AssistantMessage, model: ModelSettings): unknown =>
  raw?.origin === originOf(model) ? raw.body : undefined;

/** Makes a call as the model sent it safe to store and to send back. */
export function sanitizeToolCall(id: string, name: string, given: string): ToolCall {
  const text = given.trim() || '{}';
  const parsed: unknown = orNull(() => JSON.parse(text));
  const isObject = typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed);
  return { id, name: name || 'unnamed', ...(isObject ? { arguments: text } : { arguments: '{}', broken: true }) };
}
