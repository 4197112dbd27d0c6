import { catchBlocked } from '../effects.js';
import { blockedCard } from '../rules/cards.js';
import type { Halt } from '../schemas/agent.js';
import type { Card } from '../schemas/card.js';
import type { BuildRef } from '../schemas/state.js';
import { reachCap } from './budget.js';
import type { BuildRun } from './build-run.js';
import { awaitCard, openCard } from './cards.js';

/** The card that must be answered before halted work can go on, if it needs one. */
export function cardFor(run: BuildRun, halt: Halt): Card | undefined {
  if (halt.why === 'blocked') return openCard(run, { ...blockedCard(halt.trouble), passesAt: halt.passesAt });
  // A refusal can arrive after the cap that caused it has been raised.
  if (halt.why === 'budget' && halt.capNanos >= run.state.capNanos) return reachCap(run);
  return undefined;
}

export async function resolveHalt(run: BuildRun, halt: Halt): Promise<void> {
  const card = cardFor(run, halt);
  if (card) await awaitCard(run, card);
  await waitWhilePaused(run);
}

export async function waitWhilePaused(run: BuildRun): Promise<void> {
  await run.waitUntil(() => !run.state.paused);
  await run.statusWriter.awaitBarrier();
}

/** Does work that the build cannot go on without. Each time the work is blocked, a card asks a person to fix the cause. */
export async function retryAfterCard<T>(run: BuildRun, work: (round: number) => Promise<T>): Promise<T> {
  for (let round = 1; ; round++) {
    const outcome = await catchBlocked(async () => ({ value: await work(round) }));
    if ('value' in outcome) return outcome.value;
    await resolveHalt(run, outcome.halt);
  }
}

/** Returns the same activities, with each call wrapped in `retryAfterCard`. */
export function withRetryCard<Activities extends object>(
  run: BuildRun,
  activities: (buildRef: BuildRef, summary: string) => Activities,
  summary: string,
): Activities {
  return new Proxy({} as Activities, {
    get: (_, name) => (input: unknown) =>
      retryAfterCard(run, () => Reflect.get(activities(run.buildRef, summary) as object, name)(input)),
  });
}
