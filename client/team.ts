import { existsSync } from 'node:fs';
import { syncClone } from '../core/context/packs.js';
import { Clone } from '../core/git/clone.js';
import { GitError } from '../core/git/git.js';
import type { HostRecord } from '../core/ledger/hosts.js';
import type { BuildRecord } from '../core/ledger/store.js';
import type { Installation } from '../worker/installation.js';
import { toNanos, toUsd } from '../workflows/schemas/vocabulary.js';
import { InputError } from './errors.js';
import { validate } from './input/data.js';
import { cap } from './input/values.js';
import type { Session } from './session.js';
import { gitEnvironment } from './settings/user.js';

// These functions serve a client whose workers run on other machines.

/** Opens this home's clone of a build. If hosts share the build, the clone is first created or updated. */
export async function openClone({ installation, ledger }: Session, record: BuildRecord): Promise<Clone> {
  const { id, repository, input } = record;
  const clone = new Clone(installation.home.build(id).clone, repository, gitEnvironment(installation));
  if (input.policy.movable && (repository.remote || existsSync(clone.path) || existsSync(repository.location)))
    await syncClone({ home: installation.home, ledger }, id, clone, repository).catch((error: unknown) => {
      throw error instanceof GitError
        ? new InputError(`The base of ${id} could not be fetched from ${repository.location}: ${error.message}`)
        : error;
    });
  return clone;
}

/** Opens a clone that the caller is about to read, and so must exist on this machine. */
export async function requireClone(session: Session, record: BuildRecord): Promise<Clone> {
  const clone = await openClone(session, record);
  if (existsSync(clone.path)) return clone;
  const { id, repository } = record;
  throw new InputError(`The clone of ${id} is not on this machine. Its work is on the branch ${repository.branch}.`);
}

/** The endpoints for which this shell needs no key, since it leaves the work to workers that have one. */
export async function workersEndpoints(installation: Installation, session: () => Promise<Session>): Promise<string[]> {
  return installation.hasWorker ? [] : endpointsOf(await (await session()).ledger.hosts.list());
}

export const endpointsOf = (hosts: HostRecord[]): string[] =>
  hosts.flatMap(({ state, endpoints }) => (state === 'lost' ? [] : endpoints));

export interface DailyCap {
  capUsd: number | null;
  /** What all builds have spent since 00:00 UTC. */
  spentUsd: number;
}

export async function dailyCap(session: () => Promise<Session>, given?: number | string | null): Promise<DailyCap> {
  const isOff = given === null || /^(off|none)$/i.test(`${given}`.trim());
  const usd = isOff ? null : validate(cap.optional(), { value: given, where: () => 'daily-cap' });
  const { money } = (await session()).ledger;
  if (usd !== undefined) await money.setDailyCap(usd && toNanos(usd));
  const today = await money.today();
  return { capUsd: today.cap && toUsd(today.cap), spentUsd: toUsd(today.spent) };
}
