import { once } from 'node:events';
import http from 'node:http';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { LedgerStore } from '../core/ledger/store.js';
import type { Slots } from '../core/models/slots.js';
import { BlockedError, messageOf } from '../core/system/errors.js';
import { toUsd } from '../workflows/schemas/vocabulary.js';

interface MetricsSources {
  ledger: LedgerStore;
  slots: Slots;
  hostQueue: string;
  /** Why the worker is not fit for work, if it is not. */
  problem(): string | null;
}

/** Serves `/health` and `/metrics`. */
export async function serveMetrics({ host, port }: { host: string; port: number }, sources: MetricsSources) {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const refresh = gauges(registry, sources);
  const server = http.createServer(async (request, response) => {
    const reply = (status: number, type: string, body: string) =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const path = request.url?.replace(/\?.*/, '');
    if (path === '/metrics') return reply(200, registry.contentType, await refresh().then(() => registry.metrics()));
    if (path !== '/health') return reply(404, 'text/plain', 'Try /health or /metrics.\n');
    const problem = sources.problem();
    const health = problem ? { ok: false, problem } : { ok: true };
    return reply(problem ? 503 : 200, 'application/json', JSON.stringify(health));
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new BlockedError(`NIGHTYARD_METRICS_ADDRESS cannot be served: ${messageOf(error)}. Name another.`);
  });
  const bound = server.address();
  return {
    address: `${host.includes(':') ? `[${host}]` : host}:${typeof bound === 'object' ? bound?.port : port}`,
    interceptor: timing(registry),
    close: () => server.close().closeAllConnections(),
  };
}

function timing(registry: Registry): ActivityInterceptorsFactory {
  const about = (name: string, help: string) => ({ name, help, labelNames: ['activity'], registers: [registry] });
  const running = new Gauge(about('nightyard_activities_running', 'Activities that this worker is running.'));
  const failed = new Counter(
    about('nightyard_activity_failures_total', 'Activity attempts that failed or were postponed.'),
  );
  const seconds = new Histogram({
    ...about('nightyard_activity_seconds', 'How long each attempt of an activity took.'),
    buckets: [0.01, 0.1, 1, 10, 60, 600],
  });
  return ({ info: { activityType: activity } }) => ({
    inbound: {
      async execute(input, next) {
        const stop = seconds.startTimer({ activity });
        running.inc({ activity });
        try {
          return await next(input);
        } catch (error) {
          failed.inc({ activity });
          throw error;
        } finally {
          running.dec({ activity });
          stop();
        }
      },
    },
  });
}

/** Registers the gauges, and returns a function that updates them. */
function gauges(registry: Registry, { ledger, slots, hostQueue, problem }: MetricsSources): () => Promise<void> {
  const gauge = (name: string, help: string, ...labelNames: string[]) =>
    new Gauge({ name: `nightyard_${name}`, help, labelNames, registers: [registry] });
  const healthy = gauge('healthy', '1 while /health answers 200.');
  const calls = gauge('model_calls', "This worker's calls that hold a slot, or wait for one.", 'endpoint', 'state');
  const hostBuilds = gauge('host_builds', 'Running builds whose files are on this host.');
  const hosts = gauge('hosts', 'All hosts.', 'state');
  const builds = gauge('builds', 'All builds.', 'state');
  const spent = gauge('spent_today_usd', 'What all builds have spent since 00:00 UTC.');
  const cap = gauge('daily_cap_usd', 'The daily cap, or +Inf.');

  return async () => {
    healthy.set(problem() ? 0 : 1);
    for (const [endpoint, { open, waiting }] of slots.queues) {
      calls.set({ endpoint, state: 'open' }, open);
      calls.set({ endpoint, state: 'waiting' }, waiting.size);
    }
    // Without the ledger these keep their last values, and the worker's own figures are still served.
    const read = await Promise.all([ledger.hosts.list(), ledger.builds.count(), ledger.money.today()]).catch(() => {});
    if (!read) return;
    const [all, counts, today] = read;
    hostBuilds.set(all.find(({ queue }) => queue === hostQueue)?.builds ?? 0);
    for (const state of ['serving', 'away', 'lost'])
      hosts.set({ state }, all.filter((host) => host.state === state).length);
    builds.reset();
    for (const { state, count } of counts) builds.set({ state }, count);
    spent.set(toUsd(today.spent));
    cap.set(today.cap === null ? Number.POSITIVE_INFINITY : toUsd(today.cap));
  };
}
