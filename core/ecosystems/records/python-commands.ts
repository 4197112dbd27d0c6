import { posix } from 'node:path';
import { quote, quoteIfNeeded } from '../../system/command.js';
import type { Commands, ProjectFiles } from '../ecosystem.js';
import { type Pyproject, readHatchToml, readPyproject, requirementsOf } from './python-project.js';

// How a Python project is set up and checked, according to its manifests.

interface Project extends ProjectFiles {
  pyproject: Pyproject;
  has(name: string): boolean;
  /** The text of a file at the top, which is empty if there is none. */
  text(name: string): Promise<string>;
}

/** One way to install a project and what its tests need. */
interface Install {
  /** The requirements that it installs, so that no other tool is run. */
  requirements: string[];
  /** The setup, which also installs pytest if the tests need it and the project does not say so. */
  setup(addsPytest: boolean): string[];
  /** What goes before a command to run it among the installed packages. */
  prefix: string;
}

const FOR_TESTS = /(^|[-_/])(tests?|testing)([-_./]|$)/;
const FOR_DEVELOPMENT = /(^|[-_/])dev(el|elop|elopment)?([-_./]|$)/;

/** Of some groups, extras or files, those that tests need: the plainest that is named for tests, or else for development. */
function forTests(names: string[]): string[] {
  const named = [FOR_TESTS, FOR_DEVELOPMENT].flatMap((pattern) =>
    names.filter((name) => pattern.test(name)).sort((a, b) => a.length - b.length),
  );
  return named.slice(0, 1);
}

const flags = (flag: string, values: string[]) => values.map((value) => ` ${flag} ${quoteIfNeeded(value)}`).join('');

async function withUv({ pyproject, has, root }: Project): Promise<Install | null> {
  const { project, tool } = pyproject;
  const isMember =
    project &&
    root.prefix &&
    root.names.includes('uv.lock') &&
    readPyproject(await root.read('pyproject.toml')).tool.uv?.workspace;
  if (!has('uv.lock') && !isMember && !tool.uv?.workspace && !(project && tool.uv?.sources)) return null;
  const groups = forTests(Object.keys(pyproject['dependency-groups'])).filter((name) => name !== 'dev');
  const allExtras = Object.keys(project?.['optional-dependencies'] ?? {});
  const extras = tool.uv?.conflicts ? forTests(allExtras) : allExtras;
  // Not --locked, which refuses a lock file that was made with another registry than the user's mirror.
  const sync = `uv sync${tool.uv?.workspace ? ' --all-packages' : ''}${tool.uv?.conflicts ? flags('--extra', extras) : ' --all-extras'}${flags('--group', groups)}`;
  return {
    requirements: [
      ...ownRequirements(pyproject, extras),
      ...requirementsOf(pyproject, ['dev', ...groups]),
      ...(tool.uv?.['dev-dependencies'] ?? []),
    ],
    setup: (addsPytest) => [addsPytest ? `${sync} && uv pip install pytest` : sync],
    prefix: 'uv run --no-sync ',
  };
}

function withPoetry({ pyproject, has }: Project): Install | null {
  const { poetry } = pyproject.tool;
  if (!has('poetry.lock') && !poetry) return null;
  const groups = Object.entries(poetry?.group ?? {});
  const optional = groups.flatMap(([name, group]) => (group.optional ? name : []));
  const wanted = forTests(groups.map(([name]) => name)).filter((name) => optional.includes(name));
  const isInstalled = (name: string) => !optional.includes(name) || wanted.includes(name);
  const extras = forTests(Object.keys(pyproject.project?.['optional-dependencies'] ?? {}));
  const install = `poetry install${flags('--with', wanted)}${flags('--extras', extras)}`;
  return {
    requirements: [
      ...ownRequirements(pyproject, extras),
      ...requirementsOf(pyproject, Object.keys(pyproject['dependency-groups']).filter(isInstalled)),
      ...Object.keys({ ...poetry?.dependencies, ...poetry?.['dev-dependencies'] }),
      ...groups.flatMap(([name, group]) => (isInstalled(name) ? Object.keys(group.dependencies) : [])),
    ],
    setup: (addsPytest) => [addsPytest ? `${install} && poetry run pip install --quiet pytest` : install],
    prefix: 'poetry run ',
  };
}

