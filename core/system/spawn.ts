import { spawn } from 'node:child_process';

// Descriptor 3 is a pipe from the worker. It closes when the worker dies, however it dies, and takes the group along.
const TETHER = '{ read -r _ <&3; kill -9 0; } >/dev/null 2>&1 4<&- & exec "$@" 3<&-';

/** Starts a program in a process group of its own. */
export const spawnTethered = ({ program, args, cwd, env, stdinScript }: Command) =>
  spawn('/bin/sh', ['-c', TETHER, 'sh', program, ...args], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', stdinScript === undefined ? 'ignore' : 'pipe'],
  });

export interface Command {
  program: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** What it reads from descriptor 4, up to a NUL, before it does anything. So it can be started ahead of need. */
  stdinScript?: string;
}
