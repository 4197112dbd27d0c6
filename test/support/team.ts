import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import net from 'node:net';
import { basename } from 'node:path';
import { pipeline } from 'node:stream';
import { CLI } from './world.js';

/** Runs `nightyard worker` as on a machine of its own: it has its own user, home and PATH, and sees no client's. */
export async function host(world, name, env = {}, flags = ['--no-opt']) {
  const [user, home, bin] = ['user', 'home', 'bin'].map((part) => world.path(name, part));
  for (const folder of [user, bin]) mkdirSync(folder, { recursive: true });
  const own = { HOME: user, NIGHTYARD_HOME: home, PATH: `${bin}:${world.env.PATH}` };
  const child = spawn(process.execPath, [...flags, CLI, 'worker', '--json'], {
    env: { ...world.env, ...own, NIGHTYARD_METRICS_ADDRESS: '127.0.0.1:0', ...env },
    stdio: ['ignore', 'pipe', process.env.WORKER_LOG ? 'inherit' : 'ignore'],
  });
  const exited = once(child, 'exit');
  world.cleanups.unshift(() => child.kill('SIGKILL') && exited);
  const [printed] = await Promise.race([
    once(child.stdout, 'data'),
    exited.then(() => Promise.reject(new Error('The worker did not start.'))),
  ]);
  const started = JSON.parse(printed);
  const get = (path) => fetch(`http://${started.metrics}${path}`);
  return {
    ...{ ...started, child, exited, home, bin },
    health: () => get('/health').then(async (reply) => ({ status: reply.status, ...(await reply.json()) })),
    /** By name and labels, as they are printed. */
    async figures() {
      const lines = (await (await get('/metrics')).text()).matchAll(/^([^#\n]+) (\S+)$/gm);
      return Object.fromEntries([...lines].map(([, key, value]) => [key, Number(value)]));
    },
  };
}

/** Serves one of the world's repositories on loopback, for fetching and pushing. Returns its URL. */
export async function serveGit(world, repo) {
  const args = ['daemon', '--inetd', '--export-all', '--enable=receive-pack', `--base-path=${world.folder}`, repo.path];
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    const daemon = spawn('git', [...args, `${repo.path}/.git`], { env: world.env, stdio: ['pipe', 'pipe', 'ignore'] });
    socket.pipe(daemon.stdin.on('error', () => {}));
    pipeline(daemon.stdout, socket, () => daemon.stdin.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.cleanups.push(() => server.close());
  return `git://127.0.0.1:${server.address().port}/${basename(repo.path)}`;
}

/** Runs SQL on the ledger that `outsideStack` has made. */
export const teamSql = (world, text, values) =>
  world.sql(text, values, { up: async () => ({ databaseUrl: world.env.NIGHTYARD_DATABASE_URL }) });

/** Sets the host's last heartbeat a day back, so that no test waits for a timeout or races one. */
export const forget = (world, { name }) =>
  teamSql(world, `update hosts set seen_at = now() - interval '1 day' where body ->> 'name' = $1`, [name]);
