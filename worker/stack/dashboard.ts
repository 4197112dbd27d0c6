import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive } from '../../core/system/processes.js';
import { type Installation, pick } from '../installation.js';
import { hasAnnounced, logFile, readStack } from './record.js';
import { nodeCommand, type Service } from './service.js';

const START_TIMEOUT_MS = 30_000;
/** It is named by path, because the worker may not import the client's code. */
const SCRIPT = new URL('../../client/dashboard/main.js', import.meta.url);

/** The supervisor is started with this environment too, so that it can pass it on to the dashboard. */
export const dashboardEnv = ({ daemonEnv, env }: Installation): Record<string, string> => ({
  ...daemonEnv,
  ...pick(env, /^NIGHTYARD_TEMPORAL_UI$/),
});

export const dashboard: Service = {
  ports: ['dashboard'],
  stopSignal: 'SIGTERM',
  launch: async (installation) => nodeCommand(SCRIPT, dashboardEnv(installation)),
  isReady: async (installation, record) => hasAnnounced(installation, 'dashboard', record),
};

const linkOf = ({ ports, token }: ReturnType<typeof readStack>, withToken = true) =>
  `http://127.0.0.1:${ports.dashboard}/${withToken ? `?token=${token}` : ''}`;

/** The link to a build's page. It does not wait, so the dashboard may still be starting. */
export function buildLink(
  installation: Installation,
  build: string,
  { withToken }: { withToken: boolean },
): string | undefined {
  const record = readStack(installation);
  const isServed = installation.hasWorker && record.ports.dashboard && !record.dashboardProblem;
  return isServed ? `${linkOf(record, withToken)}#/builds/${encodeURIComponent(build)}` : undefined;
}

/** Waits until the dashboard listens, and returns its link. Returns null if it does not start, since builds do not need it. */
export async function dashboardLink(
  installation: Installation,
  onProgress: (line: string) => void,
): Promise<string | null> {
  if (!installation.hasWorker) return null;
  for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(30)) {
    const record = readStack(installation);
    if (isAlive(record.processes.dashboard) && hasAnnounced(installation, 'dashboard', record)) return linkOf(record);
    if (record.dashboardProblem || Date.now() > deadline) {
      onProgress(record.dashboardProblem ?? `The dashboard did not start. See ${logFile(installation, 'dashboard')}.`);
      return null;
    }
  }
}
