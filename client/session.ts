import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { isOutage, openLedger } from '../core/ledger/postgres/index.js';
import type { BuildRecord, LedgerStore } from '../core/ledger/store.js';
import { BlockedError, messageOf } from '../core/system/errors.js';
import type { Installation } from '../worker/installation.js';
import { findServers, type Servers } from '../worker/servers.js';
import { ensureStack, isStackUp, wasStopped } from '../worker/stack/control.js';
import { areUpgradesHeld } from '../worker/stack/hold.js';
import { SEARCH_ATTRIBUTES } from '../worker/stack/temporal.js';
import { escapeMarkdown } from '../workflows/rules/markdown.js';
import { nudgeSignal } from '../workflows/schemas/messages.js';
import { type Nudge, trackingId } from '../workflows/schemas/tracking.js';
import { firstLine } from '../workflows/schemas/vocabulary.js';
import type { Workflows } from '../workflows/schemas/workflows.js';
import { InputError } from './errors.js';
import { didYouMean } from './input/nearest.js';

const RPC_DEADLINE_MS = 60_000;
const RESTART_LIMIT_MS = 30_000;

/** Open connections to the ledger and to Temporal. */
export class Session {
  private constructor(
    readonly installation: Installation,
    readonly servers: Servers,
    readonly ledger: LedgerStore,
    readonly temporal: Client,
  ) {}

  /** Starts whatever of the local stack is not running, and connects. */
  static async open(installation: Installation, onProgress: (line: string) => void, options: { upgrade: boolean }) {
    // The user's own servers are tried first, so that a wrong address is named before a worker is started on it.
    if (installation.databaseUrl) await (await Session.connect(installation)).close();
    const upgrade = options.upgrade && !(await Session.holdsWorker(installation));
    await ensureStack(installation, onProgress, { upgrade });
    return Session.connect(installation);
  }

  private static async holdsWorker(installation: Installation): Promise<boolean> {
    if (!areUpgradesHeld(installation) || !isStackUp(installation)) return false;
    const ledger = await openLedger((await findServers(installation)).databaseUrl);
    return ledger.builds.anyRunning().finally(() => ledger.close());
  }

  static async connect(installation: Installation): Promise<Session> {
    const servers = await findServers(installation);
    const { address, namespace } = servers.temporal;
    const unreachable = (what: string, variable: string, error: unknown) =>
      error instanceof BlockedError || !installation.databaseUrl
        ? error
        : new BlockedError(`${what} cannot be reached: ${messageOf(error) || 'no connection'}. Check ${variable}.`);
    const ledger = await openLedger(servers.databaseUrl).catch((error: unknown) => {
      throw unreachable('Postgres', 'NIGHTYARD_DATABASE_URL', error);
    });
    const connection = await Connection.connect(servers.connection).catch(async (error: unknown) => {
      await ledger.close();
      throw unreachable(`Temporal at ${address}`, 'TEMPORAL_ADDRESS', error);
    });
    return new Session(installation, servers, ledger, new Client({ connection, namespace }));
  }

  async close(): Promise<void> {
    await Promise.all([this.ledger.close(), this.temporal.connection.close()]);
  }

  async build(id: string): Promise<BuildRecord> {
    const record = await this.ledger.builds.find(id);
    if (record) return record;
    const ids = (await this.ledger.builds.list()).map((build) => build.id);
    throw new InputError(`There is no build "${id}".${didYouMean(id, ids)} \`nightyard status\` lists them.`);
  }

  /** Gives a call to Temporal a deadline, since one that needs a worker would otherwise wait for ever. */
  withDeadline<T>(call: () => Promise<T>, deadlineMs = RPC_DEADLINE_MS): Promise<T> {
    return this.temporal.withDeadline(Date.now() + deadlineMs, call);
  }

  /** Starts the build's workflow, unless it has been started already. */
  async startWorkflow({ input }: Pick<BuildRecord, 'input'>): Promise<void> {
    if (input.policy.tracked) await this.nudgeTrackers(input, {});
    const name = input.kind === 'design' ? 'designBatch' : 'build';
    try {
      await this.temporal.workflow.start<Workflows[typeof name]>(name, {
        workflowId: input.id,
        taskQueue: this.installation.queues(await this.ledger.id()).shared,
        args: [input],
        workflowIdReusePolicy: 'REJECT_DUPLICATE',
        workflowTaskTimeout: input.policy.taskTimeoutMs,
        staticSummary: escapeMarkdown(firstLine(input.goal, 60)),
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  }

  /** Signals the workflow that updates a build's trackers, and starts it if it is not running. */
  async nudgeTrackers({ id, policy, hostQueue = '' }: BuildRecord['input'], nudge: Nudge): Promise<void> {
    await this.temporal.workflow.signalWithStart<Workflows['track'], [Nudge]>('track', {
      workflowId: trackingId(id),
      taskQueue: this.installation.queues(await this.ledger.id()).shared,
      args: [{ build: id, policy, hostQueue }],
      workflowTaskTimeout: policy.taskTimeoutMs,
      signal: nudgeSignal,
      signalArgs: [nudge],
    });
  }

  /** Null if Temporal does not know the workflow. */
  async describe(id: string) {
    try {
      return await this.withDeadline(() => this.temporal.workflow.getHandle(id).describe(), 10_000);
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    }
  }

  /** Setting a search attribute that is not registered would stop the workflow, so builds check first. */
  async hasSearchAttributes(): Promise<boolean> {
    const { connection, options } = this.temporal;
    if (!this.installation.databaseUrl) return true;
    if (!(connection instanceof Connection)) return false;
    const listed = await connection.operatorService
      .listSearchAttributes({ namespace: options.namespace })
      .catch(() => null);
    return SEARCH_ATTRIBUTES.every((name) => listed?.customAttributes[name] !== undefined);
  }
}

/** Retries work that failed because the local Postgres died. Asking for the session restarts the stack. */
export async function retryThroughRestarts<T>(
  { installation, session }: { installation: Installation; session(): Promise<Session> },
  work: (session: Session) => Promise<T>,
): Promise<T> {
  for (let cutAt: number | undefined; ; await sleep(200)) {
    try {
      return await work(await session());
    } catch (error) {
      cutAt ??= Date.now();
      const comesBack = isOutage(error) && !installation.databaseUrl && !wasStopped(installation);
      if (!comesBack || Date.now() - cutAt > RESTART_LIMIT_MS) throw error;
    }
  }
}
