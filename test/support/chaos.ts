import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { isAlive } from '../../core/system/processes.js';
import { seeded } from './random.js';
import { PROJECT } from './repo.js';
import { bash, completed, edit, fail, long, pass, task, write } from './script.js';
import { CLI, until } from './world.js';

const VICTIMS = ['worker', 'worker', 'temporal', 'postgres', 'supervisor', 'cli'];
const TASKS = [task('A'), task('B'), task('C'), task('D', { dependsOn: ['A', 'B'] })];

/** A port that commands report to, so that a command that runs twice is seen from outside. */
async function witness(world) {
  const received = [];
  const server = net.createServer((socket) =>
    socket.on('error', () => {}).on('data', (line) => socket.end(`${received.push(`${line}`.trim())}\n`)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.cleanups.push(() => server.close());
  const { port } = server.address();
  return {
    received,
    port,
    report: (words) => `exec 5<>/dev/tcp/127.0.0.1/${port}; echo "${words}" >&5; read -r _ <&5`,
  };
}

/** Answers by the call's id alone, so that a repeated call gets the same reply. The edit would show if it were made twice. */
function scriptFor({ report }) {
  const slowly = (reply) => (request) => sleep(150).then(() => reply(request));
  return {
    implementer: slowly(({ task: id, turn, call }) => {
      const file = `src/${id}.txt`;
      if (turn === 1) return [write(file, long(id)), bash(`${report(call)}; sleep 0.2`)];
      return [edit(file, `${id} 11\n`, `${id} 11\nturn ${turn}\n`), bash(report(call)), completed([file])];
    }),
    reviewer: slowly(({ call }) => (call.includes('/B/reviewer-1') ? fail() : pass())),
  };
}

/** The live processes that name this path in their command line, their folder or their environment. */
function processesOf(path) {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .flatMap((pid) => {
      try {
        const [command, environment] = ['cmdline', 'environ'].map((name) =>
          readFileSync(`/proc/${pid}/${name}`, 'utf8'),
        );
        return (command + environment).includes(path) ? command.replaceAll('\0', ' ').slice(0, 200) : [];
      } catch {
        return [];
      }
    });
}

/** Runs builds while killing their processes at seeded random moments, until there have been `kills`. Returns what it counted. */
export async function chaos(world, { seed, kills }) {
  const random = seeded(seed);
  const home = world.ownHome();
  const commands = await witness(world);
  const model = await world.model(scriptFor(commands));
  const yard = world.yard();
  const figures = { builds: 0, kills: {}, killsInLanding: 0, requests: 0, repeated: 0, recoveries: [] };
  const killed = () => Object.values(figures.kills).reduce((sum, count) => sum + count, 0);
  const stack = () => JSON.parse(readFileSync(join(home, 'stack/stack.json'), 'utf8'));
  writeFileSync(world.path('plan.json'), JSON.stringify({ goal: 'Four files', tasks: TASKS }));
  const files = { ...PROJECT, 'check.sh': `sleep 0.2; ${PROJECT['check.sh']}` };

  async function build(id, disturbed) {
    const repo = world.repo(files);
    const args = [
      'run',
      '--plan',
      world.path('plan.json'),
      '--repo',
      repo.path,
      '--id',
      id,
      '--profile',
      'bounded',
      '--budget',
      '1000',
      '--model',
      'm',
      '--price',
      '3,15',
      '--allow',
      `localhost:${commands.port}`,
      '--json',
    ];
    // Whoever kills the command types it again, which attaches to the same build.
    const follower = { child: undefined, output: '' };
    const following = (async () => {
      for (;;) {
        Object.assign(follower, { child: spawn(process.execPath, [CLI, ...args], { env: world.env }), output: '' });
        for (const stream of [follower.child.stdout, follower.child.stderr])
          stream.on('data', (chunk) => Object.assign(follower, { output: follower.output + chunk }));
        const [code] = await once(follower.child, 'exit');
        if (code !== null) return code;
      }
    })();
    let isOver = false;
    following.finally(() => {
      isOver = true;
    });

    const isLanding = () => existsSync(join(home, 'builds', id, 'scratch/workspaces/landing'));
    let landingKills = 0;
    while (disturbed && !isOver && killed() < kills) {
      // A merge at landing is brief, so some kills wait until one is running.
      const deadline = Date.now() + random.between(200, 3000);
      while (Date.now() < deadline && !(landingKills < 3 && isLanding())) await sleep(10);
      const victim = random.pick(VICTIMS);
      const mark = stack().processes[victim];
      if (isOver || (victim !== 'cli' && !isAlive(mark))) continue;
      const wasLanding = isLanding();
      const at = Date.now();
      if (victim === 'cli') follower.child.kill('SIGKILL');
      else process.kill(mark.pid, 'SIGKILL');
      figures.kills[victim] = (figures.kills[victim] ?? 0) + 1;
      if (wasLanding) [figures.killsInLanding, landingKills] = [figures.killsInLanding + 1, landingKills + 1];
      if (victim !== 'worker') continue;
      // The build has moved once a step or a status is stored that was not there just after the kill.
      await sleep(200);
      const progress = () =>
        world
          .sql(
            'select (select count(result) from steps where build = $1) + (select sum(revision) from builds where id = $1) as n',
            [id],
            yard,
          )
          .then(
            ([row]) => row.n,
            () => null,
          );
      const before = await until(async () => [await progress()].find(Boolean) ?? (isOver && 'over'));
      await until(async () => isOver || ![before, null].includes(await progress()));
      figures.recoveries.push(Date.now() - at);
    }
    expect(await following, follower.output).toBe(0);

    const status = await yard.status(id);
    const own = model.requests.filter(({ headers }) => headers['x-nightyard-build'] === id);
    const calls = await world.sql(
      'select step, state, amount::float from calls where build = $1 order by id',
      [id],
      yard,
    );
    expect(status).toMatchObject({ state: 'done', verified: true });
    expect(repo.landed(status).sort()).toEqual(['A', 'B', 'C', 'D']);
    for (const [call, requests] of groupsOf(own, ({ call: each }) => each)) {
      // Each request had a reservation of its own, and no call was paid for after the reply that was stored.
      const tries = calls.filter(({ step }) => `${id}/${step}` === call).map(({ state }) => state);
      expect(tries.length, call).toBeGreaterThanOrEqual(requests.length);
      expect(tries, call).toEqual([...tries.slice(0, -1).map(() => 'unconfirmed'), 'settled']);
      figures.repeated += requests.length - 1;
    }
    const tally =
      own.reduce(
        (sum, { body, limit }) => sum + Math.ceil(JSON.stringify(body).length / 4) * 3 + Math.min(limit, 100) * 15,
        0,
      ) / 1e6;
    expect(status.budget.spentUsd + 1e-9).toBeGreaterThanOrEqual(tally);
    figures.requests += own.length;
    return repo.git('rev-parse', `${status.branch}^{tree}`);
  }

  const undisturbed = await build('calm', false);
  figures.requests = 0;
  while (killed() < kills) expect(await build(`chaos-${++figures.builds}`, true)).toBe(undisturbed);

  expect(commands.received.length).toBeGreaterThan(9);
  expect(commands.received).toEqual([...new Set(commands.received)]);
  await yard.down();
  if (process.platform === 'linux') await expect.poll(() => processesOf(home), { timeout: 30_000 }).toEqual([]);
  return figures;
}

function groupsOf(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}
