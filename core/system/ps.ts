import { spawnSync } from 'node:child_process';

// Asks `ps` about processes, on systems that have no /proc.

/** `ps` prints times in the zone and the language of its environment, and those change. */
const STEADY = { TZ: 'UTC0', LC_ALL: 'C' };

/** It throws if `ps` could not run, since no answer would be taken to mean that a process has ended. */
export function ps(args: string[], env: NodeJS.ProcessEnv = STEADY): string {
  const { stdout, error, signal } = spawnSync('/bin/ps', args, { encoding: 'utf8', maxBuffer: 2 ** 26, env });
  if (error || signal) throw new Error(`/bin/ps could not list the processes: ${error?.message ?? signal}`);
  return stdout;
}

/** When a process started, by default in UTC. It is null if the process has ended. */
export function startTimeFromPs(pid: number, env?: NodeJS.ProcessEnv): string | null {
  const [state, ...time] = ps(['-o', 'state=,lstart=', '-p', `${pid}`], env)
    .trim()
    .split(/\s+/);
  return !state || state.startsWith('Z') ? null : time.join(' ');
}

const QUARTER_HOUR_MS = 15 * 60_000;

/** Every time zone is a whole number of quarter hours from UTC, between 12 hours behind and 14 ahead. */
const ZONE_OFFSETS_MS = Array.from({ length: 4 * 26 + 1 }, (_, index) => (index - 4 * 12) * QUARTER_HOUR_MS);

/** Whether `local`, which `ps` printed in an unknown zone and language, can be the moment `utc`. Only its numbers are read. */
export function isSameMoment(local: string, utc: string): boolean {
  const numbers = (local.match(/\d+/g) ?? []).map(Number);
  return ZONE_OFFSETS_MS.some((offset) => {
    const there = new Date(Date.parse(`${utc} UTC`) + offset);
    const clock = numbers.findIndex(
      (hour, index) =>
        hour % 12 === there.getUTCHours() % 12 &&
        numbers[index + 1] === there.getUTCMinutes() &&
        numbers[index + 2] === there.getUTCSeconds(),
    );
    return clock >= 0 && numbers.includes(there.getUTCDate()) && numbers.includes(there.getUTCFullYear());
  });
}
