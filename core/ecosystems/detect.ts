import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { quote } from '../system/command.js';

/** A project's files at some commit. Paths are from the project's folder. */
export interface ProjectFiles {
  /** The names in the project's folder. */
  names: string[];
  /** The names at the repository's root, where a monorepo keeps its lock file. */
  rootNames: string[];
  /** The root declares a workspace of Node packages. */
  inWorkspace: boolean;
  read(path: string): Promise<string | null>;
  list(folder: string): Promise<string[]>;
}

export interface Commands {
  setup: string[];
  checks: string[];
}

const NONE: Commands = { setup: [], checks: [] };

/** Files that mark a folder as a project of its own. */
export const MANIFESTS = [
  'package.json',
  'pyproject.toml',
  'setup.py',
  'requirements.txt',
  'go.mod',
  'Cargo.toml',
  'Makefile',
];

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

async function node({ names, rootNames, inWorkspace, read }: ProjectFiles): Promise<Commands> {
  if (!names.includes('package.json')) return NONE;
  const manifest = readPackage(await read('package.json'));
  const { scripts, packageManager } = manifest;
  // The root's lock file counts only for a member of its workspace that has none of its own.
  const isMember = inWorkspace && !names.some((name) => /^(package-lock\.json|yarn\.lock|pnpm-lock\.yaml)$/.test(name));
  const has = (name: string) => names.includes(name) || (isMember && rootNames.includes(name));
  const uses = (manager: string, ...files: string[]) => packageManager.startsWith(`${manager}@`) || files.some(has);
  const manager = uses('pnpm', 'pnpm-lock.yaml', 'pnpm-workspace.yaml')
    ? 'pnpm'
    : uses('yarn', 'yarn.lock')
      ? 'yarn'
      : 'npm';
  const install = {
    npm: has('package-lock.json') || has('npm-shrinkwrap.json') ? 'npm ci' : 'npm install --no-package-lock',
    pnpm: has('pnpm-lock.yaml') ? 'pnpm install --frozen-lockfile' : 'pnpm install --no-frozen-lockfile',
    yarn: has('.yarnrc.yml')
      ? 'yarn install --immutable'
      : has('yarn.lock')
        ? 'yarn install --frozen-lockfile'
        : 'yarn install',
  }[manager];
  const installs =
    dependenciesOf(manifest).length > 0 ||
    Boolean(manifest.workspaces || scripts.prepare || scripts.postinstall) ||
    has('pnpm-workspace.yaml') ||
    has('.yarnrc.yml');
  const present = ['lint', 'typecheck', 'build', 'test'].filter(
    (name) => scripts[name] && !scripts[name].includes('no test specified'),
  );
  const checks = present.map((name) => (name === 'test' ? `${manager} test` : `${manager} run ${name}`));
  if (checks.length === 0 && names.includes('pnpm-workspace.yaml')) checks.push('pnpm --recursive test');
  return { setup: installs ? [install] : [], checks };
}

const pyprojectShape = z.object({
  project: z.object({ 'optional-dependencies': z.record(z.string(), z.unknown()).catch({}) }).optional(),
  tool: z.record(z.string(), z.unknown()).catch({}),
  'dependency-groups': z.record(z.string(), z.array(z.unknown())).optional(),
});

function readPyproject(text: string | null): z.output<typeof pyprojectShape> {
  try {
    return pyprojectShape.parse(parseToml(text ?? ''));
  } catch {
    return { tool: {} };
  }
}

async function pythonTests({ names, read, list }: ProjectFiles, configured: boolean): Promise<string | null> {
  const isTest = (name: string) => /(^|\/)(test_?[^/]*|[^/]*_test)\.py$/.test(name);
  const pytest = 'python3 -m pytest';
  if (configured) return pytest;
  for (const folder of ['tests', 'test', '']) {
    const files = folder === '' ? names : names.includes(folder) ? await list(folder) : [];
    const sample = files.find(isTest);
    if (!sample) continue;
    const source = (await read(`${folder || '.'}/${sample}`)) ?? '';
    if (!/\bTestCase\b/.test(source) || /\bpytest\b/.test(source)) return pytest;
    return `python3 -m unittest discover${folder && !files.includes('__init__.py') ? ` -s ${folder}` : ''}`;
  }
  return null;
}

