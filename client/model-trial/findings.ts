import type { Reply } from '../../core/models/conversation.js';
import { refusalCard } from '../../core/models/failures.js';
import { measure } from '../../core/models/measure.js';
import { worstCase } from '../../core/models/prices.js';
import { toUsd } from '../../workflows/schemas/vocabulary.js';
import type { Diagnosis } from '../diagnosis.js';
import { highestPrice, isFree, TOOL, type TrialRequest } from './requests.js';

export type Finding = Pick<Diagnosis, 'ok' | 'detail' | 'caveat'>;

export const passed = (detail: string): Finding => ({ ok: true, detail });
export const failed = (detail: string): Finding => ({ ok: false, detail });
export const warning = (detail: string): Finding => ({ ok: true, caveat: 'warning', detail });
export const untested = (reason: string): Finding => ({
  ok: true,
  caveat: 'untested',
  detail: `Not tested: ${reason}`,
});

export const TOO_EXPENSIVE = untested('at this price, it would take the total past a cent.');

export const exactDollars = (usd: number): string => `$${usd.toFixed(6)}`;

export function toolCallFinding({ model, conversation, outputLimit }: TrialRequest, reply: Reply): Finding {
  if (conversation.tools.length === 0) return TOO_EXPENSIVE;
  if (reply.refusal) return failed(refusalCard(model.model, reply.refusal));
  if (reply.cutOff)
    return untested(`the reply was cut off at the ${outputLimit} tokens that this trial could give it.`);
  const [call] = reply.calls;
  if (!call) {
    return failed(
      `The model answered with text instead: ${JSON.stringify(reply.text.slice(0, 200))}\n` +
        'Turn on tool calling in the server (for llama.cpp, --jinja and a chat template with tools; for vLLM, --enable-auto-tool-choice and --tool-call-parser), or choose a model that can call tools.',
    );
  }
  return call.name === TOOL.name && 'word' in JSON.parse(call.arguments)
    ? passed('The model called a tool.')
    : failed("The model's call did not fit the tool that it was given. Choose a model that is better with tools.");
}

export function usageFinding({ model, conversation, outputLimit }: TrialRequest, { usage }: Reply): Finding {
  if (!usage?.input) {
    const missing = 'The endpoint reports no usage';
    return isFree(model)
      ? warning(`${missing}, so a build cannot count tokens.`)
      : failed(
          `${missing}, so a build would book each call at its worst case and reach its cap early.\nTurn on usage in the server's streamed replies, or set the price to 0 if the model is free.`,
        );
  }
  if (usage.input > measure(conversation, model).possible) {
    return failed(
      `The endpoint reported ${usage.input} input tokens for a request of one sentence.\nCompare that with the provider's bill, and use another endpoint if it is wrong.`,
    );
  }
  if (usage.output > outputLimit) {
    return failed(
      `The endpoint wrote ${usage.output} tokens despite a limit of ${outputLimit}, so a build could pass its cap.\nUse an endpoint that keeps to the output limit.`,
    );
  }
  return passed(`${usage.input} tokens in and ${usage.output} out.`);
}

export function priceFinding({ model }: TrialRequest, { usage, costUsd }: Reply): Finding {
  const { input, cached, output } = model.price;
  const price = isFree(model) ? 'Free.' : `$${input} in, $${cached} cached and $${output} out, per million tokens.`;
  if (costUsd === undefined || !usage)
    return passed(isFree(model) ? price : `${price} The endpoint states no charge to compare that with.`);
  const most = toUsd(worstCase(highestPrice(model), usage.input, usage.output) + 1);
  const charged = `${price} The endpoint charged ${exactDollars(costUsd)}`;
  return costUsd <= most
    ? passed(`${charged}, which is within that.`)
    : failed(
        `${charged}, but that price allows at most ${exactDollars(most)}.\nSet the right price, as in --price IN,OUT.`,
      );
}
