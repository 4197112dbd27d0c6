import { PassThrough } from 'node:stream';
import { tryGit } from '../../core/git/git.js';
import { runCommand } from '../../core/system/command.js';
import { messageOf } from '../../core/system/errors.js';
import { Standby } from '../../core/system/standby.js';
import type { LauncherOutput, LauncherReply, LauncherRequest } from './messages.js';

// The launcher process. It must stay small, so it imports only what starts git and commands.

const running = new Map<number, { stop: AbortController; input: PassThrough | undefined }>();
const standby = new Standby();

async function serve(request: LauncherRequest): Promise<void> {
  const { id } = request;
  if (request.kind === 'abort') return running.get(id)?.stop.abort();
  if (request.kind === 'input') return void running.get(id)?.input?.write(request.text);
  if (request.kind === 'end-input') return void running.get(id)?.input?.end();
  const stop = new AbortController();
  const { signal } = stop;
  const input = request.kind === 'command' && request.command.isShell ? new PassThrough() : undefined;
  running.set(id, { stop, input });
  const sendOutput = (text: string) => void process.send?.({ id, text } satisfies LauncherOutput, () => {});
  const onOutput = request.kind === 'command' && request.sendsOutput ? sendOutput : undefined;
  let reply: LauncherReply;
  try {
    const result = await (request.kind === 'git'
      ? tryGit(request.args, { ...request.options, signal })
      : runCommand(request.command, { ...request.options, signal, onOutput, input }, standby));
    reply = { id, result };
  } catch (error) {
    reply = { id, error: messageOf(error) };
  }
  running.delete(id);
  process.send?.(reply, () => {});
}

process.on('message', serve);
// The channel closes when the worker dies, however it dies. The running commands then end with this process.
process.on('disconnect', () => {
  for (const { stop, input } of running.values()) if (input) stop.abort();
  process.exit(0);
});
// A signal to the process group is meant for the worker, which needs this process while it drains.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => {});
