import { orNull } from './errors.js';
import { readIfPresent } from './files.js';
import { statFields } from './process-tree.js';
import { isSameMoment, startTimeFromPs } from './ps.js';

/** A process, told apart by its start time from a later one that has the same id. */
export interface ProcessIdentity {
  pid: number;
  /** Where it comes from `ps`, this is local time. Release 0.1.0 reads and writes only this. */
  started: string;
  startedUtc?: string;
}

function startTimeFromProc(pid: number): string | null {
  const stat = readIfPresent(`/proc/${pid}/stat`);
  const fields = stat && statFields(stat);
  if (!fields || fields[0] === 'Z') return null;
  return `${readIfPresent('/proc/sys/kernel/random/boot_id')?.trim()} ${fields[19]}`;
}

const byProc = {
  identify: (pid: number): ProcessIdentity => ({ pid, started: startTimeFromProc(pid) ?? 'gone' }),
  isAlive: ({ pid, started }: ProcessIdentity) => startTimeFromProc(pid) === started,
};

/** The supervisor asks several times a second, and `ps` is slow to start. No id is used again within this time. */
const TRUSTED_MS = 2000;
const recent = new Map<number, { time: string; until: number }>();

function recentStartTime(pid: number): string | null {
  for (const [each, { until }] of recent) if (until < performance.now()) recent.delete(each);
  const known = recent.get(pid);
  if (known && orNull(() => process.kill(pid, 0))) return known.time;
  const time = startTimeFromPs(pid);
  if (time !== null) recent.set(pid, { time, until: performance.now() + TRUSTED_MS });
  return time;
}

/** For systems that have no /proc. */
export const byPs = {
  identify: (pid: number): ProcessIdentity => ({
    pid,
    started: startTimeFromPs(pid, process.env) ?? 'gone',
    startedUtc: startTimeFromPs(pid) ?? 'gone',
  }),
  isAlive({ pid, started, startedUtc }: ProcessIdentity): boolean {
    const utc = recentStartTime(pid);
    return utc !== null && (startedUtc ? startedUtc === utc : isSameMoment(started, utc));
  },
};

const system = process.platform === 'linux' ? byProc : byPs;

export const identifyProcess = system.identify;

export const isAlive = (identity: ProcessIdentity | undefined): identity is ProcessIdentity =>
  identity !== undefined && system.isAlive(identity);

/** A negative id names a process group. One that has gone already is no error. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}
