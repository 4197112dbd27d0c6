import { join } from 'node:path';
import ini from 'ini';
import { stringify as stringifyToml } from 'smol-toml';
import type { Ecosystem, ProvidedProgram } from '../ecosystem.js';
import { anyLine } from '../patterns.js';
import { PYTHON_RUNNERS } from '../results/python.js';
import { ci } from './python-ci.js';
import { detect } from './python-commands.js';

/** A script's first line names the folder where it was installed, so it is given to the Python beside it instead. */
const installer: ProvidedProgram['installer'] = {
  install: 'python3 -m venv . && bin/python -m pip install --quiet "$package"',
  run: `read -r -n 2 start < "$folder/bin/$name"
[[ $start != '#!' ]] || exec "$folder/bin/python" "$folder/bin/$name" "$@"
exec "$folder/bin/$name" "$@"`,
};

/** A setting such as `requires-poetry = ">=2.0"`. A version with no comparison is an exact one. */
const required = (name: string, key: string, file = 'pyproject.toml') => [
  { file, pattern: `${key} *= *["']([<>=~!][<>=~!0-9a-z.*, ]+)["']`, package: `${name}$1` },
  { file, pattern: `${key} *= *["']([0-9][0-9a-z.]+)["']`, package: `${name}==$1` },
];

/** These make environments from the Python that runs them, so that must be the one which the project's folder selects. */
const withProjectsPython = {
  ...installer,
  install: `python=$(cd - > /dev/null && python3 -c 'import os, sys; print(os.path.realpath(sys.executable))') &&
    "$python" -m venv . && bin/python -m pip install --quiet "$package"`,
};

/** uv reads none of pip's settings. */
const uvMirror: NonNullable<ProvidedProgram['mirrorFiles']> = (variables, files): Record<string, string> => {
  const pip = ini.parse(files['.config/pip/pip.conf'] ?? '');
  const url = variables.PIP_INDEX_URL ?? pip.install?.['index-url'] ?? pip.global?.['index-url'];
  return url ? { '.config/uv/uv.toml': stringifyToml({ 'index-url': url }) } : {};
};

/**
 * In CI, `pip install` changes a Python that is thrown away afterwards. Here it gets the project's `.venv`, which is first
 * on the PATH, and `python` exists even where the system has only `python3`.
 */
const WRAPPER = `[[ $name != pip* ]] || set -- -m pip "$@"
installs='^(-[A-Za-z]+ )*-[A-Za-z]*m pip (-[^ ]+ )*install '
if [[ "$* " =~ $installs && $PATH =~ ([^:]*/[.]venv)/bin: ]]; then
  venv=\${BASH_REMATCH[1]}
  [[ -x $venv/bin/python ]] || python3 -m venv "$venv" || exit
  for word; do shift; [[ $word == --user ]] || set -- "$@" "$word"; done
  exec "$venv/bin/python" "$@"
fi
exec python3 "$@"`;

const PROVIDED: ProvidedProgram[] = [
  {
    names: ['uv', 'uvx'],
    package: 'uv',
    // Ruff and Black have a setting of the same name, so the pattern starts at uv's own table.
    versions: [
      ...required('uv', 'required-version', 'uv.toml'),
      ...required('uv', '[[]tool[.]uv[]][^[]*required-version'),
    ],
    mirrorFiles: uvMirror,
    installer,
  },
  { names: ['poetry'], package: 'poetry', versions: required('poetry', 'requires-poetry'), installer },
  ...['hatch', 'pdm'].map((name) => ({ names: [name], package: name, installer })),
  ...['tox', 'nox'].map((name) => ({ names: [name], package: name, installer: withProjectsPython })),
];

