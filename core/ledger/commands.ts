import type { CommandKind } from '../../workflows/schemas/status.js';
import type { CheckRun } from './evidence.js';

/** How often a running command's record is renewed. */
export const RENEW_MS = 1000;

/** A running command whose record is older than this has lost its worker. */
export const LOST_AFTER_MS = 8000;

/** One run of a setup command or a check, as people see it. Nothing is decided from these records. */
export interface CommandRecord {
  kind: CommandKind;
  command: string;
  task: string | null;
  /** It is `interrupted` if a cancellation or a crash cut it off. */
  state: CheckRun['outcome'] | 'running' | 'interrupted';
  exitCode: number | null;
  startedAt: Date;
  durationMs: number;
  /** The end of its output, masked. */
  output: string;
}

export interface CommandStore {
  /** Adds or renews a record. Once it has any state but `running`, it no longer changes. */
  put(build: string, record: CommandRecord & { id: string; workspace: string }): Promise<void>;
  /** Oldest first. */
  all(build: string): Promise<CommandRecord[]>;
  running(build: string): Promise<CommandRecord[]>;
}
