import { once } from 'node:events';
import net from 'node:net';
import type { Command } from '../../core/system/spawn.js';
import type { Installation } from '../installation.js';
import type { PortName, StackRecord } from './record.js';

export interface Service {
  ports: PortName[];
  stopSignal: NodeJS.Signals;
  /** Prepares whatever the service needs on disk, and says how to start it. */
  launch(installation: Installation, record: StackRecord): Promise<Command & { uid?: number; gid?: number }>;
  isReady(installation: Installation, record: StackRecord): Promise<boolean>;
}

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
 * Keeps a port if it is free, and else picks another. Homes have no default in common, so none can take another's
 * server for its own; and the range lies below the one from which the system hands out ports.
 */
export async function usablePort(current: number | undefined, taken: number[]): Promise<number> {
  if (current && (await isFree(current))) return current;
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 11_000);
    if (!taken.includes(port) && (await isFree(port))) return port;
  }
}
