import { hasSecrets, queueOwner, readSecrets, type Secrets, writeSecrets } from '../../core/config/secrets.js';
import { type BlockedBuild, groupByCause } from '../../core/queue/plan.js';
import { withoutUndefined } from '../../core/system/collections.js';
import { type Environment, pick } from '../../worker/installation.js';
import type { FixOptions } from '../options.js';
import type { Session } from '../session.js';
import type { QueuedRequest } from './request.js';

// A dead key or a mistyped model blocks every queued build alike, so the answer to one card serves the whole queue.

const KEYS = /(_KEY|_TOKEN)$/;
const ADDRESSES = /_URL$|^NIGHTYARD_ENDPOINT$/;

/** The variables that say where a key goes. One that only the new shell has is a difference too. */
const SERVERS = /^((OPENAI|ANTHROPIC|JIRA)_BASE_URL|JIRA_URL|GITHUB_(API|SERVER)_URL|NIGHTYARD_ENDPOINT)$/;

/**
 * Gives an item a shell's keys, and its `allowed` variables. A key is never sent to another server than the one that it
 * came with, so a model's key is replaced only if `answered`, the retried build's keys, has it for the item's endpoints.
 */
export function renewKeys(saved: Secrets, env: Environment, answered: Secrets['keys'], allowed: string[]): Secrets {
  const names = Object.keys({ ...pick(saved.variables, ADDRESSES), ...pick(env, SERVERS) });
  const hasSameServers = names.every((name) => (env[name] || '') === (saved.variables[name] || ''));
  const renewed = { ...saved, keys: { ...saved.keys }, variables: { ...saved.variables } };
  for (const [name, value] of Object.entries(pick(env, /./))) {
    const before = saved.variables[name]?.trim();
    const endpoints = Object.keys(saved.keys).filter((endpoint) => saved.keys[endpoint] === before);
    const fits = KEYS.test(name) && before !== undefined && hasSameServers;
    if (!(fits || allowed.includes(name)) || endpoints.some((each) => answered[each] !== value.trim())) continue;
    renewed.variables[name] = value;
    for (const endpoint of endpoints) renewed.keys[endpoint] = value.trim();
  }
  return renewed;
}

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
  const { keys } = readSecrets(home, build);
  const before = (fixed.request as QueuedRequest).options;

  for (const { id, repo } of (await ledger.queue.list()).filter(({ stage }) => stage === 'queued')) {
    const request = (await ledger.queue.find(id))?.request as QueuedRequest | undefined;
    if (!request) continue;
    const { options } = request;
    const isHere = repo === fixed.repo;
    const changes = {
      ...(options.model === before.model && options.endpoint === before.endpoint && withoutUndefined({ model, price })),
      ...(isHere && withoutUndefined({ checks, setup })),
      ...(isHere && allow.length > 0 && { allow: [...(options.allow ?? []), ...allow] }),
    };
    if (Object.keys(changes).length > 0)
      await ledger.queue.setRequest(id, { ...request, options: { ...options, ...changes } });

    if (!fromShell || !hasSecrets(home, queueOwner(id))) continue;
    const saved = readSecrets(home, queueOwner(id));
    writeSecrets(home, queueOwner(id), renewKeys(saved, env, keys, isHere ? allow : []));
  }
}
