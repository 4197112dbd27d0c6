import { existsSync, realpathSync } from 'node:fs';
import { isWithin } from '../system/files.js';
import type { Command } from '../system/spawn.js';
import { proxyVariables, type SandboxSpec } from './spec.js';

const SEATBELT = '/usr/bin/sandbox-exec';

/** Where macOS keeps what is private to people; the rest of the disk is the system's. */
const PERSONAL = [
  '/Users',
  '/Volumes',
  '/private/var/folders',
  '/private/tmp',
  '/private/var/root',
  '/Library/Keychains',
];

/** Enough to resolve users, log and check certificates; the keychain and launch services are not among them. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.bsd.dirhelper',
  'com.apple.trustd.agent',
];

const real = (path: string) => (existsSync(path) ? realpathSync(path) : path);
const subpaths = (paths: string[]) => paths.map((path) => `(subpath ${JSON.stringify(real(path))})`).join(' ');
const rule = (action: string, filters: string) => (filters ? `(${action} ${filters})` : '');

/**
 * A Seatbelt profile, in which the last rule that matches wins. macOS has no private loopback, so a command may use
 * the host's, less the ports that the stack listens on.
 */
export function seatbeltProfile(spec: SandboxSpec, deniedPorts: number[]): string {
  const writable = [...spec.writable, spec.temp];
  const own = spec.readable.filter((path) => isWithin(spec.hidden, path));
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-ioctl)',
    '(allow signal process-info* (target same-sandbox))',
    rule('allow mach-lookup', SERVICES.map((name) => `(global-name "${name}")`).join(' ')),
    '(allow file-read*)',
    rule('deny file-read-data', subpaths([...PERSONAL, ...spec.covered])),
    rule('allow file-read-data', subpaths(spec.readable)),
    rule('deny file-read-data', subpaths([spec.hidden])),
    rule('allow file-read-data', subpaths([...own, ...writable])),
    rule('allow file-write*', `${subpaths(writable)} (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std.*)$")`),
    ...(spec.egressProxy
      ? [
          '(allow network-bind network-inbound (local ip "localhost:*"))',
          '(allow network-outbound (remote ip "localhost:*"))',
          rule('allow network*', subpaths(writable)),
          rule('deny network-outbound', deniedPorts.map((port) => `(remote ip "localhost:${port}")`).join(' ')),
        ]
      : []),
  ]
    .filter(Boolean)
    .join('\n');
}

export function seatbelt(spec: SandboxSpec, deniedPorts: number[], script: string): Command {
  const port = spec.egressProxy?.port;
  const env = { ...spec.env, TMPDIR: spec.temp, ...(port && proxyVariables(spec, port)) };
  return {
    program: SEATBELT,
    args: ['-p', seatbeltProfile(spec, deniedPorts), 'bash', '-c', script],
    cwd: spec.cwd,
    env,
  };
}
