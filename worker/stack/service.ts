import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import net from 'node:net';
import { fileURLToPath } from 'node:url';
import { readIfPresent } from '../../core/system/files.js';
import { identifyProcess, type ProcessIdentity } from '../../core/system/processes.js';
import type { Command } from '../../core/system/spawn.js';
import { lastLines } from '../../core/system/text.js';
import type { Installation } from '../installation.js';
import type { PortName, StackRecord } from './record.js';

const MAX_LOG_BYTES = 10_000_000;

/** A process that the supervisor keeps running. */
export interface Service {
  ports: PortName[];
  stopSignal: NodeJS.Signals;
  /** Prepares whatever the service needs on disk, and says how to start it. */
  launch(installation: Installation, record: StackRecord): Promise<Command & { uid?: number; gid?: number }>;
  isReady(installation: Installation, record: StackRecord): Promise<boolean>;
}

/** The command that runs one of our own scripts. */
export function nodeCommand(script: URL, env: Record<string, string>, ...flags: string[]): Command {
  return { program: process.execPath, args: [...flags, fileURLToPath(script)], cwd: '/', env };
}

/** Starts a process that outlives ours, with its output in a log. */
export async function spawnLogged(log: string, { program, args, ...options }: Command): Promise<ProcessIdentity> {
  if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(log, `${log}.old`);
  const output = openSync(log, 'a', 0o600);
  const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', output, output] });
  closeSync(output);
  child.unref();
  if (!child.pid) await once(child, 'spawn');
  return identifyProcess(child.pid ?? 0);
}

export const tailOf = (log: string): string => lastLines(readIfPresent(log) ?? '', 12);

async function isFree(port: number): Promise<boolean> {
  const server = net.createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
    await once(server.close(), 'close');
    return true;
  } catch {
    return false;
  }
}

/**
 * Keeps a port if it is free, and otherwise picks one at random. There is no default port, so that no home mistakes
 * another's server for its own. The range lies below the one from which the system hands out ports.
 */
export async function usablePort(current: number | undefined, taken: number[]): Promise<number> {
  if (current && (await isFree(current))) return current;
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 11_000);
    if (!taken.includes(port) && (await isFree(port))) return port;
  }
}
