import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { freeBytes } from './disk.js';

const LEAST_REST_MS = 10_000;
/** Walks that nothing prompts take at most this share of the time. */
const SHARE_OF_TIME = 0.02;

/**
 * Measures the files that a command has created or changed. That takes a walk of its folders, which is slow. So a walk
 * is prompted only when the disk has lost enough free space for the limit to be passed. Files that others delete can
 * hide such a loss, so there is also a rare walk without it.
 */
export class DiskMeter {
  /** As of the last walk. */
  bytes = 0;
  private readonly since = Date.now();
  private dueAt = this.since + LEAST_REST_MS;
  private lostSinceWalk = 0;
  private isWalking = false;
  private free: number;
  private hasStopped = false;

  constructor(private readonly folders: [string, ...string[]]) {
    this.free = freeBytes(folders[0]);
  }

  /** The most that the command could have written by the time that the disk is full. */
  get room(): number {
    return this.bytes + this.free;
  }

  /** Starts a walk if the command may have written more than `allowed`. */
  update(allowed: number): void {
    const free = freeBytes(this.folders[0]);
    this.lostSinceWalk += Math.max(0, this.free - free);
    this.free = free;
    if (!this.isWalking && (this.bytes + this.lostSinceWalk > allowed || Date.now() > this.dueAt)) void this.walk();
  }

  stop(): void {
    this.hasStopped = true;
  }

  private async walk(): Promise<void> {
    const started = Date.now();
    this.isWalking = true;
    this.lostSinceWalk = 0;
    // By inode, so that a file with several names counts once.
    const written = new Map<number, number>();
    const folders: string[] = [...this.folders];
    for (let folder = folders.pop(); folder !== undefined && !this.hasStopped; folder = folders.pop())
      for (const name of await readdir(folder).catch(() => [])) {
        if (this.hasStopped) return;
        const path = join(folder, name);
        const stats = await lstat(path).catch(() => undefined);
        if (stats?.isDirectory()) folders.push(path);
        if (stats && stats.ctimeMs >= this.since) written.set(stats.ino, 512 * stats.blocks);
      }
    this.bytes = [...written.values()].reduce((sum, bytes) => sum + bytes, 0);
    this.dueAt = Date.now() + Math.max(LEAST_REST_MS, (Date.now() - started) / SHARE_OF_TIME);
    this.isWalking = false;
  }
}
