import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { openLedger } from '../activities/ledger/postgres/index.js';
import { closeServers } from '../activities/research/connection.js';
import { Gateways } from '../activities/workspace/sandbox/gateway.js';
import { keepAwake } from './awake.js';
import type { Installation } from './installation.js';
import { useLauncher } from './launcher/launcher.js';
import { serversOf } from './servers.js';
import { sandboxHost } from './stack/sandbox.js';

export interface WorkerOptions {
  /** This worker's own keys, by endpoint. */
  keys?: Record<string, string>;
  /** A workflow bundle to use in place of the built one. */
  bundle?: string;
}

export interface RunningWorker {
  /** Settles when the worker has stopped, as it does on SIGINT and SIGTERM. */
  stopped: Promise<void>;
  stop(): Promise<void>;
}

/** The user's own proxy, through which ours goes out. */
function upstreamOf({ env }: Installation): (hostname: string) => string | undefined {
  const proxy = env.https_proxy || env.HTTPS_PROXY;
  const direct = (env.no_proxy || env.NO_PROXY || '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((name) => name.replace(/^\*?\./, ''));
  return (hostname) => (direct.some((name) => name === '*' || `.${hostname}`.endsWith(`.${name}`)) ? undefined : proxy);
}

/** Serves the ledger's shared queue, and the queue of the files in this home. */
export async function startWorker(installation: Installation, options: WorkerOptions = {}): Promise<RunningWorker> {
  useLauncher();
  const servers = await serversOf(installation);
  const ledger = await openLedger(servers.databaseUrl);
  const connection = await NativeConnection.connect(servers.connection);
  const queues = installation.queues(await ledger.id());
  const gateways = new Gateways(upstreamOf(installation));
  const { home } = installation;
  const { shared, host } = createActivities({
    ledger,
    home,
    gateways,
    hostQueue: queues.host,
    keys: options.keys ?? {},
    sandbox: sandboxHost(installation),
  });

  const common = {
    connection,
    namespace: servers.temporal.namespace,
    // Heartbeats are also how an activity hears that it is cancelled.
    maxHeartbeatThrottleInterval: '1s',
    // Time for a reply in flight to arrive. What is cut off after that is retried by the next worker.
    shutdownGraceTime: '5s',
    maxConcurrentActivityTaskExecutions: 500,
  } as const;
  const workers = [
    await Worker.create({
      ...common,
      taskQueue: queues.shared,
      activities: shared,
      workflowBundle: { codePath: options.bundle ?? fileURLToPath(new URL('../workflow-bundle.js', import.meta.url)) },
      // After a crash, a build would otherwise wait ten seconds on the dead worker's own queue.
      stickyQueueScheduleToStartTimeout: '1s',
      maxCachedWorkflows: 200,
    }),
    await Worker.create({ ...common, taskQueue: queues.host, activities: host }),
  ];
  const shutDown = () => workers.filter((worker) => worker.getState() === 'RUNNING').map((worker) => worker.shutdown());
  const runs = workers.map((worker) => worker.run().finally(shutDown));
  const ending = new AbortController();
  const awake = keepAwake(installation, ledger, ending.signal);
  const stopped = Promise.allSettled(runs).then(async () => {
    ending.abort();
    await awake;
    await Promise.all([connection.close(), gateways.close(), closeServers(), ledger.close()]);
    await Promise.all(runs);
  });
  return {
    stopped,
    stop() {
      shutDown();
      return stopped;
    },
  };
}
