import { setTimeout as sleep } from 'node:timers/promises';
import type { NativeConnection } from '@temporalio/worker';
import type { HostReport } from '../core/ledger/hosts.js';
import type { LedgerStore } from '../core/ledger/store.js';
import { messageOf } from '../core/system/errors.js';

const REPORT_INTERVAL_MS = 2000;
const MISSED_REPORTS_UNTIL_AWAY = 5;

/** Reports to the ledger that this host is alive, for as long as it can reach both servers. */
export class Presence {
  private readonly intervalMs: number;
  private readonly silentMs: number;
  private reportedAt = performance.now();
  private waitingFor = '';
  private failure = '';

  constructor(
    private readonly servers: { ledger: LedgerStore; connection: NativeConnection },
    private readonly host: Omit<HostReport, 'draining'>,
    private readonly lostMs: number,
    private readonly draining: AbortSignal,
  ) {
    this.intervalMs = Math.min(REPORT_INTERVAL_MS, lostMs / (2 * MISSED_REPORTS_UNTIL_AWAY));
    this.silentMs = MISSED_REPORTS_UNTIL_AWAY * this.intervalMs;
  }

  /** Why the worker is not fit for work, if it is not. */
  get problem(): string | null {
    if (this.draining.aborted) return 'The worker is draining.';
    if (performance.now() - this.reportedAt < this.silentMs) return null;
    return this.failure || `${this.waitingFor} does not answer.`;
  }

  /** Whether it has not reported for so long that other workers consider it lost. */
  get isCutOff(): boolean {
    return performance.now() - this.reportedAt > this.lostMs;
  }

  async report(): Promise<void> {
    const { ledger, connection } = this.servers;
    try {
      this.waitingFor = 'Temporal';
      await connection.withDeadline(Date.now() + this.silentMs, () => connection.workflowService.getSystemInfo({}));
      this.waitingFor = 'Postgres';
      const { silentMs, lostMs } = this;
      await ledger.hosts.report({ ...this.host, draining: this.draining.aborted }, { silentMs, lostMs });
      [this.reportedAt, this.failure] = [performance.now(), ''];
    } catch (error) {
      this.failure = `${this.waitingFor} cannot be reached: ${messageOf(error)}`;
    }
  }

  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      // A drain is reported at once, so that no more builds are placed here.
      const signal = this.draining.aborted ? stop : this.draining;
      await sleep(this.intervalMs, undefined, { signal }).catch(() => {});
      if (!stop.aborted) await this.report();
    }
  }
}
