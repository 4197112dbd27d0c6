import { isDeepStrictEqual } from 'node:util';
import { ADAPTERS } from './adapters.js';
import { echoOf, type ModelRequest, withoutReasoning } from './conversation.js';
import type { Failure } from './failures.js';
import { type Dialect, dialectOf, needsResponses, PROVIDERS } from './providers.js';

// The changes that the recovery ladder can make to a request.

export interface Changes extends Dialect {
  dropsReasoning?: boolean;
  /** Tells the model that its reply could not be read. Some servers fail on a tool call that they cannot parse. */
  addsNote?: boolean;
}

export const NOTE = 'The server could not read your last reply. Make one short tool call, with valid JSON arguments.';

/** A reply with fewer tokens than this is of little use, and smaller numbers in an error are often statuses. */
const LEAST_NAMED_LIMIT = 1024;
const LEAST_GUESSED_LIMIT = 4096;

export function withChanges(request: ModelRequest, { dropsReasoning, addsNote, ...learned }: Changes): ModelRequest {
  const dialect = { ...request.model.dialect, ...learned };
  const { reasoningEffort, ...model } = request.model;
  const { messages, images } = request.conversation;
  return {
    model: { ...model, dialect, api: dialect.api ?? model.api, ...(!dialect.omitsEffort && { reasoningEffort }) },
    outputLimit: Math.min(request.outputLimit, dialect.maxOutput ?? request.outputLimit),
    conversation: {
      ...request.conversation,
      images: dialect.omitsImages ? {} : images,
      messages: [
        ...(dropsReasoning ? messages.map(withoutReasoning) : messages),
        ...(addsNote ? [{ role: 'user', text: NOTE } as const] : []),
      ],
    },
  };
}

/** Whether the endpoint would see any difference. */
export function makesDifference(request: ModelRequest, changes: Changes): boolean {
  const bodyOf = (each: ModelRequest) => ADAPTERS[each.model.api].body(each);
  return !isDeepStrictEqual(bodyOf(request), bodyOf(withChanges(request, changes)));
}

/** The highest number below our output limit in an error that speaks of that limit. */
export function namedLimit({ outputLimit }: ModelRequest, quote: string): Changes | undefined {
  const numbers = (quote.replace(/(?<=\d),(?=\d{3}\b)/g, '').match(/(?<![\w.-])\d+(?![\w-]|\.\d)/g) ?? []).map(Number);
  if (!LIMIT_FIELD.test(quote) && !numbers.includes(outputLimit)) return undefined;
  const lower = numbers.filter((number) => number >= LEAST_NAMED_LIMIT && number < outputLimit);
  return lower.length > 0 ? { maxOutput: Math.max(...lower) } : undefined;
}

const LIMIT_FIELD = /max\w*tokens/i;
const UNSUPPORTED = /unsupported|not supported|unknown|unrecogni[sz]ed|not permitted|not allowed|unexpected|instead/i;

const otherLimitField = ({ model }: ModelRequest): Changes => ({
  limitField: dialectOf(model).limitField === 'max_completion_tokens' ? 'max_tokens' : 'max_completion_tokens',
});

const lowerLimit = ({ outputLimit }: ModelRequest, divisor: number): Changes => ({
  maxOutput: Math.max(LEAST_GUESSED_LIMIT, Math.floor(outputLimit / divisor)),
});

/** The other API that the endpoint may serve, if the error or the model's name gives a reason to try it. */
function otherApi({ model, conversation }: ModelRequest, { quote = '', status }: Failure): Changes | undefined {
  if (model.apiIsSet) return undefined;
  if (model.api === 'responses') return status === 404 || status === 405 ? { api: 'chat' } : undefined;
  const hasWorked = conversation.messages.some((message) => message.role === 'assistant' && echoOf(message, model));
  const isWanted = /\/responses|responses api/i.test(quote) || (needsResponses(model.model) && !hasWorked);
  return model.api === 'chat' && isWanted ? { api: 'responses' } : undefined;
}

/** What providers are known to demand of earlier turns. A gateway may serve their models under any name. */
const HISTORY_RULES = PROVIDERS.flatMap(({ name, dialect = {} }) =>
  dialect.shortCallIds || dialect.withoutReasoning ? [{ name, dialect }] : [],
);

const fieldsOf = (value: unknown): string[] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([name, inner]) => (typeof inner === 'object' ? fieldsOf(inner) : name))
    : [];

/** The changes that an error points to, by naming a field of our request. The likeliest comes first. */
export function namedChanges(request: ModelRequest, failure: Failure): Changes[] {
  const { quote = '' } = failure;
  const naming = (field: RegExp, changes: Changes | undefined) => (field.test(quote) && changes) || [];
  const isFieldRefused = UNSUPPORTED.test(quote);
  // A server error may quote what the model wrote. It is no reason to give up a field that the probe had too.
  const unlessProbed = (changes: Changes) => (failure.mayBeRequest ? undefined : changes);
  return [
    namedLimit(request, quote) ?? [],
    naming(LIMIT_FIELD, isFieldRefused ? unlessProbed(otherLimitField(request)) : lowerLimit(request, 2)),
    naming(/stream_options|include_usage/, unlessProbed({ omitsStreamUsage: true })),
    naming(/cache_control/, { marksCache: false }),
    naming(/\/responses|responses api|tools.*effort|effort.*tools/i, otherApi(request, failure)),
    naming(/effort|output_config/i, { omitsEffort: true }),
    naming(/image/i, { omitsImages: true }),
    naming(/call.id/i, { shortCallIds: true }),
    HISTORY_RULES.flatMap(({ dialect }) =>
      !isFieldRefused && fieldsOf(dialect.withoutReasoning).some((field) => quote.includes(field)) ? dialect : [],
    ),
    naming(/reasoning|thinking|signature|encrypted/i, { dropsReasoning: true }),
  ].flat();
}

/**
 * The changes to try one at a time when an error points to none, by name and in order. A server error can pass by
 * chance, so it never gets a change that could cost us the output limit or the usage.
 */
export function guessedChanges(request: ModelRequest, failure: Failure): [name: string, changes: Changes][] {
  const plain: Changes = { omitsEffort: true, marksCache: false, omitsImages: true, withoutReasoning: {} };
  const least: Changes = { ...plain, ...lowerLimit(request, 4), dropsReasoning: true };
  if (failure.kind === 'overflow') return [['a low output limit', lowerLimit(request, 4)]];
  if (failure.mayBeRequest) {
    return [
      ['a note to the model', { addsNote: true }],
      ['no earlier reasoning', { dropsReasoning: true }],
      ['the plainest request', least],
    ];
  }
  return [
    ['the other API', otherApi(request, failure) ?? {}],
    ['no earlier reasoning', { dropsReasoning: true }],
    ...HISTORY_RULES.map(({ name, dialect }): [string, Changes] => [`the rules of ${name}`, dialect]),
    ['no reasoning effort', { omitsEffort: true }],
    ['no cache marks', { marksCache: false }],
    ['no images', { omitsImages: true }],
    ['a lower output limit', lowerLimit(request, 2)],
    ['a low output limit', lowerLimit(request, 4)],
    ['the other field for the output limit', otherLimitField(request)],
    ['no request for usage', { omitsStreamUsage: true }],
    ['a note to the model', { addsNote: true }],
    ['the plainest request', { ...least, omitsStreamUsage: true }],
  ];
}
