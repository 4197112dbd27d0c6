// Installs the dependencies and builds dist/, if either is out of date. It may import only Node's own modules.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const at = (...parts) => join(root, ...parts);
const read = (path) => (fs.existsSync(at(path)) ? fs.readFileSync(at(path), 'utf8') : null);

const SOURCES = ['workflows', 'activities', 'core', 'worker', 'client', 'examples'];

/** Leaves out the READMEs that describe the source folders. The demo project's README is part of the demo. */
const filesIn = (folder) =>
  fs
    .readdirSync(at(folder), { withFileTypes: true })
    .filter((entry) => entry.name !== 'README.md' || folder.startsWith('examples'))
    .flatMap((entry) => (entry.isDirectory() ? filesIn(join(folder, entry.name)) : join(folder, entry.name)));

/** Browser code, which is bundled and not compiled with the rest. */
const PAGE = /^client\/[^/]+\/page\//;

function sourceVersion() {
  const hash = createHash('sha256');
  for (const file of [...SOURCES.flatMap(filesIn).sort(), 'package-lock.json', 'tsconfig.json', ...filesIn('scripts')])
    hash.update(`${file}\0${read(file)}\0`);
  return `${JSON.parse(read('package.json')).version}+${hash.digest('hex').slice(0, 16)}`;
}

function isInstalled() {
  const wanted = JSON.parse(read('package-lock.json')).packages;
  const present = JSON.parse(read('node_modules/.package-lock.json') ?? '{}').packages ?? {};
  return Object.entries(wanted).every(
    ([path, { version, optional }]) => !path || optional || present[path]?.version === version,
  );
}

function run(what, program, ...args) {
  // Nothing here may write to stdout, which belongs to the command's own result.
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`${what} failed${error ? `: ${error.message}` : '; see above'}.`);
}

async function build(version) {
  // The workflow bundle holds this name, so it is always the same. The lock keeps it to one build at a time.
  const draft = at('.dist-draft');
  fs.rmSync(draft, { recursive: true, force: true });
  try {
    run(
      'The build',
      process.execPath,
      at('node_modules/typescript/bin/tsc'),
      '--project',
      'tsconfig.build.json',
      '--outDir',
      draft,
    );
    for (const file of SOURCES.flatMap(filesIn).filter((name) => !name.endsWith('.ts') && !PAGE.test(name)))
      fs.cpSync(at(file), join(draft, file));
    const { bundleCommand, bundlePage } = await import('./bundles.js');
    const pages = filesIn('client').filter((file) => file.replace(PAGE, '') === 'main.tsx');
    await Promise.all([bundleCommand(draft), ...pages.map((entry) => bundlePage(root, draft, entry))]);
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const { code } = await bundleWorkflowCode({
      workflowsPath: join(draft, 'workflows/index.js'),
      // They keep no state, so each new workflow need not load them afresh.
      preloadModules: ['zod/mini', 'picomatch/posix.js'].map((name) => fileURLToPath(import.meta.resolve(name))),
      logger: new DefaultLogger('ERROR'),
    });
    fs.writeFileSync(join(draft, 'workflow-bundle.js'), code);
    fs.writeFileSync(join(draft, 'version'), version);
    fs.rmSync(at('dist'), { recursive: true, force: true });
    fs.renameSync(draft, at('dist'));
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}

/** Commands that start together take turns. The lock is a link to its holder's id, so it is made in one step. */
async function exclusively(work) {
  const lock = at('.build-lock');
  for (;;) {
    try {
      fs.symlinkSync(`${process.pid}`, lock);
      break;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
    try {
      if (!isRunning(Number(fs.readlinkSync(lock)))) fs.unlinkSync(lock);
    } catch {
      // Its holder has just let go.
    }
    await sleep(100);
  }
  await work().finally(() => fs.unlinkSync(lock));
}

export async function prepare() {
  const version = sourceVersion();
  const isBuilt = () => read('dist/version') === version;
  if (isBuilt() && isInstalled()) return;
  try {
    await exclusively(async () => {
      if (!isInstalled()) {
        // npm hands --global on to its own install of a git clone, and would then link to that clone and remove it.
        if (process.env.npm_config_global === 'true')
          throw new Error(
            'npm cannot build this with --global. Run `npm pack` on it, and install the file that makes.',
          );
        console.error('Installing the npm packages …');
        run('npm ci', 'npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
      }
      if (isBuilt()) return;
      console.error('Building Nightyard …');
      await build(version);
    });
  } catch (error) {
    console.error(`nightyard: ${error.message}`);
    process.exit(1);
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await prepare();
