import { readReply } from '../models/responses.js';
import {
  bearer,
  type Contents,
  fieldOf,
  isOneOf,
  isSet,
  type Json,
  namedEvent,
  noteCaching,
  noteFile,
  noteImageUrl,
  objectsIn,
  quoted,
  refuse,
  SERVER_SIDE,
  STORED,
  UNKNOWN,
  UNPRICED,
  type Wire,
} from './wire.js';

// OpenAI's Responses API.

const PLAIN_PARTS = ['input_text', 'output_text', 'text', 'refusal', 'reasoning_text', 'encrypted_content'];
const CALLS = ['function_call', 'custom_tool_call', 'local_shell_call', 'shell_call', 'apply_patch_call'];
/** These hold text alone. */
const PLAIN_ITEMS = [...CALLS, 'tool_search_call', 'shell_call_output', 'reasoning'];
const ITEMS_WITH_PARTS = ['message', 'agent_message', ...CALLS.map((call) => `${call}_output`)];
const LEAST_OUTPUT = 16;

function inspectTools(tools: unknown): void {
  for (const tool of objectsIn(tools, 'tools')) {
    const isRunByAgent =
      isOneOf(tool.type, ['function', 'custom', 'namespace', 'local_shell', 'apply_patch']) ||
      (tool.type === 'tool_search' && tool.execution === 'client') ||
      (tool.type === 'shell' && fieldOf(tool.environment, 'type') === 'local');
    if (!isRunByAgent) refuse(`the tool ${quoted(tool.type)}`, SERVER_SIDE);
    inspectTools(tool.tools);
  }
}

function inspectParts(parts: unknown, contents: Contents): void {
  for (const part of objectsIn(parts, 'content')) {
    noteCaching(part, contents);
    if (isSet(part.file_id)) refuse('a file id', STORED);
    else if (part.type === 'input_image') noteImageUrl(part.image_url, contents);
    else if (part.type === 'input_file') noteFile(part, contents);
    else if (!isOneOf(part.type, PLAIN_PARTS)) refuse(`content of the type ${quoted(part.type)}`, UNKNOWN);
  }
}

function inspectItem(item: Json, contents: Contents): void {
  const type = item.type ?? (item.role ? 'message' : 'item_reference');
  if (type === 'item_reference') refuse('an item reference', STORED);
  else if (type === 'additional_tools' || type === 'tool_search_output') inspectTools(item.tools);
  else if (isOneOf(type, PLAIN_ITEMS)) return;
  else if (isOneOf(type, ITEMS_WITH_PARTS))
    for (const parts of [item.content, item.output]) inspectParts(parts, contents);
  else refuse(`an item of the type ${quoted(type)}`, UNKNOWN);
}

/** Reasoning that has an id and no encrypted content would be loaded from the provider's store. */
const withoutReference = (item: Json): Json =>
  item.type === 'reasoning' && !item.encrypted_content ? { ...item, id: undefined } : item;

export const responses: Wire = {
  api: 'responses',
  name: "OpenAI's Responses API",
  path: '/responses',
  fields: [
    'include',
    'input',
    'instructions',
    'metadata',
    'model',
    'parallel_tool_calls',
    'prompt_cache_key',
    'prompt_cache_options',
    'prompt_cache_retention',
    'reasoning',
    'safety_identifier',
    'stream',
    'stream_options',
    'temperature',
    'text',
    'tool_choice',
    'tools',
    'top_logprobs',
    'top_p',
    'truncation',
    'user',
  ],
  refusedFields: {
    previous_response_id: STORED,
    conversation: STORED,
    prompt: STORED,
    background: 'the call would go on where the meter cannot see its cost',
    context_management: SERVER_SIDE,
  },
  usualValues: { service_tier: ['auto', 'default'] },
  limitFields: ['max_output_tokens'],

  inspect(body, contents) {
    const mode = fieldOf(body.reasoning, 'mode') ?? 'standard';
    if (mode !== 'standard') refuse(`the reasoning mode ${quoted(mode)}`, UNPRICED);
    inspectTools(body.tools);
    for (const item of [...objectsIn(body.instructions, 'instructions'), ...objectsIn(body.input, 'input')])
      inspectItem(item, contents);
  },

  leastOutput: () => LEAST_OUTPUT,

  prepare: (body, outputLimit) => ({
    ...body,
    ...(Array.isArray(body.input) && { input: body.input.map(withoutReference) }),
    max_output_tokens: outputLimit,
    store: false,
  }),

  target: ({ endpoint }, key) => ({ url: `${endpoint}/responses`, headers: bearer(key) }),
  read: readReply,
  isFinal: ({ type }) => type === 'response.completed' || type === 'response.incomplete',
  encodeEvent: namedEvent,
  streamEnd: '',
};
