import { join } from 'node:path';
import { BlockedError } from '../../core/system/errors.js';
import { readIfPresent, writeAtomically } from '../../core/system/files.js';
import { isAlive, type ProcessIdentity } from '../../core/system/processes.js';
import { codeVersion, type Installation, isLaterVersion } from '../installation.js';

export type ServiceName = 'postgres' | 'temporal' | 'worker' | 'dashboard';
export type PortName = 'postgres' | 'temporal' | 'ui' | 'http' | 'metrics' | 'dashboard';

/** What the supervisor knows, kept on disk so that the next one can adopt what still runs. Only the supervisor writes it. */
export interface StackRecord {
  password: string;
  /** Opens the dashboard's data routes. */
  token: string;
  ports: Partial<Record<PortName, number>>;
  processes: Partial<Record<ServiceName | 'supervisor', ProcessIdentity>>;
  /** The code versions of our own processes. */
  versions: { supervisor?: string; worker?: string; dashboard?: string };
  /** All that builds need is running. The dashboard is no part of that. */
  ready: boolean;
  /** Why a service does not start. */
  problem?: string | undefined;
  dashboardProblem?: string | undefined;
}

export const recordFile = (installation: Installation): string => join(installation.stackFolder, 'stack.json');

export function readStack(installation: Installation): StackRecord {
  const empty: StackRecord = { password: '', token: '', ports: {}, processes: {}, versions: {}, ready: false };
  const { hiddenVersions, ...stored } = JSON.parse(readIfPresent(recordFile(installation)) || '{}');
  return { ...empty, ...stored, versions: stored.versions ?? hiddenVersions ?? {} };
}

export function writeStack(installation: Installation, record: StackRecord): void {
  // Release 0.1.0 ignores the file of hold.ts while a service is starting. A null here stops it before it kills anything.
  const stored = record.ready ? record : { ...record, versions: null, hiddenVersions: record.versions };
  writeAtomically(recordFile(installation), JSON.stringify(stored, null, 2), 0o600, true);
}

/** The version of a running supervisor or worker, if that is later than the version of this code. */
export const laterVersion = ({ processes, versions }: StackRecord): string | undefined =>
  (['supervisor', 'worker'] as const)
    .map((name) => (isAlive(processes[name]) ? versions[name] : undefined))
    .find((version) => version !== undefined && isLaterVersion(version, codeVersion()));

/** A new supervisor replaces the worker that it finds, so none may start beside a worker of a later version. */
export function assertNotLater(record: StackRecord): void {
  const later = laterVersion(record);
  if (later)
    throw new BlockedError(
      `The running worker is Nightyard ${later}, which is later than this command (${codeVersion()}), and its supervisor has stopped. Run \`nightyard up\` with the later version, or stop the worker with \`nightyard down\`.`,
    );
}

export const localDatabaseUrl = ({ password, ports }: StackRecord): string =>
  `postgres://nightyard:${password}@127.0.0.1:${ports.postgres}/postgres`;

/** The services that builds need. The dashboard runs beside them, if there are any. */
export const servicesOf = (installation: Installation): ServiceName[] =>
  installation.databaseUrl ? (installation.hasWorker ? ['worker'] : []) : ['postgres', 'temporal', 'worker'];

export const logFile = (installation: Installation, name: string): string =>
  join(installation.home.folder('logs'), `${name}.log`);

// Our own processes announce that they are ready by writing their id to a file.
type Announcer = 'worker' | 'dashboard';
const readyFile = (installation: Installation, name: Announcer) => join(installation.stackFolder, `${name}.ready`);
export const markReady = (installation: Installation, name: Announcer, pid: number): void =>
  writeAtomically(readyFile(installation, name), `${pid}`);
export const hasAnnounced = (installation: Installation, name: Announcer, { processes }: StackRecord): boolean =>
  Number(readIfPresent(readyFile(installation, name))) === processes[name]?.pid;
