import { z } from 'zod';
import { type Nanos, toNanos } from '../../workflows/schemas/vocabulary.js';
import type { Price } from '../config/settings.js';
import type { Reply, Usage } from './conversation.js';
import { costOf, withHourCache } from './prices.js';

// What a reply cost.

const usd = z.number().nonnegative().catch(0);
const statedShape = z.object({
  cost: usd,
  is_byok: z.boolean().optional().catch(undefined),
  cost_details: z.object({ upstream_inference_cost: usd }).catch({ upstream_inference_cost: 0 }),
});

/** Reads the charge from a reply's usage. With the user's own provider key, OpenRouter's `cost` is only its fee. */
export function statedCharge(usage: object | null | undefined): Pick<Reply, 'costUsd' | 'feeUsd'> {
  const { cost, is_byok, cost_details } = statedShape.parse(usage ?? {});
  const upstream = cost_details.upstream_inference_cost;
  if (is_byok ?? upstream > cost) return upstream > 0 ? { costUsd: cost + upstream } : { feeUsd: cost };
  // A charge of nothing is not believed, since the bill may come from elsewhere.
  return cost > 0 ? { costUsd: cost } : {};
}

export function chargeOf(price: Price, { costUsd, feeUsd = 0, hourCacheWrite = 0 }: Reply, usage: Usage): Nanos {
  if (costUsd !== undefined) return toNanos(costUsd);
  const keptLonger = { ...usage, cacheWrite: Math.min(usage.cacheWrite, hourCacheWrite) };
  const surcharge = costOf(withHourCache(price), keptLonger) - costOf(price, keptLonger);
  return costOf(price, usage) + surcharge + toNanos(feeUsd);
}
