import { createHash } from 'node:crypto';
import type { Notice } from '../workflows/schemas/agent.js';
import type { Ref } from '../workflows/schemas/vocabulary.js';
import { Clone } from './git/clone.js';
import type { Home } from './home.js';
import type { Documents } from './ledger/documents.js';
import type { BuildRecord, LedgerStore } from './ledger/store.js';
import { masker, maskStrings, readSecrets, type Secrets } from './secrets.js';
import type { Repository, Settings } from './settings.js';
import type { Gateways } from './workspace/sandbox/gateway.js';
import type { SandboxHost } from './workspace/sandbox/index.js';

/** What a worker gives its activities. */
export interface Services {
  ledger: LedgerStore;
  home: Home;
  hostQueue: string;
  gateways: Gateways;
  /** A worker's own keys, by endpoint, for builds that were started on another machine. */
  keys: Record<string, string>;
  sandbox: SandboxHost;
}

/** One activity's view of its build. */
export class BuildContext {
  readonly id: string;
  readonly ledger: LedgerStore;
  readonly repository: Repository;
  readonly secrets: Secrets;
  readonly mask: (text: string) => string;
  readonly clone: Clone;

  private constructor(
    readonly services: Services,
    readonly record: BuildRecord,
    readonly settings: Settings,
    readonly signal: AbortSignal,
  ) {
    this.id = record.id;
    this.ledger = services.ledger;
    this.repository = record.repository;
    const stored = readSecrets(services.home, record.id);
    this.secrets = { ...stored, keys: { ...services.keys, ...stored.keys } };
    this.mask = masker(this.secrets);
    this.clone = new Clone(
      services.home.build(record.id).clone,
      record.repository,
      { ...settings.user.git, ...stored.git },
      signal,
    );
  }

  static async open(services: Services, build: string, signal: AbortSignal): Promise<BuildContext> {
    const { builds } = services.ledger;
    const [record, settings] = await Promise.all([builds.find(build), builds.settings(build)]);
    if (!record) throw new Error(`The ledger has no build ${build}.`);
    return new BuildContext(services, record, settings, signal);
  }

  /** The same build, for work that a different signal stops. */
  until(signal: AbortSignal): BuildContext {
    return new BuildContext(this.services, this.record, this.settings, signal);
  }

  maskIn<T>(value: T): T {
    return maskStrings(value, this.mask);
  }

  async read<K extends keyof Documents>(kind: K, ref: Ref): Promise<Documents[K]> {
    const body = await this.ledger.content.get(this.id, kind, ref);
    if (body === undefined) throw new Error(`The ledger has no ${kind} "${ref}".`);
    return body;
  }

  write<K extends keyof Documents>(kind: K, key: string, body: Documents[K]): Promise<Ref> {
    return this.ledger.content.put(this.id, kind, key, body);
  }

  async latest<K extends keyof Documents>(kind: K): Promise<Documents[K] | undefined> {
    return (await this.ledger.content.all(this.id, kind)).at(-1)?.body;
  }

  /** Stores a text under a name made from its content. */
  keep(text: string): Promise<Ref> {
    return this.write('text', `text/${digestOf(text)}`, text);
  }

  textOf(notice: Notice): Promise<string> {
    return 'text' in notice ? Promise.resolve(notice.text) : this.read('text', notice.ref);
  }

  /** Cuts the middle out of a long text, and says how the `read` tool gets all of it. */
  async excerpt(text: string, limit: number): Promise<string> {
    if (text.length <= limit) return text;
    const half = Math.floor(limit / 2);
    const gap = `[${text.length - 2 * half} characters left out; read "${STORED}${await this.keep(text)}" for all]`;
    return `${text.slice(0, half)}\n${gap}\n${text.slice(-half)}`;
  }

  /** Adds a line to the build's log, once for each key. */
  note(key: string, kind: string, text: string, task?: string): Promise<void> {
    return this.ledger.content.addEvents(this.id, [{ key, kind, text: this.mask(text), ...(task && { task }) }]);
  }
}

/** The prefix of a path by which the `read` tool gets a stored text. */
export const STORED = 'nightyard:';

export const digestOf = (content: string | Buffer): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 16);
