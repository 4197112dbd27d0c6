import { join } from 'node:path';
import ini from 'ini';
import type { Ecosystem, ProvidedProgram } from '../ecosystem.js';
import { anyLine } from '../patterns.js';
import { JAVASCRIPT_RUNNERS } from '../results/javascript.js';
import { ci } from './node-ci.js';
import { calledScripts, dependenciesOf, detect, devServer, LOCKS, NAMES, readPackage } from './node-commands.js';
import { proof } from './node-proof.js';
import { pinnedNode } from './node-versions.js';

/** Unlike corepack, npm comes with every Node and follows the user's .npmrc. Bun's package needs its install script. */
const installer: ProvidedProgram['installer'] = {
  install: `npm_config_dangerously_allow_all_scripts=true npm install --prefix . --no-workspaces --ignore-scripts=false --loglevel=error "$package"`,
  run: 'exec "$folder/node_modules/.bin/$name" "$@"',
};

const pin = (name: string, from = name, major = '[0-9]+') => ({
  file: 'package.json',
  pattern: `"packageManager"[[:space:]]*:[[:space:]]*"${name}@(${major}[.][0-9A-Za-z.-]+)`,
  package: `${from}@$1`,
  isPin: true,
});

/** Unlike the others, Yarn 2 and later read no .npmrc. JSON is YAML too. */
const yarnMirror: NonNullable<ProvidedProgram['mirrorFiles']> = (variables, files): Record<string, string> => {
  const url =
    variables.npm_config_registry ?? variables.NPM_CONFIG_REGISTRY ?? ini.parse(files['.npmrc'] ?? '').registry;
  if (!URL.canParse(url)) return {};
  const { protocol, hostname } = new URL(url);
  const unsafeHttpWhitelist = protocol === 'http:' ? [hostname] : undefined;
  return { '.yarnrc.yml': JSON.stringify({ npmRegistryServer: url, unsafeHttpWhitelist }) };
};

/** A project that pins no version gets one that reads its lock file. */
const PROVIDED: ProvidedProgram[] = [
  {
    names: ['pnpm', 'pnpx'],
    package: 'pnpm@10',
    versions: [
      pin('pnpm'),
      { file: 'pnpm-lock.yaml', pattern: '^lockfileVersion: .?5', package: 'pnpm@7' },
      { file: 'pnpm-lock.yaml', pattern: '^lockfileVersion: .?6', package: 'pnpm@8' },
    ],
    installer,
  },
  {
    names: ['yarn'],
    package: 'yarn@1',
    versions: [
      pin('yarn', 'yarn', '1'),
      pin('yarn', '@yarnpkg/cli-dist'),
      {
        file: 'yarn.lock',
        pattern: '__metadata:[[:space:]]+version: [4-6][[:space:]]',
        package: '@yarnpkg/cli-dist@3',
      },
      { file: 'yarn.lock', pattern: '__metadata:', package: '@yarnpkg/cli-dist@4' },
    ],
    mirrorFiles: yarnMirror,
    installer,
  },
  { names: ['bun', 'bunx'], package: 'bun@1', versions: [pin('bun')], installer },
];

