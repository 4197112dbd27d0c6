import { posix } from 'node:path';
import { quoteIfNeeded } from '../system/command.js';
import type { Ecosystem, ProjectFiles } from './ecosystem.js';

// A repository may keep projects in sub-folders, such as `backend` and `web`, with or without one at its top.

/** Folders whose manifests are not those of the product. */
const ASIDE =
  /(^|\/)([._][^/]*|(\w+[-_])?(docs?|examples?|samples?|demos?|tests?|fixtures?|templates?)|testdata|e2e|bench(es|marks?)?|fuzz(ing)?|playground|website|scripts|tools|contrib|vendor|third[-_]?party|external|deps|node_modules)(\/|$)/i;
const MAX_DEPTH = 3;

/** The sub-folders that have a manifest of this ecosystem. Each comes before those that lie in it. */
export function projectFolders(paths: string[], { files }: Ecosystem): string[] {
  const manifests = paths.filter((path) => files?.manifests?.includes(path.slice(path.lastIndexOf('/') + 1)));
  return [...new Set(manifests.map((path) => posix.dirname(path)))]
    .filter((folder) => folder !== '.' && folder.split('/').length <= MAX_DEPTH && !ASIDE.test(folder))
    .sort();
}

/** The files of a project in a sub-folder. `paths` are all those of the outer project. */
export function filesOf(outer: ProjectFiles, paths: string[], folder: string): ProjectFiles {
  const below = paths.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []));
  return {
    names: [...new Set(below.map((path) => path.replace(/\/.*/s, '')))],
    read: (path) => outer.read(posix.join(folder, path)),
    list: (inner) => outer.list(posix.join(folder, inner)),
    root: { ...outer.root, prefix: `${outer.root.prefix}${folder}/` },
  };
}

/** A command as it runs in a sub-folder, with the PATH that it would have if that were the project. */
export function inFolder(folder: string, { workspace }: Ecosystem, command: string): string {
  return [
    `cd ${quoteIfNeeded(folder.replace(/^-/, './-'))}`,
    ...(workspace?.pathBefore ?? []).map((bin) => `PATH="$PWD/${bin}:$PATH"`),
    /[;\n]|\|\|/.test(command) ? `(${command})` : command,
  ].join(' && ');
}

/** The way from a project's folder up to the repository's root. */
export const pathToRoot = ({ root }: ProjectFiles): string => root.prefix.replace(/[^/]+/g, '..').slice(0, -1) || '.';
