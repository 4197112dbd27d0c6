import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Points a world at servers "of the user's own": a new database and the shared Temporal, with no worker yet. */
export async function outsideStack(world) {
  const { temporal } = await world.yard().up();
  const NIGHTYARD_DATABASE_URL = await world.database();
  Object.assign(world.env, {
    NIGHTYARD_DATABASE_URL,
    TEMPORAL_ADDRESS: temporal.address,
    NIGHTYARD_LOCAL_WORKER: '0',
    NIGHTYARD_HOME: world.path('home'),
  });
}

/** Starts a worker in a process of its own, which the test may kill. */
export async function workerProcess(world, options = {}, wrapper = []) {
  const module = (name) => JSON.stringify(new URL(`../../dist/worker/${name}.js`, import.meta.url));
  const program = `
    const [{ startWorker }, { Installation }] = [await import(${module('worker')}), await import(${module('installation')})];
    const worker = await startWorker(new Installation(process.env), ${JSON.stringify(options)});
    console.log(process.pid);
    await worker.stopped;
    process.exit(0);`;
  // It lives too briefly for optimised code to repay its compiling.
  const [command, ...args] = [...wrapper, process.execPath, '--no-opt', '--eval', `(async () => {${program}})()`];
  const child = spawn(command, args, {
    env: world.env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const stop = (signal = 'SIGKILL') => child.kill(signal) && exited;
  world.cleanups.unshift(stop);
  const [pid] = await Promise.race([
    once(child.stdout, 'data'),
    exited.then(() => Promise.reject(new Error('The worker did not start.'))),
  ]);
  return { pid: Number(`${pid}`), stop };
}

/** The workflows, bundled with one of the interceptors in this folder. */
export async function bundleWith(world, interceptor) {
  const path = (name) => fileURLToPath(new URL(name, import.meta.url));
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const bundling = {
    workflowsPath: path('../../dist/workflows/index.js'),
    workflowInterceptorModules: [path(interceptor)],
  };
  writeFileSync(
    world.path('bundle.js'),
    (await bundleWorkflowCode({ ...bundling, logger: new DefaultLogger('ERROR') })).code,
  );
  return world.path('bundle.js');
}