/** Python, with uv, Poetry, pip, Hatch or tox. */
export const python: Ecosystem = {
  files: {
    manifests: ['pyproject.toml', 'setup.py', 'requirements.txt'],
    locks: { 'uv.lock': 'pyproject.toml', 'poetry.lock': 'pyproject.toml', 'Pipfile.lock': 'Pipfile' },
    setupInputs: /requirements([^/]*|\/[^/]+)\.txt$|(^|\/)(setup\.cfg|tox\.(ini|toml)|hatch\.toml)$/,
    dependencies: /(^|\/)(pyproject\.toml|requirements[^/]*)$/,
    checkConfig:
      /(^|\/)(conftest\.py|pytest\.ini|tox\.(ini|toml)|hatch\.toml|noxfile\.py|setup\.cfg|pyproject\.toml|\.?ruff\.toml)$|(^|\/)\.venv\//,
    litter: [
      '__pycache__/',
      '.pytest_cache/',
      '.mypy_cache/',
      '.ruff_cache/',
      '*.egg-info/',
      '.venv/',
      '.tox/',
      '.nox/',
    ],
  },
  commands: {
    detect,
    devServer: async ({ names }) =>
      names.includes('manage.py') ? 'python3 manage.py runserver --noreload $PORT' : null,
    savableSetup: /^\W*(\w+=\S* )*(\S*\/)?(pip3?|uv|poetry|tox|python[\d.]* -(m (venv|pip|tox)|c))\s/,
    // Setuptools finds a project's packages by its top-level names, and refuses to install once it finds two.
    setupReadsLayout: /pip install .*-e /,
  },
  ci,
  output: {
    failingTests: [
      /^(?:FAILED|ERROR) (\S+\.py\S*)/, // pytest
      /^(?:FAIL|ERROR): (\S+ \(.+\))/, // unittest
      // pytest cannot load a test because of the project's own source, which the change may be meant to fix.
      /^E +((?:Syntax|Indentation)Error: .+|ModuleNotFoundError: No module named '\w+\.[\w.]+')$/,
      /^E +(ImportError: cannot import name \S+ from \S+) \((?!.*-packages\/).+\)$/,
    ],
    notStarted: /^ERROR [^\s:]+\.py( - |$)/,
    notLoaded: /^ERROR: \S+ \(unittest\.loader\._FailedTest\b/,
    couldNotRun: anyLine([
      // A package is missing. If the name has a dot, the package is there and lacks a file.
      /ModuleNotFoundError: No module named ['"]\w+['"]$/,
      /ERROR: No matching distribution found for |\s*× No solution found when resolving/,
      /\S*python[\d.]*: No module named /,
      /pyenv: (.+: command not found|version .+ is not installed)/,
      /error: (Failed to spawn: |No interpreter found |Required uv version |The lockfile at .+ needs to be updated)/, // uv
      /Command not found: \S+$/, // Poetry
      /Unknown environment: \S+$/, // Hatch
      /\S+: failed with could not find python interpreter/, // tox
      // With each of these, pytest stops before it has run any test.
      /(\S*pytest|__main__\.py): error: unrecognized arguments/,
      /ImportError while loading conftest /,
      /ERROR: Missing required plugins/,
      /!+ Interrupted: \d+ errors? during collection/,
    ]),
  },
  registries: {
    clients: ['pip'],
    domains: ['pypi.org', 'pythonhosted.org'],
    variables: [
      '(PIP|UV)_((EXTRA_)?INDEX_URL|FIND_LINKS)',
      'UV_((DEFAULT_)?INDEX|(PYTHON|PYPY)_INSTALL_MIRROR)',
      'POETRY_PYPI_MIRROR_URL',
    ],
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
        keys: /^((extra-)?index-url|find-links|no-index|trusted-host|cert|(default-)?timeout|retries)$/,
        certificateKey: 'cert',
        folderKey: 'find-links',
      },
      {
        path: '.config/uv/uv.toml',
        sources: ({ env, config }) => [env.UV_CONFIG_FILE, join(config, 'uv/uv.toml'), '/etc/uv/uv.toml'],
        format: 'toml',
        keys: /^(index|name|url|default|explicit|format|(extra-)?index-url|index-strategy|find-links|no-index|native-tls|system-certs|allow-insecure-host|python-(install-mirror|preference))$/,
        folderKey: 'find-links',
      },
      {
        path: '.config/pypoetry/auth.toml',
        sources: ({ env, config }) => [join(env.POETRY_CONFIG_DIR || join(config, 'pypoetry'), 'auth.toml')],
        format: 'toml',
        keys: /^cert$/,
        certificateKey: 'cert',
      },
    ],
  },
  toolchain: {
    programs: ['python3', 'uv', 'poetry', 'hatch', 'ruff', 'black', 'mypy', 'tox', 'pytest'],
    provided: PROVIDED,
    wrapper: { names: ['python3', 'python', 'pip', 'pip3'], script: WRAPPER },
    versionManagers: { PYENV_ROOT: '.pyenv', UV_PYTHON_INSTALL_DIR: '.local/share/uv/python' },
    prefixes: { PYTHONUSERBASE: '.local' },
    variables: [
      'REQUESTS_CA_BUNDLE',
      'PYENV_VERSION',
      'PIP_(CERT|TRUSTED_HOST|NO_INDEX|(DEFAULT_)?TIMEOUT|RETRIES|PRE|(NO|ONLY|PREFER)_BINARY|USE_FEATURE)',
      'UV_(NATIVE_TLS|SYSTEM_CERTS|INSECURE_HOST|INDEX_STRATEGY|HTTP_(TIMEOUT|RETRIES)|PYTHON(_PREFERENCE|_DOWNLOADS)?)',
      'POETRY_(CERTIFICATES_\\w+(?<!_CLIENT)_CERT|REQUESTS_TIMEOUT|INSTALLER_(MAX_WORKERS|PARALLEL))',
    ],
    etc: /^python/,
  },
  workspace: {
    variables: () => ({
      PIP_DISABLE_PIP_VERSION_CHECK: '1',
      PYTHONDONTWRITEBYTECODE: '1',
      // Otherwise Poetry installs into the cache, and uv links to it, so one workspace could change another's packages.
      POETRY_VIRTUALENVS_IN_PROJECT: 'true',
      UV_LINK_MODE: 'copy',
    }),
    pathBefore: ['.venv/bin'],
  },
  testRunners: PYTHON_RUNNERS,
  proof: {
    language: {
      files: /\.py$/,
      failOnLoad: () => 'raise RuntimeError("Broken on purpose")\n',
      comments: /^[ \t]*#.*|(?<=(?<![\s\S])|:\r?\n)[ \t]*r?"""[\s\S]*?"""/gm,
    },
    tests: /(^|\/)conftest\.py$/,
    // Tox installs the project anew each time that it runs the tests.
    onlyDownloads: /^\W*tox( [\w.,=-]+)* --notest\W*$/,
    wholeFile: /^(setUp|tearDown)(Class|Module)$/,
    notSource: /\.pyi$|(^|\/)py\.typed$/,
    linters: { folder: '.venv/bin', names: 'ruff flake8 pylint mypy pyright black isort'.split(' ') },
    narrow: (command, testFiles) =>
      /\bpytest( [^;&|]*)?$/.test(command)
        ? `${command.replace(/ tests?\/?(?= |$)(?!.*\bpytest\b)/, '')} ${testFiles.join(' ')}`
        : null,
  },
};
