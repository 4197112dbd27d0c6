import { readdirSync, readFileSync, readlinkSync, statfsSync, statSync } from 'node:fs';
import { orNull } from './errors.js';
import { ps } from './ps.js';

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** The id with the start time, which a later process with the same id does not share. */
  identity: string;
  /** Its resident memory, including what it shares with others. */
  bytes: number;
}

/** Any process may end, or turn out to be closed to us, while it is read. */
const readProc = (pid: number | 'self', file: string) => orNull(() => readFileSync(`/proc/${pid}/${file}`, 'latin1'));

const kilobytesOf = (text: string | null, name: string): number | undefined => {
  const found = new RegExp(`^${name}:\\s+(\\d+) kB`, 'm').exec(text ?? '')?.[1];
  return found === undefined ? undefined : Number(found);
};

/** The fields of /proc/PID/stat, from the state on. The program's name before them may hold spaces and brackets. */
export const statFields = (stat: string): string[] => stat.slice(stat.lastIndexOf(')') + 2).split(' ');

let pageBytes: number | undefined;

function listFromProc(): ProcessRow[] {
  pageBytes ??= 1024 * (kilobytesOf(readProc('self', 'smaps'), 'KernelPageSize') ?? 4);
  const page = pageBytes;
  return readdirSync('/proc').flatMap((name) => {
    const pid = Number(name);
    const stat = pid > 0 && readProc(pid, 'stat');
    if (!stat) return [];
    const fields = statFields(stat);
    const [parent, group] = [Number(fields[1]), Number(fields[2])];
    return { pid, parent, group, identity: `${pid} ${fields[19]}`, bytes: Number(fields[21]) * page };
  });
}

/** Asks `ps`, for systems that have no /proc. */
export function listFromPs(): ProcessRow[] {
  const table = ps(['-A', '-o', 'pid=,ppid=,pgid=,rss=,lstart=']);
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) +(.*)$/gm)].map(
    ([, pid, parent, group, kilobytes, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      identity: `${pid} ${started}`,
      bytes: 1024 * Number(kilobytes),
    }),
  );
}

export const listProcesses = process.platform === 'linux' ? listFromProc : listFromPs;

/**
 * The processes of the command that leads `group`: that group, those that were `known` to be its own, and all their
 * descendants and the groups that these lead. Without a sandbox, only the earlier knowledge finds one that has left both its group and its parent.
 */
export function treeOf(all: ProcessRow[], group: number, known: ProcessRow[]): ProcessRow[] {
  const identities = new Set(known.map(({ identity }) => identity));
  const children = new Map<number, ProcessRow[]>(all.map(({ pid }) => [pid, []]));
  for (const row of all) for (const pid of new Set([row.parent, row.group])) children.get(pid)?.push(row);
  const tree = new Set(all.filter((row) => row.group === group || identities.has(row.identity)));
  // A loop over a set also visits what is added meanwhile.
  for (const { pid } of tree) for (const child of children.get(pid) ?? []) tree.add(child);
  return [...tree];
}

/**
 * A process's share of the memory that the system cannot simply drop. Pages that forks share are divided among them, and
 * mapped files do not count. It is slow to read, and only Linux tells it.
 */
export function ownBytes({ pid, bytes }: ProcessRow): number {
  const rollup = readProc(pid, 'smaps_rollup');
  const share = kilobytesOf(rollup, 'Pss');
  if (share !== undefined) return 1024 * (share - (kilobytesOf(rollup, 'Pss_File') ?? 0));
  const hasEnded = process.platform === 'linux' && !readProc(pid, 'cmdline');
  return hasEnded ? 0 : bytes;
}

/** The mount points of a process's file systems that are kept in memory, by device. */
const tmpfsOf = (pid: number | 'self'): [device: string, path: string][] =>
  [...(readProc(pid, 'mountinfo') ?? '').matchAll(/^\d+ \d+ (\S+) \S+ (\S+) .* - tmpfs /gm)].map(
    ([, device = '', path = '']) => [
      device,
      path.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8))),
    ],
  );

/** What these processes hold in file systems of their own that are kept in memory, such as a sandbox's /dev/shm. */
export function tmpfsBytes(tree: ProcessRow[]): number {
  if (process.platform !== 'linux') return 0;
  const namespaces = new Map(tree.map(({ pid }) => [orNull(() => readlinkSync(`/proc/${pid}/ns/mnt`)), pid] as const));
  const ours = new Set(tmpfsOf('self').map(([device]) => device));
  const used = new Map<number, number>();
  for (const pid of namespaces.values())
    for (const [device, mountPoint] of tmpfsOf(pid)) {
      if (ours.has(device)) continue;
      const path = `/proc/${pid}/root${mountPoint}`;
      const [dev, stats] = [orNull(() => statSync(path).dev), orNull(() => statfsSync(path))];
      // The path of a mount that a later one covers leads to another file system, which must not count twice or at all.
      if (dev !== null && stats && dev === deviceNumber(device))
        used.set(dev, (stats.blocks - stats.bfree) * stats.bsize);
    }
  return [...used.values()].reduce((sum, bytes) => sum + bytes, 0);
}

/** Turns `0:MINOR`, the form of every tmpfs's device, into the number that `stat` gives. */
function deviceNumber(device: string): number {
  const minor = Number(device.split(':')[1]);
  return (minor % 256) + Math.floor(minor / 256) * 2 ** 20;
}