const isForTests = (group: string) => /^(tests?|testing|dev)$/.test(group);

async function python(files: ProjectFiles): Promise<Commands> {
  const { names, read } = files;
  const has = (name: string) => names.includes(name);
  const {
    project,
    tool,
    'dependency-groups': groups = {},
  } = readPyproject(has('pyproject.toml') ? await read('pyproject.toml') : null);
  const test = await pythonTests(files, 'pytest' in tool || has('pytest.ini') || has('conftest.py'));
  const lint = 'ruff' in tool || has('ruff.toml') || has('.ruff.toml');
  const checks = [...(lint ? ['ruff check .'] : []), ...(test ? [test] : [])];
  if (has('uv.lock')) return { setup: ['uv sync --locked --all-extras'], checks };
  if (has('poetry.lock')) return { setup: ['POETRY_VIRTUALENVS_IN_PROJECT=true poetry install'], checks };

  const extras = Object.keys(project?.['optional-dependencies'] ?? {}).filter(isForTests);
  const grouped = Object.entries(groups).flatMap(([name, items]) =>
    isForTests(name) ? items.filter((item) => typeof item === 'string') : [],
  );
  const wanted = [
    ...grouped.map(quote),
    ...names.filter((name) => /^requirements([-_](dev|tests?))?\.txt$/.test(name)).map((name) => `-r ${name}`),
    ...(project || has('setup.py') ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
  ];
  const tools = [...(test?.endsWith('pytest') ? ['pytest'] : []), ...(lint ? ['ruff'] : [])];
  if (wanted.length + tools.length === 0) return { setup: [], checks };
  const install = `python3 -m venv --system-site-packages .venv && .venv/bin/pip install --quiet ${[...wanted, ...tools].join(' ')}`;
  return {
    setup: [wanted.length > 0 || lint ? install : `{ python3 -c 'import pytest' 2>/dev/null || { ${install}; }; }`],
    checks,
  };
}

/** Workspaces share unpacked modules, so setup makes sure that no agent has patched one. */
const go = async ({ names }: ProjectFiles): Promise<Commands> =>
  names.includes('go.mod')
    ? { setup: ['go mod download && go mod verify'], checks: ['go vet ./...', 'go test ./...'] }
    : NONE;

const rust = async ({ names }: ProjectFiles): Promise<Commands> =>
  names.includes('Cargo.toml') ? { setup: ['cargo fetch'], checks: ['cargo test --workspace --no-fail-fast'] } : NONE;

async function make({ names, read }: ProjectFiles): Promise<string[]> {
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => names.includes(name));
  const text = makefile ? ((await read(makefile)) ?? '') : '';
  const has = (target: string) => new RegExp(`^([\\w-]+ +)*${target}( +[\\w-]+)* *:(?!=)`, 'm').test(text);
  return ['lint', 'build', has('test') ? 'test' : 'check'].filter(has).map((target) => `make ${target}`);
}

/** The setup and checks that a project's files call for. A Makefile counts where no language's own tools do. */
export async function detectCommands(files: ProjectFiles): Promise<Commands> {
  const found = await Promise.all([node, python, go, rust].map((detect) => detect(files)));
  const checks = found.flatMap((commands) => commands.checks);
  return { setup: found.flatMap((commands) => commands.setup), checks: checks.length > 0 ? checks : await make(files) };
}

const NOT_ON_THE_WEB = ['react-native', 'expo', 'electron', 'ink'];

/** Any package manager's scripts run under npm, which comes with Node. */
export async function detectDevServer({ names, read }: ProjectFiles): Promise<string | undefined> {
  const manifest = readPackage(await read('package.json'));
  if (dependenciesOf(manifest).some((name) => NOT_ON_THE_WEB.includes(name))) return undefined;
  const script = ['dev', 'start', 'serve'].find((name) => manifest.scripts[name]);
  // Only `dev` can be counted on to serve the source, and not a build of it.
  if (script) return `${script !== 'dev' && manifest.scripts.build ? 'npm run build && ' : ''}npm run ${script}`;
  return names.includes('manage.py') ? 'python3 manage.py runserver --noreload $PORT' : undefined;
}
