import { hasSecrets, queueOwner, readSecrets, writeSecrets } from '../../core/config/secrets.js';
import { type BlockedBuild, groupByCause } from '../../core/queue/plan.js';
import { pick } from '../../worker/installation.js';
import type { FixOptions } from '../options.js';
import type { Session } from '../session.js';
import type { QueuedRequest } from './request.js';

// A dead key or a mistyped model blocks every queued build alike, so the answer to one card serves the whole queue.

const KEYS = /(_KEY|_TOKEN)$/;
const ADDRESSES = /_URL$|^NIGHTYARD_ENDPOINT$/;

/** The cards of other queued builds that have the same cause as this one. Null if its build is not from the queue. */
export async function findSameCause({ ledger }: Session, build: string, card: string): Promise<BlockedBuild[] | null> {
  const isIt = (each: BlockedBuild) => each.build === build && each.card === card;
  const group = groupByCause(await ledger.queue.list()).find((cards) => cards.some(isIt));
  return group?.filter((each) => each.build !== build) ?? null;
}

/**
 * Passes a fix on to the items that have not started: this shell's keys to those that name the same servers, a model or
 * price to those that have the build's model, and the other flags to those of its repository.
 */
export async function passOnFix(session: Session, build: string, fixes: FixOptions, fromShell: boolean): Promise<void> {
  const { ledger, installation } = session;
  const { env, home } = installation;
  const fixed = await ledger.queue.find(build);
  if (!fixed) return;
  const { model, price, checks, setup, allow = [] } = fixes;
  const given = (options: FixOptions) =>
    Object.fromEntries(Object.entries(options).filter(([, is]) => is !== undefined));
  const addressesIn = (variables: typeof env) => JSON.stringify(Object.entries(pick(variables, ADDRESSES)).sort());
  const before = (fixed.request as QueuedRequest).options;

  for (const { id, repo } of (await ledger.queue.list()).filter(({ stage }) => stage === 'queued')) {
    const request = (await ledger.queue.find(id))?.request as QueuedRequest | undefined;
    if (!request) continue;
    const { options } = request;
    const isHere = repo === fixed.repo;
    const changes = {
      ...(options.model === before.model && options.endpoint === before.endpoint && given({ model, price })),
      ...(isHere && given({ checks, setup })),
      ...(isHere && allow.length > 0 && { allow: [...(options.allow ?? []), ...allow] }),
    };
    if (Object.keys(changes).length > 0)
      await ledger.queue.setRequest(id, { ...request, options: { ...options, ...changes } });

    if (!fromShell || !hasSecrets(home, queueOwner(id))) continue;
    const saved = readSecrets(home, queueOwner(id));
    const names = Object.keys(pick(saved.variables, ADDRESSES));
    const sameNames = Object.fromEntries(
      [...names, 'OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL'].map((name) => [name, env[name]]),
    );
    // A key is never sent to another server than the one that it came with.
    const renews = (name: string) =>
      (isHere && allow.includes(name)) ||
      (KEYS.test(name) && name in saved.variables && addressesIn(sameNames) === addressesIn(saved.variables));
    const renewed = Object.entries(pick(env, /./)).filter(([name]) => renews(name));
    writeSecrets(home, queueOwner(id), { ...saved, variables: { ...saved.variables, ...Object.fromEntries(renewed) } });
  }
}
