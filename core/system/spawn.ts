import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';

// Descriptor 3 is a pipe from the worker. It closes when the worker dies, however it dies, and takes the group along.
const TETHER = '{ read -r _ <&3; kill -9 0; } >/dev/null 2>&1 4<&- &';

// Node's pipes are sockets, which Linux cannot open again as /dev/stdout. So the output takes a real pipe to `cat`, and
// the exit code comes by descriptor 6. This runs outside the sandbox, so `cat` must not be looked up on the command's PATH.
const CAT = '/bin/cat';
const THROUGH_PIPES = `exec 5>&1
code=$({ { { "$@" 5>&- 6>&- 7>&-; echo $? >&6; } 2>&1 >&7 | ${CAT} >&2; } 7>&1 | ${CAT} >&5; } 6>&1)
exit "\${code:-137}"`;

/** Starts a program in a process group of its own. */
export const spawnTethered = ({ program, args, cwd, env, stdinScript, needsPipes, isShell }: Command) =>
  spawn(
    '/bin/sh',
    [
      '-c',
      `${TETHER} ${isShell ? '' : 'exec 3<&-'}\n${needsPipes && existsSync(CAT) ? THROUGH_PIPES : 'exec "$@"'}`,
      'sh',
      program,
      ...args,
    ],
    {
      cwd,
      env,
      detached: true,
      stdio: [isShell ? 'pipe' : 'ignore', 'pipe', 'pipe', 'pipe', stdinScript === undefined ? 'ignore' : 'pipe'],
    },
  );

export interface Command {
  program: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** What it reads from descriptor 4, up to a NUL, before it does anything. So it can be started ahead of need. */
  stdinScript?: string;
  /** It writes to real pipes, as in a shell. Only for a program that leaves no process behind to hold them open. */
  needsPipes?: boolean;
  /** It has an input, and keeps descriptor 3 to tether the process groups that it starts. */
  isShell?: boolean;
}
