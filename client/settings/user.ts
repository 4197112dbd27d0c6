import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import ini from 'ini';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import type { UserEnvironment } from '../../core/config/settings.js';
import type { SettingsFile } from '../../core/ecosystems/ecosystem.js';
import { listAll, mergeAll } from '../../core/ecosystems/index.js';
import { TOOLCHAIN_FOLDERS } from '../../core/ecosystems/toolchains.js';
import { readIfPresent } from '../../core/system/files.js';
import { foldersOf } from '../../core/system/find-program.js';
import { isLoopback } from '../../core/system/network.js';
import { type Environment, type Installation, pick } from '../../worker/installation.js';
import { partOfXml } from './xml.js';

const oneOf = (names: string[]) => new RegExp(`^(${names.join('|')})$`);

const REGISTRY_VARIABLES = oneOf(listAll(({ registries }) => registries?.variables));
const TOOLCHAIN_VARIABLES = oneOf([
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'TZ'],
  ...listAll(({ toolchain }) => toolchain?.variables),
]);
/** A failed check never suggests allowing a variable whose name starts with one of these. */
const OWN_PREFIXES = [
  ...['NIGHTYARD_', 'OPENAI_', 'ANTHROPIC_', 'TEMPORAL_', 'XDG_', 'LC_'],
  ...listAll(({ toolchain }) => toolchain?.ownVariablePrefix),
];
const GIT_VARIABLES =
  /^(PATH|XDG_(CONFIG_HOME|RUNTIME_DIR)|SSH_AUTH_SOCK|GNUPGHOME|DBUS_SESSION_BUS_ADDRESS|GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSH|SSH_COMMAND|SSL_CAINFO)|SSL_CERT_(FILE|DIR)|(https?|no)_proxy|(HTTPS?|NO)_PROXY)$/;

const URL_WITH_LOGIN = /(https?:\/\/)[^/\s]+@/gi;
const withoutLogins = (text: string) => text.replace(URL_WITH_LOGIN, '$1');

const isTable = (value: unknown): value is object => typeof value === 'object' && !!value && !Array.isArray(value);

/** Keeps only the settings that are known to hold no credential. */
function onlyKeys(settings: object, wanted: RegExp): Record<string, unknown> {
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    if (Array.isArray(value) && value.some(isTable))
      return wanted.test(key) ? [[key, value.filter(isTable).map((table) => onlyKeys(table, wanted))]] : [];
    if (!isTable(value)) return wanted.test(key) ? [[key, value]] : [];
    const inner = onlyKeys(value, wanted);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}

const GIT_SETTINGS: SettingsFile = {
  path: '.gitconfig',
  sources: ({ env, home, config }) => [env.GIT_CONFIG_GLOBAL, join(home, '.gitconfig'), join(config, 'git/config')],
  format: 'ini',
  keys: /^defaultBranch$/i,
};

const SETTINGS_FILES = [GIT_SETTINGS, ...listAll(({ registries }) => registries?.settingsFiles)];
const PATH_KEYS = SETTINGS_FILES.flatMap(({ certificateKey, folderKey }) => [
  certificateKey ?? [],
  folderKey ?? [],
]).flat();
const PATH_SETTING = new RegExp(`^ *<?(?:${PATH_KEYS.join('|')})[ =:[>]+"?((?:file://)?/[^"<\\n]+)`, 'gm');

function partOfToml(text: string, choose: (settings: Record<string, unknown>) => Record<string, unknown>): string {
  try {
    return stringifyToml(choose(parseToml(text)));
  } catch {
    // The program that owns the file will report that it is broken.
    return '';
  }
}

function filterYaml(text: string, keys: RegExp): string {
  // Loaded late, since every command of the CLI comes here and few users have such a file.
  const yaml: typeof import('yaml') = createRequire(import.meta.url)('yaml');
  try {
    const kept = onlyKeys(yaml.parse(text, { logLevel: 'error' }), keys);
    return Object.keys(kept).length > 0 ? yaml.stringify(kept) : '';
  } catch {
    return '';
  }
}

const filterLines = (key: RegExp) => (text: string, keys: RegExp) =>
  text
    .split('\n')
    .filter((line) => keys.test(key.exec(line)?.[1] ?? ''))
    .join('\n');

