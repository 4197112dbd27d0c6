import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerStore } from '../core/ledger/store.js';
import { runCommand } from '../core/system/command.js';
import { findIn, foldersOf } from '../core/system/find-program.js';
import type { Installation } from './installation.js';

const POLL_MS = 1000;
const HOLD_SECONDS = 3600;
/** How long to wait after the inhibitor fails, as it does on a server with no session bus. */
const RETRY_MS = 60_000;

const INHIBITORS = {
  caffeinate: ['-i'],
  'systemd-inhibit': ['--what=idle', '--who=Nightyard', '--why=A build is running'],
};

/** Holds off idle sleep while any build is running. A build that only waits for a person lets the machine sleep. */
export async function keepAwake(
  { env, daemonEnv }: Installation,
  ledger: LedgerStore,
  stop: AbortSignal,
): Promise<void> {
  const [command] = Object.entries(INHIBITORS).flatMap(([name, args]) => {
    const program = findIn(foldersOf(env.PATH), name);
    return program ? [{ program, args: [...args, 'sleep', `${HOLD_SECONDS}`], cwd: '/', env: daemonEnv }] : [];
  });
  let hold: AbortController | undefined;
  let notBefore = 0;
  while (command && !stop.aborted) {
    const isBusy = await ledger.builds.anyRunning().catch(() => hold !== undefined);
    if (!isBusy) hold?.abort();
    else if (!hold && Date.now() > notBefore) {
      hold = new AbortController();
      void runCommand(command, { timeoutMs: 2 * HOLD_SECONDS * 1000, signal: hold.signal })
        .then(({ exitCode }) => {
          if (exitCode !== 0) notBefore = Date.now() + RETRY_MS;
        })
        .catch(() => {})
        .finally(() => {
          hold = undefined;
        });
    }
    await sleep(POLL_MS, undefined, { signal: stop }).catch(() => {});
  }
  hold?.abort();
}
