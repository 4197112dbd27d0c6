import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import { findIn, foldersOf } from '../system/find-program.js';
import { listAll } from './index.js';
import { PREFIXES, TOOLCHAIN_FOLDERS } from './toolchains.js';

const PROGRAMS = [...listAll(({ toolchain }) => toolchain?.programs), 'bash', 'cc', 'git', 'make'];
/** Version managers write here without changing any version, some of them in every new shell. */
const RESTLESS = /(^|\/)(\.[^/]*|shims|tmp|downloads|cache|log)$/;

/** Changes when the file is replaced or written, or when the folder gains or loses a name. */
export function stampOf(path: string): string {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${realpathSync(path)} ${size} ${mtimeMs}`;
  } catch {
    return `${path} missing`;
  }
}

function below(folder: string, depth: number): string[] {
  try {
    const paths = readdirSync(folder).flatMap((name) => (RESTLESS.test(name) ? [] : join(folder, name)));
    return depth === 1 ? paths : paths.flatMap((path) => [path, ...below(path, depth - 1)]);
  } catch {
    return [];
  }
}

/**
 * Changes when a program that these commands may run does. It starts no program, so it cannot ask for a version. A version
 * manager's program stays the same whichever version it starts, so the top of the manager's own folder counts too.
 */
export function toolchainStamps({ path, toolchain }: UserEnvironment, commands: string[]): string[] {
  const folders = foldersOf(path);
  const words = commands.flatMap((command) => command.match(/[\w.+-]+/g) ?? []);
  const programs = [...new Set([...PROGRAMS, ...words])].flatMap((name) => findIn(folders, name) ?? []);
  const managers = Object.keys(TOOLCHAIN_FOLDERS).flatMap((name) => (name in PREFIXES ? [] : (toolchain[name] ?? [])));
  const steady = folders.filter((folder) => !RESTLESS.test(folder));
  return [...steady, ...programs, ...managers.flatMap((folder) => below(folder, 2))].map(stampOf);
}