/** JavaScript and TypeScript, with npm, pnpm, Yarn or Bun. */
export const node: Ecosystem = {
  files: {
    manifests: ['package.json'],
    locks: Object.fromEntries(LOCKS.map((name) => [name, 'package.json'])),
    dependencies: /(^|\/)(package(-lock)?\.json|bun\.lockb)$/,
    tests: /(^|\/)(__tests__|__snapshots__)\//,
    checkConfig:
      /(^|\/)(tsconfig[^/]*\.json|biome\.jsonc?|\.npmrc|bunfig\.toml|\.(eslint|mocha|nyc|tap)(rc|ignore)[^/]*|(vitest|vite|jest|eslint|playwright)\.config\.\w+)$|(^|\/)node_modules\//,
    litter: ['node_modules/', '**/.yarn/install-state.gz'],
  },
  commands: {
    savableSetup: /^\W*(\w+=\S* )*(npm|npx|pnpm|yarn|bun|corepack)\b/,
    detect,
    devServer,
    installedPackages: async (read) => dependenciesOf(readPackage(await read('package.json'))),
    scripts: { manifest: 'package.json', parse: (text) => readPackage(text).scripts },
    calledScripts,
  },
  ci,
  output: {
    failingTests: [
      /^\s*[✖✕×] (?!failing tests:|\d+ problems?)(.+?)(?: \(?[\d.]+ ?m?s\)?)?$/, // node:test, Jest, Vitest
      /^\s*FAIL\s+(\S+(?: > .+)?)/, // Jest, Vitest
      /^\s*● (.+ › .+)$/, // Jest
      /^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$/, // Bun
      /^(\S+?)\(\d+,\d+\): (error TS\d+: .+)$/, // tsc
    ],
    notLoaded: /^(not ok \d+ -|✖) \S+\.[cm]?[jt]s( \([\d.]+ms\))?$/, // node:test
    couldNotRun: anyLine([
      // A package is missing. A path would be a file of the project's own.
      /(# )?Error( \[ERR_MODULE_NOT_FOUND\])?: Cannot find (module|package) '(@[\w.-]+\/)?\w[\w.-]*'/,
      /(# |<ref \*1> )*Error: spawn(Sync)? [\w.-]+ ENOENT$/,
      /npm (error|ERR!) (Missing script:|code (ENOENT|ENOTFOUND|E40[134]|ETARGET|ERESOLVE|EBADENGINE|EBADDEVENGINES)$)/,
      /.*ERR_PNPM_(\w+ .*ENOENT|\w+ .*Command ".+" not found|(RECURSIVE_RUN_)?NO_SCRIPT|FETCH_\d+|NO_MATCHING_VERSION|UNSUPPORTED_ENGINE|BAD_PM_VERSION)/,
      /.*This version of pnpm requires at least Node/,
      /.*: (command )?not found\n.*ELIFECYCLE/, // pnpm, whose own exit code is then 1
      /error (Command ".+" not found|Command failed with exit code 12[67]|.*The engine "node" is incompatible)/, // Yarn 1
      /Usage Error: (Couldn't find (a script|the node_modules state file)|The project in .+ doesn't seem to have been installed)/,
      /error: Script not found /, // Bun
      /\S*node: bad option: /,
      /.*browserType\.launch: Executable doesn't exist/, // Playwright
    ]),
  },
  registries: {
    clients: NAMES,
    domains: ['npmjs.org', 'yarnpkg.com', 'jsr.io'],
    variables: [
      'p?npm_config_(registry|disturl)',
      'P?NPM_CONFIG_(REGISTRY|DISTURL)',
      'COREPACK_NPM_REGISTRY',
      'YARN_(REGISTRY|NPM_REGISTRY_SERVER)',
      'BUN_CONFIG_REGISTRY',
    ],
    settingsFiles: [
      {
        path: '.npmrc',
        sources: ({ env, home }) => [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, join(home, '.npmrc')],
        format: 'ini',
        keys: /^((@[^:]+:)?registry|cafile|strict-ssl|nodedir|disturl|ignore-scripts|legacy-peer-deps|omit-lockfile-registry-resolved|fetch-[\w-]+)$/,
        certificateKey: 'cafile',
        folderKey: 'nodedir',
      },
      {
        path: '.yarnrc',
        sources: ({ home }) => [join(home, '.yarnrc')],
        format: 'words',
        keys: /^((@[^:]+:)?registry|cafile|strict-ssl|network-timeout)$/,
        certificateKey: 'cafile',
      },
      {
        path: '.yarnrc.yml',
        sources: ({ home }) => [join(home, '.yarnrc.yml')],
        format: 'yaml',
        keys: /^(npmRegistryServer|(httpsC|c)aFilePath|enableStrictSsl|unsafeHttpWhitelist|httpTimeout)$/,
        certificateKey: '(?:httpsC|c)aFilePath',
      },
      {
        path: '.bunfig.toml',
        sources: ({ home, config }) => [join(config, '.bunfig.toml'), join(home, '.bunfig.toml')],
        format: 'toml',
        keys: /^(registry|url|@.+|cafile)$/,
        certificateKey: 'cafile',
      },
    ],
    // These are for Yarn 2 and later, and for Node's own fetch.
    proxyVariables: (proxy) => ({ YARN_HTTP_PROXY: proxy, YARN_HTTPS_PROXY: proxy, NODE_USE_ENV_PROXY: '1' }),
  },
  toolchain: {
    programs: ['node', 'corepack', ...NAMES],
    versionManagers: { NVM_DIR: '.nvm', FNM_DIR: '.local/share/fnm', VOLTA_HOME: '.volta' },
    provided: PROVIDED,
    pinned: pinnedNode,
    variables: [
      'NODE_(EXTRA_CA_CERTS|USE_SYSTEM_CA)',
      'p?npm_config_(cafile|strict_ssl|nodedir)',
      'P?NPM_CONFIG_(CAFILE|STRICT_SSL|NODEDIR)',
      'COREPACK_(INTEGRITY_KEYS|DEFAULT_TO_LATEST|ENABLE_(STRICT|PROJECT_SPEC|UNSAFE_CUSTOM_URLS))',
      'YARN_((HTTPS_)?CA_FILE_PATH|ENABLE_STRICT_SSL|UNSAFE_HTTP_WHITELIST|HTTP_TIMEOUT)',
    ],
    ownVariablePrefix: 'npm_',
  },
  workspace: {
    // Bun and Yarn 1 need no variable here, since they keep their downloads under XDG_CACHE_HOME.
    variables: (cache) => ({
      npm_config_yes: 'true',
      npm_config_update_notifier: 'false',
      npm_config_fund: 'false',
      npm_config_audit: 'false',
      COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
      COREPACK_ENABLE_AUTO_PIN: '0',
      npm_config_cache: join(cache, 'npm'),
      pnpm_config_store_dir: join(cache, 'pnpm'),
      // YARN_CACHE_FOLDER would override a cache that the project keeps in git.
      YARN_GLOBAL_FOLDER: join(cache, 'yarn-global'),
    }),
    // Before version 11, pnpm reads only npm's variables, and npm warns of one that it does not know.
    // The store is another mount, so each workspace gets copies, which are its own to change.
    homeFiles: (cache) => ({ '.config/pnpm/rc': `store-dir=${join(cache, 'pnpm')}\n` }),
    pathAfter: ['node_modules/.bin'],
  },
  testRunners: JAVASCRIPT_RUNNERS,
  proof,
};
