import { describe, expect } from 'vitest';
import { meteredCall } from '../../dist/activities/agent/metered-call.js';
import { movablePlacement } from '../../dist/activities/phases/movable-placement.js';
import { placeBuild } from '../../dist/activities/phases/place-build.js';
import { once } from '../../dist/activities/runtime/step.js';
import { resolveModels } from '../../dist/client/settings/models.js';
import { workerOptions } from '../../dist/client/settings/worker.js';
import { openLedger } from '../../dist/core/ledger/postgres/index.js';
import { Slots } from '../../dist/core/models/slots.js';
import { BuildMovedError, RetryLaterError, WrongWorkerError } from '../../dist/core/system/errors.js';
import { Installation } from '../../dist/worker/installation.js';
import { forget, teamSql } from '../support/team.js';
import { test } from '../support/world.js';

async function ledgerWith(world, ids) {
  world.env.NIGHTYARD_DATABASE_URL = await world.database();
  const ledger = await openLedger(world.env.NIGHTYARD_DATABASE_URL);
  world.cleanups.push(() => ledger.close());
  for (const id of ids) await ledger.builds.create({ goal: id, repository: {}, input: { id, capNanos: 1000 } }, {});
  return ledger;
}

describe('the ledger', () => {
  test('takes nothing under a lease from before a move, even if the build has come back', async ({ world }) => {
    const ledger = await ledgerWith(world, ['b']);
    const { hosts } = ledger;
    await hosts.place('b', 'first');
    const lease = await hosts.lease('b');
    await hosts.saveWorkspace(lease, 'w', { start: 's', files: 'submitted', setup: true });
    const placement = movablePlacement({ id: 'b', ledger }, lease);
    const build = { id: 'b', ledger, placement, signal: new AbortController().signal, withSignal: () => build };

    const stale = once(build, 'land', async () => {
      for (const host of ['second', 'first']) await hosts.place('b', host);
      await hosts.saveWorkspace(lease, 'w', { start: 's', files: 'stale' });
      return 'stale';
    });

    await expect(stale).rejects.toThrow(BuildMovedError);
    expect((await hosts.workspace('b', 'w')).image.files).toBe('submitted');
    build.placement = movablePlacement(build, await hosts.lease('b'));
    expect(await once(build, 'land', async () => 'fresh')).toBe('fresh');
  });

  test('gives back a pack of several parts as it was first stored', async ({ world }) => {
    const { hosts } = await ledgerWith(world, ['b']);
    const pack = Buffer.alloc(8 * 2 ** 20 + 5, 'a\0bc1');
    await hosts.addPack('b', 'c', pack);
    await hosts.addPack('b', 'c', Buffer.from('another'));

    expect([(await hosts.pack('b', 'c')).equals(pack), await hosts.commits('b')]).toEqual([true, ['c']]);
  });

  test('holds the daily cap across builds that reserve at once, counting from before it was set', async ({ world }) => {
    const ids = ['a', 'b', 'c', 'd'];
    const { money } = await ledgerWith(world, ids);
    const reserve = (build, amount) =>
      money.reserve(
        { build, step: 's', round: 0, agent: { id: 'r', role: 'r' }, model: 'm', accounts: [`build/${build}`] },
        ({ free }) => (free >= amount ? { amount, outputLimit: 1 } : null),
      );
    await money.end((await reserve('a', 400)).reserved.id, { state: 'settled', cost: 300, usage: {} });
    await money.setDailyCap(1250);

    const tries = await Promise.all([...ids, ...ids, ...ids, ...ids].map((id) => reserve(id, 100)));

    expect(tries.filter(({ reserved }) => reserved)).toHaveLength(9);
    for (const id of ids) await money.abandon(id);
    const { room: headroom } = await reserve('d', 100);
    expect(headroom).toMatchObject({ free: 50, busy: false, cap: 1250 });
    expect(headroom.dayEndsAt.toISOString()).toMatch(/T00:00:00.000Z$/);
    expect(await money.today()).toEqual({ spent: 1200, cap: 1250 });
  });
});

