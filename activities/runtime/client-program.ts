import { fileURLToPath } from 'node:url';
import { Context } from '@temporalio/activity';
import { masker, type Secrets } from '../../core/config/secrets.js';
import { runCommand } from '../../core/system/command.js';
import { withHeartbeats } from './heartbeats.js';

const TIMEOUT_MS = 23 * 3600_000;

/**
 * Runs a program of the client's, in the shell environment that was saved with these secrets. Work that does what a user
 * would do, such as starting a build from a shell's settings, belongs to the client, which activities may not import.
 */
export async function runClientProgram(folder: string, args: string[], saved: Secrets): Promise<void> {
  const program = fileURLToPath(new URL(`../../client/${folder}/main.js`, import.meta.url));

  const command = { program: process.execPath, args: [program, ...args], cwd: '/', env: saved.variables };
  const options = { timeoutMs: TIMEOUT_MS, signal: Context.current().cancellationSignal };
  const ran = await withHeartbeats(() => runCommand(command, options));
  if (ran.exitCode !== 0) throw new Error(masker(saved)(ran.output).slice(-2000));
}
