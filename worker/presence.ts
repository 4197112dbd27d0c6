import { setTimeout as sleep } from 'node:timers/promises';
import type { NativeConnection } from '@temporalio/worker';
import type { HostReport } from '../core/ledger/hosts.js';
import type { LedgerStore } from '../core/ledger/store.js';
import { messageOf } from '../core/system/errors.js';

const PULSE_MS = 2000;
const PULSES_TO_SILENCE = 5;

/** Tells the ledger that this host lives, for as long as it can reach both servers. */
export class Presence {
  private readonly pulseMs: number;
  private readonly silentMs: number;
  private heardAt = performance.now();
  private awaited = '';
  private failure = '';

  constructor(
    private readonly servers: { ledger: LedgerStore; connection: NativeConnection },
    private readonly host: Omit<HostReport, 'draining'>,
    private readonly lostMs: number,
    private readonly draining: AbortSignal,
  ) {
    this.pulseMs = Math.min(PULSE_MS, lostMs / (2 * PULSES_TO_SILENCE));
    this.silentMs = PULSES_TO_SILENCE * this.pulseMs;
  }

  /** Why the worker is not fit for work, if it is not. */
  get problem(): string | null {
    if (this.draining.aborted) return 'The worker is draining.';
    if (performance.now() - this.heardAt < this.silentMs) return null;
    return this.failure || `${this.awaited} does not answer.`;
  }

  /** Other workers take it for lost by now. */
  get isCutOff(): boolean {
    return performance.now() - this.heardAt > this.lostMs;
  }

  async report(): Promise<void> {
    const { ledger, connection } = this.servers;
    try {
      this.awaited = 'Temporal';
      await connection.withDeadline(Date.now() + this.silentMs, () => connection.workflowService.getSystemInfo({}));
      this.awaited = 'Postgres';
      const { silentMs, lostMs } = this;
      await ledger.hosts.report({ ...this.host, draining: this.draining.aborted }, { silentMs, lostMs });
      [this.heardAt, this.failure] = [performance.now(), ''];
    } catch (error) {
      this.failure = `${this.awaited} cannot be reached: ${messageOf(error)}`;
    }
  }

  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      // A drain is told at once, so that no more builds come.
      const signal = this.draining.aborted ? stop : this.draining;
      await sleep(this.pulseMs, undefined, { signal }).catch(() => {});
      if (!stop.aborted) await this.report();
    }
  }
}
