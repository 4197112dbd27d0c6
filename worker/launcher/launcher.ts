import { fork } from 'node:child_process';
import { runGitThrough } from '../../core/git/git.js';
import { runCommandsThrough } from '../../core/system/command.js';
import type { Jobs, LauncherReply, LauncherRequest, Results } from './messages.js';

/** A small process that starts programs for us. */
class Launcher {
  hasEnded = false;
  private serial = 0;
  private readonly waiting = new Map<number, (reply: LauncherReply) => void>();
  private readonly child = fork(new URL('main.js', import.meta.url), {
    // It only passes bytes along, so compiler and collector threads would cost more than they save.
    execArgv: ['--single-threaded', '--no-opt', '--max-semi-space-size=1'],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });

  constructor() {
    this.child.on('message', (reply: LauncherReply) => this.waiting.get(reply.id)?.(reply));
    this.child.on('error', (error) => this.end(error.message));
    this.child.on('exit', (code, signal) => this.end(signal ?? `exit code ${code}`));
  }

  /** Even an aborted job is waited for, so that its process has gone before another takes its place. */
  async run<K extends keyof Jobs>(kind: K, job: Jobs[K], signal: AbortSignal | undefined): Promise<Results[K]> {
    signal?.throwIfAborted();
    const id = ++this.serial;
    const abort = () => this.child.send({ id, kind: 'abort' } satisfies LauncherRequest);
    try {
      const reply = await new Promise<LauncherReply>((resolve) => {
        this.waiting.set(id, resolve);
        this.child.ref();
        this.child.channel?.ref();
        this.child.send({ id, kind, ...job });
        signal?.addEventListener('abort', abort);
      });
      signal?.throwIfAborted();
      if ('error' in reply) throw new Error(reply.error);
      return reply.result as Results[K];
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

let current: Launcher | undefined;

function launcher(): Launcher {
  if (!current || current.hasEnded) current = new Launcher();
  return current;
}

/**
 * Leaves the starting of git and of commands to a launcher. Node starts a program by forking, which blocks the event
 * loop and costs in proportion to the memory in use; and a worker is large, and starts dozens of programs for a task.
 */
export function useLauncher(): void {
  runGitThrough((args, { signal, ...options }) => launcher().run('git', { args, options }, signal));
  runCommandsThrough((launch, { signal, ...watch }) => launcher().run('command', { launch, watch }, signal));
}
