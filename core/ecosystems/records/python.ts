import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { quote } from '../../system/command.js';
import type { Commands, Ecosystem, ProjectFiles } from '../ecosystem.js';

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

async function detectTests({ names, read, list }: ProjectFiles, configured: boolean): Promise<string | null> {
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

async function detect(files: ProjectFiles): Promise<Commands> {
  const { names, read } = files;
  const has = (name: string) => names.includes(name);
  const {
    project,
    tool,
    'dependency-groups': groups = {},
  } = readPyproject(has('pyproject.toml') ? await read('pyproject.toml') : null);
  const test = await detectTests(files, 'pytest' in tool || has('pytest.ini') || has('conftest.py'));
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

/** Python, with uv, Poetry or pip. */
export const python: Ecosystem = {
  files: {
    manifests: ['pyproject.toml', 'setup.py', 'requirements.txt'],
    locks: { 'uv.lock': 'pyproject.toml', 'poetry.lock': 'pyproject.toml', 'Pipfile.lock': 'Pipfile' },
    setupInputs: /requirements[^/]*\.txt$/,
    dependencies: /(^|\/)(pyproject\.toml|requirements[^/]*)$/,
    checkConfig: /(^|\/)(conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|\.?ruff\.toml)$|(^|\/)\.venv\//,
    litter: ['__pycache__/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '*.egg-info/', '.venv/'],
  },
  commands: {
    detect,
    devServer: async ({ names }) =>
      names.includes('manage.py') ? 'python3 manage.py runserver --noreload $PORT' : null,
    // Setuptools finds a project's packages by its top-level names, and refuses to install once it finds two.
    setupReadsLayout: /pip install .*-e /,
  },
  output: {
    failingTests: [
      /^(?:FAILED|ERROR) (\S+\.py\S*)/, // pytest
      /^(?:FAIL|ERROR): (\S+ \(.+\))/, // unittest
    ],
    couldNotRun: /^\S*python[\d.]*: No module named /m,
  },
  registries: {
    clients: ['pip'],
    domains: ['pypi.org', 'pythonhosted.org'],
    variables: ['PIP_INDEX_URL', 'PIP_EXTRA_INDEX_URL', 'UV_DEFAULT_INDEX', 'UV_INDEX_URL'],
    settingsFiles: [
      {
        path: '.config/pip/pip.conf',
        sources: ({ env, home, config }) => [
          env.PIP_CONFIG_FILE,
          join(config, 'pip/pip.conf'),
          join(home, '.pip/pip.conf'),
          '/etc/pip.conf',
        ],
        format: 'ini',
        keys: /^((extra-)?index-url|trusted-host|cert)$/,
        certificateKey: 'cert',
      },
    ],
  },
  toolchain: {
    programs: ['python3', 'uv', 'poetry', 'ruff', 'black', 'mypy', 'tox', 'pytest'],
    versionManagers: { PYENV_ROOT: '.pyenv', UV_PYTHON_INSTALL_DIR: '.local/share/uv/python' },
    prefixes: { PYTHONUSERBASE: '.local' },
    variables: ['REQUESTS_CA_BUNDLE', 'PIP_CERT', 'PYENV_VERSION'],
    etc: /^python/,
  },
  workspace: {
    variables: () => ({ PIP_DISABLE_PIP_VERSION_CHECK: '1', PYTHONDONTWRITEBYTECODE: '1' }),
    pathBefore: ['.venv/bin'],
  },
};
