import { randomUUID } from 'node:crypto';
import { rowsOf } from '../core/learning/decision-log.js';
import { readStats, type Stats } from '../core/learning/stats.js';
import type { DecisionRecord } from '../core/ledger/decisions.js';
import type { Documents } from '../core/ledger/documents.js';
import { tipChecks } from '../core/reports/report.js';
import { isAlive } from '../core/system/processes.js';
import { type Environment, Installation } from '../worker/installation.js';
import { isStackUp, stopStack } from '../worker/stack/control.js';
import { dashboardLink } from '../worker/stack/dashboard.js';
import { ensureProgram } from '../worker/stack/install.js';
import { readStack } from '../worker/stack/record.js';
import { SANDBOX_PROGRAMS } from '../worker/stack/sandbox.js';
import type { Morning } from '../workflows/schemas/morning.js';
import type { CardStatus, Status } from '../workflows/schemas/status.js';
import type { ClientContext } from './context.js';
import { answerCard, cancelBuild, setPaused, steerBuild } from './control.js';
import { startDemo } from './demo.js';
import type { Diagnosis } from './diagnosis.js';
import { type DoctorOptions, diagnose } from './doctor.js';
import { collectGarbage, type GcOptions } from './gc.js';
import type { InitOptions, InitResult } from './init.js';
import { Lessons, mergeSuggestions } from './learning/lessons.js';
import { resolveRepository } from './learning/repository.js';
import { Tasks } from './learning/tasks.js';
import { adviseMerge, type MergeAdvice } from './merge-command.js';
import { type MorningOptions, morningReader } from './morning.js';
import type { AnswerOptions, StartOptions } from './options.js';
import { Queue } from './queue/index.js';
import { type BuildLog, exportBuild, readDiff, readLog, readReport } from './records.js';
import type { Refs } from './refs.js';
import { SelfReviews } from './self-review/index.js';
import { LoginService } from './service/index.js';
import { retryThroughRestarts, Session } from './session.js';
import { startBuild } from './start/start.js';
import { checkedStatus, listStatuses } from './status.js';
import { type DailyCap, dailyCap } from './team.js';
import { catchUp, syncNow } from './trackers/catch-up.js';
import type { VerifyOptions, VerifyResult } from './verify/verify.js';
import { type Update, watchBuild } from './watch.js';

export interface NightyardOptions {
  /** Stands in for `process.env`: the home, the endpoint, the key and so on. */
  env?: Environment;
  /** Receives each line that the CLI would print as progress, such as "Starting Postgres …". */
  onProgress?(line: string): void;
  /** With `false` it only connects, and never starts or upgrades the stack. */
  startsStack?: boolean;
}

export interface StackInfo {
  temporal: { address: string; namespace: string; ui: string | null };
  databaseUrl: string;
  /** A link that carries the dashboard's token. */
  dashboard: string | null;
  /** A pid is null if the local stack does not run that process. */
  pids: Record<'supervisor' | 'worker' | 'temporal' | 'postgres' | 'dashboard', number | null>;
}

/** Nightyard as a library. It connects, and starts the stack, on first use. */
export class Nightyard {
  readonly installation: Installation;
  private readonly onProgress: (line: string) => void;
  private readonly startsStack: boolean;
  private ports = '';
  private opened: Promise<Session> | undefined;
  private hasConnected = false;

  constructor({ env = process.env, onProgress = () => {}, startsStack = true }: NightyardOptions = {}) {
    this.installation = new Installation(env);
    this.onProgress = onProgress;
    this.startsStack = startsStack;
  }

  /** Nightyard's own pages use this. It is not part of the public API. */
  readonly session = async (): Promise<Session> => {
    if (!this.startsStack) {
      // A server whose port was taken restarts on another port, so the old connections are dropped.
      const ports = JSON.stringify(readStack(this.installation).ports);
      if (ports !== this.ports) void this.close();
      this.ports = ports;
      this.opened ??= Session.connect(this.installation);
    } else if (this.opened && this.hasConnected && this.installation.hasWorker && !isStackUp(this.installation))
      await this.close();
    // Only the first connection may replace the worker. Otherwise two versions would keep replacing each other's.
    this.opened ??= Session.open(this.installation, this.onProgress, { upgrade: !this.hasConnected });
    const { opened } = this;
    try {
      const session = await opened;
      this.hasConnected = true;
      return session;
    } catch (error) {
      if (this.opened === opened) this.opened = undefined;
      throw error;
    }
  };

