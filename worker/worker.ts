import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { fileURLToPath } from 'node:url';
import { NativeConnection, type WorkerOptions as TemporalOptions, Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { closeServers } from '../activities/tools/mcp/connection.js';
import type { WorkerCredentials } from '../core/context/build-context.js';
import { openLedger } from '../core/ledger/postgres/index.js';
import { Slots } from '../core/models/slots.js';
import { EgressProxies } from '../core/sandbox/egress-proxy.js';
import { RetryLaterError } from '../core/system/errors.js';
import { upstreamProxy } from '../core/system/network.js';
import { keepAwake } from './awake.js';
import type { Installation } from './installation.js';
import { createLauncher } from './launcher/launcher.js';
import { Presence } from './presence.js';
import { findServers } from './servers.js';
import { ensureAgent } from './stack/agents.js';
import { sandboxHost } from './stack/sandbox.js';
import { keepSweeping } from './sweep.js';

export interface WorkerOptions {
  /** With keys and an environment of its own, it also takes builds that were started in other homes. */
  credentials?: WorkerCredentials;
  /** Where to serve health and metrics. */
  metrics?: { host: string; port: number } | undefined;
  /** How long this host may go without reporting before others take its builds. */
  hostTimeoutMs?: number | undefined;
  /** How long running activities may take to finish at shutdown. The next worker retries those that are cut off. */
  drainMs?: number;
  /** The most calls at once to any one endpoint. `maxCallsAt` overrides it for the endpoints that it names. */
  maxCalls?: number | undefined;
  maxCallsAt?: Record<string, number>;
  /** A workflow bundle to use in place of the built one. */
  bundle?: string;
}

interface RunningWorker {
  name: string;
  /** The address of its health and metrics. */
  metrics: string | null;
  draining: AbortSignal;
  /** Settles when the worker has stopped, as it does on SIGINT and SIGTERM. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/**
 * The SDK cuts workflow code off after five seconds, and Node can abort when it does, so a worker that was only frozen
 * for that long would die on waking. The SDK reads this option without declaring it.
 */
const OUTLAST_A_FREEZE = { isolateExecutionTimeout: '1h' };

/** Serves the ledger's shared queue, and the queue of the files in this home. */
export async function startWorker(installation: Installation, options: WorkerOptions = {}): Promise<RunningWorker> {
  const servers = await findServers(installation);
  const ledger = await openLedger(servers.databaseUrl);
  const connection = await NativeConnection.connect(servers.connection);
  const queues = installation.queues(await ledger.id());
  const egressProxies = new EgressProxies((host, port) => upstreamProxy(host, port, installation.env));
  const { home } = installation;
  const { credentials, hostTimeoutMs = 60_000, drainMs = 5000, maxCalls = 64, maxCallsAt = {} } = options;
  const name = `${hostname()}/${installation.hostId.slice(0, 4)}`;
  const slots = new Slots({ usual: maxCalls, byEndpoint: maxCallsAt });
  const drain = new AbortController();
  const draining = drain.signal;
  setMaxListeners(0, draining);
  const hostReport = {
    queue: queues.host,
    name,
    open: credentials !== undefined,
    endpoints: Object.keys(credentials?.secrets.keys ?? {}),
  };
  // The only host of a local stack has nobody to report to.
  const reports = installation.databaseUrl !== undefined || credentials !== undefined;
  const presence = new Presence({ ledger, connection }, hostReport, hostTimeoutMs, draining);
  const sources = { ledger, slots, hostQueue: queues.host, problem: () => presence.problem };
  const metrics = options.metrics && (await (await import('./metrics.js')).serveMetrics(options.metrics, sources));
  const { shared, host } = createActivities({
    ledger,
    home,
    egressProxies,
    hostQueue: queues.host,
    name,
    credentials,
    slots,
    draining,
    isCutOff: () => reports && presence.isCutOff,
    sandbox: sandboxHost(installation),
    launcher: createLauncher(),
    ensureAgent: (agent, path) => ensureAgent(installation, agent, path, console.error),
  });

  const common = {
    connection,
    namespace: servers.temporal.namespace,
    // Heartbeats are also how an activity learns that it is cancelled.
    maxHeartbeatThrottleInterval: '1s',
    shutdownGraceTime: drainMs,
    interceptors: { activity: metrics ? [metrics.interceptor] : [] },
    maxConcurrentActivityTaskExecutions: 500,
  } satisfies Partial<TemporalOptions>;
  const workers = [
    await Worker.create({
      ...common,
      ...OUTLAST_A_FREEZE,
      taskQueue: queues.shared,
      // On the local stack there is one home, and an activity on the workflow's own queue starts sooner.
      activities: installation.databaseUrl ? shared : { ...shared, ...host },
      workflowBundle: { codePath: options.bundle ?? fileURLToPath(new URL('../workflow-bundle.js', import.meta.url)) },
      // After a crash, a build would otherwise wait ten seconds on the dead worker's own queue.
      stickyQueueScheduleToStartTimeout: '1s',
      maxCachedWorkflows: 200,
    }),
    await Worker.create({ ...common, taskQueue: queues.host, activities: host }),
  ];
  const shutDown = () => {
    drain.abort(new RetryLaterError('a worker that is not draining', 1));
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  if (reports) await presence.report();
  for (const signal of STOP_SIGNALS) process.once(signal, shutDown);
  const runs = workers.map((worker) => worker.run().finally(shutDown));
  const ending = new AbortController();
  const awake = keepAwake(installation, ledger, ending.signal);
  const sweeping = keepSweeping(home, ledger, ending.signal);
  const present = reports && presence.run(ending.signal);
  const stopped = Promise.allSettled(runs).then(async () => {
    ending.abort();
    for (const signal of STOP_SIGNALS) process.off(signal, shutDown);
    metrics?.close();
    await Promise.all([awake, sweeping, present]);
    await Promise.all([connection.close(), egressProxies.close(), closeServers(), ledger.close()]);
    await Promise.all(runs);
  });
  return {
    name,
    metrics: metrics?.address ?? null,
    draining,
    stopped,
    stop() {
      shutDown();
      return stopped;
    },
  };
}
