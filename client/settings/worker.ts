import { z } from 'zod';
import type { Secrets } from '../../core/config/secrets.js';
import type { WorkerCredentials } from '../../core/context/build-context.js';
import type { Installation } from '../../worker/installation.js';
import type { WorkerOptions } from '../../worker/worker.js';
import { validate } from '../input/data.js';
import { count, deadline, endpoint } from '../input/values.js';
import { trackerTokens } from '../trackers/settings.js';
import { type Layer, mergeLayers, userLayers } from './layers.js';
import { PROVIDERS, resolveModels } from './models.js';
import { resolveServers } from './servers.js';
import { gitCredentials, localRegistryPorts, userEnvironment } from './user.js';

const listed = (text: unknown) => `${text}`.split(/[\s,]+/).filter(Boolean);

const address = z
  .string()
  .regex(/^(\[[\da-f:.]+\]|[\w.-]*):\d{1,5}$/i, 'must be HOST:PORT, such as 127.0.0.1:9464')
  .transform((text) => {
    const colon = text.lastIndexOf(':');
    return { host: text.slice(0, colon).replace(/[[\]]/g, '') || '0.0.0.0', port: Number(text.slice(colon + 1)) };
  })
  .refine(({ port }) => port < 2 ** 16, 'has a port above 65535');

const shape = z
  .object({
    NIGHTYARD_METRICS_ADDRESS: address,
    NIGHTYARD_HOST_TIMEOUT: deadline.refine((length) => length >= 2000, 'must be at least 2s'),
    NIGHTYARD_DRAIN_TIMEOUT: deadline,
    // `8`, or `8,http://localhost:11434/v1=1`.
    NIGHTYARD_MAX_CALLS: z.preprocess(
      (text) => listed(text).map((item) => /^(?:(?<at>.*)=)?(?<most>.*)$/.exec(item)?.groups),
      z.array(z.object({ at: endpoint.optional(), most: count(1, 10_000) })),
    ),
    NIGHTYARD_SHARED_VARIABLES: z.preprocess(listed, z.array(z.string().regex(/^\w+$/, 'must list names alone'))),
  })
  .partial();

/** The options of a worker that is run alone, from its environment and its home's config.json. */
export async function workerOptions(
  installation: Installation,
): Promise<WorkerOptions & { credentials: WorkerCredentials }> {
  const { env } = installation;
  const value = Object.fromEntries(Object.keys(shape.shape).map((name) => [name, env[name]?.trim() || undefined]));
  const given = validate(shape, { value, where: ([name]) => String(name) });
  const { NIGHTYARD_MAX_CALLS: limits = [], NIGHTYARD_SHARED_VARIABLES: shared = [] } = given;
  const layers = await userLayers(installation);
  const { webhook, mcpServers = {} } = mergeLayers(layers);
  const { servers, masked } = resolveServers(mcpServers, env);
  const user = userEnvironment(installation);
  const secrets: Secrets = {
    keys: await resolveKeys(layers, installation),
    variables: Object.fromEntries(shared.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]))),
    git: gitCredentials(env),
    mcpServers: servers,
    trackers: await trackerTokens(installation),
    masked,
    webhook,
  };
  return {
    credentials: { secrets, user, registryPorts: localRegistryPorts(user) },
    metrics: given.NIGHTYARD_METRICS_ADDRESS,
    hostTimeoutMs: given.NIGHTYARD_HOST_TIMEOUT,
    drainMs: given.NIGHTYARD_DRAIN_TIMEOUT ?? 90_000,
    maxCalls: limits.findLast(({ at }) => !at)?.most,
    maxCallsAt: Object.fromEntries(limits.flatMap(({ at, most }) => (at ? [[at, most]] : []))),
  };
}

/** A worker may have no keys, because builds that are started in its home bring their own. */
async function resolveKeys(layers: Layer[], { env }: Installation): Promise<Secrets['keys']> {
  // Builds bring their own prices.
  const free = { price: { input: 0, output: 0, cached: 0, cacheWrite: 0 } };
  const { keys } = await resolveModels([free, ...layers], env, {}).catch(() => ({ keys: {} }));
  // A provider's variable is meant for that provider, unless a gateway is named beside it.
  const hasGateway = mergeLayers(layers).endpoint || env.ANTHROPIC_BASE_URL;
  const direct = PROVIDERS.flatMap(({ endpoint: at, keyVariable }) => {
    const key = env[keyVariable]?.trim();
    return key && !hasGateway && !Object.values(keys).includes(key) ? [[at, key]] : [];
  });
  return { ...Object.fromEntries(direct), ...keys };
}
