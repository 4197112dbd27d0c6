import { availableParallelism, loadavg } from 'node:os';
import { readIfPresent } from '../../core/system/files.js';
import { processes } from '../support/cpu-times.js';
import { load } from '../support/load.js';
import { host, teamSql } from '../support/team.js';
import { outsideStack } from '../support/workers.js';
import { test } from '../support/world.js';

// Many builds at once on two workers: the full-size form of test/worker/hosts.test.ts. Its figures come from /proc.

const sizes = (process.env.BUILDS ?? '5,50').split(',').map(Number);
const replyMs = Number(process.env.REPLY_MS ?? 0);
const round = (value) => Number(value.toFixed(1));
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v, k)]));

/** The processes of each part. `commands` is all that the workers have started. */
function partsOf({ workers, temporal, postgres }) {
  const all = processes();
  const below = (pids) => {
    const children = all.filter(({ parent }) => pids.includes(parent));
    return children.length > 0 ? [...children, ...below(children.map(({ pid }) => pid))] : [];
  };
  const these = (pids) => all.filter(({ pid }) => pids.includes(pid));
  return {
    workers: these(workers),
    commands: below(workers),
    temporal: these([temporal]),
    postgres: [...these([postgres]), ...below([postgres])],
  };
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const cpuOf = (pids) => mapValues(partsOf(pids), (part) => sum(part, ({ own, reaped }) => own + reaped));
/** A shared page counts in part for each process that has it. */
const mibOf = ({ pid }) =>
  Number(/^Pss: +(\d+)/m.exec(readIfPresent(`/proc/${pid}/smaps_rollup`) ?? '')?.[1] ?? 0) / 1024;
const memoryOf = (pids) => mapValues(partsOf(pids), (part) => Math.round(sum(part, mibOf)));

test.runIf(process.platform === 'linux')('many builds at once', async ({ world }) => {
  world.ownHome('servers');
  const { temporal, postgres } = (await world.yard().up()).pids;
  await outsideStack(world);
  const hosts = await Promise.all(['one', 'two'].map((name) => host(world, name, {}, [])));
  const pids = { workers: hosts.map(({ pid }) => pid), temporal, postgres };
  console.log({ cores: availableParallelism(), replyMs, idleMiB: memoryOf(pids) });
  // So that each worker has loaded what it loads on first use.
  await load(world, 2);

  const stored = async () => Number((await teamSql(world, 'select pg_database_size(current_database()) as n'))[0].n);
  for (const builds of sizes) {
    const before = { cpu: cpuOf(pids), bytes: await stored(), load: loadavg()[0], at: performance.now() };
    let peakMiB = memoryOf(pids);
    const loads = [];
    const sampler = setInterval(() => {
      peakMiB = mapValues(memoryOf(pids), (now, part) => Math.max(now, peakMiB[part]));
      loads.push(loadavg()[0]);
    }, 2000);
    const { finished, byHost } = await load(world, builds, { replyMs }).finally(() => clearInterval(sampler));
    const seconds = (finished - before.at) / 1000;
    const cpu = mapValues(cpuOf(pids), (total, part) => (total - before.cpu[part]) / builds);
    console.log({
      ...{ builds, byHost, seconds: round(seconds), buildsPerMinute: round((60 * builds) / seconds) },
      cpuSecondsPerBuild: mapValues({ ...cpu, all: sum(Object.values(cpu), Number) }, (each) =>
        Number(each.toFixed(2)),
      ),
      peakMiB,
      ledgerKiBPerBuild: Math.round(((await stored()) - before.bytes) / builds / 1024),
      loadAverage: { before: round(before.load), during: round(sum(loads, Number) / loads.length) },
    });
  }
});
