import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import { isWithin } from '../system/files.js';
import { findIn, foldersOf } from '../system/find-program.js';
import { listAll, mergeAll } from './index.js';

/** Those of the toolchains' folders that hold other things too, so that commands cannot read all of them. */
export const PREFIXES = mergeAll(({ toolchain }) => toolchain?.prefixes);

/** The folders of the user's toolchains, by the variable that names each and its usual place under the home folder. */
export const TOOLCHAIN_FOLDERS: Record<string, string> = {
  ...mergeAll(({ toolchain }) => toolchain?.versionManagers),
  ASDF_DATA_DIR: '.asdf',
  MISE_DATA_DIR: '.local/share/mise',
  ...PREFIXES,
};

/** Programs that are often links into a folder that is not on the PATH itself. */
const LINKED = [...listAll(({ toolchain }) => toolchain?.programs), 'pre-commit', 'lefthook', 'git'];

/** What a `bin` folder's programs need from beside it. */
const BESIDE_BIN = [
  'lib',
  'lib64',
  'libexec',
  'include',
  'share',
  'ssl',
  'pyvenv.cfg',
  ...listAll(({ toolchain }) => toolchain?.besideBin),
];

/** Commands come in bursts, and a search takes hundreds of system calls. */
const FRESH_MS = 2000;
let last: { key: string; at: number; paths: string[] } | undefined;

/**
 * The paths outside the system's folders that the user's programs need. The home folder itself is never one, and
 * nor is a folder such as `~/.cargo`, which keeps credentials beside its programs.
 */
export function toolchainPaths({ home, path, toolchain, certificates }: UserEnvironment): string[] {
  const user = { home, path, toolchain, certificates };
  const key = JSON.stringify(user);
  if (last?.key !== key || Date.now() - last.at > FRESH_MS) last = { key, at: Date.now(), paths: search(user) };
  return last.paths;
}

function search({
  home,
  path,
  toolchain,
  certificates,
}: Pick<UserEnvironment, 'home' | 'path' | 'toolchain' | 'certificates'>) {
  const onPath = foldersOf(path);
  const linked = LINKED.flatMap((program) => findIn(onPath, program) ?? []).map((program) => realpathSync(program));
  const wanted = [
    ...certificates.flatMap(pathsIn),
    ...[...onPath, ...linked.map(dirname)].flatMap((bin) => [bin, ...besideBin(bin, home)]),
    ...linked.flatMap((program) => /^.*?\/node_modules(?=\/)/.exec(program) ?? []),
    ...Object.entries(toolchain).flatMap(([name, value]) => (name in PREFIXES ? [] : pathsIn(value))),
  ];
  const found = [...new Set(wanted)].filter((each) => existsSync(each) && !isWithin(each, home) && each !== '/tmp');
  // This runs before every command, and `isWithin` is too slow to hold each path against each other.
  const folders = found.map((each) => `${resolve(each)}/`);
  return found.filter((each) => {
    const own = `${resolve(each)}/`;
    return !folders.some((folder) => folder !== own && own.startsWith(folder));
  });
}

/** A setting may be one path, or a list of paths and URLs, as pip's `find-links` is. */
const pathsIn = (value: string): string[] =>
  [value, ...value.split(/[\s,]+/)].map((each) => each.replace(/^file:\/\//, '')).filter(isAbsolute);

function besideBin(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  if (isWithin(prefix, home)) return [];
  // A version manager keeps its programs beside its shims.
  if (basename(bin) !== 'bin') return basename(bin) === 'shims' ? [prefix] : [];
  if (prefix === join(home, '.local')) return [join(prefix, 'lib')];
  const isWholeToolchain = existsSync(join(prefix, 'pkg', 'tool')) || existsSync(join(prefix, 'release'));
  return isWholeToolchain ? [prefix] : BESIDE_BIN.map((name) => join(prefix, name));
}
