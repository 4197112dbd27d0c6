// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are the expressions of workflows.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { detectCandidates } from '../../core/ecosystems/detect.js';

const VERSIONS = { node: 'v20.1.0', python3: 'Python 3.11.2' };

function candidates(files, prefix = '') {
  const at = (folder) => {
    const below = (inner) =>
      Object.keys(files).flatMap((path) => (path.startsWith(inner) ? path.slice(inner.length) : []));
    return {
      names: [...new Set(below(folder).map((path) => path.split('/')[0]))],
      list: async (inner) => below(folder + (inner && `${inner}/`)),
      read: async (path) => files[folder + path] ?? null,
    };
  };
  return detectCandidates({ ...at(prefix), root: { ...at(''), prefix } }, async ([program]) => VERSIONS[program] ?? '');
}

/** The first answer, in which a question mark starts an optional check. */
async function detect(files, prefix = '') {
  const [{ setup, checks, leftOut, services }] = await candidates(files, prefix);
  const texts = (list) => list.map(({ command, optional }) => (optional ? `? ${command}` : command));
  const reasons = Object.fromEntries(leftOut.map(({ command, reason }) => [command, reason]));
  return { setup: texts(setup), checks: texts(checks), reasons, services };
}

const CI = '.github/workflows/ci.yml';
const json = JSON.stringify;
const npm = (scripts = {}) => ({
  'package.json': json({ scripts: { test: 'vitest', ...scripts }, devDependencies: { vitest: '1', eslint: '1' } }),
  'package-lock.json': '{}',
});
const job = (steps, more = {}) => ({
  'runs-on': 'ubuntu-latest',
  steps: steps.map((step) => (typeof step === 'string' ? { run: step } : step)),
  ...more,
});
const workflow = (jobs, on: unknown = 'push') => json({ on, jobs });
const running = (...steps) => ({ [CI]: workflow({ main: job(steps) }) });
const python = {
  'pyproject.toml': '[project]\nname = "a"\n[dependency-groups]\ntest = ["pytest"]',
  'tests/test_a.py': '',
};

