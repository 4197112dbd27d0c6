import { expect, test } from 'vitest';
import { detectCommands } from '../../core/ecosystems/detect.js';

async function detect(files) {
  const paths = Object.keys(files);
  const project = {
    names: [...new Set(paths.map((path) => path.split('/')[0]))],
    list: async (folder) =>
      paths.flatMap((path) => (!folder ? path : path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : [])),
    read: async (path) => files[path] ?? null,
  };
  const { setup, checks } = await detectCommands({ ...project, root: { ...project, prefix: '' } });
  return [...setup, ...checks].map(({ command, optional }) =>
    `${command}${optional ? ' (optional)' : ''}`.replace(/python3 -m venv .* --quiet/, 'PIP'),
  );
}

const json = JSON.stringify;
const tested = json({ scripts: { test: 't' } });
const pytest = { 'tests/test_a.py': 'def test_a(): pass' };
const unittest = { 'tests/test_a.py': 'class A(unittest.TestCase):\n    def test_a(self): pass' };
const project = '[project]\nname = "a"\n';

test.for([
  [
    'Yarn Berry, named beside a lock file of npm',
    { 'package.json': json({ packageManager: 'yarn@4.5.0', scripts: { lint: 'l' } }), 'package-lock.json': '' },
    ['yarn install --no-immutable', 'yarn run lint (optional)'],
  ],
  [
    'a pnpm workspace whose root has no test',
    { 'package.json': '{}', 'pnpm-workspace.yaml': 'packages: [./libs/*]', 'libs/a/package.json': tested },
    ['pnpm install --no-frozen-lockfile', 'pnpm --recursive run test'],
  ],
  [
    'an npm workspace, less its excluded member',
    {
      'package.json': json({ workspaces: ['libs/*', '!libs/b'] }),
      'libs/a/package.json': tested,
      'libs/b/package.json': json({ scripts: { build: 'b' } }),
    },
    ['npm install --no-package-lock', 'npm run test --workspaces --if-present'],
  ],
  [
    'uv, with the ruff that it installs',
    {
      ...pytest,
      'uv.lock': '',
      'pyproject.toml': `${project}[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest"]\n[tool.ruff]`,
    },
    [
      'uv sync --all-extras --group tests',
      'uv run --no-sync ruff check --no-fix . (optional)',
      'uv run --no-sync python3 -m pytest',
    ],
  ],
  [
    'Poetry, without the ruff that it only configures',
    {
      ...pytest,
      'pyproject.toml': '[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }\n[tool.ruff]',
    },
    ['poetry install --with test', 'poetry run python3 -m pytest'],
  ],
  [
    'a unittest project, which gets no pytest',
    { ...unittest, 'pyproject.toml': project, 'requirements/dev.txt': 'coverage' },
    ['PIP -r requirements/dev.txt -e .', 'python3 -m unittest discover -s tests'],
  ],
  [
    'dependency groups that include others',
    { ...unittest, 'pyproject.toml': '[dependency-groups]\na = ["pytest>=8"]\ntest = [{ include-group = "a" }]' },
    ["PIP 'pytest>=8'", 'python3 -m pytest'],
  ],
  [
    'Hatch',
    { ...pytest, 'hatch.toml': '[envs.default.scripts]\ntest = "pytest"' },
    ['hatch env create', 'hatch run test'],
  ],
  [
    'tox, if nothing else says what the tests need',
    { ...pytest, 'setup.py': '', 'tox.ini': '[testenv]\ndeps = pytest\ncommands = pytest\n' },
    ['tox -e py --notest', 'tox -e py'],
  ],
  [
    'projects in sub-folders, but not examples or those within another',
    {
      'my web/package.json': tested,
      'my web/inner/package.json': tested,
      'examples/one/package.json': tested,
      'apps/api/pyproject.toml': '',
      'apps/api/test_a.py': 'class A(TestCase)',
    },
    ["cd 'my web' && npm test", 'cd apps/api && PATH="$PWD/.venv/bin:$PATH" && python3 -m unittest discover'],
  ],
  [
    'a sub-folder of another ecosystem, but not of the same',
    { ...unittest, 'web/package.json': tested, 'inner/pyproject.toml': '', 'inner/test_a.py': '' },
    ['python3 -m unittest discover -s tests', 'cd web && npm test'],
  ],
])('detects the commands of %s', async ([, files, commands]) => {
  expect(await detect(files)).toEqual(commands);
});
