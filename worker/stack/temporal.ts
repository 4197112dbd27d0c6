import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import net from 'node:net';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BlockedError } from '../../core/system/errors.js';
import type { Installation } from '../installation.js';
import { installAdvice } from './install.js';
import { findProgram } from './programs.js';
import type { Service } from './service.js';

export const SEARCH_ATTRIBUTES = ['NightyardPhase', 'NightyardState'];

/**
 * By default the server polls its queues 20 times a second, which adds 100 ms to every activity, and 1 s to short timers.
 * The queues of timers and of visibility keep that rate: no step waits on them, and faster polls only cost more reads.
 */
const TUNING = [
  'frontend.enableServerVersionCheck=false',
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxTimeShift="20ms"',
  'system.enableActivityEagerExecution=true',
];

/** The server does little but wait its turn at one SQLite file, so threads on every core mostly spin. Its heap is small. */
const GO_RUNTIME = { GOMAXPROCS: `${Math.ceil(availableParallelism() / 2)}`, GOGC: '300', GOMEMLIMIT: '1GiB' };

/** How to run the `temporal` program, without its arguments. */
function cli(installation: Installation) {
  const program = findProgram(installation, 'temporal');
  if (!program) throw new BlockedError(`temporal is missing. ${installAdvice('temporal')}`);
  const cwd = join(installation.stackFolder, 'temporal');
  mkdirSync(cwd, { recursive: true, mode: 0o700 });
  // It gets a HOME of its own, so that the user's Temporal profiles do not apply.
  return { program, cwd, env: { PATH: installation.env.PATH ?? '', HOME: cwd, TEMPORAL_VERSION_CHECK_DISABLED: '1' } };
}

export const temporal: Service = {
  ports: ['temporal', 'ui', 'http', 'metrics'],
  stopSignal: 'SIGTERM',

  async launch(installation, { ports }) {
    const args = [
      ...['server', 'start-dev', '--ip', '127.0.0.1', '--port', `${ports.temporal}`, '--ui-port', `${ports.ui}`],
      ...['--http-port', `${ports.http}`, '--metrics-port', `${ports.metrics}`, '--db-filename', 'temporal.db'],
      ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=FULL'],
      ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
      ...TUNING.flatMap((value) => ['--dynamic-config-value', value]),
    ];
    const { env, ...rest } = cli(installation);
    return { ...rest, args, env: { ...env, ...GO_RUNTIME } };
  },

  /** The server is ready once it accepts a longer retention. By default it would forget a build a day after its end. */
  async isReady(installation, { ports }) {
    const { program, ...options } = cli(installation);
    const socket = net.connect(ports.temporal ?? 0, '127.0.0.1');
    try {
      await once(socket, 'connect');
      const target = ['--address', `127.0.0.1:${ports.temporal}`, '--namespace', 'default'];
      const run = (...args: string[]) =>
        promisify(execFile)(program, ['operator', ...args, ...target], { ...options, timeout: 10_000 });
      await run('namespace', 'update', '--retention', '8760h');
      // They are registered a moment after the server begins to answer.
      const { stdout } = await run('search-attribute', 'list');
      return SEARCH_ATTRIBUTES.every((name) => stdout.includes(name));
    } catch {
      return false;
    } finally {
      socket.destroy();
    }
  },
};
