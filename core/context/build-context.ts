import type { Notice } from '../../workflows/schemas/agent.js';
import type { BuildEvent, LogEvent } from '../../workflows/schemas/events.js';
import type { Ref } from '../../workflows/schemas/vocabulary.js';
import type { Home } from '../config/home.js';
import { masker, maskStrings, readSecrets, type Secrets, withWorkerSecrets } from '../config/secrets.js';
import type { OutsideAgent, Repository, Settings } from '../config/settings.js';
import { Checkout } from '../git/checkout.js';
import { Clone } from '../git/clone.js';
import type { GitRunner } from '../git/git.js';
import type { Documents } from '../ledger/documents.js';
import type { BuildRecord, LedgerStore } from '../ledger/store.js';
import type { Slots } from '../models/slots.js';
import type { EgressProxies } from '../sandbox/egress-proxy.js';
import type { SandboxHost } from '../sandbox/index.js';
import type { CommandResult, RunOptions } from '../system/command.js';
import { hash } from '../system/hash.js';
import type { Command } from '../system/spawn.js';
import { endsOf } from '../system/text.js';
import { secretsInAllowedFiles } from './allowed-files.js';
import { FIXED_PLACEMENT, type Placement } from './placement.js';
import { type CommandWatcher, recordCommand, type StartedCommand } from './record-command.js';

/** What a worker has of its own, for builds that were started in another home. */
export interface WorkerCredentials extends Pick<Settings, 'user' | 'registryPorts'> {
  secrets: Secrets;
}

/** Starts programs for a worker, which is too large to start them quickly itself. */
export interface Launcher {
  tryGit: GitRunner;
  runCommand(command: Command, options: RunOptions): Promise<CommandResult>;
}

/** What a worker gives its activities. */
export interface Services {
  ledger: LedgerStore;
  home: Home;
  hostQueue: string;
  /** The host's name, for people. */
  name: string;
  egressProxies: EgressProxies;
  credentials: WorkerCredentials | undefined;
  slots: Slots;
  /** Fires when the worker takes no more work. An activity that is only waiting then leaves its work to another worker. */
  draining: AbortSignal;
  /** Whether this host has missed its heartbeats for so long that the others treat it as lost. */
  isCutOff(): boolean;
  sandbox: SandboxHost;
  launcher: Launcher;
  /** Finds an outside agent's program on this host, given the user's PATH. A built-in one is installed if it is missing. */
  ensureAgent(agent: OutsideAgent, path: string): Promise<OutsideAgent>;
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
    readonly placement: Placement = FIXED_PLACEMENT,
  ) {
    this.id = record.id;
    this.ledger = services.ledger;
    this.repository = record.repository;
    this.secrets = withWorkerSecrets(
      readSecrets(services.home, record.id),
      services.credentials?.secrets,
      settings.allow.variables,
    );
    if (services.credentials && record.input.origin && record.input.origin !== services.hostQueue)
      this.secrets.masked.push(...secretsInAllowedFiles(record, settings.allow));
    this.mask = masker(this.secrets);
    this.clone = new Clone(
      services.home.build(record.id).clone,
      record.repository,
      { ...settings.user.git, ...this.secrets.git },
      signal,
      services.launcher.tryGit,
      (commit) => placement.shareCommit(this.clone, commit),
    );
  }

  static async open(services: Services, build: string, signal: AbortSignal): Promise<BuildContext> {
    const { builds } = services.ledger;
    const [record, settings] = await Promise.all([builds.find(build), builds.settings(build)]);
    if (!record) throw new Error(`The ledger has no build ${build}.`);
    const { credentials: own } = services;
    const isForeign = own && settings.user.host !== undefined && settings.user.host !== own.user.host;
    const here = isForeign ? { ...settings, user: own.user, registryPorts: own.registryPorts } : settings;
    return new BuildContext(services, record, here, signal);
  }

  /** The user's own repository. A build of a URL has none. */
  get checkout(): Checkout {
    return new Checkout(this.repository.location, this.settings.user.git, this.signal, this.services.launcher.tryGit);
  }

  /** The same build, for work that a different signal stops. */
  withSignal(signal: AbortSignal): BuildContext {
    return new BuildContext(this.services, this.record, this.settings, signal, this.placement);
  }

  withPlacement(placement: Placement): BuildContext {
    return new BuildContext(this.services, this.record, this.settings, this.signal, placement);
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
    // Without the fence, a host that has lost the build could overwrite the evidence that the new host has stored.
    return this.placement.fenced(this.ledger, ({ content }) => content.put(this.id, kind, key, body));
  }

  async latest<K extends keyof Documents>(kind: K): Promise<Documents[K] | undefined> {
    return (await this.ledger.content.all(this.id, kind)).at(-1)?.body;
  }

  /** Stores a text under a name made from its content. */
  storeText(text: string): Promise<Ref> {
    return this.write('text', `text/${hash(text)}`, text);
  }

  readNotice(notice: Notice): Promise<string> {
    return 'text' in notice ? Promise.resolve(notice.text) : this.read('text', notice.ref);
  }

  /** Cuts the middle out of a long text, and says how the `read` tool gets that part. */
  async excerpt(text: string, limit: number): Promise<string> {
    if (text.length <= limit) return text;
    const { head, tail } = endsOf(text, limit);
    const place = `"${STORED}${await this.storeText(text)}" from offset ${head.split('\n').length}`;
    const gap = `[${text.length - head.length - tail.length} characters left out; read ${place}]`;
    return [head.replace(/\n$/, ''), gap, tail].filter(Boolean).join('\n');
  }

  /** Shows a setup command or a check in the build's status while it runs, and in its log afterwards. */
  watchCommand(started: StartedCommand): CommandWatcher {
    return recordCommand(this.ledger.commands, this.id, started);
  }

  /** Adds an event to the build's log, with secrets masked. An event whose key is already there is ignored. */
  log(key: string, event: LogEvent): Promise<void> {
    const { kind, task, ...content } = event;
    return this.ledger.content.addEvents(this.id, [{ ...event, ...this.maskIn(content), key } as BuildEvent]);
  }
}

/** The prefix of a path by which the `read` tool gets a stored text. */
export const STORED = 'nightyard:';

/** After that prefix, this one names a file of the project as the base has it. */
export const AT_BASE = 'base/';
