import { isDeepStrictEqual } from 'node:util';
import type { BuildContext } from '../../core/context/build-context.js';
import type { Reply } from '../../core/models/conversation.js';
import { withEffort } from '../../core/models/effort.js';
import type { Ladder } from '../../core/models/ladder.js';
import { worstCase } from '../../core/models/prices.js';
import { dialectOf, type Model } from '../../core/models/providers.js';
import type { RoleName } from '../../workflows/schemas/agent.js';
import type { Tier } from '../../workflows/schemas/vocabulary.js';
import type { Step } from '../runtime/step.js';
import { highestPrice, type Sent, type Try } from './metered-try.js';

// What a build learns about its endpoints. It is kept in the ledger, so that every worker knows it after a restart.

const dialectKey = ({ endpoint, model, api, apiIsSet }: Model) => `dialect/${apiIsSet ? api : ''} ${endpoint} ${model}`;

/** A tier's model, with a role's reasoning effort and what the build has learned about the endpoint. */
export const modelFor = (build: BuildContext, tier: Tier, role: RoleName | 'summarizer'): Promise<Model> =>
  withDialect(build, withEffort(build.settings.tiers[tier], role, build.settings.roleEfforts));

export async function withDialect(build: BuildContext, model: Model): Promise<Model> {
  const dialect = await build.ledger.content.get(build.id, 'dialect', dialectKey(model));
  return dialect ? { ...model, dialect, api: dialect.api ?? model.api } : model;
}

/** Stores what the reply has shown about the endpoint, for the build's later calls, and logs what a user should know. */
export function learn(
  step: Pick<Step, 'build' | 'onStore'>,
  model: Model,
  ladder: Ladder,
  request: Try,
  { end, reply }: Sent & { reply: Reply },
) {
  const { build } = step;
  const key = dialectKey(model);
  const warn = (topic: string, text: string) =>
    step.onStore((within) =>
      within.content.addEvents(build.id, [{ key: `${key}/${topic}`, kind: 'warning', text: build.mask(text) }]),
    );

  const { dropsReasoning, addsNote, ...changes } = ladder.changes;
  // A server error may have passed by chance, so a guess that followed one is not kept.
  const learned = ladder.cause?.mayBeRequest ? {} : changes;
  if (learned.omitsEffort && model.reasoningEffort)
    warn('effort', `${model.endpoint} refuses a reasoning effort for ${model.model}, so none is sent.`);
  if (learned.omitsImages && model.images)
    warn('images', `${model.endpoint} refuses images for ${model.model}, so none are sent.`);

  if (end.state === 'settled' && reply.usage) {
    const expected = worstCase(highestPrice(request), end.usage.input, end.usage.output);
    const markup = Math.ceil((end.cost / expected) * 100) / 100;
    if (end.cost > expected * (dialectOf(model).markup ?? 1) + 1) {
      if (Number.isFinite(markup)) learned.markup = markup;
      warn('price', `${model.endpoint} charges more for ${model.model} than its price says. Set the right --price.`);
    }
    const isReplaced = !isDeepStrictEqual(end.usage, reply.usage);
    if (isReplaced || reply.usage.input > request.size.possible) {
      const booked = isReplaced ? `at ${end.usage.input} and ${end.usage.output} tokens` : 'as reported';
      const text = `${model.endpoint} reported ${reply.usage.input} input and ${reply.usage.output} output tokens for a request of ${request.size.bytes} bytes, which is impossible. The call is booked ${booked}. Compare the spend with the provider's bill.`;
      warn('usage', text);
    }
  }

  // A limit that was left out after a cut-off reply is stored again, whether it is still needed or not.
  const isRetested = model.dialect !== undefined && 'maxOutput' in model.dialect && !model.dialect.maxOutput;
  if (model.dialect && !isRetested && isDeepStrictEqual({ ...model.dialect, ...learned }, model.dialect)) return;
  step.onStore(async ({ content }) => {
    const latest = await content.get(build.id, 'dialect', key);
    await content.put(build.id, 'dialect', key, { ...latest, ...(isRetested && { maxOutput: undefined }), ...learned });
  });
}
