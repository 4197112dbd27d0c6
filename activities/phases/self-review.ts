import { fileURLToPath } from 'node:url';
import { Context } from '@temporalio/activity';
import { masker, readSecrets, reviewOwner } from '../../core/config/secrets.js';
import type { Services } from '../../core/context/build-context.js';
import { runCommand } from '../../core/system/command.js';
import type { HostActivities } from '../../workflows/ports.js';

const PROGRAM = fileURLToPath(new URL('../../client/self-review/main.js', import.meta.url));
const TIMEOUT_MS = 23 * 3600_000;

/**
 * A review does what a user would do: it prepares builds from a shell's settings, follows them and cancels them. That is
 * the client's work, so the review runs as a program, in the shell environment that `self-review install` saved.
 */
export const selfReviewRunner =
  ({ home }: Services): HostActivities['runSelfReview'] =>
  async ({ repository, mode, id }) => {
    const activity = Context.current();
    const secrets = readSecrets(home, reviewOwner(repository));
    if (!secrets.variables.NIGHTYARD_HOME)
      throw new Error(`Self-review of ${repository} is not installed in this home.`);
    const heartbeats = setInterval(() => activity.heartbeat(), 1000);
    const command = {
      program: process.execPath,
      args: [PROGRAM, repository, mode, id],
      cwd: '/',
      env: secrets.variables,
    };
    const options = { timeoutMs: TIMEOUT_MS, signal: activity.cancellationSignal };
    const ran = await runCommand(command, options).finally(() => clearInterval(heartbeats));
    if (ran.exitCode !== 0) throw new Error(masker(secrets)(ran.output).slice(-2000));
  };
