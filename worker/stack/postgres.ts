import { spawnSync } from 'node:child_process';
import { chownSync, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { BlockedError } from '../../core/system/errors.js';
import { readIfPresent, removeTree } from '../../core/system/files.js';
import type { Installation } from '../installation.js';
import { findAll } from './programs.js';
import { localDatabaseUrl, type StackRecord } from './record.js';
import type { Service } from './service.js';

const NOBODY = 65534;
const MIN_VERSION = 13;
/** Above any id that Linux or macOS gives out. */
const NO_SUCH_PID = 2 ** 30;

const SETTINGS = [
  'listen_addresses=127.0.0.1',
  'unix_socket_directories=',
  'shared_buffers=32MB',
  'jit=off',
  'log_min_error_statement=panic',
];
const INITDB_OPTIONS = ['-U', 'nightyard', '-A', 'scram-sha-256', '-E', 'UTF8', '--locale=C', '--data-checksums'];

/** The user that Postgres runs as. `wrapper` is a command to put in front of it. */
type Identity = { wrapper: string[]; uid?: number; gid?: number };

function commandAs({ wrapper, ...ids }: Identity, words: string[]) {
  const [program = '', ...args] = [...wrapper, ...words];
  return { program, args, cwd: '/', env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' }, ...ids };
}

function run(identity: Identity, words: string[]) {
  const { program, args, ...options } = commandAs(identity, words);
  return spawnSync(program, args, { ...options, encoding: 'utf8' });
}

/**
 * Postgres refuses to run as root. So under root it runs as another user, if one can reach its files; and if none can,
 * as under /root, in a user namespace in which root goes by another number.
 */
function identityFor(program: string, folder: string, data: string): Identity {
  if (process.getuid?.() !== 0) return { wrapper: [] };
  const [, uid = NOBODY, gid = NOBODY] = /^postgres:[^:]*:(\d+):(\d+)/m.exec(readIfPresent('/etc/passwd') ?? '') ?? [];
  const other: Identity = { wrapper: [], uid: Number(uid), gid: Number(gid) };
  const namespaced: Identity = { wrapper: ['unshare', '--user', `--map-user=${NOBODY}`, `--map-group=${NOBODY}`] };
  const choices = !existsSync(data)
    ? [other, namespaced]
    : statSync(data).uid === 0
      ? [namespaced]
      : [{ ...other, uid: statSync(data).uid }];
  const usable = choices.find(
    (identity) => run(identity, ['sh', '-c', 'cd "$0" && "$1" --version', folder, program]).status === 0,
  );
  if (usable) return usable;
  throw new BlockedError(
    `Postgres cannot run as root, and no other user can reach ${folder} and ${program}.\n` +
      'Set NIGHTYARD_HOME and NIGHTYARD_CACHE to folders that others may pass through, such as /var/lib/nightyard, or run as an ordinary user.',
  );
}

/** The data opens only with the major version that made it. */
function programFor(installation: Installation, data: string): string {
  const made = readIfPresent(join(data, 'PG_VERSION'))?.trim();
  const fits = (program: string) => {
    const version = /\) (\d+)/.exec(run({ wrapper: [] }, [program, '--version']).stdout ?? '')?.[1];
    return made ? version === made : Number(version) >= MIN_VERSION;
  };
  const program = findAll(installation, 'postgres').find(fits);
  if (!program)
    throw new BlockedError(
      `The ledger needs Postgres ${made ?? `${MIN_VERSION} or later`}, which was not found. Install it, and put it on the PATH.`,
    );
  return program;
}

/** Runs initdb in a draft folder, because an interrupted initdb leaves a cluster that does not open. */
async function initialise(program: string, identity: Identity, data: string, password: string): Promise<void> {
  const draft = `${data}-draft`;
  await removeTree(draft);
  mkdirSync(draft, { mode: 0o700 });
  const passwordFile = join(draft, 'password');
  writeFileSync(passwordFile, password, { mode: 0o600 });
  if (identity.uid !== undefined)
    for (const path of [draft, passwordFile]) chownSync(path, identity.uid, identity.gid ?? NOBODY);
  const options = [`--pwfile=${passwordFile}`, ...INITDB_OPTIONS];
  const { status, stderr } = run(identity, [join(dirname(program), 'initdb'), '-D', join(draft, 'data'), ...options]);
  if (status !== 0)
    throw new BlockedError(`The ledger's database could not be created, because initdb failed: ${stderr}`);
  renameSync(join(draft, 'data'), data);
  await removeTree(draft);
}

/** Postgres will not start while its old id belongs to any process, even a dead one that nobody has reaped. */
function disownLock(data: string, { processes }: StackRecord): void {
  const file = join(data, 'postmaster.pid');
  const [pid, ...rest] = readIfPresent(file)?.split('\n') ?? [];
  // The rest of the file stays, so that Postgres still waits for the old server's children to go.
  if (pid && Number(pid) === processes.postgres?.pid) writeFileSync(file, [NO_SUCH_PID, ...rest].join('\n'));
}

export const postgres: Service = {
  ports: ['postgres'],
  stopSignal: 'SIGINT',

  async launch(installation, record) {
    const data = join(installation.stackFolder, 'postgres');
    const server = programFor(installation, data);
    const identity = identityFor(server, installation.stackFolder, data);
    if (!existsSync(data)) await initialise(server, identity, data, record.password);
    disownLock(data, record);
    const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
    return commandAs(identity, [server, '-D', data, '-p', `${record.ports.postgres}`, ...settings]);
  },

  async isReady(_installation, record) {
    const client = new pg.Client({ connectionString: localDatabaseUrl(record), connectionTimeoutMillis: 2000 });
    client.on('error', () => {});
    try {
      await client.connect();
      return true;
    } catch {
      return false;
    } finally {
      await client.end().catch(() => {});
    }
  },
};
