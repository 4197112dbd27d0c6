import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readJson } from '../system/files.js';
import { listProcesses, type ProcessRow, treeOf } from '../system/process-tree.js';
import { isAlive, type ProcessIdentity, signalProcess } from '../system/processes.js';
import { resume, suspend } from '../system/suspend.js';

const readIdentity = (file: string) => readJson<ProcessIdentity>(file) ?? undefined;

/**
 * The one command that may write in a workspace. It is named in a file, so that any worker can stop it. A command that is
 * suspended gives up that place, and takes it again when it is resumed.
 */
export class Writer {
  readonly file: string;
  private readonly suspendedFile: string;

  constructor(folder: string) {
    this.file = join(folder, 'writer.json');
    this.suspendedFile = join(folder, 'suspended.json');
  }

  get identity(): ProcessIdentity | undefined {
    return readIdentity(this.file);
  }

  get processes(): ProcessRow[] {
    return processesOf(this.identity);
  }

  /** Stops the command, even if another worker left it running. */
  async stop(): Promise<void> {
    const { identity } = this;
    while (isAlive(identity)) {
      signalProcess(-identity.pid, 'SIGKILL');
      await sleep(10);
    }
  }

  /** Also stops a suspended command. Without a sandbox, that outlives a worker that is killed. */
  async stopAll(): Promise<void> {
    for (const { pid } of processesOf(readIdentity(this.suspendedFile))) signalProcess(pid, 'SIGKILL');
    await this.stop();
  }

  /** Suspends the command's processes that are among `kept`, and ends the others. Returns false if it is not running. */
  suspend(kept: ProcessRow[]): boolean {
    const stopped = suspend(this.identity);
    if (stopped.length === 0) return false;
    const identities = new Set(kept.map(({ identity }) => identity));
    for (const { pid, identity } of stopped) if (!identities.has(identity)) signalProcess(pid, 'SIGKILL');
    renameSync(this.file, this.suspendedFile);
    return true;
  }

  /** Lets the suspended command go on, as the writer. Returns false if it has been ended meanwhile. */
  async resume(): Promise<boolean> {
    await this.stop();
    const stopped = processesOf(readIdentity(this.suspendedFile));
    if (stopped.length === 0) return false;
    renameSync(this.suspendedFile, this.file);
    resume(stopped);
    return true;
  }
}

const processesOf = (leader: ProcessIdentity | undefined) =>
  isAlive(leader) ? treeOf(listProcesses(), leader.pid, []) : [];
