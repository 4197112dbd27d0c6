import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { messageOf } from '../../core/system/errors.js';
import { identifyProcess, isAlive } from '../../core/system/processes.js';
import { codeVersion, type Installation } from '../installation.js';
import { maintainDiskReserve } from './disk-reserve.js';
import { keepOutFirstRelease } from './hold.js';
import {
  logFile,
  readStack,
  recordFile,
  type ServiceName,
  type StackRecord,
  servicesOf,
  writeStack,
} from './record.js';
import { spawnLogged, tailOf, usablePort } from './service.js';
import { SERVICES, stopProcess, stopServices } from './services.js';

const POLL_MS = 200;
const FAILED_STARTS_TO_REPORT = 5;

const newToken = () => randomBytes(24).toString('hex');

/** Becomes this home's supervisor, unless it has one. Nothing else keeps two Temporal servers from opening the same database. */
async function becomeSupervisor(installation: Installation): Promise<StackRecord | null> {
  const retries = { forever: true, minTimeout: 20, maxTimeout: 200 };
  const file = recordFile(installation);
  const release = await lock(file, { realpath: false, stale: 2000, retries, onCompromised: () => {} });
  try {
    const record = readStack(installation);
    if (isAlive(record.processes.supervisor)) return null;
    keepOutFirstRelease(installation);
    record.password ||= randomBytes(18).toString('hex');
    record.token ||= newToken();
    record.processes.supervisor = identifyProcess(process.pid);
    record.versions.supervisor = codeVersion();
    writeStack(installation, Object.assign(record, { ready: false, problem: undefined, dashboardProblem: undefined }));
    return record;
  } finally {
    await release().catch(() => {});
  }
}

/** Keeps the services running until `stop` fires or the home is deleted, adopting those that an earlier supervisor left. */
export async function supervise(installation: Installation, stop: AbortSignal): Promise<void> {
  const file = recordFile(installation);
  const record = await becomeSupervisor(installation);
  if (!record) return;
  const names = servicesOf(installation);
  const ready = new Set<ServiceName>();
  const problems = new Map<ServiceName, string>();
  const goesOn = () => !stop.aborted && existsSync(file);

  let saved = '';
  const save = () => {
    record.ready = names.every((name) => ready.has(name));
    record.problem = names.map((name) => problems.get(name)).find(Boolean);
    record.dashboardProblem = problems.get('dashboard');
    if (!goesOn() || saved === JSON.stringify(record)) return;
    // A full disk must not end the supervisor: what it fails to write now, it writes on a later round.
    try {
      writeStack(installation, record);
      saved = JSON.stringify(record);
    } catch (error) {
      console.error(messageOf(error));
    }
  };

  const start = async (name: ServiceName) => {
    let hasMoved = false;
    for (const port of SERVICES[name].ports) {
      const before = record.ports[port];
      record.ports[port] = await usablePort(before, Object.values(record.ports));
      hasMoved ||= record.ports[port] !== before;
    }
    if (hasMoved && name !== 'dashboard') await stopProcess(record.processes.worker, 'SIGKILL');
    // Whoever took the old port may have been sent the token.
    if (hasMoved && name === 'dashboard') record.token = newToken();
    const command = await SERVICES[name].launch(installation, record);
    if (name === 'worker' || name === 'dashboard') record.versions[name] = codeVersion();
    // The dashboard reads its port and its token from the record as it starts.
    save();
    record.processes[name] = await spawnLogged(logFile(installation, name), command);
    save();
  };

  const superviseService = async (name: ServiceName) => {
    for (let failedStarts = 0; goesOn(); await sleep(ready.has(name) ? POLL_MS : 30)) {
      try {
        if (!isAlive(record.processes[name])) {
          ready.delete(name);
          save();
          if (name === 'worker' && names.some((other) => other !== name && !ready.has(other))) continue;
          if (failedStarts >= FAILED_STARTS_TO_REPORT)
            problems.set(name, `${name} does not start. Its log ends:\n${tailOf(logFile(installation, name))}`);
          await sleep(Math.min(5000, 100 * failedStarts++));
          if (goesOn()) await start(name);
        } else if (!ready.has(name) && (await SERVICES[name].isReady(installation, record))) {
          ready.add(name);
          problems.delete(name);
          failedStarts = 0;
        }
      } catch (error) {
        problems.set(name, messageOf(error));
      }
      save();
    }
  };

  // A process of another version is stopped cleanly here, and its loop then starts this version.
  for (const name of ['dashboard', 'worker'] as const)
    if (record.versions[name] !== codeVersion()) await stopProcess(record.processes[name], SERVICES[name].stopSignal);
  const diskReserve = setInterval(() => installation.databaseUrl || maintainDiskReserve(dirname(file)), 1000);
  await Promise.all([...names, 'dashboard' as const].map(superviseService));
  clearInterval(diskReserve);
  await stopServices(record);
}
