import { join } from 'node:path';
import { readIfPresent, writeAtomically } from '../../activities/files.js';
import type { ProcessMark } from '../../activities/processes.js';
import type { Installation } from '../installation.js';

export type ServiceName = 'postgres' | 'temporal' | 'worker';
export type PortName = 'postgres' | 'temporal' | 'ui' | 'http' | 'metrics';

/** What the supervisor knows, kept on disk so that the next one can adopt what still runs. Only it writes here. */
export interface StackRecord {
  password: string;
  ports: Partial<Record<PortName, number>>;
  processes: Partial<Record<ServiceName | 'supervisor', ProcessMark>>;
  /** The code versions of the supervisor and of the worker. */
  versions: { supervisor?: string; worker?: string };
  ready: boolean;
  /** Why a service does not start. */
  problem?: string | undefined;
}

export const recordFile = (installation: Installation): string => join(installation.stackFolder, 'stack.json');

export function readStack(installation: Installation): StackRecord {
  const empty: StackRecord = { password: '', ports: {}, processes: {}, versions: {}, ready: false };
  return { ...empty, ...JSON.parse(readIfPresent(recordFile(installation)) || '{}') };
}

export function writeStack(installation: Installation, record: StackRecord): void {
  writeAtomically(recordFile(installation), JSON.stringify(record, null, 2), 0o600, true);
}

export const localDatabaseUrl = ({ password, ports }: StackRecord): string =>
  `postgres://nightyard:${password}@127.0.0.1:${ports.postgres}/postgres`;

export const servicesOf = (installation: Installation): ServiceName[] =>
  installation.databaseUrl ? (installation.hasWorker ? ['worker'] : []) : ['postgres', 'temporal', 'worker'];

export const logFile = (installation: Installation, name: string): string =>
  join(installation.home.folder('logs'), `${name}.log`);

const readyFile = (installation: Installation) => join(installation.stackFolder, 'worker.ready');
export const markWorkerReady = (installation: Installation, pid: number): void =>
  writeAtomically(readyFile(installation), `${pid}`);
export const readyWorker = (installation: Installation): number => Number(readIfPresent(readyFile(installation)));
