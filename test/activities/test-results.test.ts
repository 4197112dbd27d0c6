import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify, stripVTControlCharacters } from 'node:util';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { installListener } from '../../core/ecosystems/results/listener.js';
import { readTestResults, TEST_RUNNERS } from '../../core/ecosystems/results/read.js';
import { readFiles } from '../../core/ecosystems/results/report-files.js';
import { cleanEnvironment, scratchRoot } from '../support/environment.js';
import { Repo } from '../support/repo.js';
import { describeCases, PROJECTS } from '../support/test-runners.js';
import { EXTRA, test, until } from '../support/world.js';

const ONE_EACH = { passed: 1, failed: 1, skipped: 1 };
const OUR_MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url));

test("the ledger keeps each check's tests, with names that hold no path of the workspace", async ({ world }) => {
  const files = { ...PROJECTS.unittest.files, 'a.test.js': 'syntax error', 'src/app.txt': '' };
  const build = await world.start({
    files,
    setup: '',
    checks: ['python3 -m unittest', 'node --test --test-reporter=tap', 'true'],
  });
  await until(async () => (await build.events('checks')).length, 250);

  await build.yard.export(build.id, world.path('export'));
  const [python, node, neither] = JSON.parse(readFileSync(world.path('export/checks.json'), 'utf8'));
  expect([python.tests, describeCases(python.testCases)]).toEqual([ONE_EACH, PROJECTS.unittest.cases.toSorted()]);
  expect(node.testCases).toEqual([{ suite: '', name: 'a.test.js', outcome: 'failed' }]);
  expect([neither.tests, neither.testCases]).toEqual([null, null]);
});

test('init counts new reports and long output, and a listener fails no check', async ({ world }) => {
  const files = {
    'package.json': '{ "devDependencies": { "jest": "*" } }',
    'nightyard.json': '{ "testReports": "out/*.xml" }',
    'report.txt': readFileSync(new URL('../core/samples/surefire.xml', import.meta.url)),
  };
  const checks = [
    'mkdir out && cp report.txt out/a.xml',
    '[[ $NODE_OPTIONS && $(git status --porcelain --ignored) == "?? out/" ]]',
    `seq -f 'ok %g - ${'x'.repeat(200)}' 4000; echo 1..4000`,
    'node "$(node --help | grep -Eom1 -- "--(experimental-)?permission")" -e 0',
  ];

  const result = await world.yard().init({ repo: world.repo(files).path, checks, setup: '' });

  expect(result.checks.map(({ state, tests }) => [state, tests])).toEqual([
    ['passed', ONE_EACH],
    ['passed', null],
    ['passed', { passed: 4000, failed: 0, skipped: 0 }],
    ['passed', null],
  ]);
});

describe.concurrent('a real runner', EXTRA, () => {
  let [root, env] = ['', {}];

  const run = (command, cwd, variables) =>
    promisify(execFile)('bash', ['--norc', '-c', `exec 2>&1 < /dev/null; ${command}`], { cwd, env: variables })
      .catch((error) => error)
      .then(({ code = 0, stdout }) => ({ code, output: stripVTControlCharacters(stdout) }));
  /** Leaves out the figures that differ from run to run. */
  const steady = ({ code, output }) => ({
    code,
    output: output.replace(
      /^ *(Time:|Start at|Duration) .*| \(?[\d.]+ ?m?s\b\)?|\t[\d.]+s|[\d.]+s\)|[\d.]+ seconds|pid=\d+/gm,
      '',
    ),
  });

  beforeAll(async () => {
    root = scratchRoot();
    const path = [join(root, 'python/bin'), process.env.PATH].join(delimiter);
    env = { ...cleanEnvironment(root), CI: 'true', PATH: path, npm_config_update_notifier: 'false' };
    // With empty caches, the downloads and Go's standard library would take most of the time.
    const caches = dirname(env.NIGHTYARD_CACHE);
    Object.assign(env, { GOCACHE: join(caches, 'go-build'), npm_config_cache: join(homedir(), '.npm') });
    const installs = [
      'npm install --prefix . --ignore-scripts --no-audit jest@30 mocha@11 ava@6 tape@5 c8@10',
      'python3 -m venv --without-pip python && pip --python python/bin/python install --no-compile pytest coverage tox',
    ];
    for (const { code, output } of await Promise.all(installs.map((each) => run(each, root, env))))
      expect(code, output).toBe(0);
    symlinkSync(join(OUR_MODULES, 'vitest'), join(root, 'node_modules/vitest'));
    symlinkSync(join(OUR_MODULES, '.bin/vitest'), join(root, 'node_modules/.bin/vitest'));
  });
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  const NEEDS = { bun: 'bun', go: 'go', cargo: 'cargo', ctest: 'ctest' };
  // Maven would first download its plugins, so a sample of its report stands in for it.
  const names = Object.keys(PROJECTS).filter((name) => name !== 'maven');

  test.for(names)('%s names each test, and prints what it always does', async (name, { skip }) => {
    skip(name in NEEDS && Boolean(spawnSync(NEEDS[name], ['--version']).error));
    const { files, command, cases } = PROJECTS[name];
    const [project, results] = [join(root, name, 'repo'), join(root, name, 'results')];
    new Repo(project, env).write(files);
    mkdirSync(results);
    let listening = env;
    for (const listener of new Set(TEST_RUNNERS.flatMap((runner) => runner.listener ?? [])))
      listening = { ...listening, ...listener.variables(await installListener(listener, results), listening) };

    const heard = await run(command, project, listening);

    const readReports = ({ listener, reports }) => (listener ? readFiles(results, reports.patterns) : []);
    const found = await readTestResults({ output: heard.output, readReports });
    const described = describeCases(found?.cases ?? []).map((line) => line.replace(`${project}/`, ''));
    expect(described, heard.output).toEqual(cases.toSorted());
    if (['vitest', 'jest', 'mocha', 'ava', 'pytest', 'tox', 'unittest', 'go'].includes(name))
      expect(steady(heard)).toEqual(steady(await run(command, project, env)));
  });
});
