import { basename, join } from 'node:path';
import { copyContents } from '../system/copy.js';
import { readIfPresent, writeAtomically } from '../system/files.js';
import type { WorkspaceContext } from './context.js';

// A set of caches is a folder with three parts. `cache` holds the tools' downloads, and the commands of every workspace that
// uses the set write to it. No command can write to the others. `compiled` holds compiled dependencies by their paths from
// the repository's root, and each new workspace gets a copy. `installed` holds what setup wrote on the base.

export const scratchOf = ({ services, id }: WorkspaceContext): string => services.home.build(id).scratch;

/** The set that a file names. Without the file it is the one that the build began with, which is the scratch folder. */
export const readCaches = (build: WorkspaceContext, file: string): string =>
  join(scratchOf(build), readIfPresent(file) ?? '');

export const noteCaches = (build: WorkspaceContext, file: string, caches: string): void =>
  writeAtomically(file, caches === scratchOf(build) ? '' : basename(caches));

/** The set that new workspaces use: the one that the base's checks have filled, once they have ended. */
export const currentCaches = (build: WorkspaceContext): string => readCaches(build, join(scratchOf(build), 'current'));

export const useCaches = (build: WorkspaceContext, caches: string): void =>
  noteCaches(build, join(scratchOf(build), 'current'), caches);

export const copyFolder = ({ services, signal }: WorkspaceContext, from: string, to: string, link = false) =>
  copyContents(from, to, { run: services.launcher.runCommand, signal, link });

export async function copyCaches(build: WorkspaceContext, from: string, to: string): Promise<boolean> {
  const copies = ['cache', 'compiled', 'installed'].map((part) =>
    copyFolder(build, join(from, part), join(to, part), part !== 'cache'),
  );
  return (await Promise.all(copies)).every(Boolean);
}
