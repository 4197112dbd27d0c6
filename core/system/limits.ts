import { totalmem } from 'node:os';

export const MB = 2 ** 20;
export const GB = 2 ** 30;

/** What one command may use, with all its processes. Memory and disk are in bytes. */
export type Limits = Record<'memory' | 'processes' | 'disk', number>;

/** The limits that the user has set. */
export type GivenLimits = { [Kind in keyof Limits]?: number | undefined };

/** The limit at which a command was stopped. */
export interface PassedLimit {
  kind: keyof Limits;
  limit: number;
}

/**
 * The defaults depend on the machine that runs the command, and leave some of it to the stack and the user. `roomOnDisk`
 * is the free space plus what the command has written. It shrinks as others write, so that commands which run at once
 * cannot fill the disk between them.
 */
export function withDefaults(given: GivenLimits, roomOnDisk: number): Limits {
  return {
    memory: given.memory ?? 0.75 * Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY),
    processes: given.processes ?? 2000,
    disk: given.disk ?? Math.max(256 * MB, Math.min(50 * GB, 0.9 * roomOnDisk)),
  };
}

const size = (bytes: number) => (bytes < GB ? `${Math.round(bytes / MB)} MB` : `${Number((bytes / GB).toFixed(1))} GB`);

const WORDS = {
  memory: { setting: 'memoryLimit', did: (limit: number) => `used more than ${size(limit)} of memory` },
  processes: { setting: 'processLimit', did: (limit: number) => `ran more than ${limit} processes at once` },
  disk: { setting: 'diskLimit', did: (limit: number) => `wrote more than ${size(limit)} of files to disk` },
};

/** Says which limit stopped a command, and how to raise it. */
export function describeLimit({ kind, limit }: PassedLimit): string {
  const { setting, did } = WORDS[kind];
  const variable = `NIGHTYARD_${setting.replace(/[A-Z]/, '_$&').toUpperCase()}`;
  return `The command was stopped because it ${did(limit)}. The user can raise that limit with ${variable}, or with ${setting} in the Nightyard home's config.json.`;
}
