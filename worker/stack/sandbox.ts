import { spawnSync } from 'node:child_process';
import type { SandboxHost } from '../../core/sandbox/index.js';
import { BlockedError } from '../../core/system/errors.js';
import { isLoopback, proxySettings } from '../../core/system/network.js';
import { isAlive } from '../../core/system/processes.js';
import type { Installation } from '../installation.js';
import { findProgram, type Program } from './programs.js';
import { readStack, type StackRecord } from './record.js';

export const SANDBOX_PROGRAMS: Program[] = process.platform === 'linux' ? ['bwrap', 'socat'] : [];

export function sandboxHost(installation: Installation): SandboxHost {
  return {
    locate: (program, path) => findProgram(installation, program, path) ?? findProgram(installation, program),
    closedPorts: () => [
      ...stackPorts(installation),
      ...pickedPorts(readStack(installation)),
      ...localProxyPorts(installation),
    ],
  };
}

/** The ports of this machine on which the stack's servers listen. */
export function stackPorts(installation: Installation): number[] {
  const { databaseUrl, env } = installation;
  const { ports } = readStack(installation);
  if (databaseUrl) {
    const postgres = URL.parse(databaseUrl)?.port || 5432;
    const temporal = env.TEMPORAL_ADDRESS?.split(':').at(-1) ?? 7233;
    return [postgres, temporal, ports.dashboard].map(Number).filter(Number.isInteger);
  }
  return Object.values(ports);
}

/** The ports on which the processes of a group listen. */
function listeningPorts(group: number): number[] {
  const args = ['-a', '-g', `${group}`, '-iTCP', '-sTCP:LISTEN', '-nP', '-Fn'];
  const { stdout } = spawnSync('lsof', args, { encoding: 'utf8', env: { PATH: '/usr/sbin:/usr/bin' } });
  return [...(stdout ?? '').matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}

/** `lsof` is too slow to run before every command, and a server that is ready opens no more ports. */
let picked: { by: string; ports: number[] } | undefined;

/** Temporal also listens on ports that it picks itself. */
function pickedPorts({ processes: { temporal }, ports, ready }: StackRecord): number[] {
  if (!isAlive(temporal)) return [];
  const by = JSON.stringify(temporal);
  if (picked?.by === by) return picked.ports;
  const found = listeningPorts(temporal.pid);
  if (!ready) return found;
  if (!found.some((port) => port === ports.temporal))
    throw new BlockedError(
      `The sandbox cannot close Temporal's ports, because \`lsof -g ${temporal.pid}\` does not list them. Run \`nightyard down\` and \`nightyard up\`, then retry.`,
    );
  picked = { by, ports: found };
  return found;
}

/** A proxy of the user's on this machine would take a command to any host. */
function localProxyPorts({ env }: Installation): number[] {
  const { httpProxy, httpsProxy } = proxySettings(env);
  return [httpProxy, httpsProxy].flatMap((proxy) => {
    const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
    return url && isLoopback(url.hostname) ? Number(url.port || 80) : [];
  });
}
