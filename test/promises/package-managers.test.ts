import { describe, expect } from 'vitest';
import { EXTRA, test } from '../support/world.js';

// Each project needs a package from the registry, and is set up by the real tool, which this machine need not have.

/** A workspace whose one test passes only under the given package manager. */
const workspace = (agent, root = {}, files = {}) => ({
  'package.json': JSON.stringify({ private: true, workspaces: ['libs/*'], ...root }),
  'libs/a/package.json': JSON.stringify({
    name: 'a',
    version: '1.0.0',
    scripts: { test: 'node test.js' },
    dependencies: { ms: '2.1.3' },
  }),
  'libs/a/test.js': `require('ms');\nrequire('assert').match(process.env.npm_config_user_agent, ${agent});\n`,
  ...files,
});

const python = (pyproject, files = {}) => ({
  'pyproject.toml': `[project]\nname = "calc"\nversion = "1.0"\nrequires-python = ">=3.9"\ndependencies = ["six"]\n${pyproject}`,
  'calc/__init__.py': '',
  'tests/test_calc.py': 'import six, unittest\n\nclass Calc(unittest.TestCase):\n    def test_it(self): pass\n',
  ...files,
});

const UNITTEST = 'python -m unittest discover -s tests';
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

const PROJECTS = {
  pnpm: [
    workspace(/^pnpm\/9\.15\.9/, { packageManager: 'pnpm@9.15.9' }, { 'pnpm-workspace.yaml': 'packages: [libs/*]\n' }),
    ['pnpm --recursive run test'],
  ],
  'Yarn 1': [
    workspace(/^yarn\/1\.22\.19/, { packageManager: 'yarn@1.22.19', scripts: { test: 'yarn workspace a test' } }),
    ['yarn test'],
  ],
  'Yarn Berry': [
    workspace(/^yarn\/4\.5\.0/, {
      packageManager: 'yarn@4.5.0',
      scripts: { lint: 'yarn config get npmRegistryServer | grep npmjs' },
    }),
    ['yarn run lint', expect.stringMatching(/^yarn workspaces /)],
  ],
  Bun: [workspace(/^bun\/1\.2\.20/, { packageManager: 'bun@1.2.20' }), [expect.stringMatching(/^bun /)]],
  Poetry: [python('[tool.poetry]\npackage-mode = false\n'), [expect.stringMatching(/^poetry run /)]],
  Hatch: [python(`[tool.hatch.envs.default.scripts]\ntest = "${UNITTEST}"\n`), ['hatch run test']],
  tox: [python('', { 'tox.ini': `[testenv]\ncommands = ${UNITTEST}\n` }), ['tox -e py']],
  'npm and uv, each in a sub-folder': [
    { ...inFolder('web', workspace(/^npm/)), ...inFolder('api', python('[tool.uv.workspace]\nmembers = []\n')) },
    [expect.stringMatching(/^cd web && npm /), expect.stringMatching(/^cd api .* uv run /)],
  ],
};

/** The public registries, named as a mirror would be. Yarn's own default is another host. */
const MIRRORS = { npm_config_registry: 'https://registry.npmjs.org', PIP_INDEX_URL: 'https://pypi.org/simple' };

describe.concurrent('init passes on a project for', () => {
  for (const [name, [files, commands]] of Object.entries(PROJECTS))
    test(name, EXTRA, async ({ world }) => {
      const { setup, checks } = await world.yard(MIRRORS).init({ repo: world.repo(files).path });

      expect([...setup, ...checks].filter(({ state }) => state !== 'passed')).toEqual([]);
      expect(checks.map(({ command }) => command)).toEqual(commands);
    });

  test('pip and corepack, as CI calls them', EXTRA, async ({ world }) => {
    const files = python('', { 'package.json': '{"packageManager":"pnpm@9.15.9"}' });
    const commands = {
      setup: 'python -Im pip install --user six && pip install -e .',
      checks: [
        `${UNITTEST} && ls .venv/lib/*/site-packages/six.py`,
        '! type corepack || corepack pnpm -v | grep 9.15.9',
      ],
    };
    const { setup, checks } = await world.yard(MIRRORS).init({ repo: world.repo(files).path, ...commands });

    expect([...setup, ...checks].map(({ state }) => state)).toEqual(['passed', 'passed', 'passed']);
  });
});
