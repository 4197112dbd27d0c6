import { join } from 'node:path';
import { z } from 'zod';
import type { Commands, Ecosystem, ProjectFiles, ProvidedProgram, ReadFile } from '../ecosystem.js';
import { anyLine } from '../patterns.js';

const packageShape = z.looseObject({
  scripts: z.record(z.string(), z.string()).catch({}),
  packageManager: z.string().catch(''),
});

export function readPackage(text: string | null): z.output<typeof packageShape> {
  try {
    return packageShape.parse(JSON.parse((text ?? '').replace(/^\ufeff/, '')));
  } catch {
    return { scripts: {}, packageManager: '' };
  }
}

function dependenciesOf(manifest: ReturnType<typeof readPackage>): string[] {
  return ['dependencies', 'devDependencies', 'optionalDependencies'].flatMap((field) =>
    Object.keys(manifest[field] ?? {}),
  );
}

type Has = (name: string) => boolean;

interface PackageManager {
  name: string;
  locks: string[];
  /** Other files that show that a project uses it. */
  marks?: string[];
  install(isLocked: boolean, has: Has): string;
  /** The command that runs the project's `test` script. */
  test: string;
}

const npm: PackageManager = {
  name: 'npm',
  locks: ['package-lock.json', 'npm-shrinkwrap.json'],
  install: (isLocked) => (isLocked ? 'npm ci' : 'npm install --no-package-lock'),
  test: 'npm test',
};

const pnpm: PackageManager = {
  name: 'pnpm',
  locks: ['pnpm-lock.yaml'],
  marks: ['pnpm-workspace.yaml'],
  install: (isLocked) => `pnpm install ${isLocked ? '--frozen-lockfile' : '--no-frozen-lockfile'}`,
  test: 'pnpm test',
};

const yarn: PackageManager = {
  name: 'yarn',
  locks: ['yarn.lock'],
  install: (isLocked, has) =>
    has('.yarnrc.yml') ? 'yarn install --immutable' : `yarn install${isLocked ? ' --frozen-lockfile' : ''}`,
  test: 'yarn test',
};

const bun: PackageManager = {
  name: 'bun',
  locks: ['bun.lock', 'bun.lockb'],
  install: (isLocked) => `bun install ${isLocked ? '--frozen-lockfile' : '--no-save'}`,
  // `bun test` would start Bun's own test runner, whatever the script says.
  test: 'bun run test',
};

/** The first that a project shows signs of is used. Bun is last, since templates often leave its lock file beside another. */
const MANAGERS = [pnpm, yarn, npm, bun];
const NAMES = MANAGERS.map(({ name }) => name);
const LOCKS = MANAGERS.flatMap(({ locks }) => locks);

function chooseManager(declared: string, has: Has): PackageManager {
  const isDeclared = ({ name }: PackageManager) => declared.startsWith(`${name}@`);
  // Bun can write a yarn.lock too, so a project that declares Bun is believed whatever files it has.
  if (isDeclared(bun)) return bun;
  return MANAGERS.find((each) => isDeclared(each) || [...each.locks, ...(each.marks ?? [])].some(has)) ?? npm;
}

/** Whether the root's lock file counts for this project: the root is a workspace, and the project has no lock file. */
async function isWorkspaceMember({ names, root }: ProjectFiles): Promise<boolean> {
  // A shrinkwrap file is published with its package, so a member may have one.
  if (names.some((name) => LOCKS.includes(name) && name !== 'npm-shrinkwrap.json')) return false;
  return root.names.includes('pnpm-workspace.yaml') || Boolean(readPackage(await root.read('package.json')).workspaces);
}

