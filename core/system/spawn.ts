import { type ChildProcess, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { signalProcess } from './processes.js';

// Descriptor 3 is a pipe from the worker. It closes when the worker dies, however it dies, and takes the group along.
const TETHER = '{ read -r _ <&3; kill -9 0; } >/dev/null 2>&1 4<&- & exec "$@" 3<&-';

/** Short, since a sandbox's mounts are those of the time at which it was made. */
const STANDBY_MS = 10_000;

const spares = new Map<string, { timer: NodeJS.Timeout; child?: ChildProcess; form?: string }>();

const formOf = ({ stdinScript: _, ...rest }: Command) => JSON.stringify(rest);

const spawnTethered = ({ program, args, cwd, env, stdinScript: order }: Command) =>
  spawn('/bin/sh', ['-c', TETHER, 'sh', program, ...args], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', order === undefined ? 'ignore' : 'pipe'],
  });

function dismiss(place: string): void {
  const { child, timer } = spares.get(place) ?? {};
  clearTimeout(timer);
  spares.delete(place);
  if (child?.pid) signalProcess(-child.pid, 'SIGKILL');
}

/** Starts a program in a process group of its own, or takes the same one if that stands by. */
export function startProcess(launch: Command, place = ''): ChildProcess {
  const spare = spares.get(place);
  const ready = spare?.form === formOf(launch) ? spare.child : undefined;
  if (ready) spares.delete(place);
  else dismiss(place);
  const child = ready ?? spawnTethered(launch);
  (child.stdio[4] as Writable | null)?.on('error', () => {}).end(`${launch.stdinScript}\0`);
  return child;
}

/** Makes a sandbox while the model thinks, since that takes longer than most commands do. Each still serves only one. */
export function standBy(launch: Command, place: string): void {
  if (launch.stdinScript === undefined) return;
  dismiss(place);
  const begin = () => {
    const child = spawnTethered(launch);
    const giveUp = () => spares.get(place)?.child === child && dismiss(place);
    child.once('exit', giveUp).once('error', giveUp);
    spares.set(place, { child, form: formOf(launch), timer: setTimeout(giveUp, STANDBY_MS) });
  };
  // The last command's result goes first.
  spares.set(place, { timer: setTimeout(begin) });
}

export interface Command {
  program: string;
  args: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /** What it reads from descriptor 4, up to a NUL, before it does anything. So it can be started ahead of need. */
  stdinScript?: string;
}
