import { dirname, join, relative } from 'node:path';
import type { UserEnvironment } from '../config/settings.js';
import { quote } from '../system/command.js';
import { isWithin } from '../system/files.js';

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
  npm_config_yes: 'true',
  npm_config_update_notifier: 'false',
  npm_config_fund: 'false',
  npm_config_audit: 'false',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  COREPACK_ENABLE_AUTO_PIN: '0',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  PYTHONDONTWRITEBYTECODE: '1',
};

/** The whole environment of a command. None of it comes from the worker's own. */
export function commandEnvironment(
  user: UserEnvironment,
  folders: { home: string; cache: string; project: string },
): Record<string, string> {
  const { home, cache, project } = folders;
  return {
    ...UNATTENDED,
    ...user.toolchain,
    HOME: home,
    PATH: [join(project, '.venv/bin'), user.path, join(project, 'node_modules/.bin')].join(':'),
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, 'npm'),
    // The cache is as young as the build, so what is in it needs no second look at the registry.
    npm_config_prefer_offline: 'true',

    pnpm_config_store_dir: join(cache, 'pnpm'),
    YARN_CACHE_FOLDER: join(cache, 'yarn'),
    GOMODCACHE: join(cache, 'go-modules'),
  };
}

/** The files in a workspace's home folder. */
export const homeFiles = (user: UserEnvironment, cache: string): Record<string, string> => ({
  ...user.files,
  // Before version 11, pnpm reads only npm's variables, and npm warns of one that it does not know.
  // The store is another mount, so each workspace gets copies, which are its own to change.
  '.config/pnpm/rc': `store-dir=${join(cache, 'pnpm')}\n`,
});

/** A script that puts allowed files of the user's home, such as an .npmrc with its token, where tools look for them. */
export function homeLinks({ home }: UserEnvironment, allowed: string[]): string {
  const link = (path: string) =>
    `mkdir -p ~/${quote(dirname(relative(home, path)))} && ln -sfn ${quote(path)} ~/${quote(relative(home, path))}`;
  return allowed.flatMap((path) => (isWithin(home, path) ? `{ ${link(path)}; } 2>/dev/null; ` : [])).join('');
}