async function detect(files: ProjectFiles): Promise<Commands | null> {
  const { names, root, read } = files;
  if (!names.includes('package.json')) return null;
  const manifest = readPackage(await read('package.json'));
  const { scripts } = manifest;
  const isMember = await isWorkspaceMember(files);
  const has = (name: string) => names.includes(name) || (isMember && root.names.includes(name));
  const manager = chooseManager(manifest.packageManager, has);
  const installs =
    dependenciesOf(manifest).length > 0 ||
    Boolean(manifest.workspaces || scripts.prepare || scripts.postinstall) ||
    has('pnpm-workspace.yaml') ||
    has('.yarnrc.yml');
  const checks = ['lint', 'typecheck', 'build', 'test']
    .filter((name) => scripts[name] && !scripts[name].includes('no test specified'))
    .map((name) => (name === 'test' ? manager.test : `${manager.name} run ${name}`));
  if (checks.length === 0 && names.includes('pnpm-workspace.yaml')) checks.push('pnpm --recursive test');
  return { setup: installs ? [manager.install(manager.locks.some(has), has)] : [], checks };
}

const NOT_ON_THE_WEB = ['react-native', 'expo', 'electron', 'ink'];

/** Any package manager's scripts run under npm, which comes with Node. */
async function devServer({ read }: ProjectFiles): Promise<string | false | null> {
  const manifest = readPackage(await read('package.json'));
  if (dependenciesOf(manifest).some((name) => NOT_ON_THE_WEB.includes(name))) return false;
  const script = ['dev', 'start', 'serve'].find((name) => manifest.scripts[name]);
  if (!script) return null;
  // Only `dev` can be counted on to serve the source, and not a build of it.
  return `${script !== 'dev' && manifest.scripts.build ? 'npm run build && ' : ''}npm run ${script}`;
}

async function calledScripts(commands: string[], read: ReadFile): Promise<string[]> {
  const { scripts } = readPackage(await read('package.json'));
  const reached = new Set(commands);
  for (const command of reached) {
    const words = command.split(/[\s;&|]+/);
    for (const [name, script] of Object.entries(scripts)) {
      if (words.includes(name) || words.includes(name.replace(/^(pre|post)/, ''))) reached.add(script);
    }
  }
  return [...reached];
}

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
      { file: 'yarn.lock', pattern: '__metadata:[[:space:]]+version: [4-6][[:space:]]', package: '@yarnpkg/cli-dist@3' },
      { file: 'yarn.lock', pattern: '__metadata:', package: '@yarnpkg/cli-dist@4' },
    ],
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
    detect,
    devServer,
    installedPackages: async (read) => dependenciesOf(readPackage(await read('package.json'))),
    scripts: { manifest: 'package.json', parse: (text) => readPackage(text).scripts },
    calledScripts,
  },
  output: {
    failingTests: [
      /^\s*[✖✕×] (?!failing tests:|\d+ problems?)(.+?)(?: \(?[\d.]+ ?m?s\)?)?$/, // node:test, Jest, Vitest
      /^\s*FAIL\s+(\S+(?: > .+)?)/, // Jest, Vitest
      /^\s*● (.+ › .+)$/, // Jest
      /^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$/, // Bun
      /^(\S+?)\(\d+,\d+\): (error TS\d+: .+)$/, // tsc
    ],
    couldNotRun: anyLine([
      /npm (error|ERR!) (Missing script:|code (ENOENT|ENOTFOUND|E40[13]|EBADENGINE|EBADDEVENGINES)$)/,
      /.*ERR_PNPM_(\w+ .*ENOENT|\w+ .*Command ".+" not found|(RECURSIVE_RUN_)?NO_SCRIPT|UNSUPPORTED_ENGINE|BAD_PM_VERSION)/,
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
      // The cache is as young as the build, so what is in it needs no second look at the registry.
      npm_config_prefer_offline: 'true',
      pnpm_config_store_dir: join(cache, 'pnpm'),
      // YARN_CACHE_FOLDER would override a cache that the project keeps in git.
      YARN_GLOBAL_FOLDER: join(cache, 'yarn-global'),
    }),
    // Before version 11, pnpm reads only npm's variables, and npm warns of one that it does not know.
    // The store is another mount, so each workspace gets copies, which are its own to change.
    homeFiles: (cache) => ({ '.config/pnpm/rc': `store-dir=${join(cache, 'pnpm')}\n` }),
    pathAfter: ['node_modules/.bin'],
  },
};
