import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join, relative } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import type { SandboxSpec } from '../sandbox/spec.js';
import { quote } from '../system/command.js';
import { orNull } from '../system/errors.js';
import { isWithin } from '../system/files.js';
import { listAll, mergeAll } from './index.js';
import { programFolders } from './programs.js';
import { mirrorFiles } from './provided.js';

/** Nothing may wait for a person or page its output. Colour is not switched off, since tests notice that. */
const UNATTENDED = {
  CI: 'true',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GIT_CONFIG_NOSYSTEM: '1',
  DEBIAN_FRONTEND: 'noninteractive',
};

/** A container may run under an id that has no name. */
const USER = orNull(() => userInfo().username) ?? 'nightyard';

/** What programs expect of any shell. */
const ORDINARY = {
  TERM: 'xterm',
  // Older versions of macOS have no C.UTF-8.
  LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  USER,
  LOGNAME: USER,
  SHELL: existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh',
};

/** For tests that commit in a repository of their own. The copy of the user's .gitconfig may name another branch. */
const GIT_DEFAULTS = '[user]\nname = Nightyard\nemail = nightyard@example.invalid\n[init]\ndefaultBranch = master\n';

const PATH_BEFORE = listAll(({ workspace }) => workspace?.pathBefore);
const PATH_AFTER = listAll(({ workspace }) => workspace?.pathAfter);

/** The whole environment of a command. None of it comes from the worker's own. */
export function commandEnvironment(
  user: UserEnvironment,
  folders: { home: string; cache: string; project: string; programs: string },
): Record<string, string> {
  const { home, cache, project } = folders;
  const inProject = (folder: string) => join(project, folder);
  const { wrappers, first, pinned, last } = programFolders(folders.programs);
  const path = [wrappers, first, pinned, user.path];
  return {
    ...ORDINARY,
    ...UNATTENDED,
    ...user.toolchain,
    HOME: home,
    PATH: [...PATH_BEFORE.map(inProject), ...path, ...PATH_AFTER.map(inProject), last].join(':'),
    XDG_CACHE_HOME: cache,
    ...mergeAll(({ workspace }) => workspace?.variables?.(cache, { home, user })),
  };
}

/** The files in a workspace's home folder. */
export const homeFiles = (user: UserEnvironment, cache: string): Record<string, string> => ({
  '.config/git/config': GIT_DEFAULTS,
  ...mirrorFiles(user),
  ...user.files,
  ...mergeAll(({ workspace }) => workspace?.homeFiles?.(cache)),
});

/** The links from a workspace's home folder into the build's cache. */
export const cacheLinks = (cache: string, user: UserEnvironment): Record<string, string> =>
  mergeAll(({ workspace }) => workspace?.cacheLinks?.(cache, user));

/** The public package registries, with all their subdomains. Every build may reach them. */
export const REGISTRY_HOSTS = listAll(({ registries }) => registries?.domains).flatMap((name) => [name, `*.${name}`]);

/** What the ecosystems' tools need from the sandbox itself. */
export const SANDBOX_NEEDS: Pick<SandboxSpec, 'etc' | 'proxyVariables'> = {
  etc: listAll(({ toolchain }) => toolchain?.etc),
  proxyVariables: (proxy, env) => mergeAll(({ registries }) => registries?.proxyVariables?.(proxy, env)),
};

/** A script that puts allowed files of the user's home, such as an .npmrc with its token, where tools look for them. */
export function homeLinks({ home }: UserEnvironment, allowed: string[]): string {
  const link = (path: string) =>
    `mkdir -p ~/${quote(dirname(relative(home, path)))} && ln -sfn ${quote(path)} ~/${quote(relative(home, path))}`;
  return allowed.flatMap((path) => (isWithin(home, path) ? `{ ${link(path)}; } 2>/dev/null; ` : [])).join('');
}
