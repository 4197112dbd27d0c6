import { readlinkSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { orNull } from '../system/errors.js';
import { isWithin } from '../system/files.js';
import { filters, rule } from './seatbelt-language.js';
import type { SandboxSpec } from './spec.js';

/** Where a Mac keeps what is private to people. The rest of the disk is the system's. */
const PERSONAL = [
  '/Users',
  '/Volumes',
  '/Network',
  '/Library/Keychains',
  '/private/tmp',
  '/private/var/tmp',
  '/private/var/folders',
  '/private/var/root',
  // Homebrew's servers keep their data here.
  '/opt/homebrew/var',
  '/usr/local/var',
];

const READ = 'file-read* file-test-existence';
const PASS_THROUGH = 'file-read-metadata file-test-existence';

/** Tools look for settings in every folder above a project. They pass over a missing file, but die on a forbidden one. */
const HIDE = `deny ${READ} (with errno ENOENT)`;

/** The bash of macOS ignores TMPDIR for its here-documents. It uses this folder, if it seems writable. */
const HERE_DOCUMENTS = '/private/var/tmp';

const MAX_LINKS = 32;

interface Followed {
  /** Seatbelt judges a file by its real path. */
  real: string;
  /** The paths that lead to it through a link. Whether a file exists may be judged by these. */
  aliases: string[];
  /** Every folder and link that a lookup meets on the way. */
  way: string[];
}

function follow(path: string): Followed {
  const way: string[] = [];
  const aliases: string[] = [];
  const rest = path.split('/');
  let [real, links] = ['/', 0];
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(real, name);
    way.push(next);
    const target = links < MAX_LINKS ? orNull(() => readlinkSync(next)) : null;
    if (target === null) real = next;
    else {
      links++;
      if (!rest.includes('..')) aliases.push(join(next, ...rest));
      if (isAbsolute(target)) real = '/';
      rest.unshift(...target.split('/'));
    }
  }
  // Only the native call gives names in the case that they have on the disk.
  return { real: orNull(() => realpathSync.native(real)) ?? real, aliases, way };
}

const inAny = (folders: string[], path: string) => folders.some((folder) => isWithin(folder, path));
const subpaths = (paths: string[]) => filters('subpath', paths);
const literals = (paths: string[]) => filters('literal', paths);

/** The rules for files, and the real paths of the folders that a command can write. */
export function fileRules(spec: SandboxSpec): { rules: string[]; writable: string[] } {
  // A command could put a link in place of anything in a folder that it writes, so no such path may be followed.
  const roots = [...spec.writable, spec.temp];
  const outsideRoots = (path: string) => !roots.some((root) => root !== path && isWithin(root, path));
  const written = roots.filter(outsideRoots).map(follow);
  const read = spec.readable.filter(outsideRoots).map(follow);
  const [writable, readable] = [written.map(({ real }) => real), read.map(({ real }) => real)];
  const hidden = follow(spec.hidden).real;
  const covered = spec.covered.map((path) => follow(path).real).filter((path) => path !== '/');

  // Each layer overrides those before it.
  const layers = [
    { isShown: false, paths: [...PERSONAL, ...covered] },
    { isShown: true, paths: readable },
    { isShown: false, paths: [hidden] },
    { isShown: true, paths: [...readable.filter((path) => path !== hidden && isWithin(hidden, path)), ...writable] },
  ];
  const isHidden = (path: string) => layers.findLast(({ paths }) => inAny(paths, path))?.isShown === false;
  const way = new Set([...written, ...read].flatMap((each) => each.way));
  const aliases = [...written, ...read].flatMap((each) => each.aliases);
  const passed = [...way, HERE_DOCUMENTS].filter(isHidden);
  const hereDocuments = `(regex #"^${HERE_DOCUMENTS}/sh-thd[^/]*$")`;

  const rules = [
    `(allow ${READ})`,
    ...layers.flatMap(({ isShown, paths }) => rule(isShown ? `allow ${READ}` : HIDE, subpaths(paths))),
    // The folders on the way exist but cannot be listed. esbuild gives up on a project if one of them seems to be missing.
    ...rule(`allow ${PASS_THROUGH}`, [...literals(passed), ...subpaths(aliases)]),
    ...rule('deny file-read-data', literals(passed)),
    ...rule('allow file-write*', subpaths(writable)),
    // If a command could replace one of these with a link, the next profile would open whatever that leads to.
    ...rule('deny file-write-unlink', literals(writable)),
    ...rule('allow file-write-data', literals([HERE_DOCUMENTS])),
    `(allow ${READ} file-write* ${hereDocuments})`,
  ];
  return { rules, writable };
}
