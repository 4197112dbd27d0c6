import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../../core/system/files.js';
import { findIn, foldersOf } from '../../core/system/find-program.js';
import type { Installation } from '../installation.js';

/** The programs that Nightyard can install, by their package in each manager. */
export const PROGRAMS = {
  postgres: { conda: 'postgresql', brew: 'postgresql@17', apt: 'postgresql' },
  temporal: { conda: 'temporalio-cli', brew: 'temporal', apt: null },
  bwrap: { conda: 'bubblewrap', brew: 'bubblewrap', apt: 'bubblewrap' },
  socat: { conda: 'socat', brew: 'socat', apt: 'socat' },
  // This is for the built-in outside agents. Debian's is too old for them.
  node: { conda: 'nodejs=24', brew: 'node@24', apt: null },
} as const;
export type Program = keyof typeof PROGRAMS;

/** The folder in the cache that a program is installed in. */
export const prefixOf = ({ cache }: Installation, program: Program): string => join(cache, 'programs', program);

/** This file names the program's folder. It is written last, so that an interrupted install is never used. */
export const receiptOf = (installation: Installation, program: Program): string =>
  `${prefixOf(installation, program)}.installed`;

/** The entries of a folder that may not exist, highest version first. */
export const foldersIn = (parent: string, pattern = /./): string[] =>
  (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => pattern.test(name))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name));

/** Debian, Red Hat and Homebrew keep the Postgres server off the PATH. */
const postgresFolders = (): string[] =>
  [
    ...foldersIn('/usr/lib/postgresql', /^\d+$/),
    ...foldersIn('/usr', /^pgsql-/),
    ...['/opt/homebrew/opt', '/usr/local/opt'].flatMap((parent) => foldersIn(parent, /^postgresql/)),
  ].map((folder) => join(folder, 'bin'));

export const OLDEST_AGENT_NODE = 22;

/** The real path of a Node, if it is new enough for the outside agents. It has to be asked, since it may be a shim. */
function newEnough(node: string, env: Installation['env']): string[] {
  const { stdout } = spawnSync(node, ['-p', 'process.versions.node + " " + process.execPath'], {
    encoding: 'utf8',
    env,
  });
  const [, major, path = ''] = /^(\d+)\S* (.+)/.exec(stdout ?? '') ?? [];
  return Number(major) >= OLDEST_AGENT_NODE ? [path] : [];
}

/** Each copy of a program that can be found, the user's own first. */
export function findAll(installation: Installation, program: Program, path = installation.env.PATH): string[] {
  const ours = readIfPresent(receiptOf(installation, program));
  const folders = [...foldersOf(path), ...(program === 'postgres' ? postgresFolders() : []), ...(ours ? [ours] : [])];
  const found = folders.flatMap((folder) => findIn([folder], program) ?? []);
  if (program === 'node')
    return [...new Set([...found, process.execPath])].flatMap((each) => newEnough(each, installation.env));
  if (program !== 'postgres') return found;
  return found.map((each) => realpathSync(each)).filter((each) => findIn([dirname(each)], 'initdb'));
}

export const findProgram = (installation: Installation, program: Program, path?: string): string | undefined =>
  findAll(installation, program, path)[0];
