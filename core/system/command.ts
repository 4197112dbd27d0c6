import type { Readable, Writable } from 'node:stream';
import { Batches, Capture } from './capture.js';
import { writeAtomically } from './files.js';
import type { PassedLimit } from './limits.js';
import { identifyProcess, signalProcess } from './processes.js';
import { type Command, spawnTethered } from './spawn.js';
import type { Standby } from './standby.js';
import { type Limited, Watchdog } from './watchdog.js';

export interface CommandResult {
  /** Null if it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  /** Set if it was stopped for using too much memory, too many processes or too much disk. */
  passedLimit?: PassedLimit | undefined;
  output: string;
  /** All of the output, if it was asked for and is not too long. */
  wholeOutput?: string | undefined;
  data: Buffer;
  durationMs: number;
}

export interface RunOptions {
  timeoutMs: number;
  limits?: Limited;
  signal?: AbortSignal;
  /** Keeps stdout whole and apart, as `data`. Otherwise it joins stderr in `output`. */
  data?: boolean;
  /** Output of up to this length is also returned with no gap, as `wholeOutput`. */
  wholeOutputBytes?: number | undefined;
  /** A file to keep the process's identity in, by which any worker can stop it. */
  pidFile?: string | undefined;
  /** The workspace in which it runs. A process that stands by there is either used or ended. */
  place?: string;
  /** A similar command may follow, so a process is left standing by for it. */
  again?: boolean | undefined;
  /** Is given the output while the command runs, a few times a second. */
  onOutput?: ((text: string) => void) | undefined;
  /**
   * The text that the command reads. Its output is then passed on at once, since the sender waits for answers. With `data`,
   * all of stdout goes to `onOutput`, and nothing else does.
   */
  input?: Readable | undefined;
}

const ANSWER_BATCH_MS = 5;

export const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

export const quoteIfNeeded = (word: string): string => (/^[\w./-]+$/.test(word) ? word : quote(word));

/** Runs a program with no terminal, in a process group that does not outlive it or us. */
export function runCommand(command: Command, options: RunOptions, standby?: Standby): Promise<CommandResult> {
  const { timeoutMs, signal, place = '' } = options;
  signal?.throwIfAborted();
  const started = Date.now();
  const watchdog = options.limits && new Watchdog(options.limits);
  const child = standby?.take(command, place) ?? spawnTethered(command);
  if (child.pid) watchdog?.start(child.pid);
  (child.stdio[4] as Writable | null)?.on('error', () => {}).end(`${command.stdinScript}\0`);
  if (child.stdin) options.input?.pipe(child.stdin.on('error', () => {}));
  const output = new Capture();
  const data: Buffer[] = [];
  const onData = options.data && options.input && options.onOutput;
  const live =
    options.onOutput && !onData ? new Batches(options.onOutput, options.input && ANSWER_BATCH_MS) : undefined;
  const whole: Buffer[] = [];
  let roomInWhole = options.wholeOutputBytes ?? -1;
  const addOutput = (chunk: Buffer) => {
    roomInWhole -= chunk.length;
    if (roomInWhole >= 0) whole.push(chunk);
    output.add(chunk);
    live?.add(chunk);
  };
  if (onData) child.stdout?.setEncoding('utf8').on('data', onData);
  else child.stdout?.on('data', (chunk: Buffer) => (options.data ? data.push(chunk) : addOutput(chunk)));
  child.stderr?.on('data', addOutput);

  let timedOut = false;
  const kill = () => {
    if (!child.pid) return;
    // Without a process namespace, only the watchdog knows of a server that has left its group.
    if (command.isShell) watchdog?.killAll(child.pid);
    signalProcess(-child.pid, 'SIGKILL');
  };
  const timers = [
    setTimeout(() => {
      timedOut = true;
      kill();
    }, timeoutMs),
  ];
  signal?.addEventListener('abort', kill);
  child.once('exit', () => {
    watchdog?.stop();
    kill();
    if (command.isShell) (child.stdio[3] as Writable).on('error', () => {}).end();
    // Without a sandbox, a process that left the group could hold the pipes open for ever.
    timers.push(setTimeout(() => child.stdio.map((stream) => stream?.destroy()), 2000));
  });

  return new Promise<CommandResult>((resolve, reject) => {
    child.once('error', reject);
    child.once('close', (exitCode) => {
      live?.flush();
      if (signal?.aborted) return reject(signal.reason);
      if (options.again) standby?.prepare(command, place);
      resolve({
        exitCode,
        timedOut,
        // A command that ended by itself just before it was to be stopped keeps its result.
        passedLimit: exitCode === null ? watchdog?.passed : undefined,
        output: output.toBuffer().toString(),
        wholeOutput: roomInWhole >= 0 ? Buffer.concat(whole).toString() : undefined,
        data: Buffer.concat(data),
        durationMs: Date.now() - started,
      });
    });
    if (child.pid && options.pidFile) writeAtomically(options.pidFile, JSON.stringify(identifyProcess(child.pid)));
  }).finally(() => {
    if (child.exitCode === null && child.signalCode === null) kill();
    watchdog?.stop();
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', kill);
  });
}

export function describeExit({
  exitCode,
  timedOut,
  passedLimit,
  durationMs,
}: Pick<CommandResult, 'exitCode' | 'timedOut' | 'passedLimit' | 'durationMs'>): string {
  if (passedLimit) return `stopped at its limit on ${passedLimit.kind}`;
  if (timedOut) return `stopped after ${Math.round(durationMs / 1000)} s`;
  return exitCode === null ? 'killed' : `exit code ${exitCode}`;
}
