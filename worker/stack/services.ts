import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isAlive, type ProcessIdentity, signalProcess } from '../../core/system/processes.js';
import { dashboard } from './dashboard.js';
import { postgres } from './postgres.js';
import { hasAnnounced, type ServiceName, type StackRecord } from './record.js';
import type { Service } from './service.js';
import { temporal } from './temporal.js';

const STOP_GRACE_MS = 10_000;

const worker: Service = {
  ports: [],
  stopSignal: 'SIGTERM',
  launch: async ({ daemonEnv }) => ({
    program: process.execPath,
    args: ['--enable-source-maps', fileURLToPath(new URL('../main.js', import.meta.url))],
    cwd: '/',
    env: daemonEnv,
  }),
  isReady: async (installation, record) => hasAnnounced(installation, 'worker', record),
};

export const SERVICES: Record<ServiceName, Service> = { postgres, temporal, worker, dashboard };

/** Asks a process to stop, and kills it if it will not. */
export async function stopProcess(
  mark: ProcessIdentity | undefined,
  signal: NodeJS.Signals,
  graceMs = STOP_GRACE_MS,
): Promise<void> {
  if (!isAlive(mark)) return;
  signalProcess(mark.pid, signal);
  for (const deadline = Date.now() + graceMs; isAlive(mark); await sleep(20)) {
    if (Date.now() > deadline) signalProcess(mark.pid, 'SIGKILL');
  }
}

/** The worker goes first, since it needs the others in order to finish what it holds. */
export async function stopServices({ processes }: StackRecord): Promise<void> {
  const stop = (name: ServiceName) => stopProcess(processes[name], SERVICES[name].stopSignal);
  await Promise.all([stop('worker'), stop('dashboard')]);
  await Promise.all([stop('temporal'), stop('postgres')]);
}
