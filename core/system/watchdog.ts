import { DiskMeter } from './disk-meter.js';
import { orNull } from './errors.js';
import { type GivenLimits, type Limits, type PassedLimit, withDefaults } from './limits.js';
import { listProcesses, ownBytes, type ProcessRow, tmpfsBytes, treeOf } from './process-tree.js';
import { signalProcess } from './processes.js';

const POLL_MS = 500;
const NO_GROUP = -1;

export interface Limited {
  given: GivenLimits;
  /** Where the command can write. They are on one disk. */
  folders: [string, ...string[]];
}

let latest: { at: number; processes: ProcessRow[] } | undefined;

/** The commands that run at once share one reading of the system's processes. */
function recentProcesses(): ProcessRow[] {
  if (!latest || performance.now() - latest.at > POLL_MS * 0.8)
    latest = { processes: listProcesses(), at: performance.now() };
  return latest.processes;
}

/**
 * Stops a command, with all its processes, once it passes a limit. It polls, because the kernel's own limits either need
 * root or apply to each process alone. A command that ends before the first poll is never looked at.
 */
export class Watchdog {
  passed: PassedLimit | undefined;
  private readonly given: GivenLimits;
  private readonly disk: DiskMeter;
  private timer: NodeJS.Timeout | undefined;
  private tree: ProcessRow[] = [];

  /** It must be made before the command starts, to know what the disk held then. */
  constructor({ given, folders }: Limited) {
    this.given = given;
    this.disk = new DiskMeter(folders);
  }

  /** Watches the command that leads this process group. */
  start(group: number): void {
    this.timer = setInterval(() => {
      try {
        this.poll(group);
      } catch {
        // A reading can fail, as when the workspace is being removed. That must not end the process that runs all commands.
      }
    }, POLL_MS);
  }

  /** Also ends the command's processes that it has seen. Only the Linux sandbox takes along those that leave the group. */
  stop(): void {
    clearInterval(this.timer);
    this.disk.stop();
    const known = this.tree;
    this.tree = [];
    if (new Set(known.map(({ group }) => group)).size < 2) return;
    for (const { pid } of treeOf(orNull(listProcesses) ?? [], NO_GROUP, known)) signalProcess(pid, 'SIGKILL');
  }

  /** Kills every process that is known to be the command's. */
  killAll(group: number): void {
    // The shared reading may be old, and only a process that is still the command's may be killed.
    const tree = treeOf(orNull(listProcesses) ?? [], group, this.tree);
    for (const pid of [-group, ...tree.map((row) => row.pid)]) signalProcess(pid, 'SIGKILL');
  }

  private poll(group: number): void {
    this.tree = treeOf(recentProcesses(), group, this.tree);
    const limits = withDefaults(this.given, this.disk.room);
    const kind = this.findPassed(limits);
    if (!kind) return;
    this.passed = { kind, limit: limits[kind] };
    this.killAll(group);
    this.stop();
  }

  private findPassed(limits: Limits): keyof Limits | undefined {
    const { tree, disk } = this;
    if (tree.length > limits.processes) return 'processes';
    // Files in a tmpfs are both files and memory, so they count towards both limits.
    const inTmpfs = tmpfsBytes(tree);
    const passesMemory = (bytesOf: (row: ProcessRow) => number) =>
      tree.reduce((sum, row) => sum + bytesOf(row), inTmpfs) > limits.memory;
    if (passesMemory(({ bytes }) => bytes) && passesMemory(ownBytes)) return 'memory';
    if (disk.bytes + inTmpfs > limits.disk) return 'disk';
    disk.update(limits.disk - inTmpfs);
    return undefined;
  }
}
