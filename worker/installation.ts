import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { Home } from '../core/config/home.js';
import { codeOf } from '../core/system/errors.js';
import { readIfPresent } from '../core/system/files.js';
import { hash } from '../core/system/hash.js';

export type Environment = Record<string, string | undefined>;

/** The real path of a place that may not exist yet. The sandbox goes by real paths, and a Mac's disk ignores case. */
export const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(resolve(path))), basename(resolve(path)));

export const pick = (env: Environment, wanted: RegExp): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && wanted.test(name) ? [[name, value]] : [])),
  );

/** Where an environment puts Nightyard's state and programs, and which servers it names. */
export class Installation {
  readonly userHome: string;
  readonly home: Home;
  /** Holds the programs that we install. All homes share it. */
  readonly cache: string;
  /** The user's own Postgres. With it, Temporal is theirs too. */
  readonly databaseUrl: string | undefined;

  constructor(readonly env: Environment) {
    this.userHome = env.HOME || homedir();
    this.home = new Home(realPath(env.NIGHTYARD_HOME || join(this.userHome, '.nightyard')));
    const caches =
      env.XDG_CACHE_HOME || join(this.userHome, process.platform === 'darwin' ? 'Library/Caches' : '.cache');
    this.cache = realPath(env.NIGHTYARD_CACHE || join(caches, 'nightyard'));
    this.databaseUrl = env.NIGHTYARD_DATABASE_URL || undefined;
  }

  /** False if this machine runs no worker, and leaves the work to workers that the user runs elsewhere. */
  get hasWorker(): boolean {
    return !this.databaseUrl || !/^(0|false|off|no)$/i.test(this.env.NIGHTYARD_LOCAL_WORKER ?? '');
  }

  /** Each set of servers has a supervisor of its own, so that switching between them stops nothing. */
  get stackFolder(): string {
    if (!this.databaseUrl) return this.home.stack;
    const servers = JSON.stringify([
      this.databaseUrl,
      Object.entries(pick(this.env, /^TEMPORAL_(ADDRESS|NAMESPACE|PROFILE)$/)).sort(),
    ]);
    const folder = join(this.home.stack, `outside-${hash(servers)}`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  /** The environment of the supervisor and the worker. No key is in it: keys reach the worker by file. */
  get daemonEnv(): Record<string, string> {
    const plain =
      /^(PATH|TMPDIR|DBUS_SESSION_BUS_ADDRESS|LANG|TZ|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(https?|no)_proxy|(HTTPS?|NO)_PROXY|XDG_(CONFIG_HOME|RUNTIME_DIR))$/;
    return {
      ...pick(this.env, plain),
      ...(this.databaseUrl && pick(this.env, /^(NIGHTYARD_(DATABASE_URL|LOCAL_WORKER)|TEMPORAL_.*|PG[A-Z]+)$/)),
      HOME: this.userHome,
      NIGHTYARD_HOME: this.home.root,
      NIGHTYARD_CACHE: this.cache,
    };
  }

  get hostId(): string {
    const file = join(this.home.stack, 'host-id');
    if (!existsSync(file)) createOnce(file, randomBytes(6).toString('hex'));
    return `${readIfPresent(file)}`;
  }

  /** Both names hold the ledger's id, so that two ledgers can share a Temporal. Only this home serves the host queue. */
  queues(ledgerId: string): { shared: string; host: string } {
    return { shared: `nightyard-${ledgerId}`, host: `nightyard-${ledgerId}-host-${this.hostId}` };
  }
}

/** If several processes race to create the file, one wins, and none reads it half written. */
function createOnce(file: string, content: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, content);
  try {
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}

/** The package's version and a hash of its source, as in `0.2.0+9f2c…`. It tells whether the worker runs other code. */
export const codeVersion = (): string => readIfPresent(new URL('../version', import.meta.url)) ?? 'unbuilt';

/** Compares two code versions by the package's version alone. Release 0.1.0 recorded only a hash, and is the earliest. */
export function isLaterVersion(version: string, than: string): boolean {
  // The plus sign stays because it sorts after a hyphen, which puts 1.0.0 after 1.0.0-beta.
  const packagePart = (each: string) => each.slice(0, each.indexOf('+') + 1);
  const [one, other] = [packagePart(version), packagePart(than)];
  return one !== other && one.localeCompare(other, 'en', { numeric: true }) > 0;
}
