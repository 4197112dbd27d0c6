import { isDeepStrictEqual } from 'node:util';
import type { Halt } from '../../workflows/schemas/agent.js';
import { namedChanges } from '../models/changes.js';
import type { Failure } from '../models/failures.js';
import { isLastingOutage, lossesCard, MAX_LOSSES, outageCard, outageRetryTime, waitAfter } from '../models/ladder.js';
import type { Dialect, Model } from '../models/providers.js';
import { type AgentRequest, wantedOutput } from './request.js';
import type { Wire } from './wire.js';

// What follows a failed try of an outside agent's request. The request is the agent's, so unlike the recovery ladder
// this changes only what the meter has added to it.

export type Next =
  | { to: 'wait'; ms: number; reason: string }
  | { to: 'halt'; halt: Halt }
  /** The agent gets the endpoint's error. */
  | { to: 'pass' }
  | { to: 'refuse'; text: string };

export interface Situation {
  wire: Wire;
  model: Model;
  /** The request is for another model than the implementer's, so the agent may be able to do without it. */
  isSideCall: boolean;
  round: number;
}

export const wrongFormat = ({ name }: Wire, endpoint: string, quote: string): string =>
  `The agent speaks ${name}, and ${endpoint} does not: ${quote}\nUse an endpoint that does, or another agent, then retry.`;

const blocked = (trouble: string, passesAt?: string): Next => ({
  to: 'halt',
  halt: { why: 'blocked', trouble, ...(passesAt && { passesAt }) },
});

export const withDialectChanges = (model: Model, changes: Dialect): Model =>
  Object.keys(changes).length > 0 ? { ...model, dialect: { ...model.dialect, ...changes } } : model;

/** The change to the output limit or to the request for usage that an error points to. The agent could make neither. */
export function changeAfter(
  failure: Failure,
  request: AgentRequest,
  model: Model,
  outputLimit: number,
): Dialect | undefined {
  if (failure.kind !== 'rejected') return undefined;
  const bodyWith = (changes: Dialect) => {
    const limit = wantedOutput(request, changes.maxOutput ?? outputLimit);
    return request.wire.prepare(request.body, limit, withDialectChanges(model, changes));
  };
  return namedChanges({ model, outputLimit, conversation: { messages: [], tools: [] } }, failure).find(
    (changes) => !isDeepStrictEqual(bodyWith(changes), bodyWith({})),
  );
}

/** `earlier` are the failures of the request's earlier tries, oldest first. */
export function nextAfter(failure: Failure, earlier: Failure[], { wire, model, isSideCall, round }: Situation): Next {
  const { kind, status = 0, message } = failure;
  if (kind === 'blocked') return isSideCall && failure.sparesOthers ? { to: 'pass' } : blocked(message);
  if (status === 404 || status === 405 || status === 501 || (status >= 300 && status < 400)) {
    const text = wrongFormat(wire, model.endpoint, failure.quote ?? message);
    return isSideCall ? { to: 'refuse', text } : blocked(text);
  }
  if (kind === 'overflow' || kind === 'rejected') return { to: 'pass' };

  const all = [...earlier, failure];
  if (all.filter((each) => each.kind === 'lost').length >= MAX_LOSSES)
    return blocked(lossesCard(model.endpoint, failure));
  // Nothing tells an outage from a request that the server can never answer, so a lasting 500 is put on a card.
  const waitedMs = earlier.reduce(
    (sum, each, index) => (each.status === 500 ? sum + waitAfter(each, index + 1) : 0),
    0,
  );
  if (status === 500 && isLastingOutage(waitedMs, model.dialect !== undefined)) {
    return blocked(
      outageCard(`${model.endpoint} keeps failing the agent's request for ${model.model}`, failure),
      outageRetryTime(round),
    );
  }
  return { to: 'wait', ms: waitAfter(failure, all.length), reason: message };
}
