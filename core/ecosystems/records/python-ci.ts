import {
  AUDITS,
  BENCHMARKS,
  COVERAGE,
  DEPLOYS,
  DOCUMENTS,
  INSTALLS_TOOL,
  PACKAGES,
  REWRITES,
} from '../command-rules.js';
import type { CommandRules } from '../ecosystem.js';
import { anyStart } from '../patterns.js';

// How the commands of a Python project look in CI.

const PIP = /^(uv pip|(python[\d.]* -I?m )?pip3?) install /;
/** A workspace has these anyway. */
const MANAGERS =
  /(pip3?|uv pip) install( (-\S+|(pip|setuptools|wheel|uv|poetry|hatch|pdm|tox|nox)(-[\w-]+)?([=<>~@[]\S*)?))+$/;
const SYNC_OPTIONS =
  / --((no-)?(group|extra)|only-group|package|python)[ =]\S+| --(all-(extras|groups|packages)|(no-)?dev|no-default-groups)\b/g;

/** The names of tox's environments, nox's sessions and Hatch's scripts say what they do. */
async function scripts([program = '', ...rest]: string[]) {
  const call = rest.join(' ');
  if (program === 'hatch') {
    const name = /^run (?:\+\S+ )*(\S+)/.exec(call)?.[1];
    return name && !/^(pytest|python)/.test(name) ? { names: [name], text: '' } : null;
  }
  if (program !== 'tox' && program !== 'nox') return null;
  const [name = 'py'] = /(?:^| )(?:-[esfm] ?|--sessions?[ =])(\S+)/.exec(call)?.[1]?.split(',') ?? [];
  if (/--(notest|install-only)/.test(call)) return { names: ['install'], text: '' };
  return { names: [/^(py(py)?)?[\d.]*(-|$)/.test(name) ? 'test' : name], text: '' };
}

function setupFor(command: string): string[] {
  // Only a recent pip knows dependency groups.
  const upgrade = command.includes(' --group') ? ' --upgrade-deps' : '';
  if (PIP.test(command)) return [`python3 -m venv --system-site-packages${upgrade} .venv`];
  // `uv run` installs first, which belongs in the setup.
  const isSyncing = command.startsWith('uv run ') && !/--no-(sync|project)/.test(command);
  return isSyncing ? [`uv sync --inexact${command.match(SYNC_OPTIONS)?.join('') ?? ''}`] : [];
}

export const ci: CommandRules = {
  leftOut: {
    [INSTALLS_TOOL]: anyStart([/pipx install|uv (tool|python) install|pyenv/]),
    [DEPLOYS]: anyStart([/twine upload|(uv|poetry|hatch|flit|pdm) publish/]),
    [BENCHMARKS]: anyStart([/asv|pytest( \S+)* --(codspeed|benchmark-only)/]),
    [REWRITES]: /^(ruff format|black|isort)\b(?!.* --(check|diff))|^ruff .*--fix\b/,
  },
  needless: {
    [INSTALLS_TOOL]: anyStart([MANAGERS]),
    [AUDITS]: anyStart([/pip-audit|safety/]),
    [COVERAGE]: anyStart([/coverage (report|xml|html|json|lcov|combine|erase)|diff-cover/]),
    [DOCUMENTS]: anyStart([/sphinx(-build)?|mkdocs|towncrier/]),
    [PACKAGES]: anyStart([
      /python[\d.]* -I?m build|(uv|poetry|hatch|flit|pdm) build|twine check|check-manifest|cibuildwheel/,
    ]),
  },
  ignored: anyStart([
    /(uv )?pip3? (list|freeze|show|config|cache)|poetry (config|env|show)|uv (venv|cache|tree)|venv|virtualenv/,
  ]),
  changesProject: anyStart([
    /(poetry|uv|pdm) (add|remove|update)|(uv )?pip3? uninstall|uv (lock|sync)( \S+)* --(upgrade|resolution)\S*/,
  ]),
  setup: anyStart([/(pip3?|uv pip) (install|sync)|uv sync|(poetry|pdm|pipenv) (install|sync)|hatch env create/]),
  scripts,
  test: anyStart([
    /(pytest|py\.test|unittest|nose2|hatch test|django-admin test)/,
    /(?:python[\d.]* )?(?:\S*\/)?(manage)\.py test/,
  ]),
  lint: anyStart([
    /(ruff format|ruff|mypy|pyright|basedpyright|ty check|pyrefly|flake8|pylint|black|isort|pycodestyle|codespell|bandit)/,
  ]),
  launcher:
    /^((uv run|uvx|uv tool run|pipx run)( (--(with\S*|python|(no-|only-)?group|extra|package|from|project|directory|env-file)|-p) [^-\s]\S*| -\S+)*|(poetry|pdm|pipenv|hatch) run|(python[\d.]*( -[WX] ?\S+| -[bBIu]+)*|coverage run( --(source|rcfile) [^-\s]\S*| -[^m]\S*)*) -I?m|coverage run( -\S+)*) |^\.?venv\/bin\//,
  // The environments of tox and nox are slow to make, and an agent cannot run a single test in them.
  narrowed: /^(tox|nox)\b|--(splits|shard\S*)\b/,
  part: /^(pytest|unittest)\b.* (\S*tests?[/.]\w|\S+\.py\b|-[km] (?!not ))/,
  adds: /\bpip3? install /,
  tools: {
    programs: /^(?!pytest|py\.test|unittest|hatch|django|python|\S*manage)[\w-]+/,
    declaredIn: ['pyproject.toml', 'setup.py', 'uv.lock', 'poetry.lock', 'requirements-dev.txt', 'requirements.txt'],
  },
  rewrite: [
    // uv refuses a lock file that was made with another registry than the user's mirror.
    [/(?<=^uv .*) --(locked|frozen|system)(?= |$)/g, ''],
    [/^uv run (?!.*--no-(sync|project))/, 'uv run --no-sync '],
    [/(?<=pip3? install.*) --user\b/, ''],
    // Without an environment, tox runs all of them, with every version of Python.
    [/\btox( run)?$/, '$& -e py'],
  ],
  setupFor,
  ignoredVariables:
    /^(UV_(LOCKED|FROZEN|PYTHON|SYSTEM_PYTHON)|POETRY_VIRTUALENVS_\w+|PIP_DISABLE_PIP_VERSION_CHECK|COVERAGE_FILE|\w+_OUTPUT_FORMAT)=/,
  toolchain: { matrixKey: /^py(thon|ver|[-_]|$)/i, version: ['python3', '--version'] },
};
