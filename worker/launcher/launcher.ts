import { fork } from 'node:child_process';
import type { Launcher } from '../../core/context/build-context.js';
import type { RunOptions } from '../../core/system/command.js';
import type { Job, LauncherOutput, LauncherReply, LauncherRequest } from './messages.js';

class LauncherProcess {
  hasEnded = false;
  private serial = 0;
  private readonly waiting = new Map<number, (message: LauncherReply | LauncherOutput) => void>();
  private readonly child = fork(new URL('main.js', import.meta.url), {
    // It only passes bytes along, so compiler and collector threads would cost more than they save.
    execArgv: ['--single-threaded', '--no-opt', '--max-semi-space-size=1'],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });

  constructor() {
    this.child.on('message', (message: LauncherReply | LauncherOutput) => this.waiting.get(message.id)?.(message));
    this.child.on('error', (error) => this.end(error.message));
    this.child.on('exit', (code, signal) => this.end(signal ?? `exit code ${code}`));
  }

  /** Even an aborted job is waited for, so that its process has gone before another takes its place. */
  async run<Result>(
    job: Job,
    signal: AbortSignal | undefined,
    { onOutput, input }: Pick<RunOptions, 'onOutput' | 'input'> = {},
  ): Promise<Result> {
    signal?.throwIfAborted();
    const id = ++this.serial;
    const abort = () => this.child.send({ id, kind: 'abort' } satisfies LauncherRequest);
    try {
      const reply = await new Promise<LauncherReply>((resolve) => {
        this.waiting.set(id, (message) => ('text' in message ? onOutput?.(message.text) : resolve(message)));
        this.child.ref();
        this.child.channel?.ref();
        this.child.send({ id, ...job });
        input?.on('data', (text: string) => this.child.send({ id, kind: 'input', text } satisfies LauncherRequest));
        input?.on('end', () => this.child.send({ id, kind: 'end-input' } satisfies LauncherRequest));
        signal?.addEventListener('abort', abort);
      });
      signal?.throwIfAborted();
      if ('error' in reply) throw new Error(reply.error);
      return reply.result as Result;
    } finally {
      signal?.removeEventListener('abort', abort);
      this.waiting.delete(id);
      if (this.waiting.size === 0) {
        this.child.unref();
        this.child.channel?.unref();
      }
    }
  }

  private end(cause: string): void {
    this.hasEnded = true;
    this.child.kill('SIGKILL');
    for (const [id, settle] of this.waiting) settle({ id, error: `The worker's launcher process ended: ${cause}` });
  }
}

/**
 * Starts git and commands from a small second process. Node starts a program by forking, which blocks the event loop for
 * a time that grows with the memory in use. A worker is large, and starts dozens of programs for each task.
 */
export function createLauncher(): Launcher {
  let current: LauncherProcess | undefined;
  function running(): LauncherProcess {
    if (!current || current.hasEnded) current = new LauncherProcess();
    return current;
  }
  return {
    tryGit: (args, { signal, ...options }) => running().run({ kind: 'git', args, options }, signal),
    runCommand: (command, { signal, onOutput, input, ...options }) =>
      running().run({ kind: 'command', command, options, sendsOutput: onOutput !== undefined }, signal, {
        onOutput,
        input,
      }),
  };
}