  private get context(): ClientContext {
    return { installation: this.installation, session: this.session, onProgress: this.onProgress };
  }

  /** Retries the work if the local stack restarts, so the work must be safe to repeat. */
  private async read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.startsStack ? retryThroughRestarts(this.context, work) : work(await this.session());
  }

  /** Closes the connections. Builds and the stack keep running. */
  async close(): Promise<void> {
    const { opened } = this;
    this.opened = undefined;
    await opened?.then((session) => session.close()).catch(() => {});
  }

  /** Starts a build, or attaches to the one that has `options.id`. Throws `InputError` before anything is started or spent. */
  start({ task, ...options }: StartOptions): Promise<{ id: string; attached: boolean }> {
    return task === undefined ? startBuild(this.context, options) : this.tasks(options.repo).build(task, options);
  }

  /** The builds that wait for their turn. */
  queue(): Queue {
    return new Queue(this.context);
  }

  /** Finds a repository's setup and checks, and runs them in the sandbox. It needs no model, and starts no stack. */
  async init(options: InitOptions = {}): Promise<InitResult> {
    return (await import('./init.js')).initRepository(this.context, options);
  }

  /** Shows whether the tests prove a branch, a commit or uncommitted changes. It needs no model, and starts no stack. */
  async verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    return (await import('./verify/verify.js')).verifyChange(this.context, options);
  }

  /** Starts the bundled example on recorded replies. */
  demo(options: Pick<StartOptions, 'sandbox'> = {}): Promise<{ id: string }> {
    return startDemo(this.context, options);
  }

  async status(id: string): Promise<Status> {
    return this.read((session) => checkedStatus(session, id));
  }

  /** All builds, newest first. With `goalLength`, each goal is cut to that many characters. */
  async list({ goalLength }: { goalLength?: number | undefined } = {}): Promise<Status[]> {
    return this.read((session) => listStatuses(session, goalLength));
  }

  /** What needs a person, what is ready, what failed or is held, and what is still queued. */
  async morning(options: MorningOptions = {}): Promise<Morning> {
    return this.read(morningReader(options));
  }

  /** Yields each change until the build ends, even across a restart of the stack. A stale build has not ended. */
  watch(id: string, signal?: AbortSignal): AsyncGenerator<Update> {
    return watchBuild(this.context, id, signal);
  }

  /** Waits until the build has ended or needs a person, and returns its status. */
  async wait(id: string): Promise<Status> {
    for await (const { status } of this.watch(id))
      if (status.state !== 'running' && status.state !== 'paused') return this.caughtUp(status);
    return this.status(id);
  }

  /** Waits a while for the trackers of an ended or stale build to be updated, and returns its status then. */
  async caughtUp(status: Status): Promise<Status> {
    return status.trackers ? catchUp(await this.session(), status, this.onProgress) : status;
  }

  /** Updates the build's trackers now, with this environment's tokens. `trackers.problems` lists what failed. */
  async sync(id: string): Promise<Status> {
    return syncNow(await this.session(), await this.status(id), this.onProgress);
  }

  /** The open cards of all builds. */
  async cards(): Promise<(CardStatus & { build: string })[]> {
    const open = await this.read(({ ledger }) => ledger.overview.open());
    const statuses = await Promise.all(open.map((id) => this.status(id)));
    return statuses.flatMap(({ id, cards }) => cards.map((card) => ({ build: id, ...card })));
  }

  async answer(id: string, card: string, option: string, options: AnswerOptions = {}): Promise<void> {
    await answerCard(await this.session(), id, card, option, options, { onProgress: this.onProgress, fromShell: true });
  }

  /** Gives guidance that every agent reads on its next turn. If none is at work, `onProgress` is told. */
  async steer(id: string, text: string): Promise<void> {
    const key = randomUUID();
    const notice = await this.read((session) => steerBuild(session, id, text, key));
    if (notice) this.onProgress(notice);
  }

  async pause(id: string): Promise<void> {
    await this.read((session) => setPaused(session, id, true));
  }

  async resume(id: string): Promise<void> {
    await this.read((session) => setPaused(session, id, false));
  }

  async cancel(id: string): Promise<void> {
    await cancelBuild(await this.session(), id);
  }

  async log(id: string, task?: string): Promise<BuildLog> {
    return this.read((session) => readLog(session, id, task));
  }

  async diff(id: string): Promise<string> {
    return (await this.patch(id)).toString();
  }

  /** The diff as bytes, which applies even to files that are not UTF-8. */
  async patch(id: string): Promise<Buffer> {
    return this.read((session) => readDiff(session, id));
  }

  /** Returns the results of the checks on the tip. The list is empty before verification. */
  async checks(id: string): Promise<Documents['tip-checks']['checks']> {
    const status = await this.status(id);
    return (await this.read(({ ledger }) => tipChecks(ledger, status)))?.checks ?? [];
  }

  /** For a build that was delivered as a branch: the command that puts its work on the target, as that is now. */
  async mergeCommand(id: string): Promise<MergeAdvice> {
    return this.read((session) => adviseMerge(session, id));
  }

  async report(id: string): Promise<string> {
    await this.status(id);
    return this.read((session) => readReport(session, id));
  }

  async export(id: string, folder: string): Promise<string[]> {
    await this.status(id);
    return this.read((session) => exportBuild(session, id, folder));
  }

  /** Checks a folder's plan documents and, if they are valid, writes its `refs.json`. It needs no stack. */
  async refs(folder: string): Promise<Refs> {
    // No other command should wait for the Markdown parser to load.
    return (await import('./refs.js')).indexFolder(folder);
  }

  /** Returns the decision log, with the latest version of each decision. */
  async decisions(id: string): Promise<DecisionRecord[]> {
    await this.read((session) => session.build(id));
    return rowsOf(await this.read(({ ledger }) => ledger.decisions.records(id)));
  }

  /** `repo` is a path or a URL, here and below; by default the current folder. */
  lessons(repo?: string): Lessons {
    return new Lessons(this.context, repo);
  }

  tasks(repo?: string): Tasks {
    return new Tasks(this.context, repo);
  }

  selfReview(repo?: string): SelfReviews {
    return new SelfReviews(this, this.context, repo);
  }

  async stats(repo?: string): Promise<Stats> {
    const repository = await resolveRepository(this.context, repo);
    return this.read(({ ledger }) => readStats(ledger, { repository }));
  }

  /** What a person might do next, for all repositories or for one build's. */
  async suggestions(id?: string): Promise<string[]> {
    return this.read(async (session) => mergeSuggestions(session, id && (await session.build(id)).repository.location));
  }

  /** Sets the most that all builds together may spend in a day; `null` lifts it. With nothing given, it only reads. */
  dailyCap(usd?: number | string | null): Promise<DailyCap> {
    return dailyCap(this.session, usd);
  }

  async gc(options: GcOptions = {}): Promise<string[]> {
    return collectGarbage(await this.session(), options);
  }

  doctor(options: DoctorOptions = {}): Promise<Diagnosis[]> {
    return diagnose(this.installation, options);
  }

  async up(): Promise<StackInfo> {
    const { temporal, databaseUrl } = (await this.session()).servers;
    // `--sandbox none` does not need these programs, so a failure to install them is only reported.
    for (const program of SANDBOX_PROGRAMS)
      await ensureProgram(this.installation, program, this.onProgress).catch((error: Error) =>
        this.onProgress(error.message),
      );
    const dashboard = await dashboardLink(this.installation, this.onProgress);
    const { processes } = readStack(this.installation);
    const pidOf = (name: keyof typeof processes) => (isAlive(processes[name]) ? processes[name].pid : null);
    const pids = {
      supervisor: pidOf('supervisor'),
      worker: pidOf('worker'),
      temporal: pidOf('temporal'),
      postgres: pidOf('postgres'),
      dashboard: pidOf('dashboard'),
    };
    return { temporal, databaseUrl, dashboard, pids };
  }

  /** The service that starts the stack at login. */
  service(): LoginService {
    return new LoginService(this.installation);
  }

  /** Stops the local stack. Returns whether any of it was running. */
  async down(): Promise<boolean> {
    await this.close();
    return stopStack(this.installation);
  }
}