/** For each format, a file's text with only the wanted keys. */
const FILTERS: Record<SettingsFile['format'], (text: string, keys: RegExp) => string> = {
  // In pip's files a list goes on over indented lines that are each a URL or a path.
  ini: (text, keys) => ini.stringify(onlyKeys(ini.parse(text.replace(/\r?\n[ \t]+(?=\w+:\/\/|\/\w)/g, ' ')), keys)),
  toml: (text, keys) => partOfToml(text, (settings) => onlyKeys(settings, keys)),
  yaml: (text, keys) => text && filterYaml(text, keys),
  xml: partOfXml,
  env: filterLines(/^([\w.]+) *=/),
  words: filterLines(/^"?([^\s"]+)"? /),
};

function registryFiles({ userHome, env }: Installation): Record<string, string> {
  const first = (...paths: (string | undefined)[]) =>
    paths.map((path) => path && readIfPresent(path)).find(Boolean) ?? '';
  const config = env.XDG_CONFIG_HOME || join(userHome, '.config');
  const folders = { env, home: userHome, config };
  const copies = SETTINGS_FILES.map(
    ({ path, sources, format, keys }) => [path, FILTERS[format](first(...sources(folders)), keys)] as const,
  );
  const files = {
    ...Object.fromEntries(copies),
    ...mergeAll(({ registries }) => registries?.rewrittenFiles?.(folders)),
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

/** The variables that are lists of options, each with only the options that hold no secret. */
function harmlessOptions(env: Environment): Record<string, string> {
  const entries = listAll(({ toolchain }) => Object.entries(toolchain?.options ?? {}));
  return Object.fromEntries(
    entries.flatMap(([name, harmless]) => {
      const kept = (env[name] ?? '').split(/\s+/).filter((option) => harmless.test(option));
      return kept.length > 0 ? [[name, kept.join(' ')]] : [];
    }),
  );
}

/** What builds need of the user's shell, with every credential left out. */
export function userEnvironment(installation: Installation): UserEnvironment {
  const { env, userHome: home } = installation;
  const managers = Object.entries(TOOLCHAIN_FOLDERS).map(
    ([name, usual]) => [name, env[name] || join(home, usual)] as const,
  );
  const registries = Object.fromEntries(
    Object.entries(pick(env, REGISTRY_VARIABLES)).map(([name, value]) => [name, withoutLogins(value)]),
  );
  const files = registryFiles(installation);
  const configured = [...Object.values(registries), ...Object.values(files)].join('\n');
  // An empty value can be a setting too: an empty COREPACK_INTEGRITY_KEYS is how a mirror without signatures is used.
  const harmless = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && TOOLCHAIN_VARIABLES.test(name) ? [[name, withoutLogins(value)] as const] : [],
  );
  const options = harmlessOptions(env);
  const paths = [
    ...configured.matchAll(PATH_SETTING),
    ...Object.values(options)
      .join(' ')
      .matchAll(/=(\/\S+)/g),
  ];
  const toolchain = {
    ...Object.fromEntries(managers.filter(([, path]) => existsSync(path))),
    ...Object.fromEntries(harmless),
    ...options,
    ...registries,
  };
  const gitVariables = Object.entries(pick(env, GIT_VARIABLES)).filter(([, value]) => value === withoutLogins(value));
  const hosts = [...configured.matchAll(/https?:\/\/([\w.-]+(?::\d+)?)/g)].map((match) => match[1] ?? '');
  return {
    ...(installation.databaseUrl && { host: installation.hostId }),
    home,
    path: foldersOf(env.PATH).join(':'),
    toolchain,
    files,
    certificates: paths.map((match) => match[1] ?? ''),
    registries: [...new Set(hosts)],
    git: { ...Object.fromEntries(gitVariables), HOME: home },
    variableNames: Object.keys(env).filter(
      (name) => !(name in toolchain) && !OWN_PREFIXES.some((prefix) => name.startsWith(prefix)),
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

/** The environment in which Nightyard runs git for the user, with the user's credentials. */
export const gitEnvironment = (installation: Installation, user = userEnvironment(installation)) => ({
  ...user.git,
  ...gitCredentials(installation.env),
});
