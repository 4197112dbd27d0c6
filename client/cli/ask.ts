import * as prompts from '@clack/prompts';
import type { ZodType } from 'zod';
import { readSecrets, SAVED, writeSecrets } from '../../core/config/secrets.js';
import { lookUpModel } from '../../core/models/prices.js';
import { isLoopback } from '../../core/system/network.js';
import type { Installation } from '../../worker/installation.js';
import type { AnswerOptions, CardStatus } from '../index.js';
import * as values from '../input/values.js';
import { PROVIDERS } from '../settings/models.js';
import { saveSetting } from '../settings/save.js';
import { cardBody, cardTitle } from './card-views.js';
import { oneLine } from './output.js';

// These functions ask questions on a terminal. Each returns undefined if the person cancels.

const output = process.stderr;

const given = (answer: string | symbol): string | undefined => (typeof answer === 'symbol' ? undefined : answer);

const checkedBy = (schema: ZodType) => (text?: string) => schema.safeParse(text ?? '').error?.issues[0]?.message;

/** Asks for a line of text. If there is a schema, the text must pass it. */
const askText = async (message: string, schema?: ZodType, more: Partial<prompts.TextOptions> = {}) =>
  given(await prompts.text({ output, message, validate: schema && checkedBy(schema), ...more }));

export const LATER = 'later';
export const DIFF = 'diff';

export const showCard = (card: CardStatus): void =>
  prompts.log.warn(`${cardTitle(card)}\n${cardBody(card)}`, { output });

/** `draft` is a note that could not be sent, which the person need not type again. */
export async function askCard(
  card: CardStatus,
  signal: AbortSignal,
  draft = '',
): Promise<({ option: string } & AnswerOptions) | undefined> {
  const choices = [
    ...card.options.map(({ id, label }) => ({ value: id, label: oneLine(label), hint: id })),
    ...(card.evidence ? [{ value: DIFF, label: 'Show the diff' }] : []),
    { value: LATER, label: 'Decide later' },
  ];
  const option = given(await prompts.select({ output, signal, message: 'What should happen?', options: choices }));
  if (!option) return undefined;

  const { needs, note: takesNote, confirm } = card.options.find(({ id }) => id === option) ?? {};
  if (confirm) {
    const message = `${oneLine(confirm)} Go ahead?`;
    const isSure = await prompts.confirm({ output, signal, message, initialValue: false });
    if (typeof isSure === 'symbol') return undefined;
    if (!isSure) return askCard(card, signal, draft);
  }
  if (needs === 'budgetUsd') {
    const budget = await askText('The new cap, in dollars', values.cap, { signal });
    return budget === undefined ? undefined : { option, budget };
  }
  if (!takesNote) return { option };
  const message = card.isQuestion ? 'Your answer' : needs ? 'Your note' : 'A note (optional)';
  const note = await askText(message, needs && values.word, { signal, initialValue: draft });
  return note === undefined ? undefined : { option, note };
}

/** Asks for the provider and model, and saves them in the home. Returns false if the person cancels. */
export async function askProvider(installation: Installation): Promise<boolean> {
  prompts.intro('Nightyard needs a model. This is asked once.', { output });
  const providers = [
    ...PROVIDERS.map(({ name, endpoint }) => ({ value: endpoint, label: name })),
    { value: 'other', label: 'Another OpenAI-compatible endpoint', hint: 'Ollama, llama.cpp, OpenRouter, a gateway' },
  ];
  const provider = given(await prompts.select({ output, message: 'Provider', options: providers }));
  const isOther = provider === 'other';
  const example = { placeholder: 'http://localhost:11434/v1' };
  const typed = isOther ? await askText('Its base URL', values.endpoint, example) : provider;
  if (!typed) return false;
  const endpoint = values.endpoint.parse(typed);

  const key = isLoopback(new URL(endpoint).hostname)
    ? ''
    : given(await prompts.password({ output, message: 'API key', validate: checkedBy(values.word) }));
  if (key === undefined) return false;
  const message = isOther ? 'Model' : 'Model (leave it empty to use the default model for each tier)';
  const model = (await askText(message, isOther ? values.word : undefined))?.trim();
  if (model === undefined) return false;
  const isPriced = model === '' || (await lookUpModel(model, endpoint));
  const price = isPriced
    ? ''
    : await askText('Its price, as IN,OUT in dollars per million tokens; 0 if free', values.price);
  if (price === undefined) return false;

  for (const [name, value] of Object.entries({ endpoint, model, price }))
    if (value) await saveSetting(installation, [name], value);
  const saved = readSecrets(installation.home, SAVED);
  if (key) writeSecrets(installation.home, SAVED, { ...saved, keys: { ...saved.keys, [endpoint]: key.trim() } });
  prompts.outro(`Saved in ${installation.home.root}`, { output });
  return true;
}
