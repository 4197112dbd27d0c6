import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { UserEnvironment } from '../../core/config/settings.js';
import { listAll } from '../../core/ecosystems/index.js';
import { TOOLCHAIN_FOLDERS } from '../../core/ecosystems/toolchains.js';
import { foldersOf } from '../../core/system/find-program.js';
import { isLoopback } from '../../core/system/network.js';
import { type Environment, type Installation, pick } from '../../worker/installation.js';
import { PATH_SETTING, readRegistryFiles, withoutLogins } from './registry-files.js';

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
  const files = readRegistryFiles(installation);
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
