import { isDeepStrictEqual } from 'node:util';
import { masker } from '../../core/config/secrets.js';
import { withEffort } from '../../core/models/effort.js';
import { affordableOutput } from '../../core/models/prices.js';
import type { Model } from '../../core/models/providers.js';
import { type Nanos, TIERS, type Tier, toNanos, toUsd } from '../../workflows/schemas/vocabulary.js';
import type { Diagnosis } from '../diagnosis.js';
import type { Models } from '../settings/models.js';
import {
  exactDollars,
  type Finding,
  failed,
  passed,
  priceFinding,
  TOO_EXPENSIVE,
  toolCallFinding,
  untested,
  usageFinding,
  warning,
} from './findings.js';
import {
  cacheRequest,
  highestPrice,
  isFree,
  keyRequest,
  mostFor,
  send,
  type TrialRequest,
  toolRequest,
} from './requests.js';

const CAP = toNanos(0.0099);
const MAX_OUTPUT = 1024;
/** Most providers cache a prompt from 1,024 tokens on, and some models only from 4,096. */
const CACHE_TOKENS = [1120, 4400];
const SUBJECTS = ['key', 'tool call', 'usage', 'price', 'caching'] as const;

/** One model, which several tiers may share. */
interface Trial {
  tiers: Tier[];
  model: Model;
  key: string | undefined;
  findings: Partial<Record<(typeof SUBJECTS)[number], Finding>>;
  spent: Nanos;
}

const sum = (amounts: Nanos[]) => amounts.reduce((total, amount) => total + amount, 0);
const spentOn = (trials: Trial[]) => sum(trials.map(({ spent }) => spent));
const cheapestFirst = (trials: Trial[]) =>
  trials.toSorted((a, b) => mostFor(toolRequest(a.model)) - mostFor(toolRequest(b.model)));

/** Tries each tier's model. No request is sent unless its worst case fits in what is left of a cent. */
export async function tryModels(models: Models, workerEndpoints: string[]): Promise<Diagnosis[]> {
  const trials = trialsOf(models);
  for (const { key, model, findings } of trials)
    if (!key && workerEndpoints.includes(model.endpoint))
      findings.key = untested('only the workers have the key. Run this command where one of them runs.');

  const planned = planFirstRequests(cheapestFirst(trials.filter(({ findings }) => !findings.key)));
  await Promise.all([...planned].map(([trial, request]) => tryFirstRequest(trial, request)));
  for (const tokens of CACHE_TOKENS) await tryCaches(trials, tokens);

  const mask = masker({ keys: models.keys, variables: {}, masked: [] });
  const spentUsd = toUsd(spentOn(trials));
  return [
    ...trials.flatMap(({ tiers, findings }) =>
      SUBJECTS.flatMap((subject) => {
        const finding = findings[subject];
        const name = `${tiers.length === TIERS.length ? 'all tiers' : tiers.join(', ')}: ${subject}`;
        return finding ? { name, ...finding, detail: mask(finding.detail), tiers } : [];
      }),
    ),
    { name: 'spend', ok: true, detail: `These requests cost ${exactDollars(spentUsd)}.`, spentUsd },
  ];
}

function trialsOf({ tiers, keys }: Models): Trial[] {
  const trials: Trial[] = [];
  for (const tier of TIERS) {
    // The summariser has the lowest effort, which leaves the most tokens for the tool call.
    const model = withEffort(tiers[tier], 'summarizer');
    const same = trials.find((trial) => isDeepStrictEqual(trial.model, model));
    if (same) same.tiers.push(tier);
    else trials.push({ tiers: [tier], model, key: keys[model.endpoint], findings: {}, spent: 0 });
  }
  return trials;
}

/** Every key comes first, then tool calls, and what is left is shared out as room for the models to reason. */
function planFirstRequests(trials: Trial[]): Map<Trial, TrialRequest> {
  const planned = new Map<Trial, TrialRequest>();
  const left = () => CAP - sum([...planned.values()].map(mostFor));
  for (const requestFor of [keyRequest, toolRequest]) {
    for (const trial of trials) {
      const [before, request] = [planned.get(trial), requestFor(trial.model)];
      if (mostFor(request) <= left() + (before ? mostFor(before) : 0)) planned.set(trial, request);
    }
  }
  for (const trial of trials) if (!planned.has(trial)) trial.findings.key = TOO_EXPENSIVE;

  const withTools = [...planned].filter(([, { conversation }]) => conversation.tools.length > 0);
  for (const [index, [, request]] of withTools.entries()) {
    const share = mostFor(request) + left() / (withTools.length - index);
    const affordable = affordableOutput(highestPrice(request.model), request.inputBound, share);
    request.outputLimit = Math.max(request.outputLimit, Math.min(MAX_OUTPUT, affordable));
  }
  return planned;
}

async function tryFirstRequest(trial: Trial, first: TrialRequest): Promise<void> {
  const outcome = await send(first, trial.key);
  trial.spent += outcome.spent;
  if ('problem' in outcome) {
    trial.findings.key = failed(outcome.problem);
    return;
  }
  const { request, reply } = outcome;
  const { model, endpoint, api } = request.model;
  const [usage, price] = [usageFinding(request, reply), priceFinding(request, reply)];
  trial.model = request.model;
  trial.findings = {
    key: passed(`${model} answers at ${endpoint}, over the ${api} API${trial.key ? '' : ', with no key'}.`),
    'tool call': toolCallFinding(request, reply),
    usage,
    price,
  };
  if (!usage.ok || !price.ok) trial.findings.caching = untested('its cost cannot be bounded until the above is fixed.');
  else if (isFree(trial.model)) trial.findings.caching = untested('the model is free, so caching saves no money.');
}

/** Tries the models that have shown no cache hit yet, as far as the money goes. */
async function tryCaches(trials: Trial[], tokens: number): Promise<void> {
  let left = CAP - spentOn(trials);
  const tries: Promise<void>[] = [];
  for (const trial of cheapestFirst(trials)) {
    const { price, caching } = trial.findings;
    if (!price || (caching && caching.caveat !== 'warning')) continue;
    const request = cacheRequest(trial.model, tokens);
    if (2 * mostFor(request) <= left) {
      left -= 2 * mostFor(request);
      tries.push(tryCache(trial, request));
    } else if (!caching) trial.findings.caching = TOO_EXPENSIVE;
    else
      trial.findings.caching = untested(
        'a short prompt was not cached, and a long one would take the total past a cent.',
      );
  }
  await Promise.all(tries);
}

/** A miss is only a warning, since builds still work, and since some providers cache only when they can. */
async function tryCache(trial: Trial, request: TrialRequest): Promise<void> {
  for (let tries = 0; tries < 2; tries++) {
    const outcome = await send(request, trial.key);
    trial.spent += outcome.spent;
    if ('problem' in outcome) {
      trial.findings.caching = untested(outcome.problem);
      return;
    }
    const { input = 0, cached = 0 } = outcome.reply.usage ?? {};
    if (cached > 0) {
      trial.findings.caching = passed(`${cached} of ${input} tokens of a repeated prompt came from the cache.`);
      return;
    }
    trial.findings.caching = warning(
      `Nothing of a repeated prompt of ${input} tokens came from the cache, so each turn of a build may pay the full price.\nIf this is a gateway, turn on its prompt caching, or use the provider's own endpoint.`,
    );
  }
}