describe('GitHub Actions', () => {
  test('comes before the manifests, and each command names its file', async () => {
    const files = {
      ...npm({ types: 'tsc', ci: 'vitest --coverage' }),
      ...running('npm ci --ignore-scripts', 'npm run types\nnpm run ci'),
    };
    const [first, ...others] = await candidates(files);
    expect(first).toEqual({
      setup: [{ command: 'npm ci --ignore-scripts', source: CI }],
      checks: [
        { command: 'npm run types', source: CI, optional: true },
        { command: 'npm run ci', source: CI },
      ],
      leftOut: [],
      services: [],
    });
    expect(others.map(({ checks }) => checks)).toEqual([[{ command: 'npm test', source: 'package.json' }]]);
  });

  test.for([
    [['pull_request'], true],
    [{ push: { branches: ['main'], tags: ['v*'] } }, true],
    [{ push: { tags: ['v*'] } }, false],
    [{ pull_request: { types: ['labeled'] } }, false],
    [{ schedule: [], workflow_dispatch: null, pull_request_target: null }, false],
  ])('a workflow on %j counts: %s', async ([on, counts]) => {
    const { checks } = await detect({ ...npm(), [CI]: workflow({ main: job(['npx vitest run']) }, on) });
    expect(checks).toEqual([counts ? 'npx vitest run' : 'npm test']);
  });

  test.for([
    [['nightly', 18, 20, 22], 'V=20 npm test'],
    [['18.x', '22.x'], 'V=20 npm test'],
    [['nightly', 'lts'], 'V=lts npm test'],
  ])('of the versions %j, one entry for Linux runs', async ([node, expected]) => {
    const matrix = { os: ['windows-latest', 'ubuntu-latest'], node };
    const steps = [
      { run: 'npm test', env: { V: '${{ matrix.node }}' } },
      { run: 'npx eslint .', if: "runner.os == 'Windows'" },
    ];
    const jobs = { main: job(steps, { 'runs-on': '${{ matrix.os }}', strategy: { matrix } }) };
    expect((await detect({ ...npm(), [CI]: workflow(jobs) })).checks).toEqual([expected]);
  });

  test('a matrix of tasks gives each task once, after its exclusions and additions', async () => {
    const matrix = {
      node: [18, 20],
      task: ['lint', 'types', 'test'],
      exclude: [{ task: 'types' }],
      include: [{ task: 'test', flags: '-- -t' }],
    };
    const jobs = { main: job(['npm run ${{ matrix.task }} ${{ matrix.flags }}'], { strategy: { matrix } }) };
    const { checks } = await detect({ ...npm({ lint: 'eslint', types: 'tsc' }), [CI]: workflow(jobs) });
    expect(checks).toEqual(['? npm run lint', 'npm run test -- -t']);
  });

  test.for([
    ["github.repository == 'owner/name' && !cancelled()", true],
    ["${{ needs.changes.outputs.code == 'true' }}", true],
    ["github.event_name != 'pull_request'", true],
    ["startsWith(github.ref, 'refs/tags/')", false],
    ["contains(github.event.pull_request.labels.*.name, 'slow')", false],
    ['failure()', false],
    ['((', false],
  ])('a job with the condition %s counts: %s', async ([condition, counts]) => {
    const { checks } = await detect({ ...npm(), [CI]: workflow({ main: job(['npx vitest'], { if: condition }) }) });
    expect(checks).toEqual([counts ? 'npx vitest' : 'npm test']);
  });

  test('follows local workflows and composite actions, with their inputs', async () => {
    const { setup, checks } = await detect({
      ...npm(),
      [CI]: workflow({ call: { uses: './.github/workflows/called.yml', with: { pool: 'forks' } } }),
      '.github/workflows/called.yml': workflow(
        {
          main: job([
            { uses: './.github/actions/install' },
            'npx vitest --pool=${{ inputs.pool }} --bail=${{ inputs.bail }}',
          ]),
        },
        { workflow_call: { inputs: { pool: {}, bail: { default: 3 } } } },
      ),
      '.github/actions/install/action.yaml': json({
        inputs: { flags: { default: '--no-fund' } },
        runs: { using: 'composite', steps: [{ run: 'npm ci ${{ inputs.flags }}', shell: 'bash' }] },
      }),
    });
    expect([setup, checks]).toEqual([['npm ci --no-fund'], ['npx vitest --pool=forks --bail=3']]);
  });

  test('says why each other step is left out', async () => {
    const steps = [
      { uses: 'actions/setup-node@v4' },
      'sudo apt-get install jq\nnpm i -g eslint-d',
      'docker build .',
      'npm test',
      'npm run format\nnpm run bench\nnpx prettier --check .\nnpm publish',
      { run: 'npm run test:live', env: { API_KEY: '${{ secrets.KEY }}' } },
      { run: 'npx eslint .', 'continue-on-error': true },
      { run: 'Invoke-Pester', shell: 'pwsh' },
      { uses: 'codecov/codecov-action@v5' },
    ];
    const jobs = {
      main: job(steps),
      again: job(['npx vitest --coverage']),
      mac: job(['npm run test:mac'], { 'runs-on': 'macos-15' }),
      old: job(['npm install left@1', 'npm run test:old']),
    };
    const scripts = { format: 'eslint --fix .', bench: 'vitest', 'test:live': 'a', 'test:mac': 'b', 'test:old': 'c' };
    const { checks, reasons } = await detect({ ...npm(scripts), [CI]: workflow(jobs) });
    expect(checks).toEqual(['npm test']);
    expect(reasons).toEqual({
      'uses: actions/setup-node': 'installs a toolchain or a tool',
      'sudo apt-get install jq': 'needs sudo',
      'npm i -g eslint-d': 'installs a toolchain or a tool',
      'docker build .': 'needs Docker',
      'npm run format': 'rewrites files',
      'npm run bench': 'fuzzes or benchmarks',
      'npx prettier --check .': 'uses prettier, which the project does not install',
      'npm publish': 'publishes or deploys',
      'npm run test:live': 'needs the secret API_KEY',
      'npx eslint .': 'is allowed to fail in CI',
      'Invoke-Pester': 'is written for pwsh, not for bash',
      'uses: codecov/codecov-action': 'reports or uploads coverage',
      'npx vitest --coverage': 'repeats or varies `npm test`',
      'npm run test:mac': 'runs on another kind of machine',
      'npm install left@1': 'changes the project or its dependencies',
      'npm run test:old': 'comes after `npm install left@1`, which is left out',
    });
  });

  test.for([
    ['a step', 'npm test'],
    ['an action', { uses: 'someone/run-tests@v1' }],
  ])('reports the services of tests in %s, and reaches them on this machine', async ([, step]) => {
    const services = { db: { image: 'postgres:16', ports: ['5433:5432'] }, cache: { image: 'redis' } };
    const jobs = { main: job([step], { services, env: { URL: 'postgres://db:db@db:5433/db' } }) };
    expect(await detect({ ...npm(), [CI]: workflow(jobs) })).toMatchObject({
      checks: ["URL='postgres://db:db@localhost:5433/db' npm test"],
      services: [
        { name: 'postgres', port: 5433 },
        { name: 'redis', port: 6379 },
      ],
    });
  });

  test('a command keeps its folder, its variables and its failure when bash runs it', async () => {
    const steps = [
      'echo "C=passed on" >> $GITHUB_ENV',
      {
        run: 'if [ "${{ runner.os }}" = Linux ]; then export B="$A!"; fi\ncd b\nsh test.sh | tee log',
        'working-directory': 'a',
        env: { A: "it's" },
      },
    ];
    const script = 'echo "$(basename "$PWD"), $B, $C"; exit 3';
    const { checks } = await detect({ 'a/b/test.sh': script, ...running(...steps) });
    const cwd = mkdtempSync(join(tmpdir(), 'ci-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    mkdirSync(join(cwd, 'a/b'), { recursive: true });
    writeFileSync(join(cwd, 'a/b/test.sh'), script);
    const { status, stdout } = spawnSync('bash', ['-c', checks[0]], { cwd, encoding: 'utf8' });
    expect([status, stdout]).toEqual([3, "b, it's!, passed on\n"]);
  });

  test('a loop stops at its first failure, as it does in CI', async () => {
    const { checks } = await detect(
      running({ name: 'Run tests', run: 'for code in 3 0; do node -e "process.exit($code)"; done' }),
    );
    expect(spawnSync('bash', ['-c', checks[0]]).status).toBe(3);
  });
});

test.for([
  [
    'linters alone never replace the tests',
    { ...npm(), ...running('npx eslint .') },
    ['npm ci'],
    ['? npx eslint .', 'npm test'],
  ],
  [
    'an install in an action comes from the manifests',
    { ...npm(), ...running({ uses: 'a/install@v1' }, 'npx vitest') },
    ['npm ci'],
    ['npx vitest'],
  ],
  [
    'tests in a remote workflow come from the manifests',
    {
      ...npm({ 'test:cli': 'a' }),
      [CI]: workflow({ test: { uses: 'a/b/.github/workflows/node.yml@v1' }, cli: job(['npm run test:cli']) }),
    },
    ['npm ci'],
    ['npm test'],
  ],
  [
    'each part of the tests runs',
    {
      ...npm({ 'test:api': 'a', 'test:cli': 'b' }),
      [CI]: workflow({ a: job(['npm ci', 'npm run test:api']), b: job(['npm install', 'npm run test:cli']) }),
    },
    ['npm ci'],
    ['npm run test:api', 'npm run test:cli'],
  ],
  [
    'what a script generates is there for the tests that stand in',
    { ...python, 'gen.sh': 'protoc a', ...running('sh gen.sh', 'tox') },
    [expect.stringContaining('pip install')],
    ['? sh gen.sh', 'python3 -m pytest'],
  ],
  ['one shard is not the tests', { ...npm(), ...running('npm test -- --shard=1/4') }, ['npm ci'], ['npm test']],
  [
    'what a script runs is not run again',
    {
      ...npm({ pretest: 'npm run lint', lint: 'eslint .', build: 'tsc' }),
      ...running('npm run lint', 'npm run build', 'npm test'),
    },
    ['npm ci'],
    ['npm run build', 'npm test'],
  ],
  [
    'pip installs into a virtual environment',
    {
      ...python,
      ...running('python -m pip install -U pip', 'pip install -e . pytest mypy', 'mypy . && ruff check .', 'pytest'),
    },
    ['python3 -m venv --system-site-packages .venv', 'pip install -e . pytest mypy'],
    ['? mypy .', 'pytest'],
  ],
  [
    'uv installs in the setup',
    { ...python, 'uv.lock': '', ...running('uv run --locked --group test pytest') },
    ['uv sync --all-extras --group test', 'uv sync --inexact --group test'],
    ['uv run --no-sync --group test pytest'],
  ],
  [
    'a make target that needs a tool of its own gives way',
    {
      'go.mod': '',
      Makefile: 'RUN = shiny\ntest: unit\nunit:\n\t@$(RUN) test ./...\n',
      ...running('go install example.org/shiny@latest', 'make test'),
    },
    ['go mod download && go mod verify'],
    ['go vet ./...', 'go test ./...'],
  ],
  [
    'a nightly job is left out, and the tests run in one profile',
    {
      'Cargo.toml': '',
      [CI]: workflow({
        a: job(['cargo build', 'cargo test --release', 'cargo test --all-features']),
        b: job([{ uses: 'x/rust-toolchain@nightly' }, 'cargo clippy']),
      }),
    },
    ['cargo fetch'],
    ['cargo test --no-fail-fast --all-features'],
  ],
  [
    'CMake builds and tests in one check',
    {
      'CMakeLists.txt': '',
      Makefile: 'test:\n\t./demo',
      ...running('mkdir out && cd out\ncmake ..\nmake\nctest', 'cmake -B other -DSHARED=ON'),
    },
    [],
    ['mkdir -p out && cd out && cmake .. && make && ctest'],
  ],
  [
    'Maven keeps what it has built',
    { 'pom.xml': '', ...running('mvn -B install -DskipTests', 'mvn -B clean install') },
    [],
    ['mvn -B verify'],
  ],
  [
    'a language without a record',
    running('mix deps.get', 'mix format --check-formatted', 'mix test'),
    ['mix deps.get'],
    ['? mix format --check-formatted', 'mix test'],
  ],
])('%s', async ([, files, setup, checks]) => {
  expect(await detect(files)).toMatchObject({ setup, checks });
});

test("tox gives way to the manifests' tests, and is tried second with the Python at hand", async () => {
  const jobs = { main: job(['tox -e py${{ matrix.python }}'], { strategy: { matrix: { python: ['3.13'] } } }) };
  const all = await candidates({ ...python, [CI]: workflow(jobs) });
  expect(all.map(({ checks }) => checks.map(({ command }) => command))).toEqual([
    ['python3 -m pytest'],
    ['tox -e py3.11'],
    ['python3 -m pytest'],
  ]);
});

describe('a monorepo', () => {
  const files = {
    'package.json': json({ workspaces: ['web', 'admin'] }),
    'web/package.json': json({ name: '@shop/web', scripts: { test: 'a', lint: 'b' } }),
    'admin/package.json': json({ name: '@shop/admin', scripts: { test: 'a' } }),
    'api/go.mod': '',
    [CI]: workflow({
      web: job([
        'npm ci',
        'npm run lint -w @shop/web',
        'npm test -w admin',
        { run: 'npm test', 'working-directory': 'web' },
      ]),
      api: job(['go test -race ./...'], { defaults: { run: { 'working-directory': './api' } } }),
    }),
  };

  test.for([
    ['web/', ['cd .. && npm ci'], ['? cd .. && npm run lint -w @shop/web', 'npm test']],
    ['api/', ['go mod download && go mod verify'], ['go test -race ./...']],
  ])('the project in %s takes only its own steps', async ([prefix, setup, checks]) => {
    expect(await detect(files, prefix as string)).toEqual({ setup, checks, reasons: expect.any(Object), services: [] });
  });
});

test('GitLab CI is read with its defaults, templates, references, includes and rules', async () => {
  const found = await detect({
    ...npm({ lint: 'eslint', 'test:night': 'a' }),
    '.gitlab-ci.yml': `
include: [local: /ci/*.yml, template: Jobs/SAST.gitlab-ci.yml]
variables: { npm_config_cache: $CI_PROJECT_DIR/.npm }
default:
  before_script: [!reference [.install, script]]
.pull: &pull
  rules:
    - if: $CI_COMMIT_TAG
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
lint:
  <<: *pull
  script: npm run lint
unit:
  extends: .database
  variables: { MODE: strict }
  script:
    - export PORT=80
    - npm test
night:
  rules: [if: '$CI_PIPELINE_SOURCE =~ /^schedule$/']
  script: npm run test:night
ship:
  environment: production
  script: ./ship
`,
    'ci/shared.yml': `
.install: { script: [npm ci --no-audit] }
.database:
  services: [{ name: "postgres:16", alias: db }]
  variables: { PGHOST: db, MODE: lax }
`,
  });
  expect(found).toEqual({
    setup: ['PGHOST=localhost MODE=strict npm ci --no-audit'],
    checks: ['? npm run lint', 'PGHOST=localhost MODE=strict PORT=80 npm test'],
    reasons: { 'include: Jobs/SAST.gitlab-ci.yml': 'is not in this repository', './ship': 'publishes or deploys' },
    services: [{ name: 'postgres', port: 5432 }],
  });
});

describe('instructions for agents', () => {
  const text = [
    'Never run `npm test` here. Use `npm run types` before you commit, and see `src/index.ts`.',
    '```sh\nnpm run dev\n$ npm run verify # everything\nnpx vitest <file>\nnpx vitest run test/one.test.ts\n```',
    '```js\nnpm run lint\n```',
  ].join('\n\n');
  const project = npm({ types: 'tsc', verify: 'vitest run', dev: 'vite', lint: 'eslint' });

  test.for(['AGENTS.md', 'CLAUDE.md', '.github/copilot-instructions.md'])('%s gives the checks', async (source) => {
    const [{ checks }] = await candidates({ ...project, [source]: text });
    expect(checks).toEqual([
      { command: 'npm run types', source, optional: true },
      { command: 'npm run verify', source },
    ]);
  });

  test.for(['npm test -- one.test.ts', 'npx vitest -t name'])('the example %s is not the tests', async (example) => {
    const { checks } = await detect({
      ...npm({ 'build:wasm': 'a' }),
      'AGENTS.md': `\`npm run build:wasm\`, \`${example}\``,
    });
    expect(checks).toEqual(['npm test']);
  });

  test("naming the usual tests does not drop the manifests' other checks", async () => {
    expect((await detect({ ...project, 'AGENTS.md': 'Run `npm test`.' })).checks).toEqual([
      '? npm run lint',
      'npm test',
    ]);
  });

  test("they fill CI's gaps before the manifests do", async () => {
    const { checks } = await detect({ ...project, 'AGENTS.md': text, ...running('npm run lint') });
    expect(checks).toEqual(['? npm run lint', '? npm run types', 'npm run verify']);
  });
});

describe('a language that has no record', () => {
  const files = { 'all.tcl': 'x', 'tools/gate.sh': 'sh app.sh', 'notify.lua': 'x', 'spec/run.lua': 'x' };

  test.for([
    ['the end of a job', running('tclsh all.tcl'), ['tclsh all.tcl']],
    ['a compiled program', running('cc -o t main.c', './t'), ['cc -o t main.c', './t']],
    ['a GitLab job', { '.gitlab-ci.yml': 'unit: { script: [lua spec/run.lua] }' }, ['lua spec/run.lua']],
    ['a sentence', { 'AGENTS.md': 'To test, run `sh tools/gate.sh`.\n\nSee `lua notify.lua`.' }, ['sh tools/gate.sh']],
    ['a section', { 'AGENTS.md': '## Testing\n\n```sh\ntclsh all.tcl\n```' }, ['tclsh all.tcl']],
    ['nothing, beside known tests', { ...npm(), ...running('npm test', 'lua notify.lua') }, ['npm test']],
    ['nothing, without a file of the project', running('frobnicate --all'), []],
  ])('its tests are inferred from %s', async ([, source, checks]) => {
    expect((await detect({ ...files, ...source })).checks).toEqual(checks);
  });
});

describe('bad files', () => {
  const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

  test.for([
    ['malformed', '.github/workflows/bad.yml', 'on: [push\njobs: {'],
    ['huge', '.github/workflows/bad.yml', `on: push\n#${'x'.repeat(600_000)}`],
    ['aliases without end', '.gitlab-ci.yml', `a0: &a0 x\n${doubling}`],
    ['a circle of templates', '.gitlab-ci.yml', 'a: { extends: b, script: x }\nb: { extends: a }'],
    ['a circle of references', '.gitlab-ci.yml', 'a: { script: !reference [a, script] }'],
  ])('%s: the file is reported, and the others count', async ([, path, text]) => {
    const { checks, reasons } = await detect({ ...npm(), ...running('npx vitest'), [path]: text });
    expect([checks, reasons]).toEqual([['npx vitest'], { [path]: expect.stringMatching(/^could not be read: \w/) }]);
  });

  test.for([
    ['an empty file', ''],
    [
      'values of the wrong type',
      json({
        on: 'push',
        env: 3,
        jobs: { a: null, b: { steps: 'x', strategy: { matrix: 7 } }, c: job([{ run: [] }, 'if "']) },
      }),
    ],
    ['a workflow that calls itself', workflow({ a: { uses: `./${CI}` }, b: { uses: `./${CI}` } })],
    [
      'a vast matrix',
      workflow({
        a: job([], {
          strategy: { matrix: Object.fromEntries([...'abcdefghij'].map((key) => [key, [...'0123456789']])) },
        }),
      }),
    ],
  ])("%s leaves the manifests' answer", async ([, text]) => {
    expect(await detect({ ...npm(), [CI]: text })).toMatchObject({ setup: ['npm ci'], checks: ['npm test'] });
  });
});