const ownRequirements = ({ project }: Pyproject, extras: string[]) => [
  ...(project?.dependencies ?? []),
  ...extras.flatMap((name) => project?.['optional-dependencies'][name] ?? []),
];

const hatchEnvironments = async ({ pyproject, text }: Project) => ({
  ...pyproject.tool.hatch?.envs,
  ...readHatchToml(await text('hatch.toml')).envs,
});

const REQUIREMENTS_FILE = /^(tests?\/)?([\w-]*requirements[\w-]*|requirements\/[\w-]+)\.txt$/;

/** `declaresTestNeeds` says whether the project names anything that its tests need. */
async function withPip(project: Project, paths: string[]): Promise<Install & { declaresTestNeeds: boolean }> {
  const { pyproject, has, read, text } = project;
  // An environment of Hatch's with no script to run is just a list of packages.
  const environments = await hatchEnvironments(project);
  const hatch = ['default', 'test', 'hatch-test'].flatMap((name) => environments[name] ?? []);
  const listed = [
    ...requirementsOf(pyproject, forTests(Object.keys(pyproject['dependency-groups']))),
    ...hatch
      .flatMap((each) => [...each.dependencies, ...each['extra-dependencies']])
      .filter((each) => !/[{}]/.test(each)),
  ];
  const setupText = `${await text('setup.py')}\n${await text('setup.cfg')}`;
  const inSetup = /extras_require[\s\S]*/.exec(setupText)?.[0].match(/\b(tests?|testing|dev)(?=["']?\s*[:=])/g) ?? [];
  const declared = [...Object.keys(pyproject.project?.['optional-dependencies'] ?? {}), ...inSetup];
  const extras = [...new Set([...forTests(declared), ...hatch.flatMap(({ features }) => features)])];
  const testFiles = forTests(paths.filter((path) => REQUIREMENTS_FILE.test(path)));
  const files = [...(has('requirements.txt') ? ['requirements.txt'] : []), ...testFiles];
  const isPackage = pyproject.project || has('setup.py') || /^\[metadata\]/m.test(setupText);
  const wanted = [
    ...[...new Set(listed)].map(quote),
    ...files.map((name) => `-r ${name}`),
    ...(isPackage ? [`-e ${quoteIfNeeded(extras.length > 0 ? `.[${extras.join(',')}]` : '.')}`] : []),
  ];
  const inFiles = (await Promise.all(files.map(read))).flatMap((each) => each?.split('\n') ?? []);
  const install = (words: string[]) =>
    `python3 -m venv --system-site-packages .venv && .venv/bin/pip install --quiet ${words.join(' ')}`;
  return {
    requirements: [...listed, ...inFiles, ...ownRequirements(pyproject, extras)],
    setup(addsPytest) {
      if (wanted.length > 0) return [install([...wanted, ...(addsPytest ? ['pytest'] : [])])];
      // The user's own pytest saves an install, and this environment keeps it in sight after a later `pip install`.
      const withOwn =
        "python3 -c 'import pytest' 2>/dev/null && python3 -m venv --system-site-packages --without-pip .venv";
      return addsPytest ? [`${withOwn} || { ${install(['pytest'])}; }`] : [];
    },
    prefix: '',
    declaresTestNeeds: listed.length + extras.length + testFiles.length > 0,
  };
}

/** Hatch's script `test`, like tox below, says both what to install and what to run. */
async function withHatch(project: Project): Promise<Commands | null> {
  const environments = await hatchEnvironments(project);
  const source = project.has('hatch.toml') ? 'hatch.toml' : 'pyproject.toml';
  if (environments.default?.scripts.test) return { setup: ['hatch env create'], checks: ['hatch run test'], source };
  return null;
}

async function withTox({ pyproject, has, text }: Project): Promise<Commands | null> {
  const inIni = /^\[testenv\]\s*$(?:(?!^\[)[\s\S])*^commands\b/m.test(await text('tox.ini'));
  const source = inIni ? 'tox.ini' : has('tox.toml') ? 'tox.toml' : pyproject.tool.tox ? 'pyproject.toml' : null;
  return source ? { setup: ['tox -e py --notest'], checks: ['tox -e py'], source } : null;
}

const isTest = (path: string) => /(^|\/)(test_?[^/]*|[^/]*_test)\.py$/.test(path);
const isManifest = (path: string) => /(^|\/)(pyproject\.toml|setup\.py)$/.test(path);

/** The project's own test files. Those in a folder of another project count only in a workspace. */
function findTests({ pyproject }: Project, paths: string[]): string[] {
  const tests = paths.filter(isTest);
  const usual = tests.filter((path) => /^(tests?\/|[^/]+$)/.test(path));
  if (usual.length > 0 || !paths.some((path) => isManifest(path) && !path.includes('/'))) return usual;
  const others = pyproject.tool.uv?.workspace ? [] : paths.filter(isManifest).map((path) => `${posix.dirname(path)}/`);
  return tests.filter((path) => !others.some((folder) => path.startsWith(folder)));
}

/** The arguments of Python that run the tests. Only tests that unittest cannot run get a pytest that nothing asks for. */
async function chooseRunner(project: Project, paths: string[], installsPytest: boolean): Promise<string | null> {
  const { pyproject, has, read, text } = project;
  const isConfigured =
    'pytest' in pyproject.tool ||
    ['pytest.ini', 'pytest.toml', 'conftest.py'].some(has) ||
    /^\[(tool:)?pytest\]/m.test(`${await text('setup.cfg')}\n${await text('tox.ini')}`);
  const tests = findTests(project, paths);
  if (isConfigured || (installsPytest && tests.length > 0)) return '-m pytest';
  const [first] = tests;
  if (!first) return null;
  const samples = (await Promise.all(tests.slice(0, 5).map(read))).join('\n');
  if (!/TestCase\b/.test(samples) || /^\s*(import|from) pytest\b|^(async )?def test/m.test(samples)) return '-m pytest';
  const top = posix.dirname(first).replace(/\/.*/, '');
  const isPackage = (folder: string) => folder === '.' || paths.includes(`${folder}/__init__.py`);
  // Below the folder where it starts, unittest looks only in packages.
  if (!tests.map(posix.dirname).every((folder) => folder === top || isPackage(folder))) return '-m pytest';
  const start = isPackage(top) ? [] : [top];
  const pattern = tests.some((path) => posix.basename(path).startsWith('test')) ? [] : ['*_test.py'];
  return `-m unittest discover${flags('-s', start)}${flags('-p', pattern)}`;
}

export async function detect(files: ProjectFiles): Promise<Commands | null> {
  const has = (name: string) => files.names.includes(name);
  const text = async (name: string) => (has(name) && (await files.read(name))) || '';
  const project = { ...files, has, text, pyproject: readPyproject(await text('pyproject.toml')) };
  const paths = await files.list('');

  let install = (await withUv(project)) ?? withPoetry(project);
  if (!install) {
    const pip = await withPip(project, paths);
    // A plain environment is quicker than tox's, and lets an agent run a single test.
    const whole = (await withHatch(project)) ?? (pip.declaresTestNeeds ? null : await withTox(project));
    if (whole) return whole;
    install = pip;
  }

  const { requirements, prefix } = install;
  const installs = (name: string) => requirements.some((each) => new RegExp(`^${name}(?![\\w.-])`, 'i').test(each));
  const runner = await chooseRunner(project, paths, installs('pytest(-\\w+)*'));
  const usesRuff = installs('ruff') && ('ruff' in project.pyproject.tool || has('ruff.toml') || has('.ruff.toml'));
  const optional = usesRuff ? [`${prefix}ruff check --no-fix .`] : [];
  return {
    setup: install.setup(runner === '-m pytest' && !installs('pytest(-\\w+)*')),
    checks: [...optional, ...(runner ? [`${prefix}python3 ${runner}`] : [])],
    optional,
  };
}