test('a build goes to the least busy open host, and moves only from a lost one to one that is steady', async ({
  world,
}) => {
  const ledger = await ledgerWith(world, ['a', 'b', 'c', 'd', 'local']);
  const report = (name, more) =>
    ledger.hosts.report({ queue: name, name, open: true, ...more }, { silentMs: 3e6, lostMs: 6e6 });
  const place = (id, repository = { remote: true }) =>
    placeBuild({
      id,
      ledger,
      repository,
      checkout: { path: repository.location },
      record: { input: {} },
      services: {},
      settings: { user: {} },
      log() {},
    });
  await Promise.all([report('one'), report('two'), report('laptop', { open: false })]);

  const placed = await Promise.all(['a', 'b', 'c', 'd'].map((id) => place(id)));
  expect(placed.toSorted()).toEqual(['one', 'one', 'two', 'two']);
  await expect(place('local', { location: world.path('absent') })).rejects.toThrow('give --repo a URL');

  const [lost, heir] = placed[0] === 'one' ? ['one', 'two'] : ['two', 'one'];
  await report(lost, { draining: true });
  await expect(place('a')).rejects.toThrow(`Waiting for the host ${lost}`);
  await forget(world, { name: lost });
  await expect(place('a')).rejects.toThrow(`Waiting for the host ${lost}`);
  await teamSql(world, `update hosts set steady_since = now() - interval '1 day'`);
  expect([await place('a'), await place('a')]).toEqual([heir, heir]);
  expect(await ledger.hosts.lease('a')).toEqual({ build: 'a', host: heir, epoch: 2 });
});

test('calls get a slot in turn, each endpoint has its own, and one that gives up takes none', async () => {
  const slots = new Slots({ usual: 2, byEndpoint: { small: 1 } });
  const [order, drain] = [[], new AbortController()];
  const take = (name, ...signals) => slots.take('small', signals).finally(() => order.push(name));
  const first = await take('first');
  const [leaver, second, third] = [take('leaver', drain.signal), take('second'), take('third')];
  await Promise.all([slots.take('large', []), slots.take('large', [])]);

  drain.abort(new Error('draining'));
  await expect(leaver).rejects.toThrow('draining');
  expect(order).toEqual(['first', 'leaver']);
  first();
  (await second)();
  (await third)();

  expect([order, slots.queues.get('small').open]).toEqual([['first', 'leaver', 'second', 'third'], 0]);
});

test('a client needs no key that the workers have, and a worker that lacks it leaves the call to another', async () => {
  const endpoint = 'https://models.invalid/v1';
  await expect(resolveModels([{ endpoint }], {}, {})).rejects.toThrow('There is no key');
  const { tiers, keys } = await resolveModels([{ endpoint }], {}, {}, [], [endpoint]);

  // It has no slots, so nothing could be sent.
  const build = {
    secrets: { keys },
    services: { hostQueue: 'ours' },
    record: { input: {} },
  };
  const beside = (state) => {
    const ledger = { hosts: { list: async () => [{ queue: 'other', state, endpoints: [endpoint] }] } };
    return meteredCall(
      { build: { ...build, placement: movablePlacement({ ...build, ledger }) } },
      { model: tiers.standard },
    );
  };
  await expect(beside('away')).rejects.toThrow(RetryLaterError);
  await expect(beside('lost')).rejects.toThrow(WrongWorkerError);
});

describe("a worker's settings", () => {
  const optionsOf = (world, env) => workerOptions(new Installation({ ...world.env, ...env }));

  test("are read as people write them, and a gateway's key is kept from the provider", async ({ world }) => {
    const options = await optionsOf(world, {
      NIGHTYARD_MAX_CALLS: '8, http://localhost:11434/v1/=1',
      NIGHTYARD_METRICS_ADDRESS: '[::1]:9464',
      NIGHTYARD_MODEL: 'one-with-no-price',
      OPENAI_BASE_URL: 'http://127.0.0.1:9/v1',
      OPENAI_API_KEY: 'for-the-gateway',
    });

    expect(options).toMatchObject({ maxCalls: 8, metrics: { host: '::1', port: 9464 } });
    expect(options.maxCallsAt).toEqual({ 'http://localhost:11434/v1': 1 });
    expect(options.credentials.secrets.keys).toEqual({ 'http://127.0.0.1:9/v1': 'for-the-gateway' });
  });

  test.for([
    ['NIGHTYARD_MAX_CALLS', '0', 'from 1 to'],
    ['NIGHTYARD_MAX_CALLS', 'ollama=1', 'must be a URL'],
    ['NIGHTYARD_METRICS_ADDRESS', '9464', 'HOST:PORT'],
    ['NIGHTYARD_HOST_TIMEOUT', '60', 'has no unit'],
    ['NIGHTYARD_SHARED_VARIABLES', 'TOKEN=x', 'names alone'],
  ])('%s=%s is refused', async ([name, value, reason], { world }) => {
    await expect(optionsOf(world, { [name]: value })).rejects.toThrow(new RegExp(`${name}.*${reason}`));
  });
});
