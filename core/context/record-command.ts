import { randomUUID } from 'node:crypto';
import { taskOfWorkspace } from '../../workflows/schemas/ids.js';
import { type CommandRecord, type CommandStore, RENEW_MS } from '../ledger/commands.js';
import type { CommandRun } from '../ledger/evidence.js';

export interface StartedCommand extends Pick<CommandRecord, 'kind' | 'command'> {
  workspace: string;
}

/** Shows one setup command or check to a person while it runs. */
export interface CommandWatcher {
  /** Takes the next piece of output, as plain text with secrets masked. It may end in the middle of a line. */
  onOutput(text: string): void;
  /** There is no run if the command was cut off, as by a cancellation. */
  onEnd(run?: CommandRun): void;
}

const KEPT_WHILE_RUNNING = 2000;
const KEPT_AFTERWARDS = 50_000;

const endOf = (output: string) =>
  output.length <= KEPT_AFTERWARDS
    ? output
    : `[${output.length - KEPT_AFTERWARDS} earlier characters were not kept]\n${output.slice(-KEPT_AFTERWARDS)}`;

/**
 * A watcher that keeps the command's record in the ledger. A quick command is written only once, at its end. The record
 * is only for people, so no work waits for a write, or fails with one.
 */
export function recordCommand(store: CommandStore, build: string, started: StartedCommand): CommandWatcher {
  const startedAt = new Date();
  const fixed = { ...started, id: randomUUID(), task: taskOfWorkspace(started.workspace) ?? null, startedAt };
  let latest = '';
  let isRenewing = false;

  function write(state: CommandRecord['state'], output: string, exitCode: number | null = null): Promise<void> {
    const durationMs = Date.now() - startedAt.getTime();
    return store.put(build, { ...fixed, state, exitCode, durationMs, output }).catch(() => {});
  }
  const timer = setInterval(async () => {
    if (isRenewing) return;
    isRenewing = true;
    await write('running', latest);
    isRenewing = false;
  }, RENEW_MS);

  return {
    onOutput(text) {
      latest = (latest + text).slice(-KEPT_WHILE_RUNNING);
    },
    onEnd(run) {
      clearInterval(timer);
      void (run ? write(run.outcome, endOf(run.output), run.exitCode) : write('interrupted', latest));
    },
  };
}
