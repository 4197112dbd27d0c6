// Node loads this into a check's processes through NODE_OPTIONS. In Jest, Vitest, Mocha or AVA it listens for the results,
// and writes them beside itself. Flags could ask for a report too, but they would replace the project's own reporters.
// It prints nothing and throws nothing: if a runner is not as expected here, there is no report.
// biome-ignore-all lint/style/useNodejsImportProtocol: It runs in the project's Node, which may be old.
// biome-ignore-all lint/complexity/useOptionalChain: The same.

const { existsSync, realpathSync, writeFileSync } = require('fs');
const Module = require('module');
const { join } = require('path');
const { pathToFileURL } = require('url');

const WHOLE_FILE = '(the file as a whole)';
const WHOLE_GROUP = '(the group as a whole)';
const RUN = `${Date.now()}-${process.pid}`;

function quietly(work) {
  try {
    return work();
  } catch (_error) {
    return undefined;
  }
}

/** Tests do not see this file in their environment, and so a runner that they start is not counted. */
function leaveEnvironment() {
  const rest = (process.env.NODE_OPTIONS || '').replace(/ ?--require "[^"]*\/results\/node\/node\.cjs"/, '').trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

const save = (runner, cases) => writeFileSync(join(__dirname, `${runner}-${RUN}.json`), JSON.stringify(cases));

/** Calls `listen` with the object and the arguments before each call of a method. */
function before(prototype, method, listen) {
  const original = prototype[method];
  if (typeof original !== 'function') return;
  prototype[method] = function (...args) {
    quietly(() => listen(this, ...args));
    return original.apply(this, args);
  };
}

/** Waits until the runner has started, so that Node has set up the loaders that the command names. */
const importLater = (...path) => new Promise(setImmediate).then(() => import(pathToFileURL(join(...path)).href));

function listenToJest() {
  leaveEnvironment();
  const casesOf = ({ testFilePath: suite, testExecError, testResults }) => [
    ...(testExecError ? [{ suite, name: WHOLE_FILE, outcome: 'failed' }] : []),
    ...testResults.map(({ ancestorTitles, title, status }) => ({
      suite,
      name: [...ancestorTitles, title].join(' > '),
      outcome: status === 'passed' || status === 'failed' ? status : 'skipped',
    })),
  ];
  // Only Jest's own modules can find this package, wherever the package manager has put it.
  const load = Module._load;
  let isListening = false;
  Module._load = function watch(...args) {
    const loaded = load.apply(this, args);
    if (args[0] !== '@jest/reporters' || isListening) return loaded;
    isListening = true;
    if (Module._load === watch) Module._load = load;
    const listen = (_reporter, _contexts, { testResults }) => save('jest', testResults.flatMap(casesOf));
    quietly(() => before(loaded.SummaryReporter.prototype, 'onRunComplete', listen));
    return loaded;
  };
}

async function listenToVitest(folder) {
  leaveEnvironment();
  const casesOf = (suite, task, path) => {
    const { state } = task.result || {};
    const own = { suite, name: path.join(' > ') || WHOLE_FILE };
    if (!task.tasks) return [{ ...own, outcome: { pass: 'passed', fail: 'failed' }[state] || 'skipped' }];
    const below = task.tasks.flatMap((each) => casesOf(suite, each, [...path, each.name]));
    const failedItself = state === 'fail' && below.every(({ outcome }) => outcome !== 'failed');
    return failedItself
      ? [...below, { suite, name: path.length > 0 ? `${own.name} > ${WHOLE_GROUP}` : WHOLE_FILE, outcome: 'failed' }]
      : below;
  };
  const casesIn = (file) => casesOf(file.filepath + (file.projectName ? ` (${file.projectName})` : ''), file, []);
  const reporter =
    (await importLater(folder, 'dist/node.js')).DefaultReporter ||
    (await importLater(folder, 'dist/reporters.js')).DefaultReporter;
  // All the reporters that print for a person share this parent.
  const parent = Object.getPrototypeOf(reporter.prototype);
  before(parent, 'reportSummary', (_reporter, files) => save('vitest', files.flatMap(casesIn)));
}

function listenToMocha(folder) {
  const outcomes = { pass: 'passed', fail: 'failed', pending: 'skipped' };
  const cases = [];
  const loaded = require(join(folder, 'lib/runner.js'));
  let first;
  before((loaded.Runner || loaded).prototype, 'emit', (runner, event, test) => {
    // This is not done sooner, because Mocha may first start itself again with other options for Node.
    if (!first) leaveEnvironment();
    // Any later runner in this process belongs to a test.
    first = first || runner;
    if (runner !== first) return;
    if (event === 'end') save('mocha', cases);
    else if (outcomes[event])
      cases.push({ suite: test.file || '', name: test.titlePath().join(' > '), outcome: outcomes[event] });
  });
  // If the project's code ends the process with success, only the tests that had run by then count.
  const suite = require(join(folder, 'lib/suite.js'));
  let hasLoadedTests = false;
  before((suite.Suite || suite).prototype, 'emit', (_suite, event) => {
    if (event === 'pre-require' && !process.env.MOCHA_WORKER_ID) hasLoadedTests = true;
  });
  process.on('exit', (code) => code === 0 && hasLoadedTests && quietly(() => save('mocha', cases)));
}

async function listenToAva(folder) {
  leaveEnvironment();
  const cases = new Map();
  const status = (await importLater(folder, 'lib/run-status.js')).default;
  before(
    status.prototype,
    'emitStateChange',
    (_status, { type, testFile: suite = '', title, skip, todo, knownFailing }) => {
      const note = (name, outcome) => cases.set(`${suite}\n${name}`, { suite, name, outcome });
      // A test that is selected and never ends has crashed its file, or timed out.
      if (type === 'selected-test') note(title, skip || todo ? 'skipped' : 'failed');
      else if (type === 'test-passed') note(title, knownFailing ? 'skipped' : 'passed');
      else if (type === 'uncaught-exception') note(WHOLE_FILE, 'failed');
    },
  );
  process.on('exit', () => cases.size > 0 && quietly(() => save('ava', [...cases.values()])));
}

const LISTENERS = [
  [/^(.*\/node_modules\/jest(-cli)?)\/bin\/jest(\.js)?$/, listenToJest],
  [/^(.*\/node_modules\/vitest)\/(vitest\.mjs|dist\/cli(-wrapper)?\.js)$/, listenToVitest],
  [/^(.*\/node_modules\/mocha)\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/, listenToMocha],
  [/^(.*\/node_modules\/ava)\/(entrypoints\/)?cli\.m?js$/, listenToAva],
  [/^(.*\/node_modules\/(tape?|@tapjs\/run|uvu|jasmine))\//, leaveEnvironment],
];

quietly(() => {
  if (process.env.NODE_TEST_CONTEXT || process.execArgv.includes('--test')) return leaveEnvironment();
  if (!require('worker_threads').isMainThread) return;
  const program = existsSync(process.argv[1]) ? realpathSync(process.argv[1]) : process.argv[1];
  for (const [pattern, listen] of LISTENERS) {
    const match = pattern.exec(program);
    if (match) Promise.resolve(listen(match[1])).catch(() => {});
  }
});
