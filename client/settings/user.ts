import { existsSync } from 'node:fs';
import { join } from 'node:path';
import ini from 'ini';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import type { UserEnvironment } from '../../core/config/settings.js';
import { MANAGERS } from '../../core/ecosystems/toolchains.js';
import { readIfPresent } from '../../core/system/files.js';
import { isLoopback } from '../../core/system/network.js';
import { foldersOf } from '../../core/system/processes.js';
import { type Environment, type Installation, pick } from '../../worker/installation.js';

const REGISTRY_VARIABLES =
  /^(npm_config_registry|NPM_CONFIG_REGISTRY|(COREPACK_NPM|YARN)_REGISTRY|YARN_NPM_REGISTRY_SERVER|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL)|GOPROXY)$/;
const TOOLCHAIN_VARIABLES =
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|CARGO_HTTP_CAINFO|GIT_SSL_CAINFO|GO(ROOT|FLAGS|PRIVATE|NOSUMDB|SUMDB|TOOLCHAIN)|JAVA_HOME|PYENV_VERSION|RUSTUP_TOOLCHAIN|COREPACK_INTEGRITY_KEYS|TZ)$/;
const GIT_VARIABLES =
  /^(PATH|XDG_(CONFIG_HOME|RUNTIME_DIR)|SSH_AUTH_SOCK|GNUPGHOME|DBUS_SESSION_BUS_ADDRESS|GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSH|SSH_COMMAND|SSL_CAINFO)|SSL_CERT_(FILE|DIR)|(https?|no)_proxy|(HTTPS?|NO)_PROXY)$/;

const URL_WITH_LOGIN = /(https?:\/\/)[^/\s@]+@/g;
const withoutLogins = (text: string) => text.replace(URL_WITH_LOGIN, '$1');

/** Keeps only the settings that are known to hold no credential. */
function keep(settings: object, wanted: RegExp): Record<string, unknown> {
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      return wanted.test(key) ? [[key, value]] : [];
    const inner = keep(value, wanted);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}

const NPM_KEYS =
  /^((@[^:]+:)?registry|cafile|strict-ssl|ignore-scripts|legacy-peer-deps|omit-lockfile-registry-resolved)$/;
const PIP_KEYS = /^((extra-)?index-url|trusted-host|cert)$/;
const CARGO_KEYS = /^(replace-with|registry|index|protocol|default|cainfo)$/;

function partOfToml(text: string, choose: (settings: Record<string, unknown>) => Record<string, unknown>): string {
  try {
    return stringifyToml(choose(parseToml(text)));
  } catch {
    // Its own program will tell the user of a broken file.
    return '';
  }
}

function registryFiles({ userHome, env }: Installation): Record<string, string> {
  const first = (...paths: (string | undefined)[]) =>
    paths.map((path) => path && readIfPresent(path)).find(Boolean) ?? '';
  const config = env.XDG_CONFIG_HOME || join(userHome, '.config');
  const npmrc = first(env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, join(userHome, '.npmrc'));
  const pip = first(
    env.PIP_CONFIG_FILE,
    join(config, 'pip/pip.conf'),
    join(userHome, '.pip/pip.conf'),
    '/etc/pip.conf',
  );
  const cargo = first(join(env.CARGO_HOME || join(userHome, '.cargo'), 'config.toml'));
  const files = {
    '.npmrc': ini.stringify(keep(ini.parse(npmrc), NPM_KEYS)),
    '.config/pip/pip.conf': ini.stringify(keep(ini.parse(pip), PIP_KEYS)),
    '.config/go/env': first(join(config, 'go/env'))
      .split('\n')
      .filter((line) => /^GO(PROXY|PRIVATE|NOSUMDB|SUMDB)=/.test(line))
      .join('\n'),
    '.cargo/config.toml': partOfToml(cargo, (settings) => keep(settings, CARGO_KEYS)),
    // Without these, the shims of asdf and mise do not know which version to run.
    '.tool-versions': first(join(userHome, '.tool-versions')),
    '.config/mise/config.toml': partOfToml(first(join(config, 'mise/config.toml')), ({ tools }) =>
      tools ? { tools } : {},
    ),
  };
  return Object.fromEntries(
    Object.entries(files).flatMap(([path, text]) => (text.trim() ? [[path, withoutLogins(text)]] : [])),
  );
}

/** What builds need of the user's shell, with every credential left out. */
export function userEnvironment(installation: Installation): UserEnvironment {
  const { env, userHome: home } = installation;
  const managers = Object.entries({ ...MANAGERS, PYTHONUSERBASE: '.local' }).map(
    ([name, usual]) => [name, env[name] || join(home, usual)] as const,
  );
  const registries = Object.fromEntries(
    Object.entries(pick(env, REGISTRY_VARIABLES)).map(([name, value]) => [name, withoutLogins(value)]),
  );
  const files = registryFiles(installation);
  const configured = [...Object.values(registries), ...Object.values(files)].join('\n');
  const toolchain = {
    ...Object.fromEntries(managers.filter(([, path]) => existsSync(path))),
    ...pick(env, TOOLCHAIN_VARIABLES),
    ...registries,
  };
  const hosts = [...configured.matchAll(/https?:\/\/([\w.-]+(?::\d+)?)/g)].map((match) => match[1] ?? '');
  return {
    ...(installation.databaseUrl && { host: installation.hostId }),
    home,
    path: foldersOf(env.PATH).join(':'),
    toolchain,
    files,
    certificates: [...configured.matchAll(/^(?:cafile|cert|cainfo) ?= ?"?(\/[^"\n]+)/gm)].map(
      (match) => match[1] ?? '',
    ),
    registries: [...new Set(hosts)],
    git: {
      ...Object.fromEntries(
        Object.entries(pick(env, GIT_VARIABLES)).filter(([, value]) => value === withoutLogins(value)),
      ),
      HOME: home,
    },
    variableNames: Object.keys(env).filter(
      (name) => !(name in toolchain) && !/^(NIGHTYARD|OPENAI|ANTHROPIC|TEMPORAL|XDG|LC|npm)_/.test(name),
    ),
  };
}

/** The ports of registries that the user runs on this machine. */
export const localRegistryPorts = ({ registries }: UserEnvironment): number[] =>
  registries.flatMap((host) => {
    const [name = '', port] = host.split(':');
    return isLoopback(name) && Number(port) >= 1024 ? Number(port) : [];
  });

/** What the user's git may log in with. It goes with the secrets, never in the ledger. */
export function gitCredentials(env: Environment, earlier: Record<string, string> = {}): Record<string, string> {
  const proxies = Object.entries(pick(env, /^https?_proxy$/i)).filter(([, url]) => url !== withoutLogins(url));
  return {
    ...earlier,
    ...Object.fromEntries(proxies),
    ...pick(env, /^((GH|GITHUB|GITLAB)_TOKEN|GIT_ASKPASS|GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+))$/),
  };
}
