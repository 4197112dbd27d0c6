import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { readIfPresent } from './files.js';

/** A process, told apart by its start time from a later one that has the same id. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

function startTime(pid: number): string | null {
  if (process.platform !== 'linux') {
    const [state, ...time] = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', `${pid}`], { encoding: 'utf8' })
      .stdout.trim()
      .split(/\s+/);
    return !state || state.startsWith('Z') ? null : time.join(' ');
  }
  const stat = readIfPresent(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!fields || fields[0] === 'Z') return null;
  return `${readIfPresent('/proc/sys/kernel/random/boot_id')?.trim()} ${fields[19]}`;
}

export const identifyProcess = (pid: number): ProcessIdentity => ({ pid, started: startTime(pid) ?? 'gone' });

export const isAlive = (identity: ProcessIdentity | undefined): identity is ProcessIdentity =>
  identity !== undefined && startTime(identity.pid) === identity.started;

/** A negative id names a process group. One that has gone already is no error. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export const foldersOf = (path: string | undefined): string[] => (path ?? '').split(delimiter).filter(isAbsolute);

export const findIn = (folders: string[], program: string): string | undefined =>
  folders.map((folder) => join(folder, program)).find(isProgram);
