import { listProcesses, type ProcessRow, treeOf } from './process-tree.js';
import { isAlive, type ProcessIdentity, signalProcess } from './processes.js';

/** Makes a command, with all its processes, stand still. Returns those processes. */
export function suspend(leader: ProcessIdentity | undefined): ProcessRow[] {
  let stopped: ProcessRow[] = [];
  try {
    // A process may fork between the reading and the signal, so this goes on until a reading finds no new one.
    while (isAlive(leader)) {
      const known = new Set(stopped.map(({ identity }) => identity));
      const found = treeOf(listProcesses(), leader.pid, stopped).filter(({ identity }) => !known.has(identity));
      if (found.length === 0) break;
      for (const { pid } of found) signalProcess(pid, 'SIGSTOP');
      stopped = [...stopped, ...found];
    }
    return stopped;
  } catch (error) {
    resume(stopped);
    throw error;
  }
}

export function resume(stopped: ProcessRow[]): void {
  // Children go first, so that no parent finds its child stopped.
  for (const { pid } of stopped.toReversed()) signalProcess(pid, 'SIGCONT');
}

/** Does some work while a command stands still. */
export async function whileSuspended<T>(leader: ProcessIdentity | undefined, work: () => Promise<T>): Promise<T> {
  const stopped = suspend(leader);
  try {
    return await work();
  } finally {
    resume(stopped);
  }
}
