import picomatch from 'picomatch/posix.js';
import { z } from 'zod';
import type { Commands, ProjectFiles, ReadFile } from '../ecosystem.js';

// How a JavaScript project is set up, checked and served, according to its package.json.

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

export function dependenciesOf(manifest: ReturnType<typeof readPackage>): string[] {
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
  install(isLocked: boolean): string;
  /** The command that runs the project's `test` script. */
  test: string;
  /** The command that runs a script in each member of a workspace that has it. */
  inMembers(script: string): string;
}

const npm: PackageManager = {
  name: 'npm',
  locks: ['package-lock.json', 'npm-shrinkwrap.json'],
  install: (isLocked) => (isLocked ? 'npm ci' : 'npm install --no-package-lock'),
  test: 'npm test',
  inMembers: (script) => `npm run ${script} --workspaces --if-present`,
};

const pnpm: PackageManager = {
  name: 'pnpm',
  locks: ['pnpm-lock.yaml'],
  marks: ['pnpm-workspace.yaml'],
  install: (isLocked) => `pnpm install ${isLocked ? '--frozen-lockfile' : '--no-frozen-lockfile'}`,
  test: 'pnpm test',
  inMembers: (script) => `pnpm --recursive run ${script}`,
};

const yarn: PackageManager = {
  name: 'yarn',
  locks: ['yarn.lock'],
  marks: ['.yarnrc.yml'],
  install: (isLocked) => `yarn install ${isLocked ? '--frozen-lockfile' : '--no-lockfile'}`,
  test: 'yarn test',
  // Yarn 1's own command fails at the first member that lacks the script.
  inMembers: npm.inMembers,
};

/** Yarn 2 and later. */
const berry: PackageManager = {
  ...yarn,
  install: (isLocked) => `yarn install ${isLocked ? '--immutable' : '--no-immutable'}`,
  inMembers: (script) => `yarn workspaces foreach --all --topological-dev run ${script}`,
};

const bun: PackageManager = {
  name: 'bun',
  locks: ['bun.lock', 'bun.lockb'],
  install: (isLocked) => `bun install ${isLocked ? '--frozen-lockfile' : '--no-save'}`,
  // `bun test` would start Bun's own test runner, whatever the script says.
  test: 'bun run test',
  inMembers: (script) => `bun run --filter '*' ${script}`,
};

/** The first that a project shows signs of is used. Bun is last, since templates often leave its lock file beside another. */
const MANAGERS = [pnpm, yarn, npm, bun];
export const NAMES = MANAGERS.map(({ name }) => name);
export const LOCKS = MANAGERS.flatMap(({ locks }) => locks);

function chooseManager(declared: string, has: Has): PackageManager {
  const isDeclared = ({ name }: PackageManager) => declared.startsWith(`${name}@`);
  const isMarked = ({ locks, marks = [] }: PackageManager) => [...locks, ...marks].some(has);
  const manager = MANAGERS.find(isDeclared) ?? MANAGERS.find(isMarked) ?? npm;
  const isBerry = isDeclared(yarn) ? !declared.startsWith('yarn@1.') : has('.yarnrc.yml');
  return manager === yarn && isBerry ? berry : manager;
}

const globs = z.array(z.string());
const workspacesShape = z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]);

/** A test of whether a folder, from this one, is a member of its workspace. It is null if this is no workspace. */
async function readWorkspace({ names, read }: Pick<ProjectFiles, 'names' | 'read'>): Promise<Has | null> {
  let listed = readPackage(await read('package.json')).workspaces;
  if (names.includes('pnpm-workspace.yaml')) {
    const { isSeq, parseDocument } = await import('yaml');
    const packages = parseDocument((await read('pnpm-workspace.yaml')) ?? '').get('packages');
    listed = isSeq(packages) ? packages.toJSON() : [];
  }
  const patterns = workspacesShape.parse(listed).map((glob) => glob.replace(/^(!?)\.\/|\/+$/g, '$1'));
  const wanted = patterns.filter((glob) => glob && !glob.startsWith('!'));
  const ignore = patterns.flatMap((glob) => /^!(.+)/.exec(glob)?.[1] ?? []);
  return wanted.length > 0 ? picomatch(wanted, { ignore }) : null;
}

/** Whether the root's lock file counts for this project: it is in the root's workspace, and has no lock file. */
async function isWorkspaceMember({ names, root }: ProjectFiles): Promise<boolean> {
  // A shrinkwrap file is published with its package, so a member may have one.
  if (!root.prefix || names.some((name) => LOCKS.includes(name) && name !== 'npm-shrinkwrap.json')) return false;
  return (await readWorkspace(root))?.(root.prefix.slice(0, -1)) ?? false;
}

const LINTERS = ['lint', 'typecheck', 'type-check'];
const CHECKS = [...LINTERS, 'build', 'test'];

const checksOf = ({ scripts }: ReturnType<typeof readPackage>) =>
  CHECKS.filter((name) => scripts[name] && !scripts[name].includes('no test specified'));

/** The checks that any member of the project's workspace has. */
async function checksOfMembers(files: ProjectFiles): Promise<string[]> {
  const isMember = await readWorkspace(files);
  if (!isMember) return [];
  const manifests = (await files.list('')).filter((path) => isMember(/^(.+)\/package\.json$/.exec(path)?.[1] ?? '.'));
  const found: string[] = [];
  // Each read starts git, and a large workspace has hundreds of members.
  for (const path of manifests.slice(0, 40)) found.push(...checksOf(readPackage(await files.read(path))));
  return found;
}

export async function detect(files: ProjectFiles): Promise<Commands | null> {
  const { names, root, read } = files;
  if (!names.includes('package.json')) return null;
  const manifest = readPackage(await read('package.json'));
  const { scripts } = manifest;
  const isMember = await isWorkspaceMember(files);
  const has = (name: string) => names.includes(name) || (isMember && root.names.includes(name));
  const declared = isMember ? readPackage(await root.read('package.json')).packageManager : '';
  const manager = chooseManager(manifest.packageManager || declared, has);
  const installs =
    dependenciesOf(manifest).length > 0 ||
    Boolean(manifest.workspaces || scripts.prepare || scripts.postinstall) ||
    has('pnpm-workspace.yaml') ||
    isMember ||
    manager === berry;

  // A root that has a test script is trusted to reach its members.
  const own = checksOf(manifest);
  const members = own.includes('test') ? [] : await checksOfMembers(files);
  const commandOf = (name: string) => {
    if (own.includes(name)) return name === 'test' ? manager.test : `${manager.name} run ${name}`;
    return members.includes(name) ? manager.inMembers(name) : [];
  };
  return {
    setup: installs ? [manager.install(manager.locks.some(has))] : [],
    checks: CHECKS.flatMap(commandOf),
    optional: LINTERS.flatMap(commandOf),
  };
}

const NOT_ON_THE_WEB = ['react-native', 'expo', 'electron', 'ink'];

/** Any package manager's scripts run under npm, which comes with Node. */
export async function devServer({ read }: ProjectFiles): Promise<string | false | null> {
  const manifest = readPackage(await read('package.json'));
  if (dependenciesOf(manifest).some((name) => NOT_ON_THE_WEB.includes(name))) return false;
  const script = ['dev', 'start', 'serve'].find((name) => manifest.scripts[name]);
  if (!script) return null;
  // Only `dev` can be counted on to serve the source, and not a build of it.
  return `${script !== 'dev' && manifest.scripts.build ? 'npm run build && ' : ''}npm run ${script}`;
}

export async function calledScripts(commands: string[], read: ReadFile): Promise<string[]> {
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
