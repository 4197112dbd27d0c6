import type { ChildProcess } from 'node:child_process';
import { signalProcess } from './processes.js';
import { type Command, spawnTethered } from './spawn.js';

/** This is short, because a sandbox sees the mounts as they were when it was made. */
export const STANDBY_MS = 10_000;

/** Two commands with the same key differ only in their script, so either can run in the other's sandbox. */
const keyOf = ({ stdinScript: _, ...rest }: Command) => JSON.stringify(rest);

/**
 * Makes a workspace's next sandbox while the model thinks, since making one takes longer than most commands do.
 * Each sandbox still runs only one command.
 */
export class Standby {
  private readonly byWorkspace = new Map<string, { timer: NodeJS.Timeout; child?: ChildProcess; key?: string }>();

  /** Returns the process that stands by in a workspace if it can run this command, and otherwise ends it. */
  take(command: Command, workspace: string): ChildProcess | undefined {
    const { child, key } = this.byWorkspace.get(workspace) ?? {};
    if (key !== keyOf(command)) return void this.dismiss(workspace);
    this.forget(workspace);
    return child;
  }

  /** Starts a process like this command's, which waits for its script. */
  prepare(command: Command, workspace: string): void {
    if (command.stdinScript === undefined) return;
    this.dismiss(workspace);
    const start = () => {
      const child = spawnTethered(command);
      const giveUp = () => this.byWorkspace.get(workspace)?.child === child && this.dismiss(workspace);
      child.once('exit', giveUp).once('error', giveUp);
      this.byWorkspace.set(workspace, { child, key: keyOf(command), timer: setTimeout(giveUp, STANDBY_MS) });
    };
    // Starting a process blocks the event loop, so the last command's result is sent first.
    this.byWorkspace.set(workspace, { timer: setTimeout(start) });
  }

  private dismiss(workspace: string): void {
    const pid = this.byWorkspace.get(workspace)?.child?.pid;
    this.forget(workspace);
    if (pid) signalProcess(-pid, 'SIGKILL');
  }

  private forget(workspace: string): void {
    clearTimeout(this.byWorkspace.get(workspace)?.timer);
    this.byWorkspace.delete(workspace);
  }
}
