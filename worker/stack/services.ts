import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, type ProcessIdentity, signalProcess } from '../../core/system/processes.js';
import { dashboard } from './dashboard.js';
import { postgres } from './postgres.js';
import { hasAnnounced, type ServiceName, type StackRecord } from './record.js';
import { nodeCommand, type Service } from './service.js';
import { temporal } from './temporal.js';

const STOP_GRACE_MS = 10_000;

const worker: Service = {
  ports: [],
  stopSignal: 'SIGTERM',
  launch: async ({ daemonEnv }) =>
    nodeCommand(new URL('../main.js', import.meta.url), daemonEnv, '--enable-source-maps'),
  isReady: async (installation, record) => hasAnnounced(installation, 'worker', record),
};

export const SERVICES: Record<ServiceName, Service> = { postgres, temporal, worker, dashboard };

/** Asks a process to stop, and kills it if it will not. */
export async function stopProcess(
  target: ProcessIdentity | undefined,
  signal: NodeJS.Signals,
  graceMs = STOP_GRACE_MS,
): Promise<void> {
  if (!isAlive(target)) return;
  signalProcess(target.pid, signal);
  for (const deadline = Date.now() + graceMs; isAlive(target); await sleep(20)) {
    if (Date.now() > deadline) signalProcess(target.pid, 'SIGKILL');
  }
}

/** The worker goes first, since it needs the others in order to finish its running activities. */
export async function stopServices({ processes }: StackRecord): Promise<void> {
  const stop = (name: ServiceName) => stopProcess(processes[name], SERVICES[name].stopSignal);
  await Promise.all([stop('worker'), stop('dashboard')]);
  await Promise.all([stop('temporal'), stop('postgres')]);
}
