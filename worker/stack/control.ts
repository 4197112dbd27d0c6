import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BlockedError } from '../../core/system/errors.js';
import { isAlive, type ProcessIdentity } from '../../core/system/processes.js';
import { codeVersion, type Installation } from '../installation.js';
import { dashboardEnv } from './dashboard.js';
import { ensureProgram } from './install.js';
import { assertNotLater, laterVersion, logFile, readStack, servicesOf } from './record.js';
import { nodeCommand, spawnLogged, tailOf } from './service.js';
import { stopProcess, stopServices } from './services.js';

const START_TIMEOUT_MS = 120_000;
const MAX_SUPERVISOR_STARTS = 5;

const stopMark = (installation: Installation) => join(installation.stackFolder, 'stopped');

/** The stack is down because someone asked, so a command that is only following a build must not start it again. */
export const wasStopped = (installation: Installation): boolean =>
  existsSync(stopMark(installation)) && !isStackUp(installation);

export function isStackUp(installation: Installation): boolean {
  const { ready, processes } = readStack(installation);
  return ready && [...servicesOf(installation), 'supervisor' as const].every((name) => isAlive(processes[name]));
}

export async function ensureServerPrograms(
  installation: Installation,
  onProgress: (line: string) => void,
): Promise<void> {
  if (installation.databaseUrl) return;
  for (const program of ['postgres', 'temporal'] as const) await ensureProgram(installation, program, onProgress);
}

/**
 * Brings up whatever of the stack is not running, and returns once all of it answers. With `upgrade`, a supervisor of
 * other code is replaced, and its successor restarts the worker; Postgres and Temporal run on. A stack of a later
 * package version is never replaced.
 */
export async function ensureStack(
  installation: Installation,
  onProgress: (line: string) => void,
  { upgrade = true } = {},
): Promise<void> {
  if (servicesOf(installation).length === 0) return;
  const found = readStack(installation);
  const { processes, versions, problem } = found;
  const mayReplace = laterVersion(found) === undefined;
  const isOutdated = upgrade && mayReplace && versions.supervisor !== codeVersion();
  if (isStackUp(installation) && !isOutdated) return;

  rmSync(stopMark(installation), { force: true });
  await ensureServerPrograms(installation, onProgress);
  if (!isAlive(processes.supervisor))
    onProgress(installation.databaseUrl ? 'Starting the worker …' : 'Starting Postgres, Temporal and the worker …');
  else if (isOutdated) onProgress('Restarting the worker, which is of another version …');
  // A supervisor that reports a problem is replaced too, because this command's PATH may hold the fix.
  if (isOutdated || (problem && mayReplace)) await stopProcess(processes.supervisor, 'SIGKILL');

  const log = logFile(installation, 'supervisor');
  const command = nodeCommand(new URL('main.js', import.meta.url), dashboardEnv(installation));
  let ours: ProcessIdentity | undefined;
  let starts = 0;
  for (const deadline = Date.now() + START_TIMEOUT_MS; !isStackUp(installation); await sleep(30)) {
    const record = readStack(installation);
    const supervised = isAlive(record.processes.supervisor);
    if (supervised && record.problem) throw new BlockedError(record.problem);
    if (Date.now() > deadline || starts > MAX_SUPERVISOR_STARTS) {
      throw new BlockedError(
        `The local stack did not start. Its logs are in ${installation.home.folder('logs')}.\n${tailOf(log)}`,
      );
    }
    if (!supervised && !isAlive(ours)) {
      assertNotLater(record);
      ours = await spawnLogged(log, command);
      starts++;
    }
  }
}

/** Stops the supervisor and all that it runs. Builds resume at the next start. Returns whether anything was running. */
export async function stopStack(installation: Installation): Promise<boolean> {
  const { processes } = readStack(installation);
  const wasRunning = Object.values(processes).some(isAlive);
  if (wasRunning) writeFileSync(stopMark(installation), '');
  await stopProcess(processes.supervisor, 'SIGTERM', 30_000);
  await stopServices(readStack(installation));
  return wasRunning;
}
