import { existsSync, realpathSync } from 'node:fs';
import { isWithin } from '../system/files.js';
import type { Launch } from '../system/spawn.js';
import { type Cell, proxyVariables } from './spec.js';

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
export function seatbeltProfile(cell: Cell, deniedPorts: number[]): string {
  const writable = [...cell.writable, cell.temp];
  const own = cell.readable.filter((path) => isWithin(cell.hidden, path));
  return [
    '(version 1)',
    '(deny default)',
    '(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-ioctl)',
    '(allow signal process-info* (target same-sandbox))',
    rule('allow mach-lookup', SERVICES.map((name) => `(global-name "${name}")`).join(' ')),
    '(allow file-read*)',
    rule('deny file-read-data', subpaths([...PERSONAL, ...cell.covered])),
    rule('allow file-read-data', subpaths(cell.readable)),
    rule('deny file-read-data', subpaths([cell.hidden])),
    rule('allow file-read-data', subpaths([...own, ...writable])),
    rule('allow file-write*', `${subpaths(writable)} (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std.*)$")`),
    ...(cell.gateway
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

export function seatbelt(cell: Cell, deniedPorts: number[], script: string): Launch {
  const port = cell.gateway?.port;
  const env = { ...cell.env, TMPDIR: cell.temp, ...(port && proxyVariables(port)) };
  return {
    program: SEATBELT,
    args: ['-p', seatbeltProfile(cell, deniedPorts), 'bash', '-c', script],
    cwd: cell.cwd,
    env,
  };
}
