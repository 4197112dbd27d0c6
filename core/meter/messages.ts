import { readReply } from '../models/messages.js';
import type { Model } from '../models/providers.js';
import { isRecord } from '../system/collections.js';
import {
  type Contents,
  fieldOf,
  isOneOf,
  type Json,
  namedEvent,
  noteCaching,
  objectsIn,
  quoted,
  REMOTE,
  refuse,
  SERVER_SIDE,
  STORED,
  UNKNOWN,
  type Wire,
} from './wire.js';

// Anthropic's Messages API.

const PLAIN_BLOCKS = ['text', 'thinking', 'redacted_thinking', 'tool_use', 'tool_reference'];
/** Beside an agent's own tools, these are the ones that Anthropic describes and the agent runs. */
const CLIENT_TOOLS = /^(custom$|bash_\d|text_editor_\d)/;
const LEAST_THINKING = 1024;

/** The beta features, without their dates, that change no price and run nothing at the provider by themselves. */
const BETAS = [
  'advanced-tool-use',
  'claude-code',
  'context-management',
  'effort',
  'extended-cache-ttl',
  'fine-grained-tool-streaming',
  'interleaved-thinking',
  'mid-conversation-output-config',
  'mid-conversation-system',
  'mid-conversation-system-clear-at',
  'model-context-window-exceeded',
  'prompt-caching',
  'prompt-caching-scope',
  'redact-thinking',
  'structured-outputs',
  'task-budgets',
  'thinking-binding-controls',
  'thinking-display-titles',
  'thinking-display-updates',
  'thinking-token-count',
  'token-efficient-tools',
];

/** The larger context window has higher rates, so it is passed on only if the model's price has them. */
function allowedBetas(header: string | null, { price }: Model): string {
  const allowed = price.long ? [...BETAS, 'context-1m'] : BETAS;
  const asked = (header ?? '').split(',').map((beta) => beta.trim());
  return asked.filter((beta) => allowed.includes(beta.replace(/-[\d-]+$/, ''))).join(',');
}

function inspectBlocks(blocks: unknown, contents: Contents): void {
  for (const block of objectsIn(blocks, 'content')) {
    noteCaching(block, contents);
    if (block.type === 'image' || block.type === 'document') inspectSource(block, contents);
    else if (block.type === 'tool_result' || block.type === 'search_result') inspectBlocks(block.content, contents);
    else if (!isOneOf(block.type, PLAIN_BLOCKS)) refuse(`content of the type ${quoted(block.type)}`, UNKNOWN);
  }
}

function inspectSource({ type, source }: Json, contents: Contents): void {
  const kind = fieldOf(source, 'type');
  if (kind === 'url') refuse(`${type === 'image' ? 'an image' : 'a file'} given by URL`, REMOTE);
  else if (kind === 'file') refuse('a file id', STORED);
  else if (kind === 'content') inspectBlocks(fieldOf(source, 'content'), contents);
  else if (kind === 'base64' && type === 'image') contents.images.push(`${fieldOf(source, 'data')}`.length);
  else if (kind === 'base64') contents.hasDocument = true;
  else if (kind !== 'text') refuse(`a source of the type ${quoted(kind)}`, UNKNOWN);
}

const thinkingBudget = ({ thinking }: Json): number => Number(fieldOf(thinking, 'budget_tokens')) || 0;

export const messages: Wire = {
  api: 'messages',
  name: "Anthropic's Messages API",
  path: '/messages',
  fields: [
    'cache_control',
    'context_management',
    'messages',
    'metadata',
    'model',
    'output_config',
    'output_format',
    'stop_sequences',
    'stream',
    'system',
    'temperature',
    'thinking',
    'tool_choice',
    'tools',
    'top_k',
    'top_p',
  ],
  refusedFields: {
    mcp_servers: SERVER_SIDE,
    container: SERVER_SIDE,
    compaction: SERVER_SIDE,
    thread: STORED,
    resumption: STORED,
  },
  usualValues: { service_tier: ['auto', 'standard_only'], speed: ['standard'], inference_geo: ['global'] },
  limitFields: ['max_tokens'],

  inspect(body, contents) {
    noteCaching(body, contents);
    inspectBlocks(body.system, contents);
    for (const { content } of objectsIn(body.messages, 'messages')) inspectBlocks(content, contents);
    for (const tool of objectsIn(body.tools, 'tools')) {
      noteCaching(tool, contents);
      if (!CLIENT_TOOLS.test(`${tool.type ?? 'custom'}`)) refuse(`the tool ${quoted(tool.type)}`, SERVER_SIDE);
    }
    // An edit that clears old turns only shortens the request. One that summarises them is a further call.
    for (const { type } of objectsIn(fieldOf(body.context_management, 'edits'), 'edits'))
      if (!`${type}`.startsWith('clear_')) refuse(`the context edit ${quoted(type)}`, SERVER_SIDE);
  },

  leastOutput: (body) => (thinkingBudget(body) > 0 ? LEAST_THINKING + 1 : 1),

  prepare(body, outputLimit) {
    const sent = { ...body, max_tokens: outputLimit };
    if (outputLimit === body.max_tokens || !isRecord(body.thinking) || !thinkingBudget(body)) return sent;
    // The budget must be below the limit, and should leave room for an answer.
    const most = Math.max(LEAST_THINKING, Math.floor(outputLimit * 0.75));
    return { ...sent, thinking: { ...body.thinking, budget_tokens: Math.min(thinkingBudget(body), most) } };
  },

  target(model, key, given) {
    const betas = allowedBetas(given.get('anthropic-beta'), model);
    return {
      url: `${model.endpoint.replace(/\/v1$/, '')}/v1/messages`,
      headers: {
        'anthropic-version': given.get('anthropic-version') ?? '2023-06-01',
        ...(betas && { 'anthropic-beta': betas }),
        ...(key && { 'x-api-key': key }),
      },
    };
  },

  read: readReply,
  isFinal: ({ type }) => type === 'message_delta',
  encodeEvent: namedEvent,
  streamEnd: '',
};
