import { dirname, join, relative } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import type { SandboxSpec } from '../sandbox/spec.js';
import { quote } from '../system/command.js';
import { isWithin } from '../system/files.js';
import { listAll, mergeAll } from './index.js';

/** Nothing may wait for a person, page its output or colour it. */
const UNATTENDED = {
  CI: 'true',
  TERM: 'dumb',
  NO_COLOR: '1',
  LANG: 'C.UTF-8',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GIT_CONFIG_NOSYSTEM: '1',
  DEBIAN_FRONTEND: 'noninteractive',
};

const PATH_BEFORE = listAll(({ workspace }) => workspace?.pathBefore);
const PATH_AFTER = listAll(({ workspace }) => workspace?.pathAfter);

/** The whole environment of a command. None of it comes from the worker's own. */
export function commandEnvironment(
  user: UserEnvironment,
  folders: { home: string; cache: string; project: string },
): Record<string, string> {
  const { home, cache, project } = folders;
  const inProject = (folder: string) => join(project, folder);
  return {
    ...UNATTENDED,
    ...user.toolchain,
    HOME: home,
    PATH: [...PATH_BEFORE.map(inProject), user.path, ...PATH_AFTER.map(inProject)].join(':'),
    XDG_CACHE_HOME: cache,
    ...mergeAll(({ workspace }) => workspace?.variables?.(cache)),
  };
}

/** The files in a workspace's home folder. */
export const homeFiles = (user: UserEnvironment, cache: string): Record<string, string> => ({
  ...user.files,
  ...mergeAll(({ workspace }) => workspace?.homeFiles?.(cache)),
});

/** The links from a workspace's home folder into the build's cache. */
export const cacheLinks = (cache: string): Record<string, string> =>
  mergeAll(({ workspace }) => workspace?.cacheLinks?.(cache));

/** The public package registries, with all their subdomains. Every build may reach them. */
export const REGISTRY_HOSTS = listAll(({ registries }) => registries?.domains).flatMap((name) => [name, `*.${name}`]);

/** What the ecosystems' tools need from the sandbox itself. */
export const SANDBOX_NEEDS: Pick<SandboxSpec, 'etc' | 'proxyVariables'> = {
  etc: listAll(({ toolchain }) => toolchain?.etc),
  proxyVariables: (proxy) => mergeAll(({ registries }) => registries?.proxyVariables?.(proxy)),
};

/** A script that puts allowed files of the user's home, such as an .npmrc with its token, where tools look for them. */
export function homeLinks({ home }: UserEnvironment, allowed: string[]): string {
  const link = (path: string) =>
    `mkdir -p ~/${quote(dirname(relative(home, path)))} && ln -sfn ${quote(path)} ~/${quote(relative(home, path))}`;
  return allowed.flatMap((path) => (isWithin(home, path) ? `{ ${link(path)}; } 2>/dev/null; ` : [])).join('');
}
